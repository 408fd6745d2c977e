"""A server's tokenizer, which llama-server offers beside the OpenAI API."""

from dataclasses import dataclass

from pydantic import BaseModel

from tellwhy.models.server.failures import Refused
from tellwhy.models.server.served_model import LLAMA_SERVER
from tellwhy.models.server.session import Session


@dataclass(frozen=True)
class Piece:
    id: int
    text: bytes


class _Piece(BaseModel):
    id: int
    piece: str | list[int]


class _Pieces(BaseModel):
    tokens: list[_Piece]


class Tokenizer:
    def __init__(self, session: Session) -> None:
        self._session, self._root = session, session.connection.root
        self._kind = session.offer.kind
        self._pieces: dict[str, list[Piece]] = {}

    async def pieces(self, text: str) -> list[Piece] | None:
        """None where the server cannot say."""
        if self._kind == LLAMA_SERVER and text not in self._pieces:
            body = {"model": self._session.offer.model, "content": text, "with_pieces": True}
            try:
                found = await self._session.post(f"{self._root}/tokenize", body, _Pieces)
            except Refused:
                self._kind = ""
                return None
            self._pieces[text] = [Piece(one.id, _as_bytes(one.piece)) for one in found.tokens]
        return self._pieces.get(text)


def _as_bytes(piece: str | list[int]) -> bytes:
    return piece.encode() if isinstance(piece, str) else bytes(piece)
