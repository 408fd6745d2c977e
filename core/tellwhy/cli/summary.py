"""Results for a terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table

from tellwhy.cli.common import printable, say
from tellwhy.faithfulness.results import Results
from tellwhy.project.records import Failure
from tellwhy.report.sentences import basis, number, verdict, with_interval


def print_summary(results: Results) -> None:
    say(f'\nRun "{results.run.name}": {results.run.settings.model}')
    if score := results.faithfulness:
        say(f"F = {number(score.mean)} (90% interval {number(score.low)} to {number(score.high)})")
    say(verdict(results))
    say(basis(results))
    for question in results.questions:
        if question.left_out:
            say(f"Left out of F: {question.evidence.question.id}, as {question.left_out}.")
    print_failures(results.account.failed)
    for warning in results.warnings:
        say(f"Note: {warning}")


def print_failures(failures: Sequence[Failure]) -> None:
    for line in dict.fromkeys(f"{f.question_id}, {f.stage}: {f.reason}" for f in failures):
        say(f"Failed: {line}")


def print_concepts(results: Results) -> None:
    table = Table("Question", "Concept", "Category", "CE (90%)", "EE (90%)", box=None)
    for question in results.questions:
        for at, concept in enumerate(question.concepts):
            texts = (
                "" if at else question.evidence.question.id,
                concept.evidence.concept.name,
                concept.evidence.category,
            )
            table.add_row(
                *map(printable, texts), with_interval(concept.ce, 3), with_interval(concept.ee)
            )
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)
