"""The little that a local back end must do. `LocalModel` builds everything else on it."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from llguidance import LLTokenizer
from numpy.typing import NDArray

from tellwhy.models.limits import Limits
from tellwhy.models.local.chat_template import ChatTemplate

Tokens = Sequence[int]
Row = Any
"""One sequence's output, on whichever device computed it."""

TRUNK = 0
"""The sequence that holds the prefix which the others share."""


class Memory(Protocol):
    """A model's attention state for numbered sequences, which branch off one another.

    Any method may raise `OutOfMemory`, after which only `release` is sound.
    """

    mixes_prompts: bool
    """Whether sequences of different lengths can be evaluated together."""
    cuts: bool
    """Whether one sequence can be cut while the others go on. Recurrent state cannot."""
    state_width: int
    """The length of a hidden state, once one has been asked for."""

    def rewind(self, length: int, capacity: int) -> int:
        """Drop all but the trunk's first `length` tokens, and make room for `capacity` in all.

        Returns the length kept, which is 0 where the state cannot be cut.
        """

    def fork(self, source: int, targets: Sequence[int]) -> None:
        """Start empty sequences with all that `source` holds."""

    def cut(self, sequence: int, length: int) -> None:
        """Keep only the first `length` tokens. For a memory that `cuts`."""

    def feed(self, tokens: Mapping[int, Tokens], hidden: bool = False) -> Sequence[Row]:
        """Extend sequences. Each one's row is its last logits, after its state if `hidden`."""

    def release(self) -> None:
        """Forget every sequence, and give the room back."""


class Backend(Protocol):
    memory: Memory
    template: ChatTemplate
    context_length: int
    limits: Limits
    stop_tokens: frozenset[int]
    first_token: int | None
    """The BOS token, if the model wants one."""
    details: dict[str, Any]

    def encode(self, text: str) -> list[int]:
        """Tokens for exactly this text: none is added."""

    def decode(self, tokens: Tokens) -> str: ...

    def read(self, row: Row) -> NDArray[np.float32]: ...

    def draw(self, rows: Sequence[Row], temperature: float, uniforms: Sequence[float]) -> list[int]:
        """As `token_samplers.draw` does for each row, but where the rows are."""

    def grammar_tokenizer(self) -> LLTokenizer: ...

    def close(self) -> None: ...
