"""Attention state for transformers models, in two layouts."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer

from tellwhy.models.backend import TRUNK, Memory, Rows, Tokens

CHUNK_TOKENS = 512  # bounds the activations and the mask of one forward pass


def best_memory(model: Any) -> Memory:
    """The packed layout if this model gives the same output in it, and rows otherwise."""
    tokens = [[11, 12, 13, 14, 15, 16, 17], [11, 12, 13, 21, 22]]
    try:
        if any(
            type(layer) is not DynamicLayer for layer in DynamicCache(config=model.config).layers
        ):
            return RowMemory(model)  # sliding windows and recurrent state depend on cell order
        packed = PackedMemory(model)
        packed.feed({TRUNK: tokens[0][:3]})
        packed.fork(TRUNK, [1, 2])
        got = packed.feed({1: tokens[0][3:], 2: tokens[1][3:]})[1]
    except Exception:  # an architecture can refuse a custom mask in any way it likes
        return RowMemory(model)
    plain = RowMemory(model).feed({TRUNK: tokens[1]})[0]
    tolerance = 1e-3 if model.dtype == torch.float32 else 0.05
    same = np.abs(got - plain).max() <= tolerance * np.ptp(plain)
    return packed if same else RowMemory(model)


class _GrowingLayer(DynamicLayer):
    """Writes into spare room, where the stock layer copies its whole history at every token."""

    _buffers: tuple[torch.Tensor, ...] = ()

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *_: Any, **__: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if not self.is_initialized:
            self.lazy_initialization(key_states, value_states)
        start = self.get_seq_length()
        end = start + key_states.shape[-2]
        if not self._buffers or end > self._buffers[0].shape[-2]:
            size = end + max(end // 4, 256)
            grown = tuple(
                new.new_empty((*new.shape[:2], size, new.shape[3]))
                for new in (key_states, value_states)
            )
            for larger, old in zip(grown, self._buffers, strict=False):
                larger[..., :start, :] = old[..., :start, :]
            self._buffers = grown
        keys, values = self._buffers
        keys[..., start:end, :] = key_states
        values[..., start:end, :] = value_states
        self.keys, self.values = keys[..., :end, :], values[..., :end, :]
        return self.keys, self.values


class PackedMemory:
    """All sequences lie in one row, and a mask says which cells each may see.

    A shared prefix is thus held once, and there is no padding to read by mistake.
    """

    mixes_prompts = True
    state_width = 0

    def __init__(self, model: Any) -> None:
        self._model = model
        self._cache = Cache(layer_class_to_replicate=_GrowingLayer)
        self._cells: dict[int, list[int]] = {TRUNK: []}
        self._used = 0

    @torch.inference_mode()
    def rewind(self, length: int, capacity: int) -> int:
        for layer in self._cache.layers:
            layer.crop(length - layer.get_seq_length())  # type: ignore[union-attr]
        self._cells, self._used = {TRUNK: list(range(length))}, length
        return length

    def fork(self, source: int, targets: Sequence[int]) -> None:
        self._cells.update({target: list(self._cells[source]) for target in targets})

    @torch.inference_mode()
    def feed(self, tokens: Mapping[int, Tokens], hidden: bool = False) -> Rows:
        flat = [
            (sequence, token, at == len(own) - 1)
            for sequence, own in tokens.items()
            for at, token in enumerate(own)
        ]
        chunks = (flat[start : start + CHUNK_TOKENS] for start in range(0, len(flat), CHUNK_TOKENS))
        return np.concatenate([self._forward(chunk, hidden) for chunk in chunks])

    def _forward(self, chunk: Sequence[tuple[int, int, bool]], hidden: bool) -> Rows:
        visible = np.zeros((len(chunk), self._used + len(chunk)), dtype=bool)
        positions = []
        for row, (sequence, _, _) in enumerate(chunk):
            cells = self._cells[sequence]
            if row and chunk[row - 1][0] == sequence:
                visible[row] = visible[row - 1]
            else:
                visible[row, cells] = True
            positions.append(len(cells))
            cells.append(self._used + row)
            visible[row, cells[-1]] = True
        self._used += len(chunk)

        device, dtype = self._model.device, self._model.dtype
        mask = torch.zeros(visible.shape, dtype=dtype, device=device)
        mask.masked_fill_(torch.from_numpy(~visible).to(device), torch.finfo(dtype).min)
        ends = [row for row, (_, _, last) in enumerate(chunk) if last]
        wanted = torch.tensor(ends, dtype=torch.long, device=device)
        output = self._model(
            input_ids=torch.tensor([[token for _, token, _ in chunk]], device=device),
            position_ids=torch.tensor([positions], device=device),
            attention_mask=mask[None, None],
            cache=self._cache,
            use_cache=True,
            logits_to_keep=wanted,
            output_hidden_states=hidden,
        )
        return _rows(
            self, output.hidden_states[-1][0, wanted] if hidden else None, output.logits[0]
        )


class RowMemory:
    """A row for each sequence, as `generate` has it. Any model can, for one prompt at a time."""

    mixes_prompts = False
    state_width = 0

    def __init__(self, model: Any) -> None:
        self._model = model
        self._cache: Any = None
        self._row_of: dict[int, int] = {TRUNK: 0}
        self._rows = 1
        accepted = inspect.signature(model.forward).parameters
        self._options = {"logits_to_keep": 1} if "logits_to_keep" in accepted else {}

    def rewind(self, length: int, capacity: int) -> int:
        self._cache, self._row_of, self._rows = None, {TRUNK: 0}, 1
        return 0

    def fork(self, source: int, targets: Sequence[int]) -> None:
        self._row_of.update(dict.fromkeys(targets, self._row_of[source]))

    @torch.inference_mode()
    def feed(self, tokens: Mapping[int, Tokens], hidden: bool = False) -> Rows:
        device = self._model.device
        rows = [self._row_of[sequence] for sequence in tokens]
        if rows != list(range(self._rows)):
            self._cache.reorder_cache(torch.tensor(rows, device=device))
        self._row_of, self._rows = {key: row for row, key in enumerate(tokens)}, len(rows)
        ids = torch.tensor([list(own) for own in tokens.values()], device=device)
        # Recurrent layers can continue from their state only one token at a time.
        for step in [ids] if self._cache is None else ids.split(1, dim=1):
            output = self._model(
                input_ids=step,
                use_cache=True,
                output_hidden_states=hidden,
                cache=self._cache,
                **self._options,
            )
            self._cache = output.cache
        return _rows(
            self, output.hidden_states[-1][:, -1] if hidden else None, output.logits[:, -1]
        )


def _rows(memory: Memory, states: torch.Tensor | None, logits: torch.Tensor) -> Rows:
    if states is None:
        return logits.float().cpu().numpy()
    memory.state_width = states.shape[1]
    return torch.cat([states.float(), logits.float()], dim=1).cpu().numpy()
