"""Text for Ollama, through its own API.

Its OpenAI route cannot turn off top-k or the repetition penalty, cuts long prompts, and with most
templates cannot continue a turn.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from tellwhy.errors import TellwhyError
from tellwhy.models.interface import Decoding, Message
from tellwhy.models.server.failures import Faulty, Refused, failure_in_reply
from tellwhy.models.server.next_token import LISTED, NextToken, Position
from tellwhy.models.server.replies import Reply
from tellwhy.models.server.schemas import Schema
from tellwhy.models.server.session import Session
from tellwhy.models.server.text_route import TextRoute
from tellwhy.models.server.transcript import Conversation

_NOTHING_HIDDEN = {
    "top_k": 0,
    "top_p": 1.0,
    "min_p": 0.0,
    "repeat_penalty": 1.0,
    "presence_penalty": 0.0,
    "frequency_penalty": 0.0,
}
_WHOLE = {"truncate": False, "shift": False}


class _Version(BaseModel):
    version: str


class Shown(BaseModel):
    """What Ollama says of a model. `parameters` are its Modelfile's, a line each."""

    template: str = ""
    parameters: str = ""
    capabilities: list[str] = []
    remote_host: str = ""

    @property
    def thinks(self) -> bool:
        return "thinking" in self.capabilities

    @property
    def hidden_sampling(self) -> list[str]:
        """The Modelfile's lines that its OpenAI route needs, to sample as it is told to."""
        pairs = (line.split() for line in self.parameters.splitlines())
        own = {pair[0]: pair[1] for pair in pairs if len(pair) == 2}
        own.setdefault("min_p", "0")
        wanted = {"top_k": "0", "min_p": "0", "repeat_penalty": "1"}
        return [f"PARAMETER {name} {off}" for name, off in wanted.items() if own.get(name) != off]


class _Rendered(BaseModel):
    rendered_template: str


class _Debugged(BaseModel):
    debug: _Rendered | None = Field(default=None, alias="_debug_info")


class _Generated(BaseModel):
    response: str = ""
    thinking: str = ""
    done_reason: str | None = None
    error: str = ""
    logprobs: list[Position] | None = None
    prompt_eval_count: int | None = None


class _Loaded(BaseModel):
    name: str
    context_length: int | None = None


class _Tag(BaseModel):
    name: str
    digest: str = ""


class _Tags(BaseModel):
    models: list[_Tag] | None = None


class _Running(BaseModel):
    models: list[_Loaded] | None = None


async def show_model(session: Session) -> Shown | None:
    """None if the server is not Ollama, which its list of models does not tell."""
    connection = session.connection

    async def attempt() -> Shown | None:
        try:
            await connection.get(f"{connection.root}/api/version", _Version)
            body = {"model": session.offer.model}
            return await connection.post(f"{connection.root}/api/show", body, Shown)
        except (Faulty, TellwhyError):
            return None

    return await session.persist(attempt)


async def manifest_digest(session: Session) -> str:
    """It covers the weights and all that a Modelfile adds, such as a system prompt."""
    connection = session.connection
    with suppress(Refused):
        tags = await session.persist(lambda: connection.get(f"{connection.root}/api/tags", _Tags))
        return {one.name: one.digest for one in tags.models or []}.get(session.offer.model, "")
    return ""


class OllamaRoute(TextRoute):
    def __init__(self, session: Session, shown: Shown) -> None:
        super().__init__(session)
        self._shown, self._generate = shown, f"{self._root}/api/generate"

    async def prepare(self, template: str) -> bool:
        prepared = await super().prepare(template)
        self.may_think = self.may_think or self._shown.thinks
        return prepared

    async def context(self) -> int | None:
        """Known once the model is loaded."""
        session = self._session
        with suppress(Refused):
            running = await session.persist(
                lambda: session.connection.get(f"{self._root}/api/ps", _Running)
            )
            lengths = {one.name: one.context_length for one in running.models or []}
            return lengths.get(session.offer.model)
        return None

    async def fill_template(self, messages: Sequence[Message], thinking: bool) -> str | None:
        body = {
            "model": self._session.offer.model,
            "messages": [{"role": one.role, "content": one.content} for one in messages],
            "think": thinking and self._shown.thinks,  # an error, for a model that cannot
            "stream": False,
            "options": {"num_predict": 1},  # a version that ignores the next field would reply
            "_debug_render_only": True,
        }
        found = await self._session.post(f"{self._root}/api/chat", body | _WHOLE, _Debugged)
        return found.debug.rendered_template if found.debug else None

    async def write(
        self, prompt: str, decoding: Decoding, seed: int, schema: Schema | None, reply: Reply
    ) -> None:
        def take(line: _Generated) -> bool:
            if line.error:
                raise failure_in_reply(line.error, self._session.settings.key)
            return reply.add(line.thinking, line.response, line.done_reason)

        body = self._body(prompt, decoding, seed) | {"stream": True}
        if schema:
            body["format"] = schema
        await self._session.connection.stream_lines(self._generate, body, _Generated, take)

    async def list_next(
        self, prompt: str, decoding: Decoding, seed: int, forced: int | None
    ) -> NextToken | None:
        body = self._body(prompt, decoding, seed) | {"logprobs": True, "top_logprobs": LISTED}
        found = await self._session.connection.post(self._generate, body, _Generated)
        return found.logprobs[0].as_next() if found.logprobs else None

    async def count(self, conversation: Conversation) -> None:
        return None

    async def billed(self, conversation: Conversation) -> int | None:
        body = self._body(await self.prompt(conversation), Decoding(0, 1), 0)
        return (await self._session.post(self._generate, body, _Generated)).prompt_eval_count

    def _body(self, prompt: str, decoding: Decoding, seed: int) -> dict[str, Any]:
        own = {"temperature": decoding.temperature, "num_predict": decoding.max_tokens}
        return {
            "model": self._session.offer.model,
            "prompt": prompt,
            "raw": True,
            "think": False,  # here it only says whether to take the thinking out of the reply
            "stream": False,
            "options": _NOTHING_HIDDEN | own | {"seed": seed % 2**31},
            **_WHOLE,
        }
