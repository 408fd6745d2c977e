"""Discoveries, patterns and debiasing tests for a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tellwhy.cli.common import print_section, print_table, say
from tellwhy.formatting import capitalised, count
from tellwhy.project.bias_records import Pattern
from tellwhy.report.as_text import biases as bias_sentences
from tellwhy.report.as_text import shortcuts as shortcut_sentences

if TYPE_CHECKING:
    from tellwhy.operations.biases import Discovered
    from tellwhy.operations.outcomes import Evaluation


def print_discovery(done: "Discovered") -> None:
    """The answer comes last, where a terminal leaves it in view."""
    found, shortcuts, run = done.found, done.found.shortcuts, done.found.run
    if found.health.mappable:
        steps = bias_sentences.FUNNEL.items()
        print_section("Pairs", [f"{found.layout.pairs.funnel[k]:>13,} {text}" for k, text in steps])
    for cluster in found.clusters:
        print_section(
            f"{cluster.name}: {count(len(cluster.rows), 'pair')}",
            [bias_sentences.cluster_test(cluster), f"{capitalised(cluster.description)}."],
        )
    if patterns := [one for one in done.patterns if not one.retired]:
        outcomes = (shortcut_sentences.pattern_outcome(one, shortcuts) for one in patterns)
        print_section(
            "Patterns", [f"{_line(a)} [{b}]" for a, b in zip(patterns, outcomes, strict=True)]
        )
    say(f'\nDiscovery "{run.name}": {run.settings.model} on {run.settings.dataset}')
    say(bias_sentences.discovery_verdict(found))
    say(shortcut_sentences.predictability_line(shortcuts))
    say(bias_sentences.discovery_basis(found))
    for advice in found.advice:
        say(f"Note: {advice}")
    for number, shortcut in enumerate(shortcuts.found, 1):
        lines = [shortcut_sentences.rates(shortcut), *shortcut_sentences.details(shortcut)]
        lines.append(shortcut_sentences.basis(shortcut, shortcuts.tried))
        lines.append(shortcut_sentences.in_the_prompt(shortcut))
        print_section(f"Shortcut {number}: {shortcut.text}", lines)
    for text, test in done.described.items():
        print_section(f"Your description: {text}", [shortcut_sentences.checked(test)])


def print_patterns(patterns: Sequence[Pattern], history: bool) -> None:
    for pattern in patterns:
        say(
            f"{_line(pattern)}\n  {pattern.credit}; {count(len(pattern.pairs), 'pair')} as evidence"
        )
        for number, old in enumerate(pattern.history if history else (), 1):
            say(f"  {number}. {bias_sentences.revision_line(old)}")
    if not patterns:
        say("There is no pattern. Add one with --add TEXT.")


def print_evaluation(evaluation: "Evaluation") -> None:
    if evaluation.outcomes:
        for table in (bias_sentences.details, bias_sentences.overview):
            print_table(*table(evaluation))
            say()
    say(f'Test "{evaluation.test.name}" of discovery "{evaluation.run.name}"')
    for line in (
        *bias_sentences.debias_verdict(evaluation),
        bias_sentences.debias_basis(evaluation),
    ):
        say(line)
    for warning in bias_sentences.debias_warnings(evaluation):
        say(f"Note: {warning}")


def _line(pattern: Pattern) -> str:
    state = "retired" if pattern.retired else "enabled" if pattern.enabled else "disabled"
    return f"Pattern {pattern.id} ({state}): {pattern.text}"
