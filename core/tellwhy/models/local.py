"""The model interface, on top of any local back end."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from llguidance import LLTokenizer
from numpy.typing import NDArray
from scipy.special import logsumexp

from tellwhy.errors import TellwhyError
from tellwhy.models.backend import CPU_BATCH, CPU_SCORING_TOKENS, Backend, Rows, Tokens
from tellwhy.models.batching import Batcher, shared_length
from tellwhy.models.interface import (
    Completion,
    Decoding,
    JsonRequest,
    Message,
    Probed,
    ProbeRequest,
    PromptTooLong,
    SampleRequest,
)
from tellwhy.models.pickers import Picker, RandomPicker, SchemaPicker
from tellwhy.progress import Progress
from tellwhy.project.records import ModelIdentity


class LocalModel:
    def __init__(self, backend: Backend, identity: ModelIdentity, progress: Progress) -> None:
        self.backend = backend
        self.identity = replace(identity, details=identity.details | backend.details)
        self.batch_size = backend.batch[0]
        self._batcher = Batcher(backend.memory, *backend.batch)
        self._scoring_tokens = CPU_SCORING_TOKENS if backend.batch == CPU_BATCH else np.inf
        self._progress = progress

    def render(self, messages: Sequence[Message]) -> str:
        return self.backend.template.render(messages)

    def as_plain_text(self, text: str) -> str:
        return self.backend.template.as_plain_text(text)

    def require_fit(self, prompt: str, room: int) -> None:
        self.encode(prompt, room)

    def encode(self, prompt: str, room: int = 0) -> list[int]:
        """The prompt's tokens, with one BOS at most and never cut short."""
        tokens = self.backend.encode(prompt)
        first = self.backend.first_token
        if first is not None and tokens[:1] != [first]:
            tokens.insert(0, first)
        if len(tokens) + room > self.backend.context_length:
            raise PromptTooLong(len(tokens), room, self.backend.context_length)
        return tokens

    def sample(self, requests: Sequence[SampleRequest], decoding: Decoding) -> list[Completion]:
        stop_tokens = self.backend.stop_tokens
        pickers = [RandomPicker(one.seed, decoding.temperature, stop_tokens) for one in requests]
        return self._generate([one.prompt for one in requests], pickers, decoding.max_tokens)

    def generate_json(self, requests: Sequence[JsonRequest], max_tokens: int) -> list[Completion]:
        pickers = [SchemaPicker(one.schema, self._grammar_tokenizer) for one in requests]
        return self._generate([one.prompt for one in requests], pickers, max_tokens)

    def score_options(self, prompts: Sequence[str], options: Sequence[str]) -> NDArray[np.float64]:
        probed = self.probe([ProbeRequest(prompt, options) for prompt in prompts], states=False)
        return np.array([one.scores for one in probed]).reshape(len(prompts), len(options))

    def probe(self, requests: Sequence[ProbeRequest], states: bool) -> list[Probed]:
        # An option may merge with the prompt's last token, so each is tokenised in place.
        stems: list[Tokens] = []
        endings: list[list[Tokens]] = []
        for request in requests:
            whole = [self.encode(request.prompt + option) for option in request.options]
            length = shared_length([self.encode(request.prompt), *(own[:-1] for own in whole)])
            stems.append(whole[0][:length])
            endings.append([tokens[length:] for tokens in whole])
        self._progress.model_calls(len(requests))

        # An option of several tokens needs a sequence of its own. One token is read off the stem's.
        sequences = [
            (at, list(options))
            for at, row in enumerate(endings)
            for options in (
                [[k] for k in range(len(row))] if max(map(len, row)) > 1 else [range(len(row))]
            )
        ]
        scores = [np.zeros(len(row)) for row in endings]
        found: dict[int, Rows] = {}
        prompts = [stems[at] for at, _ in sequences]
        room = max((len(ending) for row in endings for ending in row), default=1) - 1
        for batch in self._batcher.split(prompts, room, self._scoring_tokens):
            self._progress.checkpoint()
            live = dict(enumerate(sequences[batch], 1))
            logits = self._batcher.start(prompts[batch], room, hidden=states)
            if states:
                rows, logits = np.hsplit(logits, [self.backend.memory.state_width])
                found |= {at: row.copy() for (at, _), row in zip(live.values(), rows, strict=True)}
            for step in range(room + 1):
                for (at, own), logs in zip(live.values(), _log_probabilities(logits), strict=True):
                    scores[at][own] += logs[[endings[at][k][step] for k in own]]
                live = {
                    s: (at, own) for s, (at, own) in live.items() if endings[at][own[0]][step + 1 :]
                }
                if live:
                    fed = {s: [endings[at][own[0]][step]] for s, (at, own) in live.items()}
                    logits = self.backend.memory.feed(fed)
                else:
                    break
        return [Probed(row, found.get(at)) for at, row in enumerate(scores)]

    def close(self) -> None:
        self.backend.close()

    @cached_property
    def _grammar_tokenizer(self) -> LLTokenizer:
        return self.backend.grammar_tokenizer()

    def _generate(
        self, prompts: Sequence[str], pickers: Sequence[Picker], max_tokens: int
    ) -> list[Completion]:
        tokens = {prompt: self.encode(prompt, max_tokens) for prompt in set(prompts)}
        encoded = [tokens[prompt] for prompt in prompts]
        self._progress.model_calls(len(prompts))
        return [
            completion
            for batch in self._batcher.split(encoded, max_tokens)
            for completion in self._decode(encoded[batch], pickers[batch], max_tokens)
        ]

    def _decode(
        self, prompts: Sequence[Tokens], pickers: Sequence[Picker], max_tokens: int
    ) -> list[Completion]:
        self._progress.checkpoint()
        replies: list[list[int]] = [[] for _ in prompts]
        live = list(range(len(prompts)))
        logits = self._batcher.start(prompts, max_tokens)
        while True:
            _require_numbers(logits)
            picked = {i: pickers[i].pick(row) for i, row in zip(live, logits, strict=True)}
            for i, tokens in picked.items():
                replies[i] += tokens
                pickers[i].finished |= self._passed_stop(replies[i])
            new_tokens = sum(map(len, picked.values()))
            self._progress.generated(new_tokens, self.backend.decode(replies[live[0]]))
            live = [i for i in live if not pickers[i].finished and len(replies[i]) < max_tokens]
            if not live:
                break
            self._progress.checkpoint()
            logits = self.backend.memory.feed({i + 1: picked[i] for i in live})
        stop = self.backend.template.stop
        texts = (self.backend.decode(reply) for reply in replies)
        return [
            Completion(text.partition(stop)[0] if stop else text, truncated=not picker.finished)
            for text, picker in zip(texts, pickers, strict=True)
        ]

    def _passed_stop(self, reply: Tokens) -> bool:
        stop = self.backend.template.stop
        return stop is not None and stop in self.backend.decode(reply[-len(stop) :])


def _log_probabilities(logits: Rows) -> NDArray[np.float64]:
    _require_numbers(logits)
    wide = logits.astype(np.float64)
    return np.asarray(wide - logsumexp(wide, axis=1, keepdims=True))


def _require_numbers(logits: Rows) -> None:
    if not np.isfinite(logits.max(axis=1)).all():
        raise TellwhyError(
            "The model's output is not a number. Its weights may be damaged, or overflow at "
            "this precision. Download it again, or try another model."
        )
