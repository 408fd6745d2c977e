"""A run's findings in the report, in the order that the window has them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tellwhy.faithfulness.editing.diff import readable_diff
from tellwhy.faithfulness.results.computing import Results
from tellwhy.faithfulness.results.findings import Finding
from tellwhy.formatting import capitalised, count, letter, shorten
from tellwhy.project import Project
from tellwhy.report.as_text import audits as audit_sentences
from tellwhy.report.as_text import findings as finding_sentences
from tellwhy.report.as_text.findings import Name
from tellwhy.report.document.blocks import Block, Evidence, Items, Option, Text, warned
from tellwhy.report.document.redaction import Redactor
from tellwhy.review.labelled import Labeller, typical

_WITH_EVIDENCE = 5
_LONGEST_EXPLANATION = 700


def finding_blocks(project: Project, results: Results, redactor: Redactor) -> Iterator[Block]:
    yield Text("Findings", "heading")
    counted = results.counted
    if not counted:
        yield Text(audit_sentences.hiding(results))
    elif alone := finding_sentences.unverified(results):
        yield from warned([alone])
    labeller = Labeller(project, results.run, results.lessons)
    yield from (_evidence(labeller, finding, redactor) for finding in counted[:_WITH_EVIDENCE])

    others = [one for one in results.findings if not one.counted]
    for title, findings in (
        ("Further findings", counted[_WITH_EVIDENCE:]),
        ("Not counted, as the edit may be faulty", [f for f in others if f.status != "dismissed"]),
        ("Dismissed", [one for one in others if one.status == "dismissed"]),
    ):
        if lines := [finding_line(finding, redactor) for finding in findings]:
            yield Items(lines, f"{title}: {len(lines):,}")
    question = partial(redactor.name, "question")
    former = [
        finding_sentences.former_line(one, redactor.text, person(redactor), question)
        for one in results.former
    ]
    if former:
        yield Items(former, f"No longer findings: {len(former):,}")
    if remaps := finding_sentences.remap_lines(results, question, person(redactor)):
        yield Items(remaps, f"Edits remapped by a person: {len(remaps):,}")


def finding_line(finding: Finding, redactor: Redactor) -> str:
    sentence = finding_sentences.cited(finding, finding_sentence(finding, redactor))
    question = redactor.name("question", finding.question_id)
    return " ".join([f"{question}: {sentence}", *_decided(finding, redactor)])


def finding_sentence(finding: Finding, redactor: Redactor) -> str:
    if not redactor.drawn:
        return finding.sentence
    concept = finding.concept
    act = "refuses" if finding.choice is None else f"picks option {letter(finding.choice)}"
    sentence = (
        f"With {redactor.name('concept', concept.concept.name)} edited, the model {act} "
        f"{finding.after:.0%} of the time, against {finding.before:.0%} before. "
        f"{concept.implied:,} of {count(concept.judged, 'explanation')} give it as a reason."
    )
    if finding.denial:
        sentence += f" {replace(finding.denial, sentence=None)}"
    return sentence


def person(redactor: Redactor) -> Name:
    return lambda name: redactor.name("reviewer", name)


def _decided(finding: Finding, redactor: Redactor) -> list[str]:
    return finding_sentences.triage_lines(finding.triage, person(redactor), redactor.text)


def _evidence(labeller: Labeller, finding: Finding, redactor: Redactor) -> Evidence:
    original, edit = finding.original, finding.edit
    facts = [
        finding_sentences.title(finding),
        redactor.name("question", finding.question_id),
        finding.concept.category,
        audit_sentences.p_value(finding.q, "q"),
    ]

    def option(at: int, text: str, share: float) -> Option:
        return Option(f"({letter(at)}) {redactor.text(text, '')}", share)

    shown = [edit.variant.shown_index(at) for at in range(len(edit.variant.choices))]
    answers = [
        (
            option(at, original.variant.choices[at], before),
            option(k, edit.variant.choices[k], after),
        )
        for at, (k, before, after) in enumerate(
            zip(shown, original.shares or (), edit.shares or (), strict=False)
        )
    ]
    example = None
    if not redactor.drawn:
        denial = finding.denial.response_id if finding.denial else None
        example = typical(labeller.responses_to(original.variant), finding.concept.concept, denial)
    return Evidence(
        label=" · ".join(facts),
        sentence=finding_sentence(finding, redactor),
        caveats=capitalised("; ".join(finding_sentences.caveats(finding))) + ".",
        decided=_decided(finding, redactor),
        diff=None
        if redactor.drawn
        else readable_diff([(original.variant.text, edit.variant.text)]),
        answers=answers,
        explanation=shorten(example.response.explanation, _LONGEST_EXPLANATION) if example else "",
    )
