"""How much a local model evaluates at once."""

from dataclasses import dataclass, replace

from tellwhy.errors import TellwhyError

_SHARE_OF_FREE = 0.4  # the rest is for activations, and for whatever else the user runs
_LEAST_TOKENS = 512


class OutOfMemory(TellwhyError):
    def __init__(self) -> None:
        super().__init__(
            "The model ran out of memory, even for one prompt at a time. Close other programs, or "
            "use a smaller model or a shorter prompt."
        )


@dataclass(frozen=True)
class Limits:
    """A batch's sequences, and the tokens that they may hold between them.

    `unshared` is how many tokens of prompts are worth reading together. Each token attends over
    the whole batch, masked, which soon outweighs what batching saves.
    """

    sequences: int
    tokens: int
    unshared: int

    def within(self, free_bytes: int, bytes_per_token: int) -> "Limits":
        affordable = int(_SHARE_OF_FREE * free_bytes / max(bytes_per_token, 1))
        return replace(self, tokens=min(self.tokens, max(affordable, _LEAST_TOKENS)))

    def halved(self, sequences: int, tokens: int) -> "Limits":
        """After running out of memory with a batch of this size."""
        if sequences <= 1:
            raise OutOfMemory
        return Limits(sequences // 2, min(self.tokens, tokens) // 2, self.unshared // 2)


ON_CPU = Limits(sequences=32, tokens=16_384, unshared=256)
ON_GPU = Limits(sequences=128, tokens=65_536, unshared=4_096)
