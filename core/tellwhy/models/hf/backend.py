"""The transformers back end, on CUDA, MPS or the CPU."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import llguidance.hf
import numpy as np
import torch
from llguidance import LLTokenizer
from numpy.typing import NDArray
from transformers import AutoModelForCausalLM
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from tellwhy.models.hf.loading import free_bytes, load_pretrained, runtime_details
from tellwhy.models.hf.outputs import memory_errors
from tellwhy.models.hf.packed_cache import GROUPED_ATTENTION, PackedMemory
from tellwhy.models.hf.row_cache import RowMemory
from tellwhy.models.local.backend import ON_CPU, ON_GPU, TRUNK, Memory, Row, Tokens
from tellwhy.models.local.chat_template import ChatTemplate
from tellwhy.models.local.token_samplers import NotANumber, draw
from tellwhy.settings.audits import DType

_UNSTATED_CONTEXT = 32_768  # for models without position embeddings, which name no limit
_TOKENS = [[11, 12, 13, 14, 15, 16, 17], [11, 12, 13, 21, 22, 23]]


class TransformersBackend:
    def __init__(self, path: Path, dtype: DType | None = None) -> None:
        model, tokenizer = load_pretrained(AutoModelForCausalLM, path, "a language model", dtype)
        self._tokenizer = tokenizer
        self.memory = best_memory(model)
        self.details = runtime_details(model)
        limits = ON_CPU if model.device.type == "cpu" else ON_GPU
        self.limits = limits.within(free_bytes(model), _bytes_per_token(model))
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

    def read(self, row: Row) -> NDArray[np.float32]:
        return np.asarray(row.float().cpu().numpy())

    def draw(self, rows: Sequence[Row], temperature: float, uniforms: Sequence[float]) -> list[int]:
        if rows[0].device.type == "cuda":
            return draw_on_device(rows, temperature, uniforms)
        return [draw(self.read(row), temperature, u) for row, u in zip(rows, uniforms, strict=True)]

    def grammar_tokenizer(self) -> LLTokenizer:
        return llguidance.hf.from_tokenizer(self._tokenizer)

    def close(self) -> None:
        self.memory.release()


@memory_errors()
def draw_on_device(rows: Sequence[Row], temperature: float, uniforms: Sequence[float]) -> list[int]:
    """Copying a batch's logits off a GPU would take longer than computing them."""
    logits = torch.stack(list(rows)).float()
    top, tokens = logits.max(dim=1, keepdim=True)
    if temperature:
        running = ((logits - top) / temperature).exp().cumsum(dim=1, dtype=torch.float64)
        targets = running.new_tensor(uniforms)[:, None] * running[:, -1:]
        tokens = torch.searchsorted(running, targets, right=True).clamp(max=logits.shape[1] - 1)
    drawn: list[int] = torch.where(top.isfinite(), tokens, -1).flatten().tolist()
    if min(drawn) < 0:
        raise NotANumber
    return drawn


def _bytes_per_token(model: Any) -> int:
    """Of attention state, or 0 where the configuration does not say."""
    config = model.config.get_text_config()
    heads = getattr(config, "num_attention_heads", None) or 0
    width = getattr(config, "head_dim", None) or getattr(config, "hidden_size", 0) // max(heads, 1)
    held = getattr(config, "num_key_value_heads", None) or heads
    return int(2 * getattr(config, "num_hidden_layers", 0) * held * width * model.dtype.itemsize)


def best_memory(model: Any) -> Memory:
    """The packed layout if this model gives the same output in it, and rows otherwise."""
    windows = _windows(model)
    if windows is None:
        return RowMemory(model)
    (plain,) = RowMemory(model).feed({TRUNK: _TOKENS[1]})
    stock = model.config._attn_implementation
    attentions = [GROUPED_ATTENTION, stock] if stock == "sdpa" else [stock]
    for attention in attentions:
        try:
            model.set_attn_implementation(attention)
            if _agrees(packed := PackedMemory(model, windows), plain):
                return packed
        except Exception:  # an architecture can refuse a custom mask in any way it likes
            continue
    return RowMemory(model)


def _windows(model: Any) -> dict[str, int | None] | None:
    """The reach of each kind of layer. None if a mask cannot stand for the model's own layout."""
    config = model.config.get_text_config()
    layers = DynamicCache(config=model.config).layers
    kinds = getattr(config, "layer_types", None) or getattr(config, "attention_layers", None) or []
    if (
        {type(layer) for layer in layers} - {DynamicLayer, DynamicSlidingWindowLayer}
        or set(kinds) - {"full_attention", "sliding_attention"}
        # These rotate each token by the length of the whole pass, which mixes sequences.
        or (getattr(config, "rope_parameters", None) or {}).get("rope_type") == "longrope"
    ):
        return None
    reaches = {getattr(layer, "sliding_window", None) for layer in layers} or {None}
    slides = hasattr(inspect.getmodule(type(model)), "create_sliding_window_causal_mask")
    if any(reaches) and not slides:  # its configuration names a window that its code ignores
        return None
    windows = {"sliding_attention" if reach else "full_attention": reach for reach in reaches}
    return windows if len(windows) == len(reaches) else None


def _agrees(packed: PackedMemory, plain: Any) -> bool:
    """With its cells out of order, and another sequence's among them."""
    packed.feed({TRUNK: _TOKENS[0][:3]})
    packed.fork(TRUNK, [1, 2])
    packed.feed({1: _TOKENS[0][3:], 2: _TOKENS[1][3:5]})
    packed.cut(1, 4)
    (got,) = packed.feed({2: _TOKENS[1][5:]})
    packed.release()
    tolerance = 1e-3 if plain.element_size() == 4 else 0.05
    return bool((got - plain).abs().max() <= tolerance * (plain.max() - plain.min()))
