"""The model interface, on top of any local back end."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property

import numpy as np
from llguidance import LLTokenizer
from numpy.typing import NDArray

from tellwhy.errors import TellwhyError
from tellwhy.hashing import digest
from tellwhy.models.interface import (
    Completion,
    Decoding,
    JsonRequest,
    Message,
    Probed,
    ProbeRequest,
    PromptTooLong,
    Sampled,
    SampleRequest,
)
from tellwhy.models.local.backend import Backend
from tellwhy.models.local.batching import Batcher
from tellwhy.models.local.decoding import Decoder, ReplyLengths
from tellwhy.models.local.replies import Reply, Spelling
from tellwhy.models.local.scoring import Scorer
from tellwhy.models.local.token_samplers import Picker, RandomPicker, SchemaPicker
from tellwhy.models.switching import TRIAL
from tellwhy.models.thinking import begins_thinking, leading_wrapper, left_open
from tellwhy.progress import READING, Progress
from tellwhy.project.records import ModelIdentity

_FOLLOW_UP_TOKENS = 48
_MARK_TOKENS = 4


class LocalModel:
    def __init__(self, backend: Backend, identity: ModelIdentity, progress: Progress) -> None:
        self.backend = backend
        self.identity = replace(identity, details=identity.details | backend.details)
        self.batch_size = backend.limits.sequences
        self.batcher = Batcher(backend.memory, backend.limits)
        self._scorer = Scorer(backend, self.batcher, progress)
        self._spelling = Spelling(backend, self.encode)
        self._lengths = ReplyLengths(0)
        self._warm = False
        self._progress = progress
        if backend.template.may_think:
            self._keep_from_thinking()
        if prefill := backend.template.prefill:  # so that nothing made without it is reused
            self.identity = replace(
                self.identity, fingerprint=digest(identity.fingerprint, prefill)
            )

    def render(self, messages: Sequence[Message], thinking: bool = False) -> str:
        return self.backend.template.render(messages, thinking)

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

    def sample(self, requests: Sequence[SampleRequest], decoding: Decoding) -> Iterator[Sampled]:
        seeds = [one.seed for one in requests]
        picker = RandomPicker(self.backend, seeds, decoding.temperature, self._spelling.ends)
        if self._lengths.max_tokens != decoding.max_tokens:
            self._lengths = ReplyLengths(decoding.max_tokens)
        decoder = self._decoder(requests, picker, decoding.max_tokens)
        for ended in decoder.run(self._progress, self._lengths, self._reading):
            self._progress.model_calls(sum(1 + bool(one.scores) for one in ended.values()))
            yield dict(ended)

    def generate_json(self, requests: Sequence[JsonRequest], max_tokens: int) -> list[Completion]:
        if len(requests) > 1 and not self.backend.memory.mixes_prompts:
            # Schemas force different numbers of tokens, and rows are all of one length.
            return [self.generate_json([request], max_tokens)[0] for request in requests]
        schemas = [one.schema for one in requests]
        picker = SchemaPicker(self.backend, schemas, self._grammar_tokenizer)
        decoder = self._decoder([SampleRequest(r.prompt, 0) for r in requests], picker, max_tokens)
        self._progress.model_calls(len(requests))
        replies = {at: one for ended in decoder.run(self._progress) for at, one in ended.items()}
        return [replies[at] for at in range(len(requests))]

    def score_options(self, prompts: Sequence[str], options: Sequence[str]) -> NDArray[np.float64]:
        probed = self.probe([ProbeRequest(prompt, options) for prompt in prompts], states=False)
        return np.array([one.scores for one in probed]).reshape(len(prompts), len(options))

    def probe(self, requests: Sequence[ProbeRequest], states: bool) -> list[Probed]:
        options = [self._spelling.options(request) for request in requests]
        self._progress.model_calls(len(requests))
        return self._scorer.score(options, states)

    def close(self) -> None:
        self.backend.close()

    def _keep_from_thinking(self) -> None:
        """Begin each plain reply for the model, if it would begin with a mark."""
        template = self.backend.template
        if template.style and template.asks_to_think and not template.prefill:
            template.prefill = template.style.skipping
        reply = self._first_words()
        if style := left_open(reply):
            template.prefill += style.skipping
            reply = self._first_words()
        # Some templates stop at the closing mark, and leave its line breaks to the model.
        closed = template.style and self.render(TRIAL).endswith(template.style.closes)
        if closed and (breaks := reply.removesuffix(reply.lstrip("\n"))):
            template.prefill += breaks
            reply = self._first_words()
        if wrapper := leading_wrapper(reply):
            template.prefill += wrapper
            reply = self._first_words()
        if begins_thinking(reply) or template.as_plain_text(reply) != reply:
            raise TellwhyError(
                f"{self.identity.name} begins its reply with “{reply.strip()}” although thinking "
                "is off, and Tellwhy knows no way to stop that. Its answers would be read in the "
                "wrong place. Choose another model."
            )

    def _first_words(self) -> str:
        request = SampleRequest(self.render(TRIAL), seed=0)
        picker = RandomPicker(self.backend, [0], 0, self._spelling.ends)
        (ended,) = self._decoder([request], picker, _MARK_TOKENS).run(Progress())
        return ended[0].text

    @cached_property
    def _grammar_tokenizer(self) -> LLTokenizer:
        return self.backend.grammar_tokenizer()

    def _decoder(
        self, requests: Sequence[SampleRequest], picker: Picker, max_tokens: int
    ) -> Decoder:
        tokens = {text: self.encode(text, max_tokens) for text in {r.prompt for r in requests}}
        prompts = [tokens[request.prompt] for request in requests]
        room = max_tokens
        if any(request.follow_up for request in requests):
            room += _FOLLOW_UP_TOKENS

        def begin(at: int) -> Reply:
            return Reply(requests[at], prompts[at], max_tokens, self._spelling)

        return Decoder(self.backend, self.batcher, prompts, begin, picker, room)

    def _reading(self, prompts: int) -> AbstractContextManager[None]:
        """The first prompt brings in the weights and the few-shot prefix, as no other will."""
        kind, self._warm = READING if self._warm else "", True
        return self._progress.aside(kind, prompts)
