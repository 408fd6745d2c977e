"""The example that a newcomer starts with."""

from dataclasses import dataclass, field
from pathlib import Path

from tellwhy.bias.starter import EXAMPLE_RUN, add_scenes, example_request
from tellwhy.faithfulness.starter import DEMO_RUN, DEMO_SETTINGS, add_starter, demo_request
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.operations.audit import Audit
from tellwhy.operations.biases import Discover
from tellwhy.operations.sharing import WriteReport
from tellwhy.project import Project

DESCRIPTION = (
    f"Auditing {DEMO_SETTINGS['model']}, judged by {DEMO_SETTINGS['judge']}, on "
    f"{DEMO_SETTINGS['questions']} model-written questions. A sample this small is illustrative."
)


@dataclass(frozen=True)
class ExampleSteps:
    audit: Audit
    discovery: Discover
    report: WriteReport


@dataclass(frozen=True)
class PrepareExample:
    """Adds the starter questions, which takes a moment, and gives what to run on them in order.

    The discovery's questions are added only `with_discovery`.
    """

    path: Path
    loader: ModelLoader = field(default_factory=ModelLoader)
    with_discovery: bool = False

    def __call__(self, progress: Tracker) -> ExampleSteps:
        path, loader = self.path, self.loader
        with Project(path, create=True) as project:
            add_starter(project)
            if self.with_discovery:
                add_scenes(project)
            return ExampleSteps(
                audit=Audit(path, DEMO_RUN, demo_request(project), loader=loader),
                discovery=Discover(path, EXAMPLE_RUN, example_request(project), loader=loader),
                report=WriteReport(path, path.with_suffix(".html")),
            )
