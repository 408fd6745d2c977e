"""Listing, pruning, copying and recovering a project, and finding the models on this machine."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tellwhy.jobs.tracker import Tracker
from tellwhy.models.server import addresses
from tellwhy.models.server.addresses import Address, ServerSearch
from tellwhy.project import Project

if TYPE_CHECKING:
    from tellwhy.models.weights.inventory import Inventory
    from tellwhy.project.recovery.recovering import Recovery


@dataclass(frozen=True)
class ListedRun:
    run: str
    model: str
    dataset: str
    questions: int
    responses: int


@dataclass(frozen=True)
class ListRuns:
    path: Path

    def __call__(self, progress: Tracker) -> list[ListedRun]:
        with Project(self.path) as project:
            return [
                ListedRun(
                    run=run.name,
                    model=run.settings.model,
                    dataset=run.settings.dataset,
                    questions=len(run.question_ids),
                    responses=project.responses.totals(run.id).stored,
                )
                for run in project.runs.all()
            ]


@dataclass(frozen=True)
class DeleteRun:
    path: Path
    run: str

    def __call__(self, progress: Tracker) -> None:
        progress.activity("Deleting the run")
        with Project(self.path) as project, project.model_job_lock():
            project.runs.delete(project.runs.resolve(self.run))


@dataclass(frozen=True)
class Copy:
    path: Path
    target: Path

    def __call__(self, progress: Tracker) -> Path:
        progress.activity("Saving a copy")
        with Project(self.path) as project:
            project.save_copy(self.target)
        return self.target


@dataclass(frozen=True)
class BackUp:
    path: Path

    def __call__(self, progress: Tracker) -> None:
        with Project(self.path) as project:
            project.require_sound()
            project.back_up()


@dataclass(frozen=True)
class Recover:
    path: Path
    target: Path

    def __call__(self, progress: Tracker) -> "Recovery":
        from tellwhy.project.recovery.recovering import recover

        return recover(self.path, self.target, progress)


@dataclass(frozen=True)
class FindModels:
    """In the usual places, and in `folders`."""

    folders: Sequence[Path] = ()

    def __call__(self, progress: Tracker) -> "Inventory":
        from tellwhy.models.weights.inventory import take_inventory

        progress.activity("Looking for models")
        return take_inventory(self.folders)


@dataclass(frozen=True)
class FindServers:
    """What the servers `at` these addresses offer. Each must be on this machine."""

    at: Sequence[Address] = field(default_factory=lambda: addresses.USUAL)

    def __call__(self, progress: Tracker) -> ServerSearch:
        from tellwhy.models.server.search import search_servers

        progress.activity("Looking for servers")
        return search_servers(self.at, progress)
