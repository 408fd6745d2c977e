"""The jobs that read pattern tests and comparisons, and that write reports and exports."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tellwhy.jobs.tasks import CheckModelsTask, Planner
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.project import Project

if TYPE_CHECKING:
    from tellwhy.experiments.comparison import Comparison, Contrast
    from tellwhy.experiments.verdicts import PatternVerdict
    from tellwhy.faithfulness.results.computing import Results


@dataclass(frozen=True)
class Tested:
    """A pattern's test, with each fix that was audited on it."""

    results: "Results"
    verdict: "PatternVerdict"
    fixes: "list[Contrast]"


@dataclass(frozen=True)
class Foreseen:
    run: str
    downloads: dict[str, int]


@dataclass(frozen=True)
class ForeseeTask:
    """Checks an experiment, which can mean reading a whole dataset, and stores nothing."""

    path: Path
    planner: Planner
    loader: ModelLoader

    def __call__(self, progress: Tracker) -> Foreseen:
        progress.activity("Choosing the questions")
        with Project(self.path) as project:
            plan = self.planner(project)
        models = () if plan.existing else tuple(plan.settings.models)
        return Foreseen(plan.name, CheckModelsTask(models, self.loader)(progress))


@dataclass(frozen=True)
class PatternTestsTask:
    path: Path

    def __call__(self, progress: Tracker) -> list[Tested]:
        from tellwhy.report.project_results import ProjectResults

        with Project(self.path) as project:
            names = [run.name for run in project.runs.all() if run.settings.pattern]
            project_results = ProjectResults(project, names, progress)
            return [
                Tested(
                    results,
                    verdict,
                    [fix for fix in project_results.fixes if fix.before is results],
                )
                for results, verdict in (project_results.pattern_tests if names else ())
            ]


@dataclass(frozen=True)
class CompareTask:
    path: Path
    runs: Sequence[str]

    def __call__(self, progress: Tracker) -> "Comparison":
        from tellwhy.experiments.comparison import compare_runs

        with Project(self.path) as project:
            return compare_runs(project, self.runs, progress)


@dataclass(frozen=True)
class ReportTask:
    path: Path
    output: Path
    runs: Sequence[str] = ()
    redact: bool = False

    def __call__(self, progress: Tracker) -> Path:
        from tellwhy.report.document.assembling import write_report

        with Project(self.path) as project:
            write_report(project, self.output, self.runs, self.redact, progress)
        return self.output


@dataclass(frozen=True)
class ExportTask:
    path: Path
    folder: Path
    format: str = "csv"
    tables: Sequence[str] = ()
    runs: Sequence[str] = ()
    figures: bool = False

    def __call__(self, progress: Tracker) -> list[Path]:
        from tellwhy.report.export.files import export

        with Project(self.path) as project:
            return export(
                project, self.folder, self.format, self.tables, self.runs, self.figures, progress
            )
