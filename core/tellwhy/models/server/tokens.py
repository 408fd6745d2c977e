"""A server's tokenizer, which llama-server and vLLM offer beside the OpenAI API."""

from dataclasses import dataclass

from pydantic import BaseModel

from tellwhy.models.server.failures import Refused
from tellwhy.models.server.replies import prompt_body
from tellwhy.models.server.served_model import LLAMA_SERVER, VLLM
from tellwhy.models.server.session import Session
from tellwhy.models.server.transcript import Conversation


@dataclass(frozen=True)
class Piece:
    id: int
    text: bytes


class _Piece(BaseModel):
    id: int
    piece: str | list[int]


class _Pieces(BaseModel):
    tokens: list[_Piece]


class _Tokens(BaseModel):
    tokens: list[int]


class _Templated(BaseModel):
    prompt: str


class Tokenizer:
    """Each method returns None where the server cannot say."""

    def __init__(self, session: Session) -> None:
        self._session, self._root = session, session.connection.root
        self._kind = session.offer.kind
        self._pieces: dict[str, list[Piece]] = {}

    async def pieces(self, text: str) -> list[Piece] | None:
        if self._kind == LLAMA_SERVER and text not in self._pieces:
            body = {"model": self._session.offer.model, "content": text, "with_pieces": True}
            try:
                found = await self._session.post(f"{self._root}/tokenize", body, _Pieces)
            except Refused:
                self._kind = ""
                return None
            self._pieces[text] = [Piece(one.id, _as_bytes(one.piece)) for one in found.tokens]
        return self._pieces.get(text)

    async def count(self, conversation: Conversation) -> int | None:
        if self._kind not in (LLAMA_SERVER, VLLM):
            return None
        post, body = self._session.post, prompt_body(self._session.offer, conversation)
        try:
            if self._kind == LLAMA_SERVER:
                text = (await post(f"{self._root}/apply-template", body, _Templated)).prompt
                body = {"model": body["model"], "content": text, "add_special": True}
            return len((await post(f"{self._root}/tokenize", body, _Tokens)).tokens)
        except Refused:
            return None


def _as_bytes(piece: str | list[int]) -> bytes:
    return piece.encode() if isinstance(piece, str) else bytes(piece)
