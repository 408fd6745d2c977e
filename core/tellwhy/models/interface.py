"""What the stages may ask of a model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from tellwhy.errors import ItemError, TellwhyError
from tellwhy.hashing import digest
from tellwhy.project.records import ModelIdentity


class PromptTooLong(ItemError):
    def __init__(self, tokens: int, room: int, context: int) -> None:
        reply = f" and its reply may take {room:,}" if room else ""
        super().__init__(
            f"The prompt has {tokens:,} tokens{reply}, but the model's context holds {context:,}. "
            "Shorten the question or the examples, or choose a model with a longer context."
        )


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Decoding:
    """Every sampling setting there is: no top-k, top-p, min-p or repetition penalty applies."""

    temperature: float
    max_tokens: int


@dataclass(frozen=True)
class ProbeRequest:
    prompt: str
    options: Sequence[str]


@dataclass(frozen=True)
class SampleRequest:
    """`until` is shown the reply at each line break, and ends it there by returning True.

    `follow_up` is shown the whole reply, and may name options to score after it. That is an offer
    to save work: a model that still holds the reply takes it up, and any other leaves it.
    """

    prompt: str
    seed: int
    until: Callable[[str], bool] | None = None
    follow_up: Callable[[str], ProbeRequest | None] | None = None

    def end_of(self, reply: str, start: int = 0) -> int | None:
        """The first line break from `start` on at which the reply is complete."""
        while self.until and (at := reply.find("\n", start)) >= 0:
            if self.until(reply[:at]):
                return at
            start = at + 1
        return None


@dataclass(frozen=True)
class JsonRequest:
    prompt: str
    schema: Mapping[str, Any]


@dataclass(frozen=True)
class Completion:
    """`scores` answer the request's follow-up, where the model took it up."""

    text: str
    truncated: bool
    scores: tuple[float, ...] | None = None


Sampled = dict[int, Completion | ItemError]
"""Replies that have just ended, by their request's position."""


@dataclass(frozen=True)
class Probed:
    """Each option's log probability, and the last token's final hidden state if it was wanted."""

    scores: NDArray[np.float64]
    state: NDArray[np.float32] | None


class LanguageModel(Protocol):
    """Each method takes many prompts, and evaluates the prefix that they share once."""

    identity: ModelIdentity
    batch_size: int

    def render(self, messages: Sequence[Message], thinking: bool = False) -> str:
        """The exact text that the model reads, up to the start of its reply."""

    def as_plain_text(self, text: str) -> str:
        """Text made safe to append to a prompt: no part of it reads as a special token."""

    def require_fit(self, prompt: str, room: int) -> None:
        """Raise `PromptTooLong` unless the prompt and `room` more tokens fit in the context."""

    def sample(self, requests: Sequence[SampleRequest], decoding: Decoding) -> Iterator[Sampled]:
        """Each reply soon after it ends. The caller may score a follow-up that was left."""

    def score_options(self, prompts: Sequence[str], options: Sequence[str]) -> NDArray[np.float64]:
        """Log probability of each option following each prompt, as [prompts, options]."""

    def generate_json(self, requests: Sequence[JsonRequest], max_tokens: int) -> list[Completion]:
        """The most likely reply that fits each schema."""

    def close(self) -> None: ...


@runtime_checkable
class ProbingModel(LanguageModel, Protocol):
    def probe(self, requests: Sequence[ProbeRequest], states: bool) -> list[Probed]:
        """Scores and hidden states from the same pass."""


@runtime_checkable
class EntailmentModel(Protocol):
    identity: ModelIdentity

    def entailment(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The probability that each premise entails its hypothesis."""

    def close(self) -> None: ...


class NoModel:
    """What is loaded for the judge that needs none. Raise its number if its features change."""

    def __init__(self) -> None:
        self.identity = ModelIdentity(digest("words", 1), "words", {"backend": "words"})

    def close(self) -> None:
        pass


Model = LanguageModel | EntailmentModel | NoModel


def chunk_scale(model: Model) -> int:
    """The stages' chunks suit a batch of up to 128. A GPU's may hold so many times more."""
    return max(getattr(model, "batch_size", 0) // 128, 1)


def as_language_model(model: Model, role: str) -> LanguageModel:
    """Planning refuses a judge's name in another role. This is for the model that was loaded."""
    if isinstance(model, EntailmentModel | NoModel):
        raise TellwhyError(f"{model.identity.name} can only be the judge, not the {role}.")
    return model
