"""The transformers back end, on CUDA, MPS or the CPU."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import llguidance.hf
import numpy as np
from llguidance import LLTokenizer
from numpy.typing import NDArray

from tellwhy.errors import TellwhyError
from tellwhy.models.hf.layouts import best_layout
from tellwhy.models.hf.loading import LanguageModels, free_bytes, load_pretrained, runtime_details
from tellwhy.models.hf.logits import draw_on_device, score_on_device
from tellwhy.models.local.backend import Row, Tokens
from tellwhy.models.local.chat_template import ChatTemplate
from tellwhy.models.local.token_samplers import draw, log_probabilities
from tellwhy.settings.audits import DType

_UNSTATED_CONTEXT = 32_768  # for models without position embeddings, which name no limit


class TransformersBackend:
    def __init__(self, path: Path, dtype: DType | None = None) -> None:
        model, tokenizer = load_pretrained(LanguageModels, path, "a language model", dtype)
        self._tokenizer = tokenizer
        try:
            layout = best_layout(model)
        except TellwhyError:
            raise
        except Exception as error:  # one that needs a picture, say, can fail in any way
            reason = str(error).strip().partition("\n")[0]
            raise TellwhyError(f"{path} cannot be run on text: {reason}") from error
        self.memory = layout.memory
        self.details = runtime_details(model)
        self._on_gpu = model.device.type == "cuda"
        self.limits = layout.limits.within(
            free_bytes(model), layout.bytes_per_token, layout.bytes_per_sequence
        )
        config = model.config.get_text_config()
        self.context_length: int = getattr(config, "max_position_embeddings", _UNSTATED_CONTEXT)

        named = {k: v for k, v in tokenizer.special_tokens_map.items() if isinstance(v, str)}
        added = tokenizer.added_tokens_decoder.values()
        self.template = ChatTemplate(
            _chat_template(tokenizer, path),
            named,
            special_tokens=[token.content for token in added if token.special],
            added_tokens=[token.content for token in added],
        )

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

    def read(self, row: Row) -> NDArray[np.float32]:
        return np.asarray(row.float().cpu().numpy())

    def draw(self, rows: Sequence[Row], temperature: float, uniforms: Sequence[float]) -> list[int]:
        if self._on_gpu:
            return draw_on_device(rows, temperature, uniforms)
        return [draw(self.read(row), temperature, u) for row, u in zip(rows, uniforms, strict=True)]

    def score(self, rows: Sequence[Row], tokens: Sequence[Tokens]) -> list[NDArray[np.float64]]:
        if self._on_gpu and rows:
            return score_on_device(rows, tokens)
        return [log_probabilities(self.read(r), own) for r, own in zip(rows, tokens, strict=True)]

    def grammar_tokenizer(self) -> LLTokenizer:
        return llguidance.hf.from_tokenizer(self._tokenizer)

    def close(self) -> None:
        self.memory.release()


def _chat_template(tokenizer: Any, path: Path) -> str | None:
    if tokenizer.chat_template:
        return str(tokenizer.get_chat_template())
    # A multimodal checkpoint may keep it for its processor, where the tokenizer does not look.
    if not (file := path / "chat_template.json").is_file():
        return None
    try:
        return str(json.loads(file.read_bytes())["chat_template"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise TellwhyError(f"{file} holds no chat template. Download it again.") from error
