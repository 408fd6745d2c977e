"""The job that has the auxiliary write one counterfactual again."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.project import Project
from tellwhy.project.records import Counterfactual

if TYPE_CHECKING:
    from tellwhy.faithfulness.curation.history import Receipt


@dataclass(frozen=True)
class RegenerateTask:
    """`run` lends its auxiliary and its prompts."""

    path: Path
    run: str
    author: str
    counterfactual: Counterfactual
    loader: ModelLoader = field(default_factory=ModelLoader)

    def __call__(self, progress: Tracker) -> "Receipt":
        from tellwhy.faithfulness.context import AuditContext
        from tellwhy.faithfulness.curation.regenerating import regenerate_counterfactual

        with Project(self.path) as project, project.model_job_lock():
            audit = AuditContext(project, project.runs.resolve(self.run), self.loader, progress)
            try:
                return regenerate_counterfactual(audit, self.author, self.counterfactual)
            finally:
                audit.unload()
