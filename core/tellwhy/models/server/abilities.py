"""Trying what a server can do, once and on first need. Most ignore what they do not know."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from tellwhy.errors import TellwhyError
from tellwhy.models.asking import object_of
from tellwhy.models.interface import Decoding, Message
from tellwhy.models.server.dispatcher import Job, Result
from tellwhy.models.server.failures import KeepsFailing, Refused
from tellwhy.models.server.next_token import next_token
from tellwhy.models.server.replies import chat_body
from tellwhy.models.server.session import Session
from tellwhy.models.server.transcript import Conversation

_COUNT = (Message("user", "Count from one to ten in words, separated by commas."),)
_SO_FAR = "one, two, three, four, five, six"

_CANNOT_CONTINUE = (
    "cannot continue an assistant turn{}. Tellwhy needs that to put the answer cue to a subject, "
    "and to score an option of several tokens. Use vLLM, a recent llama-server, or a local model."
)
_NO_LOG_PROBABILITIES = (
    "gives no log probabilities{}. Tellwhy needs them to judge, and to score a subject's options. "
    "Use vLLM with --max-logprobs 20 or more, llama-server, or a local model."
)
_NO_SCHEMAS = (
    "does not keep to a JSON schema{}. Tellwhy needs that of the auxiliary, and of a judge that "
    "quotes a sentence. Use vLLM, llama-server, or a local model."
)


def response_format(schema: Mapping[str, Any]) -> dict[str, Any]:
    named = {"name": "reply", "strict": True, "schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": named}}


class Abilities:
    def __init__(self, session: Session) -> None:
        self._session = session

    def require_continuing(self) -> bool:
        """Returns whether the server repeats the turn's opening before it goes on."""
        return self._repeats_opening

    def require_log_probabilities(self) -> bool:
        return self._gives_log_probabilities

    def require_schemas(self) -> bool:
        return self._keeps_to_schemas

    @cached_property
    def _repeats_opening(self) -> bool:
        body = chat_body(self._session.offer, Conversation(_COUNT, _SO_FAR), Decoding(0, 2))
        answer = self._try(self._session.reply(body), _CANNOT_CONTINUE).answer
        # Any model goes on with a comma, and none starts a new turn with one.
        if not answer.removeprefix(_SO_FAR).startswith(","):
            raise self._cannot(_CANNOT_CONTINUE)
        return answer.startswith(_SO_FAR)

    @cached_property
    def _gives_log_probabilities(self) -> bool:
        self._try(next_token(self._session, Conversation(_COUNT)), _NO_LOG_PROBABILITIES)
        return True

    @cached_property
    def _keeps_to_schemas(self) -> bool:
        body = chat_body(self._session.offer, Conversation(_COUNT), Decoding(0, 64))
        body |= response_format(object_of(word={"type": "string", "enum": ["heron"]}))
        answer = self._try(self._session.reply(body), _NO_SCHEMAS).answer
        # Some servers allow endless white space, so a reply that was cut off may still be right.
        wanted, found = json.dumps({"word": "heron"}).replace(" ", ""), "".join(answer.split())
        found = found.removeprefix("```json")  # llama-server leaves a fence on a cut-off reply
        if not (found and wanted.startswith(found)):
            raise self._cannot(_NO_SCHEMAS)
        return True

    def _try(self, job: Job[Result], problem: str) -> Result:
        try:
            return self._session.dispatcher.one(job)
        except (Refused, KeepsFailing) as error:
            raise self._cannot(problem, error.said) from None

    def _cannot(self, problem: str, said: str = "") -> TellwhyError:
        detail = f" ({said})" if said else ""
        return TellwhyError(
            f"The server at {self._session.connection.url} {problem.format(detail)}"
        )
