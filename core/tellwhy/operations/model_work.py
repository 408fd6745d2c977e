"""What the operations that need a model share: each is planned once, before anything is stored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.project import Project

PlanT = TypeVar("PlanT")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Planned(Generic[PlanT]):
    """A plan holds for as long as the project's `basis` is the same."""

    plan: PlanT
    basis: object


@dataclass(frozen=True)
class ModelOperation(ABC, Generic[PlanT, Result]):
    path: Path
    _: KW_ONLY
    loader: ModelLoader = field(default_factory=ModelLoader)
    planned: Planned[PlanT] | None = None

    @abstractmethod
    def plan(self, project: Project) -> PlanT:
        """Validate the request. It stores nothing and loads no model."""

    @abstractmethod
    def models(self, plan: PlanT) -> Sequence[str]:
        """Those that a user should be asked about, if they are not on this machine."""

    @abstractmethod
    def carry_out(self, project: Project, plan: PlanT, progress: Tracker) -> Result:
        """Compute whatever is missing. The project's lock on model jobs is held."""

    def prepare(self, project: Project) -> None:
        """Bring up to date whatever an earlier release stored and the plan reads."""

    def with_plan(self) -> Self:
        """The same operation, which will not have to plan again."""
        with Project(self.path) as project, project.snapshot():
            return replace(self, planned=Planned(self.plan(project), _basis(project)))

    def __call__(self, progress: Tracker) -> Result:
        with Project(self.path) as project, project.model_job_lock():
            self.prepare(project)
            # Another window or command may have written since, as while a download was agreed to.
            if self.planned and self.planned.basis == _basis(project):
                return self.carry_out(project, self.planned.plan, progress)
            return self.carry_out(project, self.plan(project), progress)


Work = TypeVar("Work", bound=ModelOperation[Any, Any])


@dataclass(frozen=True)
class Checked(Generic[Work]):
    """`downloads` has the bytes to fetch for each model that is not on this machine."""

    operation: Work
    downloads: dict[str, int]


@dataclass(frozen=True)
class Check(Generic[Work]):
    """Plans an operation and looks for its models, so that a user can be asked before it starts."""

    operation: Work

    def __call__(self, progress: Tracker) -> Checked[Work]:
        progress.activity("Checking the settings")
        operation = self.operation.with_plan()
        assert operation.planned
        progress.activity("Looking for the models")
        sizes = {
            name: operation.loader.check(name) for name in operation.models(operation.planned.plan)
        }
        return Checked(operation, {name: size for name, size in sizes.items() if size})


def _basis(project: Project) -> object:
    """All that a plan is made from. Labels and estimates, which change all the time, are not."""
    discoveries = [*map(project.discoveries.resolve, project.discoveries.names())]
    return (
        project.questions.datasets(),
        project.concepts.counts(),
        project.overrides.all(),
        project.runs.all(),
        discoveries,
        [project.patterns.of(discovery.id) for discovery in discoveries],
        project.patterns.adopted(),
        project.rules.all(),
    )
