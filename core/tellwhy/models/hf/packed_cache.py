"""Attention state for a transformers model, with a mask to keep its sequences apart."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward

from tellwhy.models.hf.cells import ALIGNMENT, CellMemory
from tellwhy.models.local.backend import ON_GPU, TRUNK, Row, Tokens

GROUPED_ATTENTION = "tellwhy_grouped"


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


class PackedMemory(CellMemory):
    """A mask says which cells each sequence sees, and an ended sequence's cells are used again.

    A shared prefix is thus held once, and there is no padding to read by mistake.
    """

    @torch.inference_mode()
    def release(self) -> None:
        self._cells: dict[int, list[int]] = {TRUNK: []}
        self._token_in: dict[int, int] = {}
        self._holders = np.zeros(0, dtype=np.int32)
        self._sees = torch.zeros((ON_GPU.sequences + 1, 0), dtype=torch.bool, device=self._device)
        self._positions = torch.zeros(0, dtype=torch.long, device=self._device)
        super().release()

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

    def _tokens(self, sequence: int) -> list[int]:
        return [self._token_in[cell] for cell in self._cells[sequence]]

    def _forward(self, chunk: Mapping[int, Tokens], whole: int, hidden: bool) -> Sequence[Row]:
        columns, fed = [], [(sequence, token) for sequence, own in chunk.items() for token in own]
        for (sequence, token), cell in zip(fed, self._take(len(fed)), strict=True):
            columns.append((token, sequence, cell, len(self._cells[sequence])))
            self._cells[sequence].append(cell)
            self._token_in[cell] = token
        ids, sequences, cells, positions = torch.tensor(columns, device=self._device).T
        self._sees[sequences, cells] = True
        self._positions[cells] = positions
        self._placement.cells = cells.contiguous()
        masks = self._masks(sequences, positions)
        ends = torch.tensor([*accumulate(map(len, chunk.values()))])[:whole] - 1
        mask = masks if len(masks) > 1 else next(iter(masks.values()))
        return self._run(ids, positions, ends, hidden, attention_mask=mask)

    def _take(self, count: int) -> list[int]:
        """The lowest free cells, so that attention has the fewest to look at."""
        lacking = count + ALIGNMENT - int(np.count_nonzero(self._holders == 0))
        if lacking > 0:
            more = (lacking + len(self._holders) // 2 + ALIGNMENT) // ALIGNMENT * ALIGNMENT
            self._holders = np.pad(self._holders, (0, more))
            self._sees = torch.nn.functional.pad(self._sees, (0, more))
            self._positions = torch.nn.functional.pad(self._positions, (0, more))
        cells = np.flatnonzero(self._holders == 0)[:count]
        self._holders[cells] = 1
        last = int(np.flatnonzero(self._holders)[-1])
        self._placement.extent = extent = (last // ALIGNMENT + 1) * ALIGNMENT
        self._placement.room = extent + extent // 4 // ALIGNMENT * ALIGNMENT
        return list(cells.tolist())

    def _masks(self, sequences: Any, positions: Any) -> dict[str, Any]:
        return {kind: self._mask(sequences, positions, n) for kind, n in self.windows.items()}

    def _mask(self, sequences: Any, positions: Any, window: int | None) -> torch.Tensor:
        extent, dtype = self._placement.extent, self._model.dtype
        held = self._positions[:extent]
        visible = self._sees[sequences, :extent] & (held <= positions[:, None])
        if window:
            visible &= held > positions[:, None] - window
        mask = torch.full(visible.shape, torch.finfo(dtype).min, dtype=dtype, device=visible.device)
        return mask.masked_fill_(visible, 0)[None, None]
