"""Testing a pattern, auditing a fix, and comparing runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellwhy.errors import TellwhyError
from tellwhy.jobs.tracker import Tracker
from tellwhy.operations.audit import ComputeResults, RunOperation
from tellwhy.project import Project
from tellwhy.project.records import Run
from tellwhy.review.reviewers import author_name

if TYPE_CHECKING:
    from tellwhy.experiments.comparison import Comparison, Contrast
    from tellwhy.experiments.fixes import Remedy
    from tellwhy.experiments.verdicts import PatternVerdict
    from tellwhy.faithfulness.planning import Plan
    from tellwhy.faithfulness.results.computing import Results


@dataclass(frozen=True)
class Compare:
    """With no names, all of the project's runs."""

    path: Path
    runs: Sequence[str] = ()

    def __call__(self, progress: Tracker) -> "Comparison":
        from tellwhy.experiments.comparison import compare_runs

        with Project(self.path) as project:
            return compare_runs(project, self.runs, progress)


@dataclass(frozen=True)
class CompareFix:
    path: Path
    before: str
    after: str

    def __call__(self, progress: Tracker) -> "Contrast":
        (pair,) = Compare(self.path, [self.before, self.after])(progress).contrasts
        return pair


@dataclass(frozen=True)
class TestPattern(RunOperation[ComputeResults]):
    """`pattern` is a phrase, or a pattern's number. `settings` are those of an audit.

    A `rule`, by its name or its file, makes the edits.
    """

    pattern: str
    discovery: str | None = None
    name: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    rule: str | Path | None = None

    def plan(self, project: Project) -> "Plan":
        from tellwhy.experiments.planning import plan_pattern_test

        return plan_pattern_test(
            project, self.pattern, self.discovery, self.name, self.settings, self.rule
        )

    def analysis(self, run: Run) -> ComputeResults:
        return ComputeResults(self.path, run.name)


@dataclass(frozen=True)
class Fix(RunOperation[CompareFix]):
    """Audits `run` again as `name`, under one more instruction."""

    run: str | None = None
    patterns: Sequence[str] = ()
    discovery: str | None = None
    general: bool = False
    instruction: str = ""
    name: str | None = None

    def plan(self, project: Project) -> "Plan":
        from tellwhy.experiments.planning import plan_fix

        return plan_fix(project, self.run, self._remedy(), self.name)

    def prepare(self, project: Project) -> None:
        from tellwhy.bias.discovery.enabling import update_older_patterns

        for name in project.discoveries.names():
            update_older_patterns(project, project.discoveries.resolve(name))

    def wording(self, project: Project, base: Run) -> str:
        """What the subject will read."""
        return self._remedy().wording(project, base)[1]

    def analysis(self, run: Run) -> CompareFix:
        return CompareFix(self.path, run.settings.fix_of, run.name)

    def _remedy(self) -> "Remedy":
        from tellwhy.experiments.fixes import Remedy

        return Remedy(self.patterns, self.discovery, self.general, self.instruction)


@dataclass(frozen=True)
class Adopted:
    pattern: str


@dataclass(frozen=True)
class Adopt:
    """Makes the finding on this concept of this question a pattern."""

    path: Path
    question: str
    concept: str
    run: str | None = None
    author: str | None = None

    def __call__(self, progress: Tracker) -> Adopted:
        from tellwhy.experiments.patterns import adopt_finding
        from tellwhy.faithfulness.results.computing import compute_results

        with Project(self.path) as project:
            results = compute_results(project, project.runs.resolve(self.run), progress)
            named = {
                (f.question_id, f.concept.concept.name.casefold()): f for f in results.findings
            }
            if not (finding := named.get((self.question, self.concept.casefold()))):
                raise TellwhyError(
                    f'There is no finding on "{self.concept}" in question {self.question}. '
                    "`tellwhy results --json` lists the findings."
                )
            return Adopted(
                adopt_finding(project, results.run, finding, author_name(self.author)).text
            )


@dataclass(frozen=True)
class Tested:
    """A pattern's test, with each fix that was audited on it."""

    results: "Results"
    verdict: "PatternVerdict"
    fixes: "list[Contrast]"


@dataclass(frozen=True)
class ListPatternTests:
    path: Path

    def __call__(self, progress: Tracker) -> list[Tested]:
        from tellwhy.report.project_results import ProjectResults

        with Project(self.path) as project:
            names = [run.name for run in project.runs.all() if run.settings.pattern]
            if not names:
                return []
            found = ProjectResults(project, names, progress)
            return [
                Tested(results, verdict, [fix for fix in found.fixes if fix.before is results])
                for results, verdict in found.pattern_tests
            ]
