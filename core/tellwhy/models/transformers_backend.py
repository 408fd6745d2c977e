"""The transformers back end, on CUDA, MPS or the CPU."""

from pathlib import Path

import llguidance.hf
import torch
from llguidance import LLTokenizer
from transformers import AutoModelForCausalLM

from tellwhy.models.backend import CPU_BATCH, GPU_BATCH, Tokens
from tellwhy.models.chat import ChatTemplate
from tellwhy.models.torch_loading import load_pretrained, runtime_details
from tellwhy.models.torch_memory import best_memory

_UNSTATED_CONTEXT = 32_768  # for models without position embeddings, which name no limit


class TransformersBackend:
    def __init__(self, path: Path) -> None:
        model, tokenizer = load_pretrained(AutoModelForCausalLM, path, "a language model")
        self._tokenizer = tokenizer
        self.memory = best_memory(model)
        self.details = runtime_details(model)
        self.batch = CPU_BATCH if model.device.type == "cpu" else GPU_BATCH
        config = model.config.get_text_config()
        self.context_length: int = getattr(config, "max_position_embeddings", _UNSTATED_CONTEXT)

        named = {k: v for k, v in tokenizer.special_tokens_map.items() if isinstance(v, str)}
        special = [
            token.content for token in tokenizer.added_tokens_decoder.values() if token.special
        ]
        source = tokenizer.get_chat_template() if tokenizer.chat_template else None
        self.template = ChatTemplate(source, named, special)

        bos = tokenizer.bos_token_id
        self.first_token: int | None = bos if tokenizer.encode("a")[:1] == [bos] else None
        # The end-of-turn tokens are all that we take from the model's generation config.
        ends = model.generation_config.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        self.stop_tokens = frozenset({tokenizer.eos_token_id, *ends} - {None})

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def decode(self, tokens: Tokens) -> str:
        return str(self._tokenizer.decode(list(tokens), clean_up_tokenization_spaces=False))

    def grammar_tokenizer(self) -> LLTokenizer:
        return llguidance.hf.from_tokenizer(self._tokenizer)

    def close(self) -> None:
        self.memory.rewind(0, 0)
        if torch.cuda.is_available():
            torch.cuda.empty_cache()
