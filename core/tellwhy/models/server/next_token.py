"""What a server says about the token that comes next."""

import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, Field

from tellwhy.models.interface import Decoding
from tellwhy.models.server.failures import Faulty
from tellwhy.models.server.session import Session

LISTED = 20
"""The most that vLLM and Ollama give by default."""


class Token(BaseModel):
    token: str
    logprob: float = Field(le=1e-3)
    id: int | None = None
    utf8: list[int] | None = Field(default=None, alias="bytes")

    @property
    def piece(self) -> bytes:
        return self.token.encode() if self.utf8 is None else bytes(self.utf8)


@dataclass(frozen=True)
class NextToken:
    chosen: Token
    listed: list[Token]

    @property
    def ceiling(self) -> float:
        """The most log probability that a token outside the list can have."""
        logs = np.array([token.logprob for token in self.listed])
        # Rounding can leave nothing over, and that much is not known.
        return float(min(logs.min(), np.log(max(1 - np.exp(logs).sum(), 1e-6))))


class Position(Token):
    top_logprobs: list[Token] = []

    def as_next(self) -> NextToken:
        return NextToken(self, self.top_logprobs)


class _Logprobs(BaseModel):
    content: list[Position] | None = None


class _Choice(BaseModel):
    logprobs: _Logprobs | None = None


class Completed(BaseModel):
    choices: list[_Choice] = Field(min_length=1)

    @property
    def first(self) -> NextToken | None:
        logprobs = self.choices[0].logprobs
        return logprobs.content[0].as_next() if logprobs and logprobs.content else None


async def next_token(
    session: Session, ask: Callable[[Decoding, int], Awaitable[NextToken | None]]
) -> NextToken:
    """`ask` makes one attempt, with the decoding and the seed that it is given."""

    async def attempt() -> NextToken:
        # At temperature 1 it does not matter whether a server reports before or after sampling.
        # A new seed for each try, since llama-server reports nothing on drawing half a character.
        found = await ask(Decoding(1, 1), random.getrandbits(31))
        if not (found and len(found.listed) > 1):
            raise Faulty("left out the log probabilities")
        return found

    return await session.persist(attempt)
