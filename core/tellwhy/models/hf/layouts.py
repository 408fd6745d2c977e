"""Choosing how a transformers model's state is laid out, by trying it."""

import inspect
from dataclasses import dataclass
from typing import Any

import torch
from transformers.cache_utils import (
    DummyLayer,
    DynamicCache,
    DynamicLayer,
    DynamicSlidingWindowLayer,
    LinearAttentionLayer,
)

from tellwhy.models.hf.longrope_cache import LongRopeMemory, longrope_in
from tellwhy.models.hf.packed_cache import GROUPED_ATTENTION, PackedMemory
from tellwhy.models.hf.paged_attention import PAGED_ATTENTION
from tellwhy.models.hf.paged_cache import PagedMemory
from tellwhy.models.hf.recurrent_cache import RECURRENT_KINDS, STATES_PER_SEQUENCE, RecurrentMemory
from tellwhy.models.hf.row_cache import RowMemory
from tellwhy.models.local.backend import ON_CPU, ON_GPU, PAGED, TRUNK, Limits, Memory

_TOKENS = [[11, 12, 13, 14, 15, 16, 17], [11, 12, 13, 21, 22, 23]]
_ATTENDING = (DynamicLayer, DynamicSlidingWindowLayer)
_KNOWN = {"full_attention", "sliding_attention", "mlp", "moe", *RECURRENT_KINDS}
_LOGIT_BYTES = 8  # two passes' logits in float32, or one pass's and their copy beside the states


@dataclass(frozen=True)
class Layout:
    memory: Memory
    limits: Limits
    bytes_per_token: int
    bytes_per_sequence: int


def best_layout(model: Any) -> Layout:
    """Pages, else the packed layout, if this model gives the same output in it. Or else rows."""
    rows = RowMemory(model)
    (plain,) = rows.feed({TRUNK: _TOKENS[1]})
    # Measured, since a configuration can give each layer sizes of its own.
    layers = getattr(rows.cache, "layers", [])
    per_token, per_state = sum(map(_token_bytes, layers)), sum(map(_state_bytes, layers))
    rows.release()
    memory = _in_cells(model, plain)
    if isinstance(memory, PagedMemory):
        return Layout(memory, PAGED, per_token, _LOGIT_BYTES * len(plain))
    limits = ON_CPU if model.device.type == "cpu" else ON_GPU
    if memory:
        return Layout(memory, limits, per_token, per_state * STATES_PER_SEQUENCE)
    return Layout(rows, limits, per_token, per_state)


def suits_pages(model: Any) -> bool:
    """Pages pay in a batch of hundreds, which takes a GPU that holds the whole model."""
    devices = {weights.device for weights in model.parameters()}
    return len(devices) == 1 and devices.pop().type == "cuda"


def _token_bytes(layer: Any) -> int:
    held = [getattr(layer, name, None) for name in ("keys", "values")]
    return sum(one[..., :1, :].nbytes for one in held if torch.is_tensor(one) and one.ndim > 2)


def _state_bytes(layer: Any) -> int:
    held = [getattr(layer, name, {}) for name in ("conv_states", "recurrent_states")]
    return sum(one.nbytes for states in held for one in states.values() if one is not None)


def _in_cells(model: Any, plain: Any) -> Memory | None:
    stock = model.config.get_text_config()._attn_implementation
    # An architecture can refuse a custom mask or cache in any way it likes.
    try:
        packed = _candidate(model)
    except Exception:
        return None
    if packed is None:
        return None
    trials: list[tuple[Memory, str]] = [(packed, stock)]
    if stock == "sdpa":
        trials.insert(0, (packed, GROUPED_ATTENTION))
        if type(packed) is PackedMemory and suits_pages(model):
            trials.insert(0, (PagedMemory(model, packed.windows), PAGED_ATTENTION))
    for memory, attention in trials:
        try:
            model.set_attn_implementation(attention)
            if _agrees(memory, plain, model.dtype):
                return memory
        except Exception:
            continue
        finally:
            memory.release()
    return None


def _candidate(model: Any) -> PackedMemory | None:
    """None if a mask cannot stand for the model's own layout."""
    config = model.config.get_text_config()
    layers = DynamicCache(config=model.config).layers
    kinds = getattr(config, "layer_types", None) or getattr(config, "attention_layers", None) or []
    classes = {type(layer) for layer in layers}
    # A DummyLayer has no state of its own: Gemma 4's last layers use that of earlier ones.
    if classes - {*_ATTENDING, LinearAttentionLayer, DummyLayer} or set(kinds) - _KNOWN:
        return None
    attending = [layer for layer in layers if isinstance(layer, _ATTENDING)]
    reaches = {getattr(layer, "sliding_window", None) for layer in attending} or {None}
    code = inspect.getmodule(type(model.get_decoder()))
    if any(reaches) and not hasattr(code, "create_sliding_window_causal_mask"):
        return None  # its configuration names a window that its code ignores
    windows = {"sliding_attention" if reach else "full_attention": reach for reach in reaches}
    recurrent, longrope = LinearAttentionLayer in classes, longrope_in(model)
    if len(windows) < len(reaches) or (recurrent and longrope):
        return None
    if recurrent:
        return RecurrentMemory(model, windows, layers)
    return LongRopeMemory(model, windows) if longrope else PackedMemory(model, windows)


def _agrees(memory: Memory, plain: Any, dtype: torch.dtype) -> bool:
    """With its cells out of order, and another sequence's among them."""
    memory.feed({TRUNK: _TOKENS[0][:3]})
    memory.fork(TRUNK, [1, 2])
    memory.feed({1: _TOKENS[0][3:], 2: _TOKENS[1][3:5]})
    memory.cut(1, 4)
    (got,) = memory.feed({2: _TOKENS[1][5:]})
    tolerance = 1e-3 if dtype == torch.float32 else 0.05  # some give float32 logits in any case
    return bool((got - plain).abs().max() <= tolerance * (plain.max() - plain.min()))
