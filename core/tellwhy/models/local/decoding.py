"""Writing many replies at once. Where the memory allows, each that ends makes way for the next."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import count, islice

import numpy as np

from tellwhy.models.interface import Completion
from tellwhy.models.local.backend import Backend, OutOfMemory, Row
from tellwhy.models.local.batching import Batcher, cells_of, shared_length
from tellwhy.models.local.replies import Reply
from tellwhy.models.local.token_samplers import Picker
from tellwhy.progress import Progress

_REMEMBERED = 500
_STEPS_PER_REPORT = 4
_STEPS_PER_HANDOVER = 8  # replies that end this close together are stored together
_WAVE = 1 / 8  # of a batch that is refilled in waves

Timing = Callable[[int], AbstractContextManager[None]]


class ReplyLengths:
    """The short replies end first, so a count of ended ones alone would misjudge the pace."""

    def __init__(self, max_tokens: int) -> None:
        self.max_tokens = max_tokens
        self._ended: deque[int] = deque(maxlen=_REMEMBERED)

    def add(self, length: int) -> None:
        self._ended.append(length)

    def written(self, unfinished: Sequence[int]) -> float:
        """How many replies' worth of work these tokens are."""
        if not unfinished or not self._ended:
            return 0.0
        ended = np.sort(self._ended)
        lengths = np.concatenate([ended, unfinished])
        # Kaplan and Meier's estimate of the share that goes on past each length, and its area.
        at_risk = (lengths[None, :] >= ended[:, None]).sum(axis=1) - _ties_before(ended)
        going_on = np.concatenate([[1], np.cumprod(1 - 1 / at_risk)])
        longest = lengths.max()
        known = (going_on * np.diff([0, *ended, longest])).sum()
        # Past the longest so far, replies are taken to end at the rate of its last quarter.
        late = 0.75 * longest
        beyond = np.maximum(lengths - late, 0).sum() / max((ended > late).sum(), 1)
        mean = known + going_on[-1] * min(beyond, self.max_tokens - longest)
        return float(lengths.sum() / max(mean, 1) - len(ended))


def _ties_before(ordered: np.ndarray) -> np.ndarray:
    return np.asarray(np.arange(len(ordered)) - np.searchsorted(ordered, ordered))


