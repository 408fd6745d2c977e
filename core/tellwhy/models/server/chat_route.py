"""Sending messages, to a server that does not show the prompt that it makes of them.

What the model reads cannot be seen here, so everything is tried before it is relied on.
"""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from tellwhy.errors import ItemError
from tellwhy.models.interface import Decoding, Message
from tellwhy.models.server.failures import Refused
from tellwhy.models.server.next_token import LISTED, Completed, NextToken, next_token
from tellwhy.models.server.replies import CHAT, Reply, Used, chat_body, prompt_body
from tellwhy.models.server.route import EndOf
from tellwhy.models.server.schemas import Schema, response_format
from tellwhy.models.server.served_model import LLAMA_SERVER, LM_STUDIO, OLLAMA, VLLM
from tellwhy.models.server.session import Session
from tellwhy.models.server.transcript import Conversation
from tellwhy.models.switching import TRIAL
from tellwhy.models.thinking import TAGS, begins_thinking

COUNT = (Message("user", "Count from one to ten in words, separated by commas."),)
_SO_FAR = "one, two, three, four, five, six"
_NO_EFFORT = {"reasoning_effort": "none"}
# A block that the template opened shows only where it closes.
_TRIAL_TOKENS = 512
_WORDS = 32


class _Tokens(BaseModel):
    tokens: list[int]


class ChatRoute:
    def __init__(self, session: Session, kind: str) -> None:
        self._session, self._kind = session, kind
        self._switch_off: dict[str, str] = {}
        self._repeats_opening = False

    async def reply(
        self,
        conversation: Conversation,
        decoding: Decoding,
        seed: int = 0,
        schema: Schema | None = None,
        end_of: EndOf | None = None,
    ) -> Reply:
        body = self._body(conversation, decoding, seed)
        if schema:
            body |= response_format(schema)
        echo = conversation.opening if self._repeats_opening else ""
        return await self._session.reply(body, echo, end_of)

    async def next_token(self, conversation: Conversation, forced: int | None = None) -> NextToken:
        async def ask(decoding: Decoding, seed: int) -> NextToken | None:
            body = self._body(conversation, decoding, seed)
            body |= {"logprobs": True, "top_logprobs": LISTED}
            if forced is not None:
                body["logit_bias"] = {str(forced): 100}
            return (await self._session.connection.post(CHAT, body, Completed)).first

        try:
            return await next_token(self._session, ask)
        except Refused as error:
            if not begins_thinking(conversation.opening):
                raise
            raise ItemError(
                f"The server refused to go on from this reply's thinking ({error.said})."
            ) from None

    async def count(self, conversation: Conversation) -> int | None:
        if self._kind != VLLM:
            return None
        session = self._session
        path, body = f"{session.connection.root}/tokenize", prompt_body(session.offer, conversation)
        with suppress(Refused):
            return len((await session.post(path, body, _Tokens)).tokens)
        return None

    async def billed(self, conversation: Conversation) -> int | None:
        body = self._body(conversation, Decoding(0, 1))
        return (await self._session.post(CHAT, body, Used)).prompt_tokens

    async def can_continue(self) -> bool:
        reply = await self._session.reply(self._body(Conversation(COUNT, _SO_FAR), Decoding(0, 2)))
        self._repeats_opening = reply.written_out.startswith(_SO_FAR)
        # Any model goes on with a comma, and none starts a new turn with one. A server's parser
        # may take what follows for thinking.
        return reply.written_out.removeprefix(_SO_FAR).startswith(",")

    async def keeps_thinking(self) -> bool:
        short, long = (
            Conversation(COUNT, f"{TAGS.opens}\nHm{' a' * words}{TAGS.closing}\n\n{_SO_FAR}", True)
            for words in (0, _WORDS)
        )
        return await self._reads_more(short, long)

    async def takes_system(self) -> bool:
        short, long = (
            Conversation((Message("system", "Say" + " a" * words), *COUNT)) for words in (0, _WORDS)
        )
        return await self._reads_more(short, long)

    async def stop_thinking(self) -> str:
        # Ollama and LM Studio go by the effort alone. vLLM refuses "none" for some models.
        switches: list[dict[str, str]] = [{}, _NO_EFFORT]
        if self._kind in (OLLAMA, LM_STUDIO):
            switches.reverse()
        elif self._kind == LLAMA_SERVER:
            switches.pop()
        thought, refusal = "", None
        for switch in switches:
            self._switch_off = switch
            try:
                if not (thought := await self.thought_in_trial(thinking=False)):
                    return ""
            except Refused as error:
                refusal = error
        self._switch_off = {}
        if refusal and not thought:
            raise refusal
        return thought

    async def thought_in_trial(self, thinking: bool) -> str:
        """The start of a reply, if it thinks."""

        def end_of(text: str, _: int) -> int | None:
            return len(text) if begins_thinking(text) else None

        most = min(_TRIAL_TOKENS, (self._session.offer.context or 2 * _TRIAL_TOKENS) // 2)
        trial = Conversation(TRIAL, thinking=thinking)
        text = (await self.reply(trial, Decoding(0, most), end_of=end_of)).text
        return text if begins_thinking(text) else ""

    async def _reads_more(self, short: Conversation, long: Conversation) -> bool:
        """True also of a server that reports no usage, where it cannot be told."""
        less, more = await self.billed(short), await self.billed(long)
        return not (less and more) or more - less >= _WORDS // 2

    def _body(
        self, conversation: Conversation, decoding: Decoding, seed: int = 0
    ) -> dict[str, Any]:
        body = chat_body(self._session.offer, conversation, decoding, seed)
        return body if conversation.thinking else body | self._switch_off
