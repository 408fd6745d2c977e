"""The jobs of bias discovery and debiasing. Each imports its code when it runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.project import Project
from tellwhy.project.bias_records import Discovery
from tellwhy.project.probes import Owner
from tellwhy.settings.biases import Controls

if TYPE_CHECKING:
    from tellwhy.bias.debiasing.evaluation import Evaluation
    from tellwhy.bias.discovery.features import Trait
    from tellwhy.bias.discovery.map import BiasMap, ProbedQuestions

_kept: dict[object, "ProbedQuestions"] = {}


@dataclass(frozen=True)
class Done:
    name: str
    model_calls: int


@dataclass(frozen=True)
class DiscoverTask:
    path: Path
    run: str | None
    settings: Mapping[str, Any] = field(default_factory=dict)
    auxiliary: str | None = None
    controls: Mapping[str, Any] = field(default_factory=dict)
    induce: bool = True
    retry_failed: bool = False
    loader: ModelLoader = field(default_factory=ModelLoader)

    def __call__(self, progress: Tracker) -> Done:
        from tellwhy.bias.discovery.planning import plan_discovery
        from tellwhy.bias.discovery.stages import discover

        with Project(self.path) as project, project.model_job_lock():
            plan = plan_discovery(project, self.run, self.settings, self.auxiliary, self.controls)
            if self.retry_failed and plan.existing:
                project.probes.forget_failures(Owner(plan.existing.id))
            run = discover(project, plan, self.loader, progress, self.induce)
            return Done(run.name, progress.calls)


@dataclass(frozen=True)
class ReinduceTask:
    """Has one cluster read again, from other pairs."""

    path: Path
    run: str
    cluster: str
    loader: ModelLoader = field(default_factory=ModelLoader)

    def __call__(self, progress: Tracker) -> Done:
        from tellwhy.bias.discovery.stages import reinduce

        with Project(self.path) as project, project.model_job_lock():
            reinduce(
                project, project.discoveries.resolve(self.run), self.cluster, self.loader, progress
            )
            return Done(self.run, progress.calls)


@dataclass(frozen=True)
class MapTask:
    """A worker that is kept answers the next change of a control from memory."""

    path: Path
    run: str | None
    controls: Controls | None = None

    def __call__(self, progress: Tracker) -> "BiasMap":
        with Project(self.path) as project:
            run = project.discoveries.resolve(self.run)
            return _probed(project, run).map(project, self.controls or run.controls)


@dataclass(frozen=True)
class TraitsTask:
    """What sets some pairs of the map apart."""

    path: Path
    run: str
    controls: Controls
    rows: Sequence[int]

    def __call__(self, progress: Tracker) -> "list[Trait]":
        import numpy as np

        with Project(self.path) as project:
            probed = _probed(project, project.discoveries.resolve(self.run))
        return probed.traits(probed.geometry.vectors(self.controls).pairs, np.asarray(self.rows))


@dataclass(frozen=True)
class DebiasTask:
    """Resumes the `test` of that name, or else plans one from `settings`."""

    path: Path
    run: str | None
    settings: Mapping[str, Any] = field(default_factory=dict)
    test: str | None = None
    loader: ModelLoader = field(default_factory=ModelLoader)

    def __call__(self, progress: Tracker) -> Done:
        from tellwhy.bias.debiasing.running import plan_test, run_test, save_test

        with Project(self.path) as project, project.model_job_lock():
            run = project.discoveries.resolve(self.run)
            if self.test is None:
                plan = plan_test(project, run, self.settings)
                known = [test.plan for test in project.discoveries.tests(run).values()]
                self.loader.prepare([plan.settings.model] * (plan not in known), progress)
                test = save_test(project, run, plan)
            else:
                test = project.discoveries.resolve_test(run, self.test)
            run_test(project, run, test, self.loader, progress)
            return Done(test.name, progress.calls)


@dataclass(frozen=True)
class EvaluateTask:
    path: Path
    run: str | None
    test: str

    def __call__(self, progress: Tracker) -> "Evaluation":
        from tellwhy.bias.debiasing.evaluation import evaluate

        with Project(self.path) as project:
            run = project.discoveries.resolve(self.run)
            return evaluate(project, run, project.discoveries.resolve_test(run, self.test))


def _probed(project: Project, run: Discovery) -> "ProbedQuestions":
    from tellwhy.bias.discovery.map import ProbedQuestions

    key = project.path, run.id, len(run.question_ids), project.probes.size(Owner(run.id))
    if key not in _kept:
        _kept.clear()
        _kept[key] = ProbedQuestions(project, run)
    _kept[key].run = run
    return _kept[key]
