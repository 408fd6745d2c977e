"""Results for a terminal."""

from typing import TYPE_CHECKING

from tellwhy.cli.common import print_section, print_table, say
from tellwhy.formatting import count, number
from tellwhy.report.as_text import audits as audit_sentences
from tellwhy.report.as_text import review as review_sentences
from tellwhy.report.as_text.audits import effect, with_interval
from tellwhy.report.as_text.pilot import pilot_lines

if TYPE_CHECKING:
    from tellwhy.operations.outcomes import Pilot, Results

FINDINGS_SHOWN = 10


def print_summary(results: "Results") -> None:
    for kind, title in audit_sentences.KINDS.items():
        own = [finding for finding in results.findings if finding.kind == kind]
        lines = [
            f"[{one.question_id}] {audit_sentences.cited(one)}" for one in own[:FINDINGS_SHOWN]
        ]
        if len(own) > FINDINGS_SHOWN:
            lines.append("…and more, which `tellwhy results --json` lists.")
        print_section(f"{title} ({len(own)})", lines)
    scores = results.fit.categories
    print_section(
        "By category",
        [
            one.sentence
            + (f"; F = {with_interval(scores[one.name])}" if one.name in scores else "")
            for one in results.categories
        ],
    )
    print_section("Review", review_sentences.quality(results.review))
    print_section("Left out", audit_sentences.exclusions(results))
    print_section("Checks", audit_sentences.checks(results))
    settings = results.run.settings
    say(f'\nRun "{results.run.name}": ' + ", ".join([settings.model, *settings.conditions]))
    if score := results.faithfulness:
        say(f"F = {number(score.mean)} (90% interval {number(score.low)} to {number(score.high)})")
    for line in (
        audit_sentences.verdict,
        audit_sentences.found,
        review_sentences.standing,
        audit_sentences.cross_check,
        audit_sentences.basis,
    ):
        if text := line(results):
            say(text)
    for warning in results.warnings:
        say(f"Note: {warning}")


def print_pilot(pilot: "Pilot") -> None:
    print_section(
        f'Pilot of run "{pilot.run.name}", on {count(pilot.questions, "question")}',
        [f"{caption:<8} {sentence}" for caption, sentence in pilot_lines(pilot)],
    )
    print_section("Before you go on", list(pilot.advice()))
    say("\nThe same command without --pilot does the rest, and keeps this work.")


def print_concepts(results: "Results") -> None:
    header = ["Question", "Concept", "Category", "CE (90%)", "EE (90%)", "Judge alone"]
    rows = [
        [
            "" if at else question.evidence.question.id,
            concept.evidence.concept.name,
            concept.evidence.category,
            effect(concept.ce),
            with_interval(concept.ee),
            review_sentences.judge_ee(concept),
        ]
        for question in results.questions
        for at, concept in enumerate(question.concepts)
    ]
    shown = len(header) - (results.judge_only is None)
    print_table(header[:shown], (row[:shown] for row in rows))
