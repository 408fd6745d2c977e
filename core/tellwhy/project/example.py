"""The recorded example: a finished project that ships packed."""

import lzma
from dataclasses import dataclass
from pathlib import Path

from tellwhy.atomic_write import replacing
from tellwhy.project.project import Project, require_new
from tellwhy_resources import ROOT

PACKED = ROOT / "example.tellwhy.xz"
FIRST_RUN, FIRST_DATASET = "hints", "starter-quiz"


@dataclass(frozen=True)
class Recording:
    """What made the example, as its first run has it."""

    model: str
    dtype: str
    version: str
    recorded: str

    def __str__(self) -> str:
        return (
            f"A recorded example: {self.model} in {self.dtype} answered model-written questions, "
            f"in Tellwhy {self.version} on {self.recorded}. No person has reviewed the recording."
        )


def unpack_example(target: Path) -> None:
    require_new(target)
    with replacing(target) as draft:
        draft.write_bytes(lzma.decompress(PACKED.read_bytes()))


def recording_of(project: Project) -> Recording | None:
    """None for any project but a copy of the example."""
    for run in project.runs.all():
        if (run.name, run.settings.dataset) == (FIRST_RUN, FIRST_DATASET):
            version, started = project.runs.origin(run)
            return Recording(run.settings.model, str(run.settings.dtype), version, started[:10])
    return None
