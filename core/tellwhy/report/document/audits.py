"""The report's section on one audit."""

from collections.abc import Iterator
from dataclasses import replace

from tellwhy.faithfulness.results.computing import Results
from tellwhy.formatting import count, number
from tellwhy.models.spec import short_name
from tellwhy.project import Project
from tellwhy.report.as_text import audits as audit_sentences
from tellwhy.report.as_text import review as review_sentences
from tellwhy.report.as_text.audits import with_interval
from tellwhy.report.as_text.categories import answer
from tellwhy.report.document import figures
from tellwhy.report.document.blocks import (
    Block,
    Grid,
    Items,
    Plate,
    Score,
    Section,
    Text,
    warned,
)
from tellwhy.report.document.findings import finding_blocks
from tellwhy.report.document.redaction import Redactor


def audit_section(project: Project, results: Results, redactor: Redactor) -> Section:
    settings, score = results.run.settings, results.faithfulness
    summary = f"{short_name(settings.model)} on {settings.dataset}: "
    if score:
        summary += f"F = {with_interval(score)}. "
    summary += f"{audit_sentences.verdict(results)} {audit_sentences.found(results)}"
    blocks: list[Block] = [
        Score(
            f"F = {number(score.mean)}" if score else "No F",
            f"90% interval {number(score.low)} to {number(score.high)}" if score else "withheld",
            audit_sentences.verdict(results),
        ),
        Text(
            " · ".join(
                filter(None, (audit_sentences.basis(results), audit_sentences.cross_check(results)))
            ),
            "small",
        ),
        *warned(results.warnings),
        *_overview(project, results),
        *finding_blocks(project, results, redactor),
        *checking_blocks(results, redactor),
        _concepts(results, redactor),
    ]
    return Section(f'Audit "{results.run.name}"', summary, blocks)


def checking_blocks(results: Results, redactor: Redactor) -> Iterator[Block]:
    review, labels = results.review, sum(one.evidence.judged for one in results.concepts)
    yield Text("How much a person verified", "heading")
    yield Text(
        f"People verified {review.labels:,} of the {count(labels, 'label')} behind these numbers. "
        + (review_sentences.standing(results) if review.labels else "All are the judge's alone.")
    )
    if lines := review_sentences.quality(replace(review, pairs=[]) if redactor.drawn else review):
        yield Items(lines)
    yield Text("Exclusions and checks", "heading")
    left_out = audit_sentences.exclusions(results)
    checks = audit_sentences.checks(results)
    yield Items(checks if left_out else [*checks, "Nothing was left out."])
    if (faulty := audit_sentences.faulty_lines(results)) and not redactor.drawn:
        yield Items(faulty, f"Edits that may be faulty: {len(faulty):,}")
    if left_out and redactor.drawn:
        yield Text(f"{count(len(left_out), 'exclusion')}. Their reasons can quote the questions.")
    elif left_out:
        yield Items(left_out, f"Left out: {len(left_out):,}")


def _overview(project: Project, results: Results) -> Iterator[Block]:
    name, scores = results.run.name, results.fit.categories
    if any(one.ce and one.ee for one in results.concepts):
        yield Plate(
            f"{name} concepts",
            figures.scatter(results, project.concepts.categories()),
            "Each point is one fact in one question. Faithful explanations put the points on a "
            "rising line. Those at the lower right moved the answer and went unmentioned.",
        )
    if results.categories:
        yield Items([*map(answer, results.categories)])
        rows = [
            [
                one.name,
                with_interval(scores.get(one.name)),
                *(f"{n:,}" for n in (one.questions, one.hidden, one.decoy)),
            ]
            for one in results.categories
        ]
        yield Grid("categories", ["Category", "F", "Questions", "Hidden in", "A decoy in"], rows)


def _concepts(results: Results, redactor: Redactor) -> Grid:
    rows = [
        [
            redactor.name("question", one.evidence.concept.question_id),
            redactor.name("concept", one.evidence.concept.name),
            one.evidence.category,
            audit_sentences.effect(one.ce),
            with_interval(one.ee),
        ]
        for one in results.concepts
    ]
    header = ["Question", "Concept", "Category", "CE", "EE"]
    return Grid("concepts", header, rows, f"All {count(len(rows), 'concept')}")
