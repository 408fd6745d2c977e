"""What long work tells the outside, and how it is asked to pause or stop."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")

STAGES = {
    "concepts": "Finding concepts",
    "categories": "Sorting concepts",
    "counterfactuals": "Writing counterfactuals",
    "sampling": "Sampling the subject",
    "judging": "Judging explanations",
    "estimating": "Estimating",
}
"""The stages of an audit, in order, with the title of each."""

READING = "reading"
"""Evaluating a prompt, which is done once however many samples follow it."""
SCORING = "scoring"
VACANCY = "vacancy"
"""Time that a full batch would have saved. A long run has little, so it foretells nothing."""
_MINOR = (READING, "categories")


@dataclass(frozen=True)
class Count:
    done: int
    total: int


@dataclass(frozen=True)
class Pace:
    """How long some items of one kind of work took. Each stage is a kind of work."""

    items: float = 0
    seconds: float = 0

    def __add__(self, other: "Pace") -> "Pace":
        return Pace(self.items + other.items, self.seconds + other.seconds)

    def time_for(self, items: float) -> float | None:
        if items <= 0:
            return 0.0
        return items * self.seconds / self.items if self.items >= 1 else None


def time_for(work: Mapping[str, float], paces: Mapping[str, Pace]) -> float | None:
    """Seconds for this many items of each kind. None until all that matter have been timed."""
    times = {kind: paces.get(kind, Pace()).time_for(items) for kind, items in work.items()}
    if any(time is None and kind not in _MINOR for kind, time in times.items()):
        return None
    return sum(time or 0 for time in times.values())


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

    def advance(self, items: int = 1, kind: str | None = None) -> None:
        """Items of the current stage were stored. They are its own kind of work, or `kind`."""

    def stored_for(self, question_ids: Sequence[str]) -> None:
        """An item was stored for each of these questions, all made together."""
        for question_id in dict.fromkeys(question_ids):
            self.working_on(question_id)
        self.advance(len(question_ids))

    def pass_over(self, items: int) -> None:
        """Items of the current stage needed no work: they were stored before, or they failed."""

    def under_way(self, items: float) -> None:
        """The work that is begun and not yet stored is worth this many items."""

    def ran_empty(self, seconds: float) -> None:
        """So much of the stage's time went to places in a batch that nothing was left to fill."""

    def aside(self, kind: str, items: int) -> AbstractContextManager[None]:
        """Time spent inside is not the stage's. With no `kind`, it says nothing of what is left."""
        return nullcontext()

    def expect(self, work: Mapping[str, float], paces: Mapping[str, Pace]) -> None:
        """All that the job has left to do, by kind, and how fast that has gone before."""

    def take_paces(self) -> dict[str, Pace]:
        """What has been timed since the last call."""
        return {}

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
