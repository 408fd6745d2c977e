"""The packed layout for a model with LongRoPE, such as Phi-3 and Phi-4-mini."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch

from tellwhy.models.hf.packed_cache import PackedMemory
from tellwhy.models.local.backend import Row, Tokens
from tellwhy.models.local.batching import shared_length


def longrope_in(model: Any) -> list[Any]:
    return [one for one in model.modules() if getattr(one, "rope_type", None) == "longrope"]


class LongRopeMemory(PackedMemory):
    """A sequence beyond the model's first context has all its tokens rotated in another way.

    So the long and the short have a pass each, and one that crosses over is read again.
    """

    def __init__(self, model: Any, windows: Mapping[str, int | None]) -> None:
        super().__init__(model, windows)
        (rotary,) = longrope_in(model)
        self._longest_short: int = rotary.config.rope_parameters["original_max_position_embeddings"]
        self._is_long: dict[int, bool] = {}  # how each sequence's cells were rotated
        self._reading_long = False
        rotary.forward = partial(self._rotate, rotary.forward)

    def fork(self, source: int, targets: Sequence[int]) -> None:
        super().fork(source, targets)
        self._is_long |= dict.fromkeys(targets, self._is_long.get(source, False))

    def feed(self, tokens: Mapping[int, Tokens], hidden: bool = False) -> Sequence[Row]:
        passes: dict[bool, dict[int, Tokens]] = {}
        for sequence, own in tokens.items():
            long = len(self._cells[sequence]) + len(own) > self._longest_short
            passes.setdefault(long, {})[sequence] = own
        rows: dict[int, Row] = {}
        try:
            for long, fed in passes.items():
                self._reading_long = long
                for sequence in fed:
                    if self._is_long.get(sequence, False) != long:
                        self._read_again(sequence, long)
                rows |= zip(fed, super().feed(fed, hidden), strict=True)
        finally:
            self._reading_long = False
        return [rows[sequence] for sequence in tokens]

    def _read_again(self, sequence: int, long: bool) -> None:
        """What it shares with one that has crossed already is taken from that one."""
        tokens = self._tokens(sequence)
        shared = {
            other: shared_length([tokens, self._tokens(other)])
            for other in self._cells
            if self._is_long.get(other, False) == long
        }
        self.cut(sequence, 0)
        if shared:
            nearest = max(shared, key=shared.__getitem__)
            self.fork(nearest, [sequence])
            self.cut(sequence, shared[nearest])
        self._is_long[sequence] = long
        super().feed({sequence: tokens[len(self._cells[sequence]) :]})

    def _rotate(
        self, forward: Callable[..., Any], states: Any, position_ids: Any, **options: Any
    ) -> Any:
        """The model goes by a pass's last position, and a long sequence's start has none so far."""
        if not self._reading_long:
            return forward(states, position_ids, **options)
        beyond = torch.nn.functional.pad(position_ids, (0, 1), value=self._longest_short)
        return tuple(part[:, :-1] for part in forward(states, beyond, **options))
