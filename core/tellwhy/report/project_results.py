"""All that a project has found, each part computed when it is first wanted."""

from collections.abc import Sequence
from functools import cached_property

from tellwhy.bias.debiasing.evaluation import Evaluation, evaluate
from tellwhy.bias.discovery.map import BiasMap, ProbedQuestions
from tellwhy.experiments.comparison import Comparison, Contrast, compare, contrast
from tellwhy.experiments.verdicts import PatternVerdict, judge_pattern
from tellwhy.faithfulness.results.computing import Results, compute_results
from tellwhy.progress import Progress
from tellwhy.project import Project


class ProjectResults:
    """Of the runs that are named, or of all. The discoveries are always all."""

    def __init__(self, project: Project, names: Sequence[str], progress: Progress) -> None:
        self.project, self._progress = project, progress
        self.runs = [*map(project.runs.resolve, dict.fromkeys(names))] or project.runs.all()
        for run in self.runs:  # which grows: a fix means nothing without the run that it fixes
            if (base := run.settings.fix_of) and all(one.name != base for one in self.runs):
                self.runs.append(project.runs.resolve(base))
        self.discoveries = [*map(project.discoveries.resolve, project.discoveries.names())]

    @cached_property
    def results(self) -> list[Results]:
        return [compute_results(self.project, run, self._progress) for run in self.runs]

    @cached_property
    def audits(self) -> list[Results]:
        return [one for one in self.results if not one.run.is_test]

    @cached_property
    def pattern_tests(self) -> list[tuple[Results, PatternVerdict]]:
        tests = (one for one in self.results if one.run.settings.pattern)
        return [(one, judge_pattern(one)) for one in tests if not one.run.settings.fix_of]

    @cached_property
    def rule_tests(self) -> list[Results]:
        return [one for one in self.results if one.rules and not one.run.settings.fix_of]

    @cached_property
    def fixes(self) -> list[Contrast]:
        by_name = {one.run.name: one for one in self.results}
        fixed = (one for one in self.results if one.run.settings.fix_of)
        return [contrast(by_name[one.run.settings.fix_of], one) for one in fixed]

    @cached_property
    def comparison(self) -> Comparison | None:
        """Of the audits. A fix has its own, with the run that it fixes."""
        plain = [one for one in self.results if not one.run.is_experiment]
        return compare(plain) if plain[1:] else None

    @cached_property
    def maps(self) -> list[BiasMap]:
        return [
            ProbedQuestions(self.project, run).map(self.project, run.controls)
            for run in self.discoveries
        ]

    @cached_property
    def evaluations(self) -> list[Evaluation]:
        return [
            evaluate(self.project, run, test)
            for run in self.discoveries
            for test in self.project.discoveries.tests(run).values()
        ]
