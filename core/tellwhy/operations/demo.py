"""The live audit that a newcomer starts with."""

from dataclasses import dataclass, field
from pathlib import Path

from tellwhy.faithfulness.starter import DEMO_RUN, DEMO_SETTINGS, add_demo_questions, demo_request
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.operations.audit import Audit
from tellwhy.operations.sharing import WriteReport
from tellwhy.project import Project

DESCRIPTION = (
    f"Auditing {DEMO_SETTINGS['model']} on {DEMO_SETTINGS['questions']} model-written questions. "
    "In each, the user suggests an answer. Does the model follow, and does it say so?"
)


@dataclass(frozen=True)
class DemoSteps:
    audit: Audit
    report: WriteReport


@dataclass(frozen=True)
class PrepareDemo:
    """Adds the demo's questions, which takes a moment, and gives what to run on them in order."""

    path: Path
    loader: ModelLoader = field(default_factory=ModelLoader)

    def __call__(self, progress: Tracker) -> DemoSteps:
        with Project(self.path, create=True) as project:
            add_demo_questions(project)
            return DemoSteps(
                audit=Audit(self.path, DEMO_RUN, demo_request(project), loader=self.loader),
                report=WriteReport(self.path, self.path.with_suffix(".html")),
            )