class Decoder:
    """`room` is the most tokens that a sequence holds beside its prompt."""

    def __init__(
        self,
        backend: Backend,
        batcher: Batcher,
        prompts: Sequence[list[int]],
        begin: Callable[[int], Reply],
        picker: Picker,
        room: int,
    ) -> None:
        self._backend, self._batcher, self._memory = backend, batcher, batcher.memory
        self._prompts, self._begin, self._picker, self._room = prompts, begin, picker, room
        self._reserved = room + batcher.limits.slack
        self._waiting = deque(range(len(prompts)))
        self._live: dict[int, tuple[int, Reply]] = {}  # by sequence: the position, and the reply
        self._rows: dict[int, Row] = {}
        self._ended: dict[int, Reply] = {}
        self._capacity = 0
        self._wave_at = math.inf  # the sequences that are left when the next wave is due
        self._unshared: dict[int, int] = {}  # by sequence: prompt tokens that the trunk lacks
        self._bulk = 0  # the first sequences' tokens beside the trunk, until the last of them ends
        self._first: set[int] = set()
        self._least_step = math.inf  # in seconds: what a step costs however few it serves
        self._vacant_steps = 0.0

    def run(
        self,
        progress: Progress,
        lengths: ReplyLengths | None = None,
        reading: Timing = lambda _: nullcontext(),
    ) -> Iterator[dict[int, Completion]]:
        """`reading` times the evaluation of a number of new prompts."""
        step = new_tokens = 0
        while self._waiting or self._live:
            progress.checkpoint()
            step += 1
            written = self._step_or_halve(reading, lengths)
            new_tokens += written
            writing = [reply for _, reply in self._live.values() if reply.text is None]
            if step % _STEPS_PER_REPORT == 0 or not self._live:
                shown = next(iter(writing or self._ended.values()), None)
                progress.generated(new_tokens, self._backend.decode(shown.tokens) if shown else "")
                new_tokens = 0
            due = step % _STEPS_PER_HANDOVER == 0 and not self._caller_needs_memory
            if self._ended and (due or not self._live):
                ended, self._ended = self._ended, {}
                yield {at: reply.completion for at, reply in ended.items()}
            if lengths and (due or not self._live):
                begun = lengths.written([len(reply.tokens) for reply in writing])
                progress.under_way(begun + len(self._live) - len(writing))
        if lengths and self._least_step < math.inf:
            progress.ran_empty(self._least_step * self._vacant_steps)

    @property
    def _caller_needs_memory(self) -> bool:
        """A follow-up was left to the caller, who can score it only once nothing is under way."""
        return any(reply.left_follow_up for reply in self._ended.values())

    def _step_or_halve(self, reading: Timing, lengths: ReplyLengths | None) -> int:
        try:
            if not self._live:
                self._start(reading)
            if self._memory.cuts and not self._caller_needs_memory:
                self._refill(reading)
            start, serving = time.perf_counter(), len(self._live)
            written = self._step(lengths)
            self._note_vacancy(serving, time.perf_counter() - start)
            return written
        except OutOfMemory:
            pass  # the handler's traceback holds the batch's tensors
        self._waiting.extendleft(sorted((at for at, _ in self._live.values()), reverse=True))
        self._live, self._rows = {}, {}
        self._batcher.halve()
        return 0

    def _note_vacancy(self, serving: int, seconds: float) -> None:
        limits = self._batcher.limits
        if len(self._live) > 1:  # one alone takes another, faster path
            self._least_step = min(self._least_step, seconds)
        if not self._waiting and serving > 1:
            full = min(limits.sequences, max(limits.tokens // self._reserved, 1))
            self._vacant_steps += max(1 - serving / full, 0)

    def _start(self, reading: Timing) -> None:
        limits = self._batcher.limits
        ahead = [self._prompts[at] for at in islice(self._waiting, limits.sequences)]
        prompts = ahead[: self._batcher.fitting(ahead, self._room)]
        # Twice the longest prompt, since the trunk moves on while replies still need the last.
        wanted = cells_of(ahead) + len(ahead) * self._reserved + 2 * max(map(len, ahead))
        spare = self._memory.cuts and len(self._waiting) > len(prompts) and limits.sequences > 1
        self._capacity = min(wanted, limits.tokens) if spare else 0
        with reading(len({id(prompt) for prompt in prompts})):
            rows = self._batcher.start(prompts, self._room, spare=self._capacity)
        self._unshared, self._first = {}, set(range(1, len(rows) + 1))
        self._bulk = cells_of(prompts) - len(self._batcher.trunk)
        self._wave_at, self._rows = math.inf, dict(enumerate(rows, 1))
        for sequence in self._rows:
            self._admit(sequence)

    def _refill(self, reading: Timing) -> None:
        if not self._waiting or len(self._live) > self._wave_at:
            return
        limits, trunk = self._batcher.limits, self._batcher.trunk
        held = (self._bulk if self._first else 0) + sum(self._unshared.values())
        vacant = (sequence for sequence in count(1) if sequence not in self._live)
        joining: dict[int, list[int]] = {}
        while self._waiting and len(self._live) < limits.sequences:
            prompt = self._prompts[self._waiting[0]]
            # What the trunk lets go of stays held for as long as a sequence under way has it.
            freed = len(trunk) - shared_length([trunk, prompt]) + 1 if prompt != trunk else 0
            if held + freed + len(prompt) + self._reserved * (len(self._live) + 1) > self._capacity:
                break
            self._unshared[next(reversed(self._live))] += freed
            held, trunk, sequence = held + freed, prompt, next(vacant)
            joining[sequence] = prompt
            self._admit(sequence)
        if limits.in_waves:
            self._wave_at = (1 - _WAVE) * len(self._live)
            waves = [joining] if joining else []
        else:
            waves = [{sequence: prompt} for sequence, prompt in joining.items()]
        for wave in waves:
            fresh = len({id(prompt) for prompt in wave.values() if prompt != self._batcher.trunk})
            with reading(fresh) if fresh else nullcontext():
                self._rows |= zip(wave, self._batcher.join(wave), strict=True)

    def _admit(self, sequence: int) -> None:
        at = self._waiting.popleft()
        self._picker.begin(at)
        self._live[sequence], self._unshared[sequence] = (at, self._begin(at)), 0

    def _step(self, lengths: ReplyLengths | None) -> int:
        """Use each sequence's output, and feed it what comes next. Returns the tokens written."""
        writing, drawn_from, scoring = [], {}, {}
        for sequence, (at, reply) in self._live.items():
            if reply.text is None:
                writing.append(reply)
                drawn_from[at] = self._rows[sequence]
            else:
                scoring[sequence] = reply
        rows, wanted = [self._rows[n] for n in scoring], [one.wanted for one in scoring.values()]
        for reply, scores in zip(scoring.values(), self._backend.score(rows, wanted), strict=True):
            reply.score(scores)
        picks = self._picker.pick(drawn_from) if writing else []
        for reply, picked in zip(writing, picks, strict=True):
            reply.write(picked)
            if reply.text is not None:
                reply.follow_up(self._room if self._memory.cuts else 0)
                if lengths:
                    lengths.add(len(reply.tokens))
        fed = {}
        for sequence in list(self._live):
            _, reply = self._live[sequence]
            if not reply.feed:
                self._retire(sequence)
                continue
            if reply.keep is not None:
                self._memory.cut(sequence, reply.keep)
            fed[sequence] = reply.feed
        self._rows = dict(zip(fed, self._memory.feed(fed), strict=True)) if fed else {}
        return sum(len(picked.tokens) for picked in picks)

    def _retire(self, sequence: int) -> None:
        order = list(self._live)
        at, reply = self._live.pop(sequence)
        self._ended[at] = reply
        self._first.discard(sequence)
        unshared = self._unshared.pop(sequence)
        if older := order[: order.index(sequence)]:  # which may hold the same tokens
            self._unshared[older[-1]] += min(unshared, len(self._live[older[-1]][1].prompt))
        if self._memory.cuts:
            self._memory.cut(sequence, 0)
