"""Auditing a model's explanations, and the prompts that an audit uses."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from tellwhy.errors import TellwhyError
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.templates import VARIABLES, current_templates
from tellwhy.operations.model_work import ModelOperation
from tellwhy.project import Project
from tellwhy.project.records import Failure, Run
from tellwhy.settings.audits import STOPS

if TYPE_CHECKING:
    from tellwhy.faithfulness.pilot import Pilot
    from tellwhy.faithfulness.planning import Plan
    from tellwhy.faithfulness.results.computing import Results

Analysis = TypeVar("Analysis")


@dataclass(frozen=True)
class ComputeResults:
    path: Path
    run: str | None

    def __call__(self, progress: Tracker) -> "Results":
        from tellwhy.faithfulness.results.computing import compute_results

        with Project(self.path) as project:
            return compute_results(project, project.runs.resolve(self.run), progress)


@dataclass(frozen=True)
class AuditOutcome(Generic[Analysis]):
    """`analysis` is the operation to run next. It is apart, so that the model's memory is free."""

    run: str
    model_calls: int
    responses: int
    failed: list[Failure]
    analysis: Analysis
    pilot: "Pilot | None" = None
    stopped_after: str | None = None

    def work_as_json(self) -> dict[str, Any]:
        from tellwhy.report.as_json.audits import failures_as_json

        return {"model_calls": self.model_calls, "failed": failures_as_json(self.failed)}

    def as_json(self, results: "Results | None") -> dict[str, Any]:
        from tellwhy.report.as_json.audits import headline_as_json, pilot_as_json

        printed = {
            "run": self.run,
            "responses": self.responses,
            "stopped_after": self.stopped_after,
        }
        printed |= self.work_as_json()
        if results:
            printed |= headline_as_json(results)
        if self.pilot:
            printed |= {"pilot": pilot_as_json(self.pilot)}
        return printed


@dataclass(frozen=True, kw_only=True)
class RunOperation(ModelOperation["Plan", AuditOutcome[Analysis]]):
    """Takes a run through the stages. An audit, a pattern's test and a fix only plan it apart."""

    stop_after: str | None = None
    retry_failed: bool = False
    pilot: bool = False

    @abstractmethod
    def analysis(self, run: Run) -> Analysis: ...

    def models(self, plan: "Plan") -> Sequence[str]:
        return () if plan.existing else plan.settings.models

    def carry_out(
        self, project: Project, plan: "Plan", progress: Tracker
    ) -> AuditOutcome[Analysis]:
        from tellwhy.faithfulness.audit import prepare_run, run_stages
        from tellwhy.faithfulness.pilot import summarise_pilot

        run = prepare_run(project, plan, self.loader, progress)
        if self.retry_failed:
            project.failures.clear(run.id)
        run_stages(project, run, self.loader, progress, self.stop_after, self.pilot)
        return AuditOutcome(
            run=run.name,
            model_calls=progress.calls,
            responses=project.responses.totals(run.id).stored,
            failed=project.failures.of(run.id),
            analysis=self.analysis(run),
            pilot=summarise_pilot(project, run) if self.pilot else None,
            stopped_after=self.stop_after,
        )


@dataclass(frozen=True)
class Audit(RunOperation[ComputeResults | None]):
    """Starts a run or resumes it. The setting `few_shot` may be the path of the examples."""

    run: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    def plan(self, project: Project) -> "Plan":
        from tellwhy.datasets.few_shot import read_few_shot
        from tellwhy.faithfulness.planning import plan_run

        if self.stop_after not in (None, *STOPS):
            raise TellwhyError(f"--stop-after is one of {', '.join(STOPS)}.")
        if self.pilot and self.stop_after:
            raise TellwhyError("A pilot goes through every stage. Leave out --stop-after.")
        settings = dict(self.settings)
        if isinstance(examples := settings.get("few_shot"), Path):
            settings["few_shot"] = read_few_shot(examples)
        return plan_run(project, self.run, settings)

    def models(self, plan: "Plan") -> Sequence[str]:
        return plan.settings.models

    def analysis(self, run: Run) -> ComputeResults | None:
        return None if self.stop_after or self.pilot else ComputeResults(self.path, run.name)


@dataclass(frozen=True)
class Prompt:
    name: str
    overridden: bool
    template: str


@dataclass(frozen=True)
class Prompts:
    """Lists the templates, or the one called `name` once it is set from `file` or reset."""

    path: Path
    name: str | None = None
    file: Path | None = None
    reset: bool = False

    def __call__(self, progress: Tracker) -> list[Prompt]:
        from tellwhy.datasets.files import read_text
        from tellwhy.faithfulness.judging.template import override_template

        if self.name not in VARIABLES and (self.name or self.file or self.reset):
            raise TellwhyError(f"Name one of the prompts: {', '.join(VARIABLES)}.")
        if self.file and self.reset:
            raise TellwhyError("Pass --set or --reset, not both.")
        with Project(self.path) as project:
            if self.name and self.file:
                override_template(project, self.name, read_text(self.file))
            elif self.name and self.reset:
                project.overrides.remove(self.name)
            templates, overridden = current_templates(project), project.overrides.all()
        names = [self.name] if self.name else VARIABLES
        return [Prompt(name, name in overridden, templates[name]) for name in names]
