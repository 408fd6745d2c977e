"""Attention state as one row of cells, a token in each, which all sequences draw on."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicLayer

from tellwhy.models.hf.devices import without_cudnn_attention
from tellwhy.models.hf.outputs import memory_errors, output_rows
from tellwhy.models.local.backend import Memory, Row, Tokens

ALIGNMENT = 32  # fused attention kernels want rows of such a length


class _Placement:
    """Where this pass's tokens go, the cells in use, and how many to make if those are lacking."""

    cells = torch.zeros(0, dtype=torch.long)
    extent = room = 0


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
        if extent > (size := self._buffers[0].shape[-2]):
            more = (0, 0, 0, self._placement.room - size)
            self._buffers = [torch.nn.functional.pad(old, more) for old in self._buffers]
        cells = self._placement.cells.to(key_states.device)
        for buffer, states in zip(self._buffers, new, strict=True):
            buffer.index_copy_(2, cells, states)
        self.keys, self.values = (buffer[..., :extent, :] for buffer in self._buffers)
        return self.keys, self.values


class CellMemory(Memory):
    """A subclass says which cells each token takes and sees.

    `windows` has the reach of each kind of layer, or None for one that sees everything.
    """

    mixes_prompts = cuts = True
    state_width = 0

    def __init__(self, model: Any, windows: Mapping[str, int | None]) -> None:
        self._model, self.windows = model, windows
        self._device: torch.device = model.device
        self._chunk = 512 if self._device.type == "cpu" else 2_048  # bounds activations and masks
        self.release()

    def release(self) -> None:
        self._placement = placement = _Placement()
        self._cache = Cache(layer_class_to_replicate=lambda: _Layer(placement))  # type: ignore[arg-type]
        if self._device.type == "cuda":
            torch.cuda.empty_cache()

    @torch.inference_mode()
    def feed(self, tokens: Mapping[int, Tokens], hidden: bool = False) -> Sequence[Row]:
        with memory_errors(), without_cudnn_attention():
            return [
                row
                for chunk, whole in _chunks(tokens, self._chunk)
                for row in self._forward(chunk, whole, hidden)
            ]

    @abstractmethod
    def _forward(self, chunk: Mapping[int, Tokens], whole: int, hidden: bool) -> Sequence[Row]:
        """A row for each of the first `whole` sequences. One after those has more to come."""

    def _run(
        self, ids: Any, positions: Any, ends: torch.Tensor, hidden: bool, **attention: Any
    ) -> Sequence[Row]:
        output = self._model(
            input_ids=ids[None],
            position_ids=positions[None],
            cache=self._cache,
            use_cache=True,
            logits_to_keep=ends,
            output_hidden_states=hidden,
            **attention,
        )
        states = output.hidden_states[-1][0, ends] if hidden else None
        return output_rows(self, states, output.logits[0])


def _chunks(tokens: Mapping[int, Tokens], size: int) -> Iterator[tuple[dict[int, Tokens], int]]:
    chunk: dict[int, Tokens] = {}
    space = size
    for sequence, own in tokens.items():
        left = own
        while len(left) > space:
            yield chunk | ({sequence: left[:space]} if space else {}), len(chunk)
            chunk, left, space = {}, left[space:], size
        if left:
            chunk[sequence], space = left, space - len(left)
    if chunk:
        yield chunk, len(chunk)
