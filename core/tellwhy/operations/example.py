"""Getting a copy of the recorded example."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tellwhy.errors import TellwhyError
from tellwhy.jobs.tracker import Tracker
from tellwhy.project import Project
from tellwhy.project.example import Recording, recording_of, unpack_example


@dataclass(frozen=True)
class Example:
    path: Path
    recording: Recording

    def as_json(self) -> dict[str, Any]:
        return {"project": str(self.path), **asdict(self.recording)}


@dataclass(frozen=True)
class GetExample:
    """A copy that is there already stays as the user left it."""

    path: Path

    def __call__(self, progress: Tracker) -> Example:
        if not self.path.exists():
            unpack_example(self.path)
        with Project(self.path) as project:
            if recording := recording_of(project):
                return Example(project.path, recording)
        raise TellwhyError(
            f"{self.path} is another project, and is never replaced. Name a new file."
        )
