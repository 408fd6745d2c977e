"""What long work tells the outside, and how it is asked to pause or stop."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Count:
    done: int
    total: int


def chunks(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    """Long work is done and stored a chunk at a time."""
    return (items[start : start + size] for start in range(0, len(items), size))


class Cancelled(Exception):
    """Raised inside long work when the user cancels it."""


class Progress:
    """Reports to nobody and never stops. The workers subclass it."""

    def checkpoint(self) -> None:
        """Wait here while paused, and raise `Cancelled` once cancelled."""

    def begin(self, stage: str, count: Count) -> None:
        """A stage starts. Some of its items may be stored already."""

    def advance(self, items: int = 1) -> None:
        """Items of the current stage were stored."""

    def activity(self, text: str) -> None:
        """What is happening that has no count, such as loading a model. Empty when it is over."""

    def download(self, name: str, done: int, total: int) -> None:
        """Bytes of a model received so far."""

    def generated(self, tokens: int, text: str) -> None:
        """A model produced tokens. `text` is one of the responses being written."""

    def model_calls(self, count: int) -> None:
        """A model was asked for `count` results."""

    def working_on(self, question_id: str) -> None:
        """What is stored from now on concerns this question."""

    def observe(self, sentence: str) -> None:
        """Something worth telling the user before the work ends."""
