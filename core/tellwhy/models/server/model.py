"""The model interface, on top of a session with a server."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from tellwhy.errors import ItemError
from tellwhy.models.interface import (
    Completion,
    Decoding,
    JsonRequest,
    Message,
    Sampled,
    SampleRequest,
)
from tellwhy.models.server import transcript
from tellwhy.models.server.abilities import Abilities, response_format
from tellwhy.models.server.context_length import Fitting
from tellwhy.models.server.failures import Refused
from tellwhy.models.server.next_token import LISTED
from tellwhy.models.server.replies import chat_body
from tellwhy.models.server.scoring import NeedsContinuing, OptionScorer, Score
from tellwhy.models.server.session import Session
from tellwhy.models.server.tokens import Tokenizer
from tellwhy.models.spec import ModelSpec
from tellwhy.progress import Progress
from tellwhy.project.records import ModelIdentity

MOST_DOUBT = 0.05
"""The largest share of the options' probability that may rest on upper bounds."""


class ServerModel:
    def __init__(self, spec: ModelSpec, progress: Progress, reached_before: bool = False) -> None:
        self._session = Session(spec.url, spec.served, progress, reached_before)
        self._dispatcher, self._progress = self._session.dispatcher, progress
        self._abilities = Abilities(self._session)
        self._tokenizer = Tokenizer(self._session)
        self._fitting = Fitting(self._session, self._tokenizer)
        self._told_of_bounds = False
        offer = self._session.offer
        details = {"backend": spec.backend, "server": offer.kind, "model": offer.model}
        self.identity = ModelIdentity(offer.fingerprint, str(spec), details)
        self.batch_size = self._session.settings.requests

    def render(self, messages: Sequence[Message], thinking: bool = False) -> str:
        return transcript.render(messages, thinking)

    def as_plain_text(self, text: str) -> str:
        return transcript.as_plain_text(text)

    def require_fit(self, prompt: str, room: int) -> None:
        if not self._fitting.surely_fits(prompt, room):
            self._dispatcher.one(self._fitting.require(prompt, room))

    def sample(self, requests: Sequence[SampleRequest], decoding: Decoding) -> Iterator[Sampled]:
        repeats = self._any_opening(requests) and self._abilities.require_continuing()

        async def complete(request: SampleRequest) -> Completion:
            await self._fitting.require(request.prompt, decoding.max_tokens)
            conversation = transcript.read(request.prompt)
            body = chat_body(self._session.offer, conversation, decoding, request.seed)
            repeated = conversation.opening if repeats else ""
            reply = await self._session.reply(body, repeated, request.end_of)
            return Completion(reply.text, reply.truncated)

        for ended in self._dispatcher.as_they_end(map(complete, requests)):
            self._progress.model_calls(len(ended))
            yield ended

    def score_options(self, prompts: Sequence[str], options: Sequence[str]) -> NDArray[np.float64]:
        if not prompts:
            return np.zeros((0, len(options)))
        self._abilities.require_log_probabilities()
        self._progress.model_calls(len(prompts))
        try:
            # "Yes" and "No" at the start of a turn need no more, so a judge can do without.
            rows = self._score(prompts, options, continues=False)
        except NeedsContinuing:
            self._abilities.require_continuing()
            rows = self._score(prompts, options, continues=True)
        return np.array([self._values(row) for row in rows])

    def generate_json(self, requests: Sequence[JsonRequest], max_tokens: int) -> list[Completion]:
        self._abilities.require_schemas()
        self._progress.model_calls(len(requests))
        return self._dispatcher.all(self._json(request, max_tokens) for request in requests)

    def close(self) -> None:
        self._session.close()

    def _any_opening(self, requests: Sequence[SampleRequest]) -> bool:
        return any(transcript.read(prompt).opening for prompt in {one.prompt for one in requests})

    def _score(
        self, prompts: Sequence[str], options: Sequence[str], continues: bool
    ) -> list[list[Score]]:
        if not continues and any(transcript.read(prompt).opening for prompt in prompts):
            raise NeedsContinuing

        async def score(prompt: str) -> list[Score]:
            await self._fitting.require(prompt + max(options, key=len), 1)
            scorer = OptionScorer(
                self._session, self._tokenizer, transcript.read(prompt), continues
            )
            return await scorer.score(options)

        return self._dispatcher.all(map(score, prompts))

    def _values(self, row: Sequence[Score]) -> list[float]:
        values, bounded = [one.value for one in row], [not one.exact for one in row]
        if softmax(values)[bounded].sum() > MOST_DOUBT:
            raise ItemError(
                f"The server lists only the {LISTED} likeliest tokens, and too much of the "
                "options' probability may lie outside them. Have the subject answer with a "
                "letter, or use llama-server or a local model."
            )
        if any(bounded) and not self._told_of_bounds:
            self._told_of_bounds = True
            self._progress.observe(
                f"An option was not among the server's {LISTED} likeliest tokens. Such options "
                f"are scored by an upper bound, which never holds over {MOST_DOUBT:.0%} of the "
                "options' probability."
            )
        return values

    async def _json(self, request: JsonRequest, max_tokens: int) -> Completion:
        await self._fitting.require(request.prompt, max_tokens)
        conversation = transcript.read(request.prompt)
        body = chat_body(self._session.offer, conversation, Decoding(0, max_tokens))
        try:
            reply = await self._session.reply(body | response_format(request.schema))
        except Refused as error:  # it took another schema, so this one is at fault
            raise ItemError(f"The server refused this reply's schema ({error.said}).") from None
        if not (reply.truncated or _has_fields(reply.answer, request.schema.get("required", ()))):
            raise ItemError("The server's reply does not fit the schema that it was given.")
        return Completion(reply.answer, reply.truncated)


def _has_fields(text: str, fields: Sequence[str]) -> bool:
    try:
        found = json.loads(text)
    except ValueError:
        return False
    return not fields or (isinstance(found, dict) and found.keys() >= set(fields))
