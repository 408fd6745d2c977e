"""Making sure that a prompt and its reply fit, since some servers cut a prompt without a word."""

from dataclasses import replace

from pydantic import BaseModel

from tellwhy.errors import ItemError
from tellwhy.models.interface import Decoding, Message, PromptTooLong
from tellwhy.models.server.replies import CHAT, chat_body
from tellwhy.models.server.session import Session
from tellwhy.models.server.tokens import Tokenizer
from tellwhy.models.server.transcript import Conversation, read

_TEMPLATE_TOKENS = 512  # room for a system message that the chat template adds
_SMALLEST_CONTEXT = 2048
_REMEMBERED = 256


class _Usage(BaseModel):
    prompt_tokens: int


class _Used(BaseModel):
    usage: _Usage | None = None


class Fitting:
    def __init__(self, session: Session, tokenizer: Tokenizer) -> None:
        self._session, self._tokenizer = session, tokenizer
        self._counts: dict[str, int | None] = {}
        self._largest_whole = 0

    def surely_fits(self, prompt: str, room: int) -> bool:
        """No token is shorter than a byte, so most prompts need no request."""
        context = self._session.offer.context or _SMALLEST_CONTEXT
        return len(prompt.encode()) + _TEMPLATE_TOKENS + room <= context

    async def require(self, prompt: str, room: int) -> None:
        if self.surely_fits(prompt, room):
            return
        context = self._session.offer.context
        tokens = await self._count(prompt) if context else None
        if context and tokens is not None:
            if tokens + room > context:
                raise PromptTooLong(tokens, room, context)
        elif (size := len(prompt.encode()) + 4 * room) > self._largest_whole:
            await self._require_read_whole(read(prompt), max(room, 16))
            self._largest_whole = max(self._largest_whole, size)

    async def _count(self, prompt: str) -> int | None:
        if prompt not in self._counts:
            tokens = await self._tokenizer.count(read(prompt))
            if len(self._counts) >= _REMEMBERED:
                self._counts.clear()
            self._counts[prompt] = tokens
        return self._counts[prompt]

    async def _require_read_whole(self, conversation: Conversation, room: int) -> None:
        """If `room` more words do not add as many tokens to the bill, something was dropped."""
        *earlier, last = conversation.messages
        longer = (*earlier, Message(last.role, last.content + " a" * room))
        before = await self._billed(conversation)
        after = await self._billed(replace(conversation, messages=longer))
        if before and after and after - before < room - 2:
            raise ItemError(
                "The prompt and its reply are too long for the server, which would cut the prompt. "
                "Shorten the question or the examples, or start the server with a longer context."
            )

    async def _billed(self, conversation: Conversation) -> int | None:
        body = chat_body(self._session.offer, conversation, Decoding(0, 1))
        usage = (await self._session.post(CHAT, body, _Used)).usage
        return usage.prompt_tokens if usage else None
