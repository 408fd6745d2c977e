"""Pattern tests, fixes and comparisons for a terminal."""

from typing import TYPE_CHECKING

from tellwhy.cli.common import print_section, print_table, say
from tellwhy.report.as_text import experiments as experiment_sentences
from tellwhy.report.as_text.audits import failure_lines, with_interval
from tellwhy.report.as_text.findings import cited

if TYPE_CHECKING:
    from tellwhy.operations.outcomes import Comparison, Contrast, Results

_SHOWN = 10


def print_pattern_test(results: "Results") -> None:
    print_section("Left out", _first(failure_lines(results.account.failed)))
    say()
    for line in experiment_sentences.pattern_test_lines(results):
        say(line)
    for warning in results.warnings:
        say(f"Note: {warning}")


def print_comparison(comparison: "Comparison") -> None:
    print_table(*experiment_sentences.runs_table(comparison))
    scores = [results.fit.categories for results in comparison.results]
    if names := sorted({name for own in scores for name in own}):
        say()
        print_table(
            ["F by category", *(results.run.name for results in comparison.results)],
            ([name, *(with_interval(own.get(name)) for own in scores)] for name in names),
        )
    for pair in comparison.contrasts:
        print_contrast(pair)


def print_contrast(pair: "Contrast") -> None:
    for results, findings in ((pair.before, pair.vanished), (pair.after, pair.appeared)):
        lines = [f"[{one.question_id}] {cited(one)}" for one in findings]
        print_section(f'Findings only in "{results.run.name}" ({len(lines)})', _first(lines))
    say()
    if pair.changes:
        print_table(*experiment_sentences.changes_table(pair.changes))
        say()
    for line in (
        *experiment_sentences.contrast_lines(pair),
        experiment_sentences.contrast_basis(pair),
    ):
        say(line)
    for warning in pair.warnings:
        say(f"Note: {warning}")


def _first(lines: list[str]) -> list[str]:
    if len(lines) > _SHOWN:
        return [*lines[:_SHOWN], "…and more, which --json lists."]
    return lines
