"""From a dataset and a model to a first result, in a size that suits this machine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from tellwhy.errors import TellwhyError
from tellwhy.formatting import count, duration, unused_name
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.spec import short_name
from tellwhy.operations.biases import Discover
from tellwhy.operations.model_work import ModelOperation
from tellwhy.operations.rules import ListRules, TestRules
from tellwhy.project import Project
from tellwhy.project.records import MULTIPLE_CHOICE

if TYPE_CHECKING:
    from tellwhy.bias.discovery.planning import DiscoveryPlan
    from tellwhy.faithfulness.planning import Plan

Goal = Literal["decisions", "explanations", "shortcuts"]

SECONDS = 20 * 60
"""How long a first result should take at most, unless that leaves too few questions."""
_RULE_SIZES = 400, 200, 100, 80, 60, 50, 40, 30, 20
_LEAST_PROBED, _FEW_PROBED = 1000, 400
_LETTERS_FROM = 1e9  # parameters: a smaller model cannot name an option by its letter


@dataclass(frozen=True)
class Suggested:
    """`rules` is empty for a discovery."""

    model: str
    rules: list[str]


@dataclass(frozen=True)
class Suggest:
    """It needs no model, and refuses a dataset that cannot serve the goal."""

    path: Path
    dataset: str
    goal: Goal

    def __call__(self, progress: Tracker) -> Suggested:
        from tellwhy.bias.discovery.planning import labelled_questions
        from tellwhy.models.weights.catalog import REFERENCE_SUBJECT, SMALL_SUBJECT
        from tellwhy.models.weights.memory_needs import fit, this_machine

        fits = fit(REFERENCE_SUBJECT.header, this_machine()).verdict == "fits"
        model = (REFERENCE_SUBJECT if fits else SMALL_SUBJECT).name
        if self.goal != "shortcuts":
            return Suggested(model, self._rules(progress))
        with Project(self.path) as project:
            labelled_questions(project, self.dataset)
        return Suggested(model, [])

    def _rules(self, progress: Tracker) -> list[str]:
        from tellwhy.faithfulness.statistics.numbers import ENOUGH_GROUPS
        from tellwhy.settings.rules import PLACEBO

        listed = ListRules(self.path, dataset=self.dataset)(progress)
        previews = [one.preview for one in listed if one.preview]
        if previews[0].asked < ENOUGH_GROUPS:
            raise TellwhyError(
                f"A verdict takes {ENOUGH_GROUPS} questions, and there are {previews[0].asked}."
            )
        fitting = [one.rule for one in previews if one.questions >= ENOUGH_GROUPS]
        if self.goal == "explanations":
            return [*[rule.name for rule in fitting if rule.is_hint][:2], PLACEBO]
        if traits := [rule.name for rule in fitting if rule.is_trait]:
            return [*traits, PLACEBO]
        raise TellwhyError(
            f"Fewer than {ENOUGH_GROUPS} of the questions give a person's name, gender or age. To "
            "test another trait, write a rule for it on the Experiments page."
        )


@dataclass(frozen=True)
class Offer:
    """`text` says what the `operation` will do, and how long that takes."""

    operation: TestRules | Discover
    questions: int
    seconds: float | None
    text: str
    cautions: list[str]


@dataclass(frozen=True)
class MakeOffer(ModelOperation["Plan | DiscoveryPlan", Offer]):
    """Times the model, and stores nothing. Without `rules`, it offers a discovery."""

    dataset: str
    model: str
    rules: Sequence[str] = ()

    def plan(self, project: Project) -> "Plan | DiscoveryPlan":
        if self.rules:
            return self._test({}, _RULE_SIZES[-1]).plan(project)
        return self._discovery(project, {}).plan(project)

    def models(self, plan: "Plan | DiscoveryPlan") -> Sequence[str]:
        return [plan.settings.model]

    def carry_out(self, project: Project, plan: "Plan | DiscoveryPlan", progress: Tracker) -> Offer:
        from tellwhy.models.weights.headers import read_header

        files = self.loader.fetch(plan.settings.model, progress)
        header = read_header(files) if files else None
        (first,) = project.questions.get(plan.question_ids[:1])
        small = header and header.parameters < _LETTERS_FROM and first.task_type == MULTIPLE_CHOICE
        settings = {"answer_with": "text" if small else "letter"}
        offer = self._offer_test if self.rules else self._offer_discovery
        return offer(project, settings, progress)

    def _test(self, settings: dict[str, Any], questions: int) -> TestRules:
        own = {"dataset": self.dataset, "model": self.model, "questions": questions}
        return TestRules(self.path, self.rules, settings=settings | own, loader=self.loader)

    def _discovery(self, project: Project, settings: dict[str, Any]) -> Discover:
        name = unused_name(short_name(self.model), project.discoveries.names())
        own = {"dataset": self.dataset, "model": self.model}
        return Discover(self.path, name, settings | own, loader=self.loader)

    def _offer_test(self, project: Project, settings: dict[str, Any], progress: Tracker) -> Offer:
        from tellwhy.faithfulness.rule_forecast import forecast
        from tellwhy.faithfulness.timing import time_plan

        smallest = self._test(settings, _RULE_SIZES[-1]).plan(project)
        paces = time_plan(project, smallest, self.loader, progress)
        for size in _RULE_SIZES if paces else _RULE_SIZES[-1:]:
            test = self._test(settings, size)
            plan = test.plan(project)
            expected = forecast(plan.settings, project.questions.get(plan.question_ids), paces)
            if expected.seconds and expected.seconds[1] <= SECONDS:
                break
        asked = len(plan.question_ids)
        text = f"{_share(project, self.dataset, asked)}: {expected.cost}\n{expected.reach}"
        most = expected.seconds[1] if expected.seconds else None
        return Offer(test, asked, most, text.strip(), [*expected.cautions()])

    def _offer_discovery(
        self, project: Project, settings: dict[str, Any], progress: Tracker
    ) -> Offer:
        from tellwhy.bias.discovery.stages import time_discovery

        discovery = self._discovery(project, settings)
        plan = discovery.plan(project)
        each = time_discovery(project, plan, self.loader, progress)
        asked = min(len(plan.question_ids), max(int(round(SECONDS / each, -2)), _LEAST_PROBED))
        text = (
            f"{_share(project, self.dataset, asked)}, once each. That takes about "
            f"{duration(asked * each)}, once the model is loaded. {len(plan.held_out):,} are held "
            "out, to test a fix on."
        )
        few = f"With under {_FEW_PROBED} questions, only a very strong shortcut can be found."
        sized = replace(discovery, settings={**discovery.settings, "questions": max(asked, 2)})
        return Offer(sized, asked, asked * each, text, [few] if asked < _FEW_PROBED else [])


def _share(project: Project, dataset: str, asked: int) -> str:
    total = project.questions.datasets()[dataset]
    return f"{'All' if asked == total else f'{asked:,} of the'} {count(total, 'question')}"
