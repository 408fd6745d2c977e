"""The probability of options after a prompt, from a local model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tellwhy.models.interface import Probed, ProbeRequest, PromptTooLong
from tellwhy.models.local.backend import Backend, OutOfMemory
from tellwhy.models.local.batching import Batcher, shared_length
from tellwhy.progress import Progress

Encode = Callable[[str], list[int]]

_END_CHARACTERS, _END_TOKENS = 160, 8


@dataclass(frozen=True)
class Options:
    """Each option is the `stem` and then its ending."""

    stem: list[int]
    endings: list[list[int]]

    @classmethod
    def of(cls, request: ProbeRequest, encode: Encode, context: int) -> "Options":
        prompt, encode = encode(request.prompt), cache(encode)  # each option needs the same end
        whole = [_with_option(request.prompt, prompt, one, encode) for one in request.options]
        if (longest := max(map(len, whole))) > context:
            raise PromptTooLong(longest, 0, context)
        length = shared_length([prompt, *(own[:-1] for own in whole)])
        return cls(whole[0][:length], [tokens[length:] for tokens in whole])

    @property
    def longest(self) -> int:
        return max(map(len, self.endings))


def _with_option(prompt: str, tokens: list[int], option: str, encode: Encode) -> list[int]:
    """An option may merge with the prompt's last token, so it is tokenised in place.

    The prompt's end is place enough, where it ends in the prompt's own tokens and keeps some.
    """
    end = prompt[-_END_CHARACTERS:]
    alone, extended = encode(end), encode(end + option)
    changed = len(alone) - shared_length([alone, extended])
    if changed < _END_TOKENS // 2 and alone[-_END_TOKENS:] == tokens[-_END_TOKENS:]:
        return tokens[: len(tokens) - changed] + extended[len(alone) - changed :]
    return encode(prompt + option)


_Reading = tuple[int, list[int]]
"""A sequence: its request, and the options that it is read for."""


class Scorer:
    def __init__(self, backend: Backend, batcher: Batcher, progress: Progress) -> None:
        self._backend, self._batcher, self._progress = backend, batcher, progress

    def score(self, requests: Sequence[Options], states: bool) -> list[Probed]:
        # Sorted, prompts that begin alike are neighbours.
        waiting: list[_Reading] = []
        for at in sorted(range(len(requests)), key=lambda at: requests[at].stem):
            every = list(range(len(requests[at].endings)))
            # An option of several tokens needs a sequence of its own.
            waiting += [(at, [k]) for k in every] if requests[at].longest > 1 else [(at, every)]
        room = max((request.longest for request in requests), default=1) - 1
        scores = [np.zeros(len(request.endings)) for request in requests]
        found: dict[int, NDArray[np.float32]] = {}
        while waiting:
            self._progress.checkpoint()
            ahead = [requests[at].stem for at, _ in waiting[: self._batcher.limits.sequences]]
            batch = waiting[: self._batcher.fitting(ahead, room)]
            try:
                results = self._read(requests, batch, room, states)
            except OutOfMemory:
                results = []
            if not results:  # outside the handler, whose traceback holds the batch's tensors
                self._batcher.halve()
                continue
            for (at, own), result in zip(batch, results, strict=True):
                scores[at][own] = result.scores
                if result.state is not None:
                    found[at] = result.state
            del waiting[: len(batch)]
        return [Probed(row, found.get(at)) for at, row in enumerate(scores)]

    def _read(
        self, requests: Sequence[Options], batch: Sequence[_Reading], room: int, states: bool
    ) -> list[Probed]:
        memory, read = self._batcher.memory, self._backend.read
        rows = self._batcher.start([requests[at].stem for at, _ in batch], room, hidden=states)
        width = memory.state_width if states else 0
        results = [
            Probed(np.zeros(len(own)), read(row[:width]).copy() if states else None)
            for (_, own), row in zip(batch, rows, strict=True)
        ]
        rows = [row[width:] for row in rows]
        live = {n: [requests[at].endings[k] for k in own] for n, (at, own) in enumerate(batch, 1)}
        for step in range(room + 1):
            wanted = [[ending[step] for ending in endings] for endings in live.values()]
            for sequence, scores in zip(live, self._backend.score(rows, wanted), strict=True):
                results[sequence - 1].scores[:] += scores
            live = {n: endings for n, endings in live.items() if endings[0][step + 1 :]}
            if not live:
                break
            rows = list(memory.feed({n: [endings[0][step]] for n, endings in live.items()}))
        return results
