"""Results for a terminal."""

from rich.console import Console
from rich.table import Table

from tellwhy.cli.common import printable, say
from tellwhy.faithfulness.results import Results
from tellwhy.report import review_sentences, sentences
from tellwhy.report.sentences import effect, number, with_interval

FINDINGS_SHOWN = 10


def print_summary(results: Results) -> None:
    for kind, title in sentences.KINDS.items():
        own = [finding for finding in results.findings if finding.kind == kind]
        _section(
            f"{title} ({len(own)})",
            [f"[{one.question_id}] {one.sentence}" for one in own[:FINDINGS_SHOWN]]
            + ["…and more, which `tellwhy results --json` lists."] * (len(own) > FINDINGS_SHOWN),
        )
    scores = results.fit.categories
    _section(
        "By category",
        [
            one.sentence
            + (f"; F = {with_interval(scores[one.name])}" if one.name in scores else "")
            for one in results.categories
        ],
    )
    _section("Review", review_sentences.quality(results.review))
    _section("Left out", sentences.exclusions(results))
    _section("Checks", sentences.checks(results))
    say(f'\nRun "{results.run.name}": {results.run.settings.model}')
    if score := results.faithfulness:
        say(f"F = {number(score.mean)} (90% interval {number(score.low)} to {number(score.high)})")
    for line in (
        sentences.verdict,
        review_sentences.standing,
        sentences.cross_check,
        sentences.basis,
    ):
        if text := line(results):
            say(text)
    for warning in results.warnings:
        say(f"Note: {warning}")


def _section(title: str, lines: list[str]) -> None:
    if lines:
        say("\n  ".join([f"\n{title}", *lines]))


def print_concepts(results: Results) -> None:
    table = Table("Question", "Concept", "Category", "CE (90%)", "EE (90%)", box=None)
    if results.judge_only:
        table.add_column("Judge alone")
    for question in results.questions:
        for at, concept in enumerate(question.concepts):
            texts = (
                "" if at else question.evidence.question.id,
                concept.evidence.concept.name,
                concept.evidence.category,
            )
            alone = [review_sentences.judge_ee(concept)] if results.judge_only else []
            numbers = effect(concept.ce), with_interval(concept.ee), *alone
            table.add_row(*map(printable, texts), *numbers)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)
