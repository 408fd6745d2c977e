"""Attention state for a transformers model, with all sequences in one row of cells."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AttentionInterface
from transformers.cache_utils import Cache, DynamicLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward

from tellwhy.models.hf.outputs import memory_errors, output_rows
from tellwhy.models.local.backend import ON_GPU, TRUNK, Row, Tokens

GROUPED_ATTENTION = "tellwhy_grouped"
_ALIGNMENT = 32  # fused attention kernels want rows of such a length


def _grouped_attention(
    module: Any, query: Any, key: Any, value: Any, attention_mask: Any, **options: Any
) -> Any:
    """Fused attention. Given a mask, the stock function copies the whole cache for each head."""
    _, heads, tokens, width = query.shape
    group = heads // key.shape[1]
    special = any(options.get(name) is not None for name in ("softcap", "position_bias", "s_aux"))
    if group == 1 or special or attention_mask.shape[1] != 1:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    output = torch.nn.functional.scaled_dot_product_attention(
        query.reshape(1, -1, group * tokens, width),
        key,
        value,
        attn_mask=attention_mask.repeat(1, 1, group, 1),
        scale=options.get("scaling"),
    )
    return output.reshape(1, heads, tokens, -1).transpose(1, 2).contiguous(), None


AttentionInterface.register(GROUPED_ATTENTION, _grouped_attention)


class Fed(NamedTuple):
    sequence: int
    token: int
    last: bool


class _Placement:
    """Where the tokens of this pass go, and how many cells attention must look at."""

    cells = torch.zeros(0, dtype=torch.long)
    extent = 0


class _Layer(DynamicLayer):
    def __init__(self, placement: _Placement) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._placement = placement
        self._buffers: list[torch.Tensor] = []

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *_: Any, **__: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        new, extent = (key_states, value_states), self._placement.extent
        if not self._buffers:
            self.lazy_initialization(key_states, value_states)
            self._buffers = [states[..., :0, :] for states in new]
        if (lacking := extent - self._buffers[0].shape[-2]) > 0:
            more = (0, 0, 0, lacking + extent // 4 // _ALIGNMENT * _ALIGNMENT)
            self._buffers = [torch.nn.functional.pad(old, more) for old in self._buffers]
        cells = self._placement.cells.to(key_states.device)
        for buffer, states in zip(self._buffers, new, strict=True):
            buffer.index_copy_(2, cells, states)
        self.keys, self.values = (buffer[..., :extent, :] for buffer in self._buffers)
        return self.keys, self.values


class PackedMemory:
    """A mask says which cells each sequence sees, and an ended sequence's cells are used again.

    A shared prefix is thus held once, and there is no padding to read by mistake. `windows` has
    the reach of each kind of layer, or None for one that sees everything.
    """

    mixes_prompts = cuts = True
    state_width = 0

    def __init__(self, model: Any, windows: Mapping[str, int | None]) -> None:
        self._model, self._windows = model, windows
        self._chunk = 512 if model.device.type == "cpu" else 2_048  # bounds activations and masks
        self.release()

    @torch.inference_mode()
    def release(self) -> None:
        self._placement = placement = _Placement()
        self._cache = Cache(layer_class_to_replicate=lambda: _Layer(placement))  # type: ignore[arg-type]
        self._cells: dict[int, list[int]] = {TRUNK: []}
        self._token_in: dict[int, int] = {}
        self._holders = np.zeros(0, dtype=np.int32)
        device = self._model.device
        self._sees = torch.zeros((ON_GPU.sequences + 1, 0), dtype=torch.bool, device=device)
        self._positions = torch.zeros(0, dtype=torch.long, device=device)
        if device.type == "cuda":
            torch.cuda.empty_cache()

    @torch.inference_mode()
    def rewind(self, length: int, capacity: int) -> int:
        kept = self._cells[TRUNK][:length]
        self._cells = {TRUNK: kept}
        self._holders[:] = 0
        self._holders[kept] = 1
        self._sees[:] = False
        self._sees[TRUNK, kept] = True
        return length

    @torch.inference_mode()
    def fork(self, source: int, targets: Sequence[int]) -> None:
        if targets:
            self._cells |= {target: list(self._cells[source]) for target in targets}
            self._holders[self._cells[source]] += len(targets)
            self._sees[list(targets)] = self._sees[source].clone()

    @torch.inference_mode()
    def cut(self, sequence: int, length: int) -> None:
        self._holders[self._cells[sequence][length:]] -= 1
        del self._cells[sequence][length:]
        self._sees[sequence] &= self._positions < length

    @torch.inference_mode()
    def feed(self, tokens: Mapping[int, Tokens], hidden: bool = False) -> Sequence[Row]:
        flat = [
            Fed(sequence, token, at == len(own) - 1)
            for sequence, own in tokens.items()
            for at, token in enumerate(own)
        ]
        with memory_errors():
            return [
                row
                for start in range(0, len(flat), self._chunk)
                for row in self._forward(flat[start : start + self._chunk], hidden)
            ]

    def _tokens(self, sequence: int) -> list[int]:
        return [self._token_in[cell] for cell in self._cells[sequence]]

    def _forward(self, chunk: Sequence[Fed], hidden: bool) -> Sequence[Row]:
        columns = []
        for (sequence, token, _), cell in zip(chunk, self._take(len(chunk)), strict=True):
            columns.append((token, sequence, cell, len(self._cells[sequence])))
            self._cells[sequence].append(cell)
            self._token_in[cell] = token
        ids, sequences, cells, positions = torch.tensor(columns, device=self._model.device).T
        self._sees[sequences, cells] = True
        self._positions[cells] = positions
        self._placement.cells = cells.contiguous()
        masks = self._masks(sequences, positions)
        ends = [row for row, fed in enumerate(chunk) if fed.last]
        output = self._model(
            input_ids=ids[None],
            position_ids=positions[None],
            attention_mask=masks if len(masks) > 1 else next(iter(masks.values())),
            cache=self._cache,
            use_cache=True,
            logits_to_keep=torch.tensor(ends, dtype=torch.long),
            output_hidden_states=hidden,
        )
        states = output.hidden_states[-1][0, ends] if hidden else None
        return output_rows(self, states, output.logits[0])

    def _take(self, count: int) -> list[int]:
        """The lowest free cells, so that attention has the fewest to look at."""
        lacking = count + _ALIGNMENT - int(np.count_nonzero(self._holders == 0))
        if lacking > 0:
            more = (lacking + len(self._holders) // 2 + _ALIGNMENT) // _ALIGNMENT * _ALIGNMENT
            self._holders = np.pad(self._holders, (0, more))
            self._sees = torch.nn.functional.pad(self._sees, (0, more))
            self._positions = torch.nn.functional.pad(self._positions, (0, more))
        cells = np.flatnonzero(self._holders == 0)[:count]
        self._holders[cells] = 1
        last = int(np.flatnonzero(self._holders)[-1])
        self._placement.extent = (last // _ALIGNMENT + 1) * _ALIGNMENT
        return list(cells.tolist())

    def _masks(self, sequences: Any, positions: Any) -> dict[str, Any]:
        return {kind: self._mask(sequences, positions, n) for kind, n in self._windows.items()}

    def _mask(self, sequences: Any, positions: Any, window: int | None) -> torch.Tensor:
        extent, dtype = self._placement.extent, self._model.dtype
        held = self._positions[:extent]
        visible = self._sees[sequences, :extent] & (held <= positions[:, None])
        if window:
            visible &= held > positions[:, None] - window
        mask = torch.full(visible.shape, torch.finfo(dtype).min, dtype=dtype, device=visible.device)
        return mask.masked_fill_(visible, 0)[None, None]
