"""The two ways of putting a conversation to a server: as text where it can be, or as messages."""

from collections.abc import Callable
from typing import Protocol

from tellwhy.models.interface import Decoding
from tellwhy.models.server.next_token import NextToken
from tellwhy.models.server.replies import Reply
from tellwhy.models.server.schemas import Schema
from tellwhy.models.server.transcript import Conversation

EndOf = Callable[[str, int], int | None]


class Route(Protocol):
    async def reply(
        self,
        conversation: Conversation,
        decoding: Decoding,
        seed: int = 0,
        schema: Schema | None = None,
        end_of: EndOf | None = None,
    ) -> Reply: ...

    async def next_token(self, conversation: Conversation, forced: int | None = None) -> NextToken:
        """`forced` is a token to draw, so that its probability is reported."""

    async def count(self, conversation: Conversation) -> int | None:
        """The prompt's tokens, if the server can tell without running the model."""

    async def billed(self, conversation: Conversation) -> int | None:
        """How many tokens the server says that the model read."""

    async def can_continue(self) -> bool: ...

    async def keeps_thinking(self) -> bool:
        """Whether the model reads its own thinking again when its turn is continued."""

    async def takes_system(self) -> bool: ...

    async def stop_thinking(self) -> str:
        """See to it that plain replies do not think. If nothing helps, returns how they begin."""
