"""One reply while a local model writes it, and while options are scored after it."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from tellwhy.errors import ItemError
from tellwhy.models.interface import Completion, SampleRequest
from tellwhy.models.local.backend import Backend
from tellwhy.models.local.batching import shared_length
from tellwhy.models.local.scoring import Options
from tellwhy.models.local.token_samplers import Picked
from tellwhy.models.thinking import left_open, opened_by


class Spelling:
    """A back end's tokens as text. `message_end` ends a reply unless that is still thinking."""

    def __init__(self, backend: Backend, encode: Callable[[str], list[int]]) -> None:
        self.decode, self.stop = backend.decode, backend.template.stop
        self.options = partial(Options.of, encode=encode, context=backend.context_length)
        self.breaks_line = cache(lambda token: "\n" in backend.decode([token]))
        style = backend.template.style
        tokens = backend.encode(style.ends_message) if style and style.ends_message else []
        self.message_end = tokens[0] if len(tokens) == 1 else None
        self.ends = backend.stop_tokens - {self.message_end}


class Reply:
    """`feed` is what the model must read next, after the first `keep` tokens that it holds."""

    def __init__(
        self, request: SampleRequest, prompt: list[int], max_tokens: int, spelling: Spelling
    ) -> None:
        self.prompt = prompt
        self.tokens: list[int] = []
        self.text: str | None = None
        self.keep: int | None = None
        self.feed: list[int] = []
        self.left_follow_up = False
        self._request, self._max_tokens, self._spelling = request, max_tokens, spelling
        self._truncated = False
        self._checked = 0  # characters whose line breaks did not end the reply
        self._held: list[int] = []
        self._readings: list[tuple[list[int], dict[int, int]]] = []
        self._scores: NDArray[np.float64] | None = None

    @property
    def completion(self) -> Completion:
        scores = None if self._scores is None else tuple(self._scores.tolist())
        return Completion(self.text or "", self._truncated, scores)

    def write(self, picked: Picked) -> None:
        """Sets `text` once the reply has ended."""
        if picked.tokens == [self._spelling.message_end] and not self._is_thinking():
            picked = Picked([], finished=True)
        self.tokens += picked.tokens
        self.feed = picked.tokens
        end = self._end(picked.tokens)
        if picked.finished or end is not None or len(self.tokens) >= self._max_tokens:
            self.text = self._spelling.decode(self.tokens)[:end]
            self._truncated = not picked.finished and end is None
            self._held = self.prompt + self.tokens[: len(self.tokens) - len(picked.tokens)]
            self.feed = []

    def follow_up(self, room: int) -> None:
        """Take the follow-up on, if it needs at most `room` tokens beside the prompt."""
        request = self._request.follow_up and self._request.follow_up(self.text or "")
        if not request:
            return
        self.left_follow_up = True
        try:
            options = self._spelling.options(request)
        except ItemError:
            return
        if len(options.stem) + options.longest - shared_length([self.prompt, options.stem]) > room:
            return
        self.left_follow_up = False
        wanted: dict[tuple[int, ...], dict[int, int]] = {}
        for option, ending in enumerate(options.endings):
            for step, token in enumerate(ending):
                wanted.setdefault(tuple(ending[:step]), {})[option] = token
        self._readings = [(options.stem + list(key), wanted[key]) for key in sorted(wanted)]
        self._scores = np.zeros(len(options.endings))
        self._aim()

    @property
    def wanted(self) -> list[int]:
        """The tokens whose log probabilities `score` takes next."""
        return list(self._readings[0][1].values())

    def score(self, log_probabilities: NDArray[np.float64]) -> None:
        _, tokens = self._readings.pop(0)
        if self._scores is not None:
            self._scores[list(tokens)] += log_probabilities
        self._aim()

    def _is_thinking(self) -> bool:
        return bool(left_open(opened_by(self._request.prompt) + self._spelling.decode(self.tokens)))

    def _aim(self) -> None:
        self.feed = []
        if self._readings:
            wanted = self._readings[0][0]
            self.keep = min(shared_length([self._held, wanted]), len(wanted) - 1)
            self._held, self.feed = wanted, wanted[self.keep :]

    def _end(self, new: list[int]) -> int | None:
        spelling, stop = self._spelling, self._spelling.stop
        if stop and stop in spelling.decode(self.tokens[-len(stop) :]):
            return spelling.decode(self.tokens).find(stop)
        if not self._request.until or not any(map(spelling.breaks_line, new)):
            return None
        text = spelling.decode(self.tokens)
        start, self._checked = self._checked, text.rfind("\n") + 1
        return self._request.end_of(text, start)
