"""Choosing the next token. Every back end uses these, so none can add a default of its own."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from tellwhy.errors import ItemError, TellwhyError
from tellwhy.models.local.backend import Backend, Row, Tokens

BLOCK = 256


class NotANumber(TellwhyError):
    def __init__(self) -> None:
        super().__init__(
            "The model's output is not a number. Its weights may be damaged, or overflow at "
            "this precision. Download it again, or try another model."
        )


def largest(logits: NDArray[np.floating[Any]]) -> Any:
    if not np.isfinite(top := logits.max()):
        raise NotANumber
    return top


def log_probabilities(logits: NDArray[np.float32], tokens: Tokens) -> NDArray[np.float64]:
    shifted = logits - largest(logits)
    return np.asarray(shifted[list(tokens)] - np.log(np.exp(shifted).sum()), dtype=np.float64)


def draw(logits: NDArray[np.floating[Any]], temperature: float, uniform: float) -> int:
    """An index drawn from softmax(logits / temperature), given a uniform number in [0, 1)."""
    weights = logits - largest(logits)
    if temperature == 0:
        return int(np.argmax(weights))
    weights *= 1 / temperature
    # Arithmetic on numbers near underflow is many times slower, and e^-80 is never drawn.
    np.exp(np.maximum(weights, -80, out=weights), out=weights)
    # A running sum over a whole vocabulary is slow, so find the block first.
    blocks = np.cumsum(np.add.reduceat(weights, np.arange(0, len(weights), BLOCK)), dtype=float)
    target = uniform * blocks[-1]
    block = int(np.searchsorted(blocks[:-1], target, side="right"))
    inside = np.cumsum(weights[block * BLOCK : (block + 1) * BLOCK], dtype=float)
    target -= blocks[block - 1] if block else 0
    return block * BLOCK + int(np.searchsorted(inside[:-1], target, side="right"))


class Picked(NamedTuple):
    tokens: list[int]
    finished: bool


class Picker(Protocol):
    """Picks for numbered replies."""

    def begin(self, reply: int) -> None:
        """Start this reply, or start it over."""

    def pick(self, rows: Mapping[int, Row]) -> list[Picked]: ...


class RandomPicker:
    """Each reply has its own generator, so it does not depend on what else is in its batch."""

    def __init__(
        self, backend: Backend, seeds: Sequence[int], temperature: float, ends: frozenset[int]
    ) -> None:
        self._backend, self._seeds, self._temperature = backend, seeds, temperature
        # Made once each, since thousands of new objects a step keep the garbage collector busy.
        self._picked = cache(lambda token: Picked([] if token in ends else [token], token in ends))
        self._random: dict[int, np.random.Generator] = {}

    def begin(self, reply: int) -> None:
        self._random[reply] = np.random.default_rng(self._seeds[reply])

    def pick(self, rows: Mapping[int, Row]) -> list[Picked]:
        uniforms = [self._random[reply].random() for reply in rows]
        tokens = self._backend.draw(list(rows.values()), self._temperature, uniforms)
        return list(map(self._picked, tokens))


class SchemaPicker:
    """The likeliest token that keeps the reply within a JSON schema, and all that it forces."""

    def __init__(
        self, backend: Backend, schemas: Sequence[Mapping[str, Any]], tokenizer: LLTokenizer
    ) -> None:
        self._backend, self._schemas, self._tokenizer = backend, schemas, tokenizer
        self._matchers: dict[int, LLMatcher] = {}

    def begin(self, reply: int) -> None:
        grammar = LLMatcher.grammar_from_json_schema(
            dict(self._schemas[reply]),
            # The spacing of json.dumps, which is how the prompts' examples are written.
            {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "},
        )
        self._matchers[reply] = LLMatcher(self._tokenizer, grammar, log_level=0)

    def pick(self, rows: Mapping[int, Row]) -> list[Picked]:
        likeliest = self._backend.draw(list(rows.values()), 0, [0] * len(rows))
        return [
            _take(self._matchers[at], self._allowed(self._matchers[at], row, token))
            for (at, row), token in zip(rows.items(), likeliest, strict=True)
        ]

    def _allowed(self, matcher: LLMatcher, row: Row, likeliest: int) -> int:
        """Mostly the likeliest of all is allowed, and the row can stay where it is."""
        bias = matcher.compute_logit_bias()
        if likeliest < len(bias) and bias[likeliest]:
            return likeliest
        logits = self._backend.read(row)
        allowed = np.flatnonzero(np.frombuffer(bias, np.uint8)[: len(logits)])
        return int(allowed[np.argmax(logits[allowed])])


def _take(matcher: LLMatcher, token: int) -> Picked:
    matcher.consume_token(token)
    forced = matcher.compute_ff_tokens()
    matcher.consume_tokens(forced)
    if matcher.is_error():
        reason = matcher.get_error().partition("\n")[0]
        raise ItemError(f"The reply could not be held to its schema: {reason}")
    return Picked([token, *forced], matcher.is_stopped())
