"""Moving concepts to and from a file, and having a counterfactual written again."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tellwhy.jobs.tracker import Tracker
from tellwhy.operations.model_work import ModelOperation
from tellwhy.project import Project
from tellwhy.project.records import Counterfactual, Run

if TYPE_CHECKING:
    from tellwhy.faithfulness.curation.concept_file import Exported
    from tellwhy.faithfulness.curation.file_entries import Imported
    from tellwhy.faithfulness.curation.history import Receipt
    from tellwhy.faithfulness.editing.planned import PlannedEdit


@dataclass(frozen=True)
class ImportConcepts:
    path: Path
    file: Path
    author: str | None = None

    def __call__(self, progress: Tracker) -> "Imported":
        from tellwhy.faithfulness.curation.concept_file import import_concepts

        progress.activity("Importing the concepts")
        with Project(self.path) as project:
            return import_concepts(project, self.file, author=self.author)


@dataclass(frozen=True)
class ExportConcepts:
    path: Path
    file: Path
    dataset: str | None = None

    def __call__(self, progress: Tracker) -> "Exported":
        from tellwhy.faithfulness.curation.concept_file import export_concepts

        progress.activity("Exporting the concepts")
        with Project(self.path) as project:
            return export_concepts(project, self.file, self.dataset)


@dataclass(frozen=True)
class _Regeneration:
    run: Run
    edit: "PlannedEdit"


@dataclass(frozen=True)
class Regenerate(ModelOperation[_Regeneration, "Receipt"]):
    """A run lends its auxiliary and its prompts: `run`, unless another suits better."""

    run: str | None
    author: str
    counterfactual: Counterfactual

    def plan(self, project: Project) -> _Regeneration:
        from tellwhy.faithfulness.curation.regenerating import plan_regeneration, run_with_auxiliary

        run = run_with_auxiliary(project, self.counterfactual.question_id, self.run)
        return _Regeneration(run, plan_regeneration(project, self.counterfactual))

    def models(self, plan: _Regeneration) -> Sequence[str]:
        return [str(plan.run.settings.auxiliary)]

    def carry_out(self, project: Project, plan: _Regeneration, progress: Tracker) -> "Receipt":
        from tellwhy.faithfulness.context import AuditContext
        from tellwhy.faithfulness.curation.regenerating import regenerate_counterfactual

        audit = AuditContext(project, plan.run, self.loader, progress)
        try:
            return regenerate_counterfactual(audit, self.author, self.counterfactual, plan.edit)
        finally:
            audit.unload()
