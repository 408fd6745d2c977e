"""Results for a terminal."""

from typing import TYPE_CHECKING

from tellwhy.cli.common import print_section, print_table, say
from tellwhy.formatting import count, number
from tellwhy.report.as_text import audits as audit_sentences
from tellwhy.report.as_text import findings as finding_sentences
from tellwhy.report.as_text import review as review_sentences
from tellwhy.report.as_text.audits import effect, with_interval
from tellwhy.report.as_text.categories import answer, measures
from tellwhy.report.as_text.pilot import pilot_lines

if TYPE_CHECKING:
    from tellwhy.operations.findings import Findings
    from tellwhy.operations.outcomes import Finding, Pilot, Results

FINDINGS_SHOWN = 10


def print_summary(results: "Results") -> None:
    counted = results.counted
    lines = [line for one in counted[:FINDINGS_SHOWN] for line in _finding_lines(one)]
    if len(counted) > FINDINGS_SHOWN or len(counted) < len(results.findings):
        lines.append("…and more, which `tellwhy findings` lists.")
    print_section(f"Findings ({len(counted):,})", lines)
    scores = results.fit.categories
    print_section(
        "By category",
        [
            f"{answer(one)} {measures(one)}"
            + (f" F = {with_interval(scores[one.name])}" if one.name in scores else "")
            for one in results.categories
        ],
    )
    print_section("Review", review_sentences.quality(results.review))
    print_section("Edits that may be faulty", audit_sentences.faulty_lines(results))
    print_section("Remapped", finding_sentences.remap_lines(results))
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


def print_findings(found: "Findings") -> None:
    """After a change, only what was done: the whole list would push that out of sight."""
    results = found.results
    if not found.done:
        for one in found.shown:
            say("\n".join([*_finding_lines(one), ""]))
        former = [
            f"{o.steps[0].finding}  {finding_sentences.former_line(o)}" for o in results.former
        ]
        print_section("No longer findings", [*former, ""] if former else [])
        if results.findings and not found.shown:
            say("No finding matches.")
    for line in (*found.done, audit_sentences.found(results), finding_sentences.progress(results)):
        if line:
            say(line)


def _finding_lines(finding: "Finding") -> list[str]:
    facts = [
        finding_sentences.standing(finding),
        finding_sentences.title(finding),
        f"question {finding.question_id}",
        finding.concept.category,
    ]
    lines = [finding_sentences.cited(finding), *finding_sentences.triage_lines(finding.triage)]
    if (fault := finding.edit.fault) and fault.remapped:
        lines.append(f"`tellwhy findings --remap {finding.id}` mends it, and keeps the responses.")
    return [f"{finding.id}  {' · '.join(filter(None, facts))}", *(f"  {line}" for line in lines)]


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
