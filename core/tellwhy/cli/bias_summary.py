"""Discoveries, patterns and debiasing tests for a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tellwhy.cli.common import print_section, print_table, say
from tellwhy.formatting import count
from tellwhy.project.bias_records import Pattern
from tellwhy.report.as_text import biases as bias_sentences

if TYPE_CHECKING:
    from tellwhy.operations.outcomes import BiasMap, Evaluation


def print_discovery(found: "BiasMap", patterns: Sequence[Pattern]) -> None:
    funnel = found.layout.pairs.funnel
    print_section(
        "Pairs", [f"{funnel[key]:>13,} {text}" for key, text in bias_sentences.FUNNEL.items()]
    )
    for cluster in found.clusters:
        own = [one for one in patterns if one.cluster == cluster.key and not one.retired]
        print_section(
            f"{cluster.name}: {count(len(cluster.rows), 'pair')}",
            [bias_sentences.cluster_test(cluster), *map(str, cluster.traits), *map(_line, own)],
        )
    run = found.run
    say(f'\nDiscovery "{run.name}": {run.settings.model} on {run.settings.dataset}')
    say(bias_sentences.discovery_verdict(found))
    say(bias_sentences.discovery_basis(found))
    for advice in found.advice:
        say(f"Note: {advice}")


def print_patterns(patterns: Sequence[Pattern], history: bool) -> None:
    for pattern in patterns:
        say(
            f"{_line(pattern)}\n  {pattern.origin}; {count(len(pattern.pairs), 'pair')} as evidence"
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
