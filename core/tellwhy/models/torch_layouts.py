"""Choosing how a transformers model's attention state is laid out."""

import inspect
from typing import Any

from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from tellwhy.models.hf.packed_cache import GROUPED_ATTENTION, PackedMemory
from tellwhy.models.hf.row_cache import RowMemory
from tellwhy.models.local.backend import TRUNK, Memory

_TOKENS = [[11, 12, 13, 14, 15, 16, 17], [11, 12, 13, 21, 22, 23]]


def best_memory(model: Any) -> Memory:
    """The packed layout if this model gives the same output in it, and rows otherwise."""
    windows = _windows(model)
    if windows is None:
        return RowMemory(model)
    (plain,) = RowMemory(model).feed({TRUNK: _TOKENS[1]})
    stock = model.config._attn_implementation
    for attention in [GROUPED_ATTENTION] * (stock == "sdpa") + [stock]:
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
