"""The little that a local back end must do. `LocalModel` builds everything else on it."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from llguidance import LLTokenizer
from numpy.typing import NDArray

from tellwhy.models.chat import ChatTemplate

Tokens = Sequence[int]
Rows = NDArray[np.float32]

TRUNK = 0
"""The sequence that holds the prefix which all the others share."""

# Sequences decoded together, and the tokens that they may hold between them.
CPU_BATCH = (25, 8_192)
GPU_BATCH = (50, 32_768)
# Each token attends over the whole batch, masked. On a CPU that soon outweighs what batching saves.
CPU_SCORING_TOKENS = 256


class Memory(Protocol):
    """A model's attention state for numbered sequences, which branch off one another."""

    mixes_prompts: bool
    """Whether sequences of different lengths can be evaluated together."""
    state_width: int
    """The length of a hidden state, once one has been asked for."""

    def rewind(self, length: int, capacity: int) -> int:
        """Drop all but the trunk's first `length` tokens, and make room for `capacity` in all.

        Returns the length kept, which is 0 where the state cannot be cut.
        """

    def fork(self, source: int, targets: Sequence[int]) -> None:
        """Start new sequences with all that `source` holds."""

    def feed(self, tokens: Mapping[int, Tokens], hidden: bool = False) -> Rows:
        """Extend sequences. Each one's row is its last logits, after its state if `hidden`."""


class Backend(Protocol):
    memory: Memory
    template: ChatTemplate
    context_length: int
    batch: tuple[int, int]
    stop_tokens: frozenset[int]
    first_token: int | None
    """The BOS token, if the model wants one."""
    details: dict[str, Any]

    def encode(self, text: str) -> list[int]:
        """Tokens for exactly this text: none is added."""

    def decode(self, tokens: Tokens) -> str: ...

    def grammar_tokenizer(self) -> LLTokenizer: ...

    def close(self) -> None: ...
