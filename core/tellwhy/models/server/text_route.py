"""Having a server fill in its chat template, and then sending it the very text to go on from.

Servers continue a turn each in its own way: they drop its thinking, put an empty block before it,
or end it and begin another. As text, a prompt is what a local back end would have made.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from tellwhy.errors import TellwhyError
from tellwhy.models.interface import Decoding, Message
from tellwhy.models.server.next_token import NextToken, next_token
from tellwhy.models.server.replies import Reply
from tellwhy.models.server.route import EndOf
from tellwhy.models.server.schemas import Schema
from tellwhy.models.server.session import Session
from tellwhy.models.server.transcript import Conversation, begins_with_mark
from tellwhy.models.switching import TRIAL, TRIAL_TOKENS
from tellwhy.models.thinking import (
    UNREADABLE,
    Style,
    begins_thinking,
    leading_wrapper,
    left_open,
    opened_by,
    style_of,
    thinking_closer,
)

_REASONING = re.compile("think|reasoning", re.IGNORECASE)
_SENTINEL = "Any words at all"
_REMEMBERED = 256


class TextRoute(ABC):
    """`prefill` begins each reply that is not to think, where the template does not see to that."""

    def __init__(self, session: Session) -> None:
        self.prefill = ""
        self.style: Style | None = None
        self.may_think = False
        self._session, self._root = session, session.connection.root
        self._filled: dict[tuple[Sequence[Message], bool], str] = {}
        self._thought = ""

    @abstractmethod
    async def fill_template(self, messages: Sequence[Message], thinking: bool) -> str | None:
        """None where the server does not show the prompt."""

    @abstractmethod
    async def write(
        self, prompt: str, decoding: Decoding, seed: int, schema: Schema | None, reply: Reply
    ) -> None:
        """One attempt at a reply."""

    @abstractmethod
    async def list_next(
        self, prompt: str, decoding: Decoding, seed: int, forced: int | None
    ) -> NextToken | None:
        """One attempt at the likeliest tokens."""

    @abstractmethod
    async def count(self, conversation: Conversation) -> int | None: ...

    async def billed(self, conversation: Conversation) -> int | None:
        return await self.count(conversation)

    async def prepare(self, template: str) -> bool:
        """Learn how the model thinks. Returns whether the server shows its prompts at all."""
        if await self.fill_template(TRIAL, False) is None:
            return False
        on, off = [await self._fill(TRIAL, thinking) for thinking in (True, False)]
        # Not every server shows its template, and an earlier reply brings out a header.
        talk = await self._fill((*TRIAL, Message("assistant", "11:15"), *TRIAL), False)
        signs = "\n".join([template, on, off, talk])
        for sign, family in UNREADABLE.items():
            if sign in signs:
                raise TellwhyError(
                    f"{family} models think in ordinary words, which Tellwhy cannot tell from an "
                    "explanation. Choose another model."
                )
        self.style = style = style_of(signs)
        self.may_think = bool(style or on != off or _REASONING.search(signs))
        if style and not opened_by(off):
            # With no switch, its own words may tell the model how to mark its thinking.
            told = on == off and style.opens in off and not off.rstrip().endswith(style.closes)
            self.prefill = style.skipping if told else style.header
        self._thought = await self._keep_from_thinking()
        return True

    async def additions(self) -> str:
        """What Tellwhy adds to the server's own prompt, so that a plain reply does not think."""
        own = await self._fill(TRIAL, False)
        return (await self.prompt(Conversation(TRIAL))).removeprefix(own)

    async def prompt(self, conversation: Conversation) -> str:
        """All that the model reads."""
        prompt = await self._fill(conversation.messages, conversation.thinking)
        if conversation.thinking:
            # A reply to this was given the template's opening mark, which must not come twice.
            opened = _opened_end(prompt)
            return prompt + conversation.opening.removeprefix(opened)
        if closer := thinking_closer(opened_by(prompt)):
            prompt += f"{closer}\n\n"
        return prompt + self.prefill + conversation.opening

    async def reply(
        self,
        conversation: Conversation,
        decoding: Decoding,
        seed: int = 0,
        schema: Schema | None = None,
        end_of: EndOf | None = None,
    ) -> Reply:
        prompt = await self.prompt(conversation)
        # The caller cannot see the prompt, so it is told of a block that the template opened.
        start = "" if conversation.opening else _opened_end(prompt)

        async def attempt() -> Reply:
            reply = Reply(end_of=end_of, written=self._session.dispatcher.written.append)
            reply.text = reply.answer = start
            await self.write(prompt, decoding, seed, schema, reply)
            return reply.finished()

        return await self._session.persist(attempt)

    async def next_token(self, conversation: Conversation, forced: int | None = None) -> NextToken:
        prompt = await self.prompt(conversation)
        return await next_token(
            self._session, lambda decoding, seed: self.list_next(prompt, decoding, seed, forced)
        )

    async def can_continue(self) -> bool:
        return True

    async def keeps_thinking(self) -> bool:
        return True

    async def takes_system(self) -> bool:
        return _SENTINEL in await self._fill((Message("system", _SENTINEL), *TRIAL), False)

    async def stop_thinking(self) -> str:
        return self._thought

    async def first_words(self, thinking: bool = False) -> str:
        trial = Conversation(TRIAL, thinking=thinking)
        return (await self.reply(trial, Decoding(0, TRIAL_TOKENS))).text

    async def _keep_from_thinking(self) -> str:
        """Begin each plain reply for the model, if it would begin with a mark."""
        reply = await self.first_words()
        # Its block may have closed already, and even an empty one is where the answer belongs.
        opened = (left_open(reply[:end]) for end in range(len(reply) + 1))
        if style := next(filter(None, opened), None):
            self.prefill += style.skipping
            reply = await self.first_words()
        # Some templates stop at the closing mark, and leave its line breaks to the model.
        closed = self.style and (await self.prompt(Conversation(TRIAL))).endswith(self.style.closes)
        if closed and (breaks := reply.removesuffix(reply.lstrip("\n"))):
            self.prefill += breaks
            reply = await self.first_words()
        if wrapper := leading_wrapper(reply):
            self.prefill += wrapper
            reply = await self.first_words()
        marked = self.may_think and begins_with_mark(reply)
        return reply if marked or begins_thinking(reply) else ""

    async def _fill(self, messages: Sequence[Message], thinking: bool) -> str:
        if (prompt := self._filled.get((messages, thinking))) is None:
            if (prompt := await self.fill_template(messages, thinking)) is None:
                raise TellwhyError(
                    f"The server at {self._session.connection.url} no longer shows its prompts. "
                    "Start it as before, and resume."
                )
            if len(self._filled) >= _REMEMBERED:
                self._filled.clear()
            self._filled[messages, thinking] = prompt
        return prompt


def _opened_end(prompt: str) -> str:
    """The end of a prompt that opens a block of thinking, from its mark on."""
    mark = opened_by(prompt)
    return prompt[prompt.rindex(mark) :] if mark else ""
