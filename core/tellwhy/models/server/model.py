"""The model interface, on top of a session with a server."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from tellwhy.errors import ItemError
from tellwhy.hashing import digest
from tellwhy.models.interface import (
    Completion,
    Decoding,
    JsonRequest,
    Message,
    Sampled,
    SampleRequest,
)
from tellwhy.models.server import transcript
from tellwhy.models.server.abilities import Abilities, Unable
from tellwhy.models.server.context_length import Fitting
from tellwhy.models.server.failures import Refused
from tellwhy.models.server.next_token import LISTED
from tellwhy.models.server.routing import Routing, choose_route
from tellwhy.models.server.schemas import in_plain_patterns
from tellwhy.models.server.scoring import NeedsContinuing, OptionScorer, Score
from tellwhy.models.server.session import Session
from tellwhy.models.server.tokens import Tokenizer
from tellwhy.models.spec import ModelSpec
from tellwhy.models.thinking import begins_thinking
from tellwhy.progress import Progress
from tellwhy.project.records import ModelIdentity

MOST_DOUBT = 0.05
"""The largest share of the options' probability that may rest on upper bounds."""


class ServerModel:
    def __init__(self, spec: ModelSpec, progress: Progress, reached_before: bool = False) -> None:
        self._session = Session(spec.url, spec.served, progress, reached_before)
        self._dispatcher, self._progress = self._session.dispatcher, progress
        self._spec, self._tokenizer = spec, Tokenizer(self._session)
        self._told: set[str] = set()
        self.batch_size = self._session.settings.requests

    def _identify(self) -> ModelIdentity:
        offer, routing = self._session.offer, self._routing
        fingerprint = offer.fingerprint
        if routing.steering:  # so that nothing made without it is reused
            fingerprint = digest(fingerprint, routing.steering)
        details = {"backend": self._spec.backend, "server": routing.kind, "model": offer.model}
        return ModelIdentity(fingerprint, str(self._spec), details)

    # On first need, like the routing. The interface asks for a plain attribute.
    identity = cast(ModelIdentity, cached_property(_identify))

    def render(self, messages: Sequence[Message], thinking: bool = False) -> str:
        return transcript.render(messages, thinking)

    def as_plain_text(self, text: str) -> str:
        return transcript.as_plain_text(text)

    def require_fit(self, prompt: str, room: int) -> None:
        self._require_understood([prompt])
        if not self._fitting.surely_fits(prompt, room):
            self._dispatcher.one(self._fitting.require_for_subject(prompt, room))

    def sample(self, requests: Sequence[SampleRequest], decoding: Decoding) -> Iterator[Sampled]:
        prompts = {one.prompt for one in requests}
        self._require_understood(prompts)
        if any(transcript.read(prompt).opening for prompt in prompts):
            self._abilities.require_continuing()
        self._tell_once(self._routing.warning)
        route, fitting = self._routing.route, self._fitting

        async def complete(request: SampleRequest) -> Completion:
            await fitting.require_for_subject(request.prompt, decoding.max_tokens)
            conversation = transcript.read(request.prompt)
            reply = await route.reply(conversation, decoding, request.seed, end_of=request.end_of)
            return Completion(reply.text, reply.truncated)

        for ended in self._dispatcher.as_they_end(map(complete, requests)):
            self._progress.model_calls(len(ended))
            yield {at: self._if_answerable(requests[at], one) for at, one in ended.items()}

    def score_options(self, prompts: Sequence[str], options: Sequence[str]) -> NDArray[np.float64]:
        if not prompts:
            return np.zeros((0, len(options)))
        self._require_understood(prompts)
        self._abilities.require_log_probabilities()
        self._progress.model_calls(len(prompts))
        try:
            # "Yes" and "No" at the start of a turn need no more, so a judge can do without.
            rows = self._score(prompts, options, continues=False)
        except NeedsContinuing:
            self._require_continuing(prompts)
            rows = self._score(prompts, options, continues=True)
        return np.array([self._values(row) for row in rows])

    def generate_json(self, requests: Sequence[JsonRequest], max_tokens: int) -> list[Completion]:
        self._abilities.require_no_thinking()
        self._require_understood(one.prompt for one in requests)
        self._abilities.require_schemas()
        self._progress.model_calls(len(requests))
        return self._dispatcher.all(self._json(request, max_tokens) for request in requests)

    def close(self) -> None:
        self._session.close()

    @cached_property
    def _routing(self) -> Routing:
        """On first need, since it runs the model, and a check of its name should not."""
        return self._dispatcher.trial(choose_route(self._session))

    @cached_property
    def _abilities(self) -> Abilities:
        return Abilities(self._session, self._routing)

    @cached_property
    def _fitting(self) -> Fitting:
        return Fitting(self._session.connection.url, self._routing)

    def _require_understood(self, prompts: Iterable[str]) -> None:
        """The model must read each prompt whole, and think only where one says so."""
        conversations = [transcript.read(prompt) for prompt in prompts]
        if not all(one.thinking for one in conversations):
            self._abilities.require_no_thinking()
        if any(turn.role == "system" for one in conversations for turn in one.messages):
            self._abilities.require_system()

    def _require_continuing(self, prompts: Sequence[str]) -> None:
        self._abilities.require_continuing()
        if any(begins_thinking(transcript.read(prompt).opening) for prompt in prompts):
            self._abilities.require_thinking_kept()

    def _if_answerable(
        self, request: SampleRequest, ended: Completion | ItemError
    ) -> Completion | ItemError:
        """A server that cannot force an answer can still serve the replies that state one."""
        if isinstance(ended, ItemError) or not request.follow_up:
            return ended
        try:
            if forcing := request.follow_up(ended.text):
                self._abilities.require_log_probabilities()
                self._require_continuing([forcing.prompt])
        except Unable as error:
            self._tell_once(f"Replies that state no answer are left out. {error}")
            return ItemError(f"The reply states no answer, and none could be forced. {error}")
        return ended

    def _tell_once(self, sentence: str) -> None:
        if sentence and sentence not in self._told:
            self._told.add(sentence)
            self._progress.observe(sentence)

    def _score(
        self, prompts: Sequence[str], options: Sequence[str], continues: bool
    ) -> list[list[Score]]:
        if not continues and any(transcript.read(prompt).opening for prompt in prompts):
            raise NeedsContinuing
        route = self._routing.route

        async def score(prompt: str) -> list[Score]:
            await self._fitting.require(prompt + max(options, key=len), 1)
            scorer = OptionScorer(route, self._tokenizer, transcript.read(prompt), continues)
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
        if any(bounded):
            self._tell_once(
                f"An option was not among the server's {LISTED} likeliest tokens. Such options "
                f"are scored by an upper bound, which never holds over {MOST_DOUBT:.0%} of the "
                "options' probability."
            )
        return values

    async def _json(self, request: JsonRequest, max_tokens: int) -> Completion:
        await self._fitting.require(request.prompt, max_tokens)
        conversation, decoding = transcript.read(request.prompt), Decoding(0, max_tokens)
        schema = in_plain_patterns(request.schema)
        try:
            reply = await self._routing.route.reply(conversation, decoding, schema=schema)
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
