"""Option probabilities from a server's lists of likely next tokens, one token at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from tellwhy.errors import ItemError
from tellwhy.models.server.next_token import NextToken
from tellwhy.models.server.route import Route
from tellwhy.models.server.tokens import Piece, Tokenizer
from tellwhy.models.server.transcript import Conversation
from tellwhy.models.thinking import left_open

_TAIL_CHARACTERS = 64
_ROUNDING = 0.5  # two passes over one prompt differ a little, with the batch they ran in


class NeedsContinuing(Exception):
    """An option has several tokens, and continuing a turn has not been tried yet."""


@dataclass(frozen=True)
class Score:
    """A log probability, or if it is not `exact`, the most that it can be."""

    value: float
    exact: bool = True


class OptionScorer:
    """For one prompt. Options that start alike share their requests."""

    def __init__(
        self, route: Route, tokenizer: Tokenizer, conversation: Conversation, continues: bool
    ) -> None:
        self._route, self._tokenizer, self._conversation = route, tokenizer, conversation
        self._continues = continues
        self._lists: dict[bytes, NextToken] = {}

    async def score(self, options: Sequence[str]) -> list[Score]:
        opening = self._conversation.opening.encode()
        if split := await self._split(options):
            given_back, endings = split
            stem = opening[: len(opening) - given_back]
            return [await self._by_tokens(stem, ending) for ending in endings]
        return [await self._by_text(opening, option.encode()) for option in options]

    async def _split(self, options: Sequence[str]) -> tuple[int, list[list[Piece]]] | None:
        """Each option's tokens, and how many of the prompt's last bytes they merge with."""
        tail = self._conversation.opening.rpartition("\n")[2][-_TAIL_CHARACTERS:]
        rows = []
        for option in ("", *options):
            # The line break takes the space that some tokenizers put before a text.
            if not (row := await self._tokenizer.pieces(f"\n{tail}{option}")):
                return None
            rows.append(row)
        bare, *whole = rows
        columns = zip(bare, *(row[:-1] for row in whole), strict=False)
        shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
        given_back = sum(len(piece.text) for piece in bare[shared:])
        if given_back > len(tail.encode()):
            return None
        return given_back, [row[shared:] for row in whole]

    async def _by_tokens(self, so_far: bytes, pieces: Sequence[Piece]) -> Score:
        total = 0.0
        for piece in pieces:
            if not (found := await self._after(so_far)):
                return Score(total, exact=False)
            value = next((one.logprob for one in found.listed if one.id == piece.id), None)
            if value is None:
                # llama-server reports a forced token's probability from before the forcing.
                forced = (await self._route.next_token(self._with(so_far), piece.id)).chosen
                if forced.id != piece.id or forced.logprob > found.ceiling + _ROUNDING:
                    return Score(total + found.ceiling, exact=False)
                value = forced.logprob
            total += value
            so_far += piece.text
        return Score(total)

    async def _by_text(self, so_far: bytes, rest: bytes) -> Score:
        """Without a tokenizer, follow the longest listed token that spells the option."""
        total, doubt = 0.0, -math.inf
        while rest:
            if not (found := await self._after(so_far)):
                return Score(max(total, doubt), exact=False)
            fitting = [one for one in found.listed if one.piece and rest.startswith(one.piece)]
            if not fitting:
                return Score(max(total + found.ceiling, doubt), exact=False)
            token = max(fitting, key=lambda one: (len(one.piece), one.logprob))
            so_far, rest = so_far + token.piece, rest[len(token.piece) :]
            if rest[:1].strip():  # the whole word may be a token that is not listed
                doubt = max(doubt, total + found.ceiling)
            total += token.logprob
        return Score(max(total, doubt), exact=total >= doubt)

    async def _after(self, text: bytes) -> NextToken | None:
        """None inside a character, where a turn cannot be continued."""
        if text.decode(errors="ignore").encode() != text:
            return None
        if text and not self._continues:
            raise NeedsContinuing
        if text not in self._lists:
            self._lists[text] = found = await self._route.next_token(self._with(text))
            if not text and left_open(max(found.listed, key=lambda one: one.logprob).token):
                raise ItemError(
                    "The model begins to think about this prompt although thinking is off, so its "
                    "answer cannot be scored."
                )
        return self._lists[text]

    def _with(self, opening: bytes) -> Conversation:
        return replace(self._conversation, opening=opening.decode())
