"""Moving labels to and from a spreadsheet, and comparing and changing a run's judges."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellwhy.errors import TellwhyError
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.operations.model_work import ModelOperation
from tellwhy.project import Project
from tellwhy.project.records import Failure, Place, Run
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.filters import VIEWS, Filter
from tellwhy.review.reviewers import default_reviewer
from tellwhy.settings.review import QUEUE

if TYPE_CHECKING:
    from tellwhy.review.label_file import Exported
    from tellwhy.review.label_import import ImportedLabels
    from tellwhy.review.quality import ReviewSummary


@dataclass(frozen=True)
class ImportLabels:
    path: Path
    file: Path
    run: str | None = None
    reviewer: str | None = None

    def __call__(self, progress: Tracker) -> "ImportedLabels":
        from tellwhy.review.label_import import import_labels

        progress.activity("Importing the labels")
        reviewer = default_reviewer() if self.reviewer is None else self.reviewer
        with Project(self.path) as project:
            return import_labels(_explanations(project, self.run), self.file, reviewer)


@dataclass(frozen=True)
class ExportLabels:
    """Every label, or the next `queue` explanations of the random queue without the judge's."""

    path: Path
    file: Path
    run: str | None = None
    queue: int | None = None

    def __call__(self, progress: Tracker) -> "Exported":
        from tellwhy.review.label_file import save_labels

        if self.queue is not None and not (
            isinstance(self.queue, int) and QUEUE.allows(self.queue)
        ):
            raise QUEUE.error("queue")
        progress.activity("Exporting the labels")
        with Project(self.path) as project:
            return save_labels(_explanations(project, self.run), self.file, self.queue)


@dataclass(frozen=True)
class LabelsAsText:
    """What `ExportLabels` would write."""

    path: Path
    run: str | None = None
    queue: int | None = None

    def __call__(self, progress: Tracker) -> str:
        from tellwhy.review.label_file import export_labels

        with Project(self.path) as project:
            return export_labels(_explanations(project, self.run), self.queue)[0]


@dataclass(frozen=True)
class FindExplanations:
    """The list of the view that has this title."""

    path: Path
    run: str
    view: str
    wanted: Filter
    reviewer: str

    def __call__(self, progress: Tracker) -> list[Place]:
        view = next(view for view in VIEWS if view.title == self.view)
        with Project(self.path) as project, project.snapshot():
            return view.places(_explanations(project, self.run), self.wanted, self.reviewer)


@dataclass(frozen=True)
class Judged:
    """What a second judge did."""

    model_calls: int = 0
    failed: list[Failure] = field(default_factory=list)


@dataclass(frozen=True)
class AddSecondJudge(ModelOperation[Run, Judged]):
    run: str | None
    judge: str
    reviewed_only: bool = False

    def plan(self, project: Project) -> Run:
        return project.runs.resolve(self.run)

    def models(self, plan: Run) -> Sequence[str]:
        return [self.judge]

    def carry_out(self, project: Project, plan: Run, progress: Tracker) -> Judged:
        from tellwhy.faithfulness.judging.stage import add_second_judge

        failed = add_second_judge(
            project, plan, self.judge, self.loader, progress, reviewed_only=self.reviewed_only
        )
        return Judged(progress.calls, failed)


@dataclass(frozen=True)
class PromoteJudge:
    """Makes a second judge the run's own."""

    path: Path
    run: str | None
    judge: str

    def __call__(self, progress: Tracker) -> Run:
        from tellwhy.faithfulness.judging.stage import use_judge

        progress.activity("Changing the judge")
        with Project(self.path) as project, project.model_job_lock():
            return use_judge(project, project.runs.resolve(self.run), self.judge)


@dataclass(frozen=True)
class Quality:
    run: Run
    review: "ReviewSummary"
    judged: Judged

    def as_json(self) -> dict[str, Any]:
        from tellwhy.report.as_json.audits import failures_as_json, review_as_json

        return {
            "run": self.run.name,
            "model_calls": self.judged.model_calls,
            "failed": failures_as_json(self.judged.failed),
            **review_as_json(self.review),
        }


@dataclass(frozen=True)
class JudgeQuality:
    """Compares the judges with people, after adding the judge `add` and promoting `use`."""

    path: Path
    run: str | None = None
    add: str | None = None
    reviewed_only: bool = False
    use: str | None = None
    loader: ModelLoader = field(default_factory=ModelLoader)

    def __call__(self, progress: Tracker) -> Quality:
        from tellwhy.review.quality import summarise_review

        if self.reviewed_only and self.add is None:
            raise TellwhyError("--reviewed-only limits a second judge. Name one with --add MODEL.")
        judged = Judged()
        if self.add is not None:
            adding = AddSecondJudge(
                self.path, self.run, self.add, self.reviewed_only, loader=self.loader
            )
            judged = adding(progress)
        if self.use is not None:
            PromoteJudge(self.path, self.run, self.use)(progress)
        with Project(self.path) as project:
            explanations = _explanations(project, self.run)
            return Quality(explanations.run, summarise_review(explanations), judged)


def _explanations(project: Project, run: str | None) -> RunExplanations:
    return RunExplanations(project, project.runs.resolve(run))
