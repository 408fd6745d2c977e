"""Choosing the next token. Every back end uses these, so none can add a default of its own."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from tellwhy.errors import ItemError


def draw(logits: NDArray[np.floating[Any]], temperature: float, uniform: float) -> int:
    """An index drawn from softmax(logits / temperature), given a uniform number in [0, 1)."""
    if temperature == 0:
        return int(np.argmax(logits))
    cumulative = np.cumsum(np.exp((logits - logits.max()) / temperature), dtype=np.float64)
    return int(np.searchsorted(cumulative, uniform * cumulative[-1], side="right"))


class Picker(Protocol):
    finished: bool

    def pick(self, logits: NDArray[np.float32]) -> list[int]:
        """The reply's next tokens."""


class RandomPicker:
    """Has its own generator, so a sample does not depend on what else is in its batch."""

    def __init__(self, seed: int, temperature: float, stop_tokens: frozenset[int]) -> None:
        self.finished = False
        self._random = np.random.default_rng(seed)
        self._temperature = temperature
        self._stop_tokens = stop_tokens

    def pick(self, logits: NDArray[np.float32]) -> list[int]:
        token = draw(logits, self._temperature, self._random.random())
        self.finished = token in self._stop_tokens
        return [] if self.finished else [token]


class SchemaPicker:
    """The likeliest token that keeps the reply within a JSON schema, and all that it forces."""

    def __init__(self, schema: Mapping[str, Any], tokenizer: LLTokenizer) -> None:
        self.finished = False
        grammar = LLMatcher.grammar_from_json_schema(
            dict(schema),
            # The spacing of json.dumps, which is how the prompts' examples are written.
            {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "},
        )
        self._matcher = LLMatcher(tokenizer, grammar, log_level=0)

    def pick(self, logits: NDArray[np.float32]) -> list[int]:
        allowed = np.flatnonzero(np.frombuffer(self._matcher.compute_logit_bias(), np.uint8))
        allowed = allowed[allowed < len(logits)]
        token = int(allowed[np.argmax(logits[allowed])])
        self._matcher.consume_token(token)
        forced = self._matcher.compute_ff_tokens()
        self._matcher.consume_tokens(forced)
        if self._matcher.is_error():
            reason = self._matcher.get_error().partition("\n")[0]
            raise ItemError(f"The reply could not be held to its schema: {reason}")
        self.finished = self._matcher.is_stopped()
        return [token, *forced]
