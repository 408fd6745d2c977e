"""Evaluating many prompts so that the prefix they share is computed once."""

from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from tellwhy.models.backend import TRUNK, Memory, Rows, Tokens


def shared_length(sequences: Sequence[Tokens]) -> int:
    for length, column in enumerate(zip(*sequences, strict=False)):
        if len(set(column)) > 1:
            return length
    return min(map(len, sequences))


class Batcher:
    """The trunk outlives a batch, so a few-shot prefix is evaluated once for all of them."""

    def __init__(self, memory: Memory, max_sequences: int, max_tokens: int) -> None:
        self._memory = memory
        self._max_sequences = max_sequences
        self._max_tokens = max_tokens
        self._trunk: Tokens = ()

    def split(self, prompts: Sequence[Tokens], room: int, most_own: float = inf) -> Iterator[slice]:
        """Consecutive prompts that can be evaluated together, each with `room` tokens to grow.

        `most_own` limits the tokens after their shared prefix.
        """
        start = 0
        for end in range(1, len(prompts)):
            batch = prompts[start : end + 1]
            if (
                len(batch) > self._max_sequences
                or _capacity(batch, room) > self._max_tokens
                or not (self._memory.mixes_prompts or prompts[end] == prompts[start])
                or (
                    prompts[end] != prompts[end - 1]
                    and _capacity(batch, 0) - shared_length(batch) > most_own
                )
            ):
                yield slice(start, end)
                start = end
        if prompts:
            yield slice(start, len(prompts))

    def start(self, prompts: Sequence[Tokens], room: int, hidden: bool = False) -> Rows:
        """Make prompt i sequence i + 1, and return each one's output."""
        trunk = tuple(prompts[0][: shared_length(prompts)])
        copies: dict[tuple[int, ...], list[int]] = {}
        for sequence, prompt in enumerate(prompts, 1):
            copies.setdefault(tuple(prompt[len(trunk) :]), []).append(sequence)

        # A prompt that is all trunk needs the trunk's output, so one token must be left to feed.
        reusable = min(shared_length([self._trunk, trunk]), len(trunk) - (() in copies))
        self._trunk = ()  # in case what follows is interrupted
        kept = self._memory.rewind(reusable, _capacity(prompts, room))
        outputs: dict[tuple[int, ...], Rows] = {}
        if kept < len(trunk):
            outputs[()] = self._memory.feed({TRUNK: trunk[kept:]}, hidden)[0]
        self._trunk = trunk

        self._memory.fork(TRUNK, [sequences[0] for sequences in copies.values()])
        if tails := {sequences[0]: tail for tail, sequences in copies.items() if tail}:
            outputs.update(zip(tails.values(), self._memory.feed(tails, hidden), strict=True))
        for first, *others in copies.values():
            self._memory.fork(first, others)
        return np.stack([outputs[tuple(prompt[len(trunk) :])] for prompt in prompts])


def _capacity(prompts: Sequence[Tokens], room: int) -> int:
    distinct = list({tuple(prompt) for prompt in prompts})
    shared = shared_length(distinct)
    return shared + sum(len(prompt) - shared for prompt in distinct) + room * len(prompts)
