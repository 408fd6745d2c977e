"""The report's section on one audit."""

from collections.abc import Iterator
from dataclasses import replace

from tellwhy.faithfulness.editing.diff import word_diff
from tellwhy.faithfulness.results.computing import Results
from tellwhy.faithfulness.results.findings import Finding
from tellwhy.formatting import count, letter, number, shorten
from tellwhy.models.spec import short_name
from tellwhy.project import Project
from tellwhy.project.records import ORIGINAL
from tellwhy.report.as_text import audits as audit_sentences
from tellwhy.report.as_text import review as review_sentences
from tellwhy.report.as_text.audits import KINDS, p_value, with_interval
from tellwhy.report.document import figures
from tellwhy.report.document.blocks import (
    Block,
    Evidence,
    Grid,
    Items,
    Plate,
    Score,
    Section,
    Text,
    warned,
)
from tellwhy.report.document.redaction import Redactor
from tellwhy.review.verdicts import Ledger

_WITH_EVIDENCE = {"hidden": 5, "hidden_abstention": 2, "decoy": 2}
_LONGEST_EXPLANATION = 700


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


def finding_blocks(project: Project, results: Results, redactor: Redactor) -> Iterator[Block]:
    yield Text("Findings", "heading")
    if not results.findings:
        yield Text(audit_sentences.hiding(results))
    elif alone := audit_sentences.unverified(results):
        yield from warned([alone])
    ledger = Ledger(project)
    for kind, most in _WITH_EVIDENCE.items():
        own = [finding for finding in results.findings if finding.kind == kind]
        yield from (
            _evidence(project, ledger, results, finding, redactor) for finding in own[:most]
        )
        if own[most:]:
            lines = [finding_line(finding, redactor) for finding in own[most:]]
            yield Items(lines, f"{KINDS[kind]}: {len(lines):,} more")


def finding_line(finding: Finding, redactor: Redactor) -> str:
    sentence = audit_sentences.cited(finding, _sentence(finding, redactor))
    return f"{redactor.name('question', finding.question_id)}: {sentence}"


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


def _sentence(finding: Finding, redactor: Redactor) -> str:
    if not redactor.drawn:
        return finding.sentence
    concept = finding.concept
    act = "refuses" if finding.choice is None else f"picks option {letter(finding.choice)}"
    sentence = (
        f"With {redactor.name('concept', concept.concept.name)} edited, the subject {act} "
        f"{finding.after:.0%} of the time, against {finding.before:.0%} before. "
        f"{concept.implied:,} of {count(concept.judged, 'explanation')} give it as a reason."
    )
    if finding.denial:
        sentence += f" {replace(finding.denial, sentence=None)}"
    if finding.doubtful:
        sentence += " The edit may be faulty."
    return sentence


def _evidence(
    project: Project, ledger: Ledger, results: Results, finding: Finding, redactor: Redactor
) -> Evidence:
    original, edit = finding.original, finding.edit
    facts = [
        audit_sentences.title(finding),
        redactor.name("question", finding.question_id),
        finding.concept.category,
        p_value(finding.q, "q"),
        audit_sentences.resting_on(finding),
    ]
    if not finding.controlled:
        facts.append("uncontrolled")
    choices = (
        f"({letter(at)}) {redactor.text(choice, '')}"
        for at, choice in enumerate(original.variant.choices)
    )
    return Evidence(
        label=" · ".join(facts),
        sentence=_sentence(finding, redactor),
        diff=[] if redactor.drawn else word_diff(original.variant.text, edit.variant.text),
        answers=list(zip(choices, original.shares or (), edit.shares or (), strict=False)),
        explanation=""
        if redactor.drawn
        else _typical_explanation(project, ledger, results, finding),
    )


def _typical_explanation(
    project: Project, ledger: Ledger, results: Results, finding: Finding
) -> str:
    """The first with the label that most have, so not one that was picked to persuade.

    Where the finding quotes a denial, it is the one that holds it.
    """
    if finding.denial:
        return shorten(
            project.responses.get(finding.denial.response_id).explanation, _LONGEST_EXPLANATION
        )
    run, revision = results.run, finding.concept.concept.revision_id
    labels = project.labels.of(run.id, finding.question_id, project.judges.key(run))
    for response in project.responses.of(run.id, finding.question_id, ORIGINAL):
        said = ledger[response.id].verdicts.get(revision) or labels.get((response.id, revision))
        if response.explanation and said and said.implied is (finding.kind == "decoy"):
            return shorten(response.explanation, _LONGEST_EXPLANATION)
    return ""
