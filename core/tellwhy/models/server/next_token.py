"""What a server says about the token that comes next."""

import random
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, Field

from tellwhy.models.interface import Decoding
from tellwhy.models.server.failures import Faulty
from tellwhy.models.server.replies import CHAT, chat_body
from tellwhy.models.server.session import Session
from tellwhy.models.server.transcript import Conversation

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


class _Position(Token):
    top_logprobs: list[Token] = []


class _Logprobs(BaseModel):
    content: list[_Position] | None = None


class _Choice(BaseModel):
    logprobs: _Logprobs | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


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


async def next_token(
    session: Session, conversation: Conversation, forced: int | None = None
) -> NextToken:
    async def attempt() -> NextToken:
        # At temperature 1 it does not matter whether a server reports before or after sampling.
        # A new seed for each try, since llama-server reports nothing on drawing half a character.
        body = chat_body(session.offer, conversation, Decoding(1, 1), random.getrandbits(31))
        body |= {"logprobs": True, "top_logprobs": LISTED}
        if forced is not None:
            body["logit_bias"] = {str(forced): 100}
        logprobs = (await session.connection.post(CHAT, body, _Completion)).choices[0].logprobs
        if not (logprobs and logprobs.content and len(logprobs.content[0].top_logprobs) > 1):
            raise Faulty("left out the log probabilities")
        return NextToken(logprobs.content[0], logprobs.content[0].top_logprobs)

    return await session.persist(attempt)
