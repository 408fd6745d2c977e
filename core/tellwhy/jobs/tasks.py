"""The jobs that the window and the command line hand to a worker.

Each imports its code when it runs, so that describing a job costs the parent nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.project import Project
from tellwhy.project.records import Failure

if TYPE_CHECKING:
    from tellwhy.faithfulness.pilot import Pilot
    from tellwhy.faithfulness.planning import Plan
    from tellwhy.faithfulness.results.computing import Results
    from tellwhy.faithfulness.studies.importing import ImportedStudy

Planner = Callable[[Project], "Plan"]


@dataclass(frozen=True)
class AuditOutcome:
    run: str
    model_calls: int
    responses: int
    failed: list[Failure]
    pilot: "Pilot | None" = None


@dataclass(frozen=True)
class AuditTask:
    """An experiment brings its own `planner`, in place of the run's name and settings."""

    path: Path
    run: str
    settings: Mapping[str, Any]
    stop_after: str | None = None
    retry_failed: bool = False
    loader: ModelLoader = field(default_factory=ModelLoader)
    pilot: bool = False
    planner: "Planner | None" = None

    def __call__(self, progress: Tracker) -> AuditOutcome:
        from tellwhy.faithfulness.audit import prepare_run, run_stages
        from tellwhy.faithfulness.pilot import summarise_pilot
        from tellwhy.faithfulness.planning import plan_run

        with Project(self.path) as project, project.model_job_lock():
            plan = (
                self.planner(project)
                if self.planner
                else plan_run(project, self.run, self.settings)
            )
            run = prepare_run(project, plan, self.loader, progress)
            if self.retry_failed:
                project.failures.clear(run.id)
            run_stages(project, run, self.loader, progress, self.stop_after, self.pilot)
            stored = project.responses.totals(run.id).stored
            failed = project.failures.of(run.id)
            pilot = summarise_pilot(project, run) if self.pilot else None
            return AuditOutcome(run.name, progress.calls, stored, failed, pilot)


@dataclass(frozen=True)
class SecondJudgeTask:
    path: Path
    run: str
    judge: str
    reviewed_only: bool = False
    loader: ModelLoader = field(default_factory=ModelLoader)

    def __call__(self, progress: Tracker) -> AuditOutcome:
        from tellwhy.faithfulness.judging.stage import add_second_judge

        with Project(self.path) as project, project.model_job_lock():
            run = project.runs.resolve(self.run)
            failed = add_second_judge(
                project, run, self.judge, self.loader, progress, reviewed_only=self.reviewed_only
            )
            stored = project.responses.totals(run.id).stored
            return AuditOutcome(run.name, progress.calls, stored, failed)


@dataclass(frozen=True)
class CheckModelsTask:
    """Gives the bytes to download for each model that is not on this machine."""

    names: tuple[str, ...]
    loader: ModelLoader = field(default_factory=ModelLoader)

    def __call__(self, progress: Tracker) -> dict[str, int]:
        progress.activity("Looking for the models")
        return {name: size for name in self.names if (size := self.loader.check(name))}


@dataclass(frozen=True)
class ResultsTask:
    path: Path
    run: str | None

    def __call__(self, progress: Tracker) -> "Results":
        from tellwhy.faithfulness.results.computing import compute_results

        with Project(self.path) as project:
            return compute_results(project, project.runs.resolve(self.run), progress)


@dataclass(frozen=True)
class ImportStudyTask:
    path: Path
    folder: Path
    name: str | None = None
    categories: Path | None = None
    exclude: tuple[str, ...] = ()

    def __call__(self, progress: Tracker) -> "ImportedStudy":
        from tellwhy.faithfulness.studies.importing import import_study

        with Project(self.path) as project:
            return import_study(
                project,
                self.folder,
                name=self.name,
                categories=self.categories,
                exclude=self.exclude,
                progress=progress,
            )
