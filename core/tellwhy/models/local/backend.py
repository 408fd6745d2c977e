"""The little that a local back end must do, and how much it evaluates at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from llguidance import LLTokenizer
from numpy.typing import NDArray

from tellwhy.errors import TellwhyError
from tellwhy.models.local.chat_template import ChatTemplate

_LEAST_TOKENS = 512
Tokens = Sequence[int]
Row = Any
"""One sequence's output, on whichever device computed it."""

TRUNK = 0
"""The sequence that holds the prefix which the others share."""

PAGE = 64
"""Tokens to a page, for a memory that has pages."""


class OutOfMemory(TellwhyError):
    def __init__(self) -> None:
        super().__init__(
            "The model ran out of memory, even for one prompt at a time. Close other programs, or "
            "use a smaller model or a shorter prompt."
        )


@dataclass(frozen=True)
class Limits:
    """A batch's sequences, and the tokens that they may hold between them.

    `unshared` is how many tokens of prompts are worth reading together. Where each token attends
    over the whole batch, masked, that soon outweighs what batching saves. `slack` is the tokens'
    worth that a sequence may leave unused. `share` is of the free memory: the rest is for
    activations, and for whatever else the user runs. `in_waves` says that a pass costs much
    however little it reads, so that new prompts should wait to be read together.
    """

    sequences: int
    tokens: int
    unshared: int
    slack: int = 0
    share: float = 0.4
    in_waves: bool = False

    def within(
        self, free_bytes: int, bytes_per_token: int, bytes_per_sequence: int = 0
    ) -> "Limits":
        """What a sequence takes at any length, such as a recurrent state, gets half at most."""
        budget, sequences = self.share * free_bytes, self.sequences
        if fixed := bytes_per_sequence + self.slack * bytes_per_token:
            sequences = min(sequences, max(int(budget / 2 / fixed), 1))
        affordable = int((budget - sequences * bytes_per_sequence) / max(bytes_per_token, 1))
        tokens = min(self.tokens, max(affordable, _LEAST_TOKENS))
        return replace(self, sequences=sequences, tokens=tokens)

    def halved(self, sequences: int, tokens: int) -> "Limits":
        """After running out of memory with a batch of this size."""
        if sequences <= 1:
            raise OutOfMemory
        tokens = min(self.tokens, tokens)
        return replace(
            self, sequences=sequences // 2, tokens=tokens // 2, unshared=self.unshared // 2
        )


ON_CPU = Limits(sequences=32, tokens=16_384, unshared=256)
ON_GPU = Limits(sequences=128, tokens=65_536, unshared=4_096)
PAGED = Limits(sequences=2_048, tokens=2**20, unshared=65_536, slack=PAGE, share=0.8, in_waves=True)


class Memory(Protocol):
    """A model's attention state for numbered sequences, which branch off one another.

    Any method may raise `OutOfMemory`, after which only `release` is sound.
    """

    mixes_prompts: bool
    """Whether sequences of different lengths can be evaluated together. Where they cannot, each
    sequence is a row with its own copy of the prompt."""
    cuts: bool
    """Whether one sequence can be cut while the others go on."""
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

    def score(self, rows: Sequence[Row], tokens: Sequence[Tokens]) -> list[NDArray[np.float64]]:
        """As `token_samplers.log_probabilities` does for each row, but where the rows are."""

    def grammar_tokenizer(self) -> LLTokenizer: ...

    def close(self) -> None: ...
