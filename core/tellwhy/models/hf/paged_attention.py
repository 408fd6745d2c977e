"""Attention in parts: a shared prompt is read once for all its readers, and a reply by itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface

from tellwhy.models.hf.devices import send
from tellwhy.models.hf.page_reading import Reading
from tellwhy.models.local.backend import PAGE

PAGED_ATTENTION = "tellwhy_paged"
_UNSEEN = -30_000.0  # finite, so that a block which a token cannot see weighs 0, not NaN


class PagedPass:
    """A `Reading` on the device. What the layers of one shape have in common is made once."""

    def __init__(self, reading: Reading, like: Any, windows: Mapping[str, int | None]) -> None:
        self._windows, self._dtype = windows, like.dtype
        self._parts: list[list[Any]] = [
            [None if array is None else send(array, like.device) for array in part]
            for part in reading.parts
        ]
        self._pieces = send(np.maximum(reading.pieces, 0), like.device)
        self._is_padding = send(reading.pieces < 0, like.device)[:, None, :]
        self._masks: dict[tuple[int | None, int], list[torch.Tensor]] = {}
        self._rows: dict[int, torch.Tensor] = {}

    def attend(self, module: Any, query: Any, key: Any, value: Any, scale: float | None) -> Any:
        """`query` is [tokens, heads, width]. The others are [their heads, pages, PAGE, width]."""
        group = query.shape[1] // len(key)
        grouped = query.unflatten(1, (len(key), group))
        outputs, weights = [], []
        masks = self._masks_for(self._window(module), group, len(key))
        for (tokens, pages, *_), mask in zip(self._parts, masks, strict=True):
            # The heads that share a key head count as more queries of it.
            asking = grouped[tokens].transpose(1, 2).flatten(2, 3)
            output, weight = _fused(
                asking,
                _blocks(key, pages, len(tokens)),
                _blocks(value, pages, len(tokens)),
                mask,
                scale,
            )
            outputs.append(_by_reader(output, group))
            weights.append(_by_reader(weight, group))
        return self._merged(torch.cat(outputs), torch.cat(weights), query.shape[1])

    def _merged(self, outputs: torch.Tensor, weights: torch.Tensor, heads: int) -> Any:
        """A softmax over all of a token's keys is its pieces' softmaxes, each by its share."""
        if heads not in self._rows:
            each_head = torch.arange(heads, device=outputs.device)[:, None]
            self._rows[heads] = self._pieces[:, None, :] * heads + each_head
        rows = self._rows[heads]
        shares = weights[rows].masked_fill_(self._is_padding, -torch.inf).softmax(dim=2)
        merged = torch.nn.functional.embedding_bag(
            rows.flatten(0, 1),
            outputs,
            per_sample_weights=shares.flatten(0, 1).to(outputs.dtype),
            mode="sum",
        )
        return merged.unflatten(0, (-1, heads))

    def _window(self, module: Any) -> int | None:
        if len(self._windows) == 1:
            return next(iter(self._windows.values()))
        return self._windows[module.config.layer_types[module.layer_idx]]

    def _masks_for(self, window: int | None, group: int, heads: int) -> list[torch.Tensor]:
        if (window, group) not in self._masks:
            self._masks[window, group] = [
                self._mask(held, distance, window, group) for *_, held, distance in self._parts
            ]
        return [mask.expand(-1, heads, -1, -1) for mask in self._masks[window, group]]

    def _mask(self, held: Any, distance: Any, window: int | None, group: int) -> torch.Tensor:
        cells = torch.arange(PAGE, device=held.device)
        visible = cells < torch.minimum(held, distance + 1)[..., None]
        if window:
            visible &= cells > (distance - window)[..., None]
        mask = torch.full(visible.shape, _UNSEEN, dtype=self._dtype, device=held.device)
        mask = mask.masked_fill_(visible, 0).flatten(2)
        return mask[:, :, None].expand(-1, -1, group, -1).flatten(1, 2)[:, None].contiguous()


def _blocks(states: torch.Tensor, pages: torch.Tensor | None, count: int) -> torch.Tensor:
    """As [blocks, heads, cells, width]."""
    chosen = states[:, :count] if pages is None else states[:, pages].flatten(2, 3)
    return chosen.transpose(0, 1)


def _by_reader(result: Any, group: int) -> Any:
    """From [blocks, key heads, readers × group, …] to a row for each head of each reader."""
    return result.unflatten(2, (-1, group)).transpose(1, 2).flatten(0, 3)


def _fused(query: Any, key: Any, value: Any, mask: Any, scale: float | None) -> tuple[Any, Any]:
    """The output, and the log of the softmax's sum, which PyTorch's public function drops."""
    kernels = torch.ops.aten
    if query.is_cpu:
        return kernels._scaled_dot_product_flash_attention_for_cpu(  # type: ignore[no-any-return]
            query, key, value, attn_mask=mask, scale=scale
        )
    output, weight, *_ = kernels._scaled_dot_product_efficient_attention(
        query, key, value, mask, compute_log_sumexp=True, scale=scale
    )
    return output, weight[:, :, : query.shape[2]]  # CUDA pads it


def _paged_attention(
    module: Any,
    query: Any,
    key: Any,
    value: Any,
    attention_mask: Any,
    paged: PagedPass,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    special = [attention_mask, *map(options.get, ("softcap", "position_bias", "s_aux"))]
    if any(one is not None for one in special):
        raise NotImplementedError("Paged attention is a plain softmax.")
    key, value = (states[0].unflatten(1, (-1, PAGE)) for states in (key, value))
    output = paged.attend(module, query[0].transpose(0, 1), key, value, options.get("scaling"))
    return output[None], None


AttentionInterface.register(PAGED_ATTENTION, _paged_attention)
