"""Listing, previewing and testing rules."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellwhy.errors import TellwhyError
from tellwhy.jobs.tracker import Tracker
from tellwhy.operations.audit import ComputeResults, RunOperation
from tellwhy.progress import Pace
from tellwhy.project import Project
from tellwhy.project.records import Run
from tellwhy.review.reviewers import author_name
from tellwhy.settings.rules import Rule

if TYPE_CHECKING:
    from tellwhy.experiments.comparison import Contrast
    from tellwhy.experiments.rules import Preview
    from tellwhy.faithfulness.planning import Plan
    from tellwhy.faithfulness.results.computing import Results
    from tellwhy.faithfulness.rule_forecast import Forecast

Named = str | Path | Rule
"""A rule by its name, its file or itself."""


@dataclass(frozen=True)
class ListedRule:
    """It has a `preview` where there are questions to try it on."""

    rule: Rule
    built_in: bool
    preview: "Preview | None"

    def as_json(self) -> dict[str, Any]:
        from tellwhy.report.as_text.rules import definition

        preview = self.preview
        edits = [
            {
                "question": question.id,
                "value": edit.value,
                "text": edit.edited.text,
                "choices": edit.edited.choices,
                "rejection": edit.rejection,
            }
            for question, edit in (preview.edits if preview else ())
        ]
        return {
            "name": self.rule.name,
            "built_in": self.built_in,
            "text": definition(self.rule),
            "questions": preview.questions if preview else None,
            "problem": preview.problem if preview else None,
            "edits": edits,
        }


@dataclass(frozen=True)
class ListRules:
    """All the known rules, or one `rule` with its edits. It may `add` one or `delete` one first."""

    path: Path | None
    rule: Named | None = None
    dataset: str | None = None
    add: Path | None = None
    delete: str | None = None
    author: str | None = None

    def __call__(self, progress: Tracker) -> list[ListedRule]:
        from tellwhy.experiments.rules import MOST_SHOWN, known_rules, preview_rule, resolve_rule
        from tellwhy.faithfulness.editing.rules import Asking, built_in_rules

        if self.path is None and (self.add or self.delete or self.dataset):
            raise TellwhyError("Name the project.")
        with Project(self.path) if self.path else nullcontext() as project:
            questions = []
            if project:
                self._edit(project, progress)
                if self.dataset or self.rule or len(project.questions.datasets()) == 1:
                    dataset = project.questions.resolve_dataset(self.dataset)
                    questions = project.questions.of_dataset(dataset)
            every = known_rules(project).values()
            rules = every if self.rule is None else [resolve_rule(project, self.rule)]
        listed, most = [], 0 if self.rule is None else MOST_SHOWN
        for rule in rules:
            progress.checkpoint()
            preview = preview_rule(rule, questions, Asking(), most) if questions else None
            listed.append(ListedRule(rule, built_in_rules().get(rule.name) == rule, preview))
        return listed

    def _edit(self, project: Project, progress: Tracker) -> None:
        from tellwhy.experiments.rules import known_rules, read_rule

        if self.delete is not None:
            if self.delete not in project.rules.all():
                raise TellwhyError(f'The project has no rule "{self.delete}" of its own.')
            project.rules.retire(self.delete, author_name(self.author))
        if self.add:
            rule = read_rule(self.add)
            old = project.rules.all().get(rule.name)
            if old and old.corrections and old != rule:
                raise TellwhyError(
                    f'The project\'s rule "{rule.name}" has corrected edits, which this would '
                    "replace. Give the new one another name, or --delete the old one."
                )
            if known_rules(project).get(rule.name, rule) != rule:
                progress.observe(f'It takes the place of the rule "{rule.name}" in this project.')
            project.rules.put(rule, author_name(self.author))


@dataclass(frozen=True)
class TestRules(RunOperation[ComputeResults]):
    """`settings` are those of an audit."""

    rules: Sequence[Named]
    name: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    def plan(self, project: Project) -> "Plan":
        from tellwhy.experiments.planning import plan_rules_test

        return plan_rules_test(project, self.rules, self.name, self.settings)

    def analysis(self, run: Run) -> ComputeResults:
        return ComputeResults(self.path, run.name)


@dataclass(frozen=True)
class ForecastRules:
    """It stores nothing. If `timed`, a subject whose pace is not known is loaded and timed."""

    test: TestRules
    timed: bool = False
    paces: Mapping[str, Pace] | None = None

    def __call__(self, progress: Tracker) -> "Forecast":
        from tellwhy.faithfulness.rule_forecast import forecast

        with Project(self.test.path) as project:
            plan = self.test.plan(project)
            questions = project.questions.get(plan.question_ids)
            paces = self.paces or project.paces.of_subject(plan.settings)
            expected = forecast(plan.settings, questions, paces)
            if expected.seconds or not self.timed:
                return expected
            from tellwhy.faithfulness.timing import time_plan

            paces = time_plan(project, plan, self.test.loader, progress)
        return forecast(plan.settings, questions, paces)


@dataclass(frozen=True)
class TestedRules:
    """A test of rules, with each fix that was audited on it."""

    results: "Results"
    fixes: "list[Contrast]"


def import_readers(progress: Tracker) -> None:
    """Most of what a worker's first reading of results would wait for."""
    import_module("tellwhy.report.project_results")
    import_module("tellwhy.faithfulness.audit")


@dataclass(frozen=True)
class ListRuleTests:
    path: Path

    def __call__(self, progress: Tracker) -> list[TestedRules]:
        from tellwhy.report.project_results import ProjectResults

        with Project(self.path) as project:
            if not (names := [run.name for run in project.runs.all() if run.settings.rules]):
                return []
            found = ProjectResults(project, names, progress)
            return [
                TestedRules(results, [fix for fix in found.fixes if fix.before is results])
                for results in found.rule_tests
            ]
