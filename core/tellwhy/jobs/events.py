"""What a worker tells its parent."""

from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from tellwhy.formatting import duration, file_size
from tellwhy.progress import STAGES, Count

Result = TypeVar("Result")

_TITLES = STAGES | {
    "import": "Reading the study",
    "checking": "Checking the rows",
    "adding": "Adding the questions",
    "probing": "Probing the subject",
    "inducing": "Inducing patterns",
    "applying": "Finding where the patterns apply",
    "debiasing": "Testing the prompts",
}


@dataclass(frozen=True)
class Status:
    """A job's whole state. Only `touched` and `observations` are news since the last one."""

    stage: str | None = None
    stages: dict[str, Count] = field(default_factory=dict)
    activity: str = ""
    download: Count | None = None
    paused: bool = False
    tokens_per_second: float | None = None
    seconds_left: float | None = None
    stage_seconds_left: float | None = None
    latest_text: str = ""
    question_id: str | None = None
    touched: frozenset[str] = frozenset()
    observations: tuple[str, ...] = ()

    def without_news(self) -> "Status":
        return replace(self, touched=frozenset(), observations=())

    @property
    def count(self) -> Count | None:
        """What a progress bar should show, or None if the work has no measure."""
        if self.download:
            return self.download
        count = self.stages.get(self.stage or "")
        return count if count and count.total > 1 and not self.activity else None

    @property
    def title(self) -> str:
        return (
            "Paused" if self.paused else self.activity or _TITLES.get(self.stage or "", "Starting")
        )

    @property
    def line(self) -> str:
        return f"{self.title}: {self.figures}" if self.figures else self.title

    @property
    def figures(self) -> str:
        if self.download:
            return f"{file_size(self.download.done)} of {file_size(self.download.total)}"
        if not self.count:
            return ""
        parts = [f"{self.count.done:,} of {self.count.total:,}"]
        if self.tokens_per_second and not self.paused:
            parts.append(f"{self.tokens_per_second:.0f} tokens/s")
        if self.seconds_left is not None:
            parts.append(f"{duration(self.seconds_left)} left")
        elif self.stage_seconds_left is not None:  # a later stage has not been timed
            parts.append(f"{duration(self.stage_seconds_left)} left in this stage")
        return " · ".join(parts)


@dataclass(frozen=True)
class Finished(Generic[Result]):
    result: Result


@dataclass(frozen=True)
class Failed:
    """`details` is a traceback, where the cause was a fault of ours and not the user's.

    `damaged` says that the cause was the project file.
    """

    message: str
    details: str = ""
    in_window: str = field(default="", compare=False)
    damaged: bool = False

    @property
    def for_window(self) -> str:
        return self.in_window or self.message


@dataclass(frozen=True)
class Stopped:
    """The job was cancelled. All that it had stored is kept."""


Outcome = Finished[Result] | Failed | Stopped
Event = Status | Outcome[Any]
