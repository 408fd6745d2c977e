"""Asking for a chat completion, and putting a streamed one together."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel

from tellwhy.models.interface import Decoding
from tellwhy.models.server.connection import Body, Connection
from tellwhy.models.server.failures import Faulty
from tellwhy.models.server.served_model import Offer
from tellwhy.models.server.transcript import Conversation
from tellwhy.models.thinking import SWITCHES, TAGS, thinking_in, without_thinking

CHAT = "/chat/completions"
# Each server has its own defaults and its own names for them, and ignores the others' names.
_NOTHING_HIDDEN = {
    "top_p": 1.0,
    "top_k": 0,
    "min_p": 0.0,
    "presence_penalty": 0.0,
    "frequency_penalty": 0.0,
    "repetition_penalty": 1.0,
    "repeat_penalty": 1.0,
    "samplers": ["temperature"],
    "mirostat": 0,
    "dynatemp_range": 0.0,
}


def prompt_body(offer: Offer, conversation: Conversation) -> dict[str, Any]:
    messages = [{"role": one.role, "content": one.content} for one in conversation.messages]
    # Any thinking in a continued turn is in its opening, and servers refuse to add more.
    thinking = conversation.thinking and not conversation.opening
    body = {
        "model": offer.model,
        "messages": messages,
        "chat_template_kwargs": dict.fromkeys(SWITCHES, thinking),
    }
    if conversation.opening:
        messages.append({"role": "assistant", "content": conversation.opening})
        if offer.thought_apart and (thought := thinking_in(conversation.opening)):
            said = without_thinking(conversation.opening)
            spaces = conversation.opening.removeprefix(conversation.opening.rstrip())
            messages[-1] |= {"reasoning_content": thought, "content": said + spaces}
        return body | {"continue_final_message": True, "add_generation_prompt": False}
    return body


def chat_body(
    offer: Offer, conversation: Conversation, decoding: Decoding, seed: int = 0
) -> dict[str, Any]:
    return prompt_body(offer, conversation) | sampling(decoding, seed)


def sampling(decoding: Decoding, seed: int) -> dict[str, Any]:
    # Seeds have 32 bits, signed on some servers, and all ones means "any" to llama-server.
    own = {"temperature": decoding.temperature, "max_tokens": decoding.max_tokens}
    return _NOTHING_HIDDEN | own | {"seed": seed % 2**31}


class _Usage(BaseModel):
    prompt_tokens: int


class Used(BaseModel):
    usage: _Usage | None = None

    @property
    def prompt_tokens(self) -> int | None:
        return self.usage.prompt_tokens if self.usage else None


class _Delta(BaseModel):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None


class _Choice(BaseModel):
    delta: _Delta = _Delta()
    finish_reason: str | None = None


class _Chunk(BaseModel):
    choices: list[_Choice]


@dataclass
class Reply:
    """`text` holds any thinking and then the `answer`. `echo` is a start that is not new."""

    echo: str = ""
    end_of: Callable[[str, int], int | None] | None = None
    written: Callable[[str], None] | None = None
    text: str = ""
    answer: str = ""
    finish: str | None = None
    _thinking: bool = False

    @property
    def truncated(self) -> bool:
        return self.finish == "length"

    @property
    def written_out(self) -> str:
        """The answer, or else whatever the server took for thinking."""
        return self.answer or thinking_in(self.text)

    def take(self, chunk: _Chunk) -> bool:
        """Returns whether the rest is unwanted."""
        for choice in chunk.choices[:1]:
            thought = choice.delta.reasoning_content or choice.delta.reasoning
            return self.add(thought or "", choice.delta.content or "", choice.finish_reason)
        return False

    def add(self, thought: str, content: str, finish: str | None) -> bool:
        """Returns whether the rest is unwanted."""
        start = len(self.text)
        self._append(thought, content)
        self.finish = finish or self.finish
        if self.finish and not self.truncated:
            self._end_thinking()
        if self.written and len(self.text) > start:
            self.written(self.text)
        if self.end_of and (end := self.end_of(self.text, start)) is not None:
            self.text, self.finish = self.text[:end], "stop"
            return True
        return False

    def finished(self) -> Self:
        if self.finish in (None, "abort", "error"):
            raise Faulty("sent a malformed or unfinished reply")
        return self

    def _append(self, thought: str, content: str) -> None:
        if thought:
            self.text += thought if self._thinking else f"{TAGS.opens}\n" + thought.lstrip("\n")
            self._thinking = True
        self.echo, content = self.echo[len(content) :], content[len(self.echo) :]
        if self.text and not self.answer:
            content = content.lstrip("\n")
        if content:
            self._end_thinking()
            self.text += content
            self.answer += content

    def _end_thinking(self) -> None:
        if self._thinking:
            if not self.text.endswith("\n"):
                self.text += "\n"
            self.text += f"{TAGS.closes}\n\n"
            self._thinking = False


async def stream_reply(connection: Connection, body: Body, reply: Reply) -> Reply:
    await connection.stream(CHAT, {**body, "stream": True}, _Chunk, reply.take)
    return reply.finished()
