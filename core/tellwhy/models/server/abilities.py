"""Trying what a server can do, once and on first need. Most ignore what they do not know."""

import json
from collections.abc import Callable
from functools import cached_property

from tellwhy.errors import ItemError, TellwhyError
from tellwhy.models.asking import object_of
from tellwhy.models.interface import Decoding
from tellwhy.models.server.chat_route import COUNT
from tellwhy.models.server.dispatcher import Job
from tellwhy.models.server.failures import KeepsFailing, Refused
from tellwhy.models.server.routing import Routing
from tellwhy.models.server.served_model import LM_STUDIO
from tellwhy.models.server.session import Session
from tellwhy.models.server.transcript import Conversation
from tellwhy.models.switching import Unsuited

_OTHERS = "Use vLLM, Ollama, a recent llama-server, or a local model."
_KEEPS_THINKING = (
    "has its model think although thinking is off{}, so an answer would be read in the wrong "
    "place. Turn thinking off in the server, or serve the model with vLLM, Ollama or a recent "
    "llama-server, or choose another model."
)
_CANNOT_CONTINUE = (
    "cannot continue an assistant turn{}. Tellwhy needs that to put the answer cue to a subject, "
    f"and to score an option of several tokens. {_OTHERS}"
)
_DROPS_THINKING = (
    "leaves out a reply's thinking when it continues the turn{}, so no answer can be forced after "
    f"it. {_OTHERS}"
)
_NO_LOG_PROBABILITIES = (
    "gives no log probabilities{}. Tellwhy needs them to judge, and to score a subject's options. "
)
_WITH_LOG_PROBABILITIES = (
    "Use vLLM with --max-logprobs 20 or more, Ollama, llama-server, or a local model."
)
_INSTEAD_OF_LM_STUDIO = (
    "Give Tellwhy the GGUF file that LM Studio downloaded, which `tellwhy models` lists, or serve "
    "that with llama-server."
)
_NO_SCHEMAS = (
    "does not keep to a JSON schema{}. Tellwhy needs that of the auxiliary, and of a judge that "
    f"quotes a sentence. {_OTHERS}"
)
_NO_SYSTEM = (
    "does not pass a system prompt on to its model{}. The model's chat template has no place for "
    "one. Give the text as an instruction, which goes before each question."
)
_QUOTED_CHARACTERS = 60


class Unable(TellwhyError):
    """The server lacks something that was needed."""


class Abilities:
    def __init__(self, session: Session, routing: Routing) -> None:
        self._session, self._route, self._kind = session, routing.route, routing.kind
        self._tried: dict[str, str | None] = {}
        """For each problem, None if the server does not have it, or else what it said."""

    def require_no_thinking(self) -> None:
        if self._thought:
            raise self._unable(_KEEPS_THINKING, f"it began “{self._thought[:_QUOTED_CHARACTERS]}”")

    def require_system(self) -> None:
        try:
            self._require(_NO_SYSTEM, self._route.takes_system)
        except Unable as error:
            raise Unsuited(str(error)) from None

    def require_continuing(self) -> None:
        self._require(_CANNOT_CONTINUE, self._route.can_continue)

    def require_thinking_kept(self) -> None:
        self._require(_DROPS_THINKING, self._route.keeps_thinking)

    def require_log_probabilities(self) -> None:
        remedy = _INSTEAD_OF_LM_STUDIO if self._kind == LM_STUDIO else _WITH_LOG_PROBABILITIES
        self._require(_NO_LOG_PROBABILITIES + remedy, self._gives_log_probabilities)

    def require_schemas(self) -> None:
        self._require(_NO_SCHEMAS, self._keeps_to_schemas)

    @cached_property
    def _thought(self) -> str:
        try:
            return " ".join(self._session.dispatcher.trial(self._route.stop_thinking()).split())
        except ItemError as error:  # it is the plainest of requests, so no item would fare better
            raise TellwhyError(str(error)) from None

    async def _gives_log_probabilities(self) -> bool:
        await self._route.next_token(Conversation(COUNT))
        return True

    async def _keeps_to_schemas(self) -> bool:
        schema = object_of(word={"type": "string", "enum": ["heron"]})
        reply = await self._route.reply(Conversation(COUNT), Decoding(0, 64), schema=schema)
        # Some servers allow endless white space, so a reply that was cut off may still be right.
        wanted = json.dumps({"word": "heron"}).replace(" ", "")
        found = "".join(reply.answer.split())
        found = found.removeprefix("```json")  # llama-server leaves a fence on a cut-off reply
        return bool(found) and wanted.startswith(found)

    def _require(self, problem: str, trial: Callable[[], Job[bool]]) -> None:
        if problem not in self._tried:
            self._tried[problem] = self._try(trial)
        if (said := self._tried[problem]) is not None:
            raise self._unable(problem, said)

    def _unable(self, problem: str, said: str) -> Unable:
        detail = f" ({said})" if said else ""
        return Unable(f"The server at {self._session.connection.url} {problem.format(detail)}")

    def _try(self, trial: Callable[[], Job[bool]]) -> str | None:
        try:
            return None if self._session.dispatcher.trial(trial()) else ""
        except (Refused, KeepsFailing) as error:
            return error.said
        except ItemError as error:
            return str(error).rstrip(".")
