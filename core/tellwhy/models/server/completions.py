"""Text for llama-server and vLLM, which both go on from it at /v1/completions."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from tellwhy.models.interface import Decoding, Message
from tellwhy.models.server.next_token import LISTED, Completed, NextToken, Token
from tellwhy.models.server.replies import Reply, prompt_body, sampling
from tellwhy.models.server.schemas import Schema, response_format
from tellwhy.models.server.text_route import TextRoute
from tellwhy.models.server.transcript import Conversation
from tellwhy.models.switching import TRIAL
from tellwhy.models.thinking import STYLES

_COMPLETIONS = "/completions"
_MARK_TOKENS = sorted(
    {
        token
        for style in STYLES
        for mark in (style.opens, style.closes, style.header, *style.wrappers)
        for token in re.findall(r"<[^<>]+>|\[[^\[\]]+\]", mark)
    }
)


class _Text(BaseModel):
    prompt: str


class _Tokens(BaseModel):
    tokens: list[int]


class _Piece(BaseModel):
    text: str = ""
    finish_reason: str | None = None


class _Chunk(BaseModel):
    choices: list[_Piece]


class _Completions(TextRoute):
    async def write(
        self, prompt: str, decoding: Decoding, seed: int, schema: Schema | None, reply: Reply
    ) -> None:
        def take(chunk: _Chunk) -> bool:
            return any(reply.add("", one.text, one.finish_reason) for one in chunk.choices[:1])

        body = self._body(prompt, decoding, seed) | self._extras(schema) | {"stream": True}
        await self._session.connection.stream(_COMPLETIONS, body, _Chunk, take)

    def _body(self, prompt: str, decoding: Decoding, seed: int) -> dict[str, Any]:
        return {"model": self._session.offer.model, "prompt": prompt} | sampling(decoding, seed)

    @abstractmethod
    def _extras(self, schema: Schema | None) -> dict[str, Any]:
        """The schema, or else what keeps the marks of thinking in the reply."""

    def _messages(self, messages: Sequence[Message], thinking: bool) -> dict[str, Any]:
        return prompt_body(self._session.offer, Conversation(tuple(messages), thinking=thinking))

    async def _tokenize(self, body: dict[str, Any]) -> list[int]:
        body = {"model": self._session.offer.model} | body
        return (await self._session.post(f"{self._root}/tokenize", body, _Tokens)).tokens


class LlamaServerRoute(_Completions):
    async def fill_template(self, messages: Sequence[Message], thinking: bool) -> str:
        body = self._messages(messages, thinking)
        return (await self._session.post(f"{self._root}/apply-template", body, _Text)).prompt

    async def list_next(
        self, prompt: str, decoding: Decoding, seed: int, forced: int | None
    ) -> NextToken | None:
        body = self._body(prompt, decoding, seed) | {"logprobs": LISTED}
        if forced is not None:
            body["logit_bias"] = {str(forced): 100}
        return (await self._session.connection.post(_COMPLETIONS, body, Completed)).first

    async def count(self, conversation: Conversation) -> int:
        text = await self.prompt(conversation)
        return len(await self._tokenize({"content": text, "add_special": True}))

    def _extras(self, schema: Schema | None) -> dict[str, Any]:
        return {"json_schema": schema} if schema else {"preserved_tokens": _MARK_TOKENS}


class _Lists(BaseModel):
    """Log probabilities as OpenAI's older route gives them."""

    tokens: list[str]
    token_logprobs: list[float]
    top_logprobs: list[dict[str, float]]


class _Listed(BaseModel):
    logprobs: _Lists | None = None


class _Listing(BaseModel):
    choices: list[_Listed] = Field(min_length=1)


class VllmRoute(_Completions):
    async def prepare(self, template: str) -> bool:
        """Mistral's own tokenizers write marks that they do not read back."""
        tokens = await self._tokenize(self._messages(TRIAL, False))
        if await self._read(await self._spell(tokens)) != tokens:
            return False
        return await super().prepare(template)

    async def fill_template(self, messages: Sequence[Message], thinking: bool) -> str:
        return await self._spell(await self._tokenize(self._messages(messages, thinking)))

    async def list_next(
        self, prompt: str, decoding: Decoding, seed: int, forced: int | None
    ) -> NextToken | None:
        body = self._body(prompt, decoding, seed) | {"logprobs": LISTED}
        found = await self._session.connection.post(_COMPLETIONS, body, _Listing)
        lists = found.choices[0].logprobs
        if not (lists and lists.tokens and lists.token_logprobs and lists.top_logprobs):
            return None
        # The token that was drawn is listed too, however unlikely, and is no bound on the rest.
        likeliest = sorted(lists.top_logprobs[0].items(), key=lambda one: -one[1])[:LISTED]
        listed = [Token(token=text, logprob=value) for text, value in likeliest]
        return NextToken(Token(token=lists.tokens[0], logprob=lists.token_logprobs[0]), listed)

    async def count(self, conversation: Conversation) -> int:
        return len(await self._read(await self.prompt(conversation)))

    def _body(self, prompt: str, decoding: Decoding, seed: int) -> dict[str, Any]:
        return super()._body(prompt, decoding, seed) | {"add_special_tokens": False}

    def _extras(self, schema: Schema | None) -> dict[str, Any]:
        if schema:
            return response_format(schema)
        return {"skip_special_tokens": False, "spaces_between_special_tokens": False}

    async def _read(self, text: str) -> list[int]:
        return await self._tokenize({"prompt": text, "add_special_tokens": False})

    async def _spell(self, tokens: list[int]) -> str:
        body = {"model": self._session.offer.model, "tokens": tokens}
        return (await self._session.post(f"{self._root}/detokenize", body, _Text)).prompt
