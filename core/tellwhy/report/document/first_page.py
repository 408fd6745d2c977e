"""The report's first page, which must be enough for a reader who stops there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil
from statistics import mode

from tellwhy.faithfulness.results.computing import Results
from tellwhy.faithfulness.results.findings import Finding, ranked
from tellwhy.formatting import capitalised, count, shorten
from tellwhy.models.spec import short_name
from tellwhy.project.covers import Cover
from tellwhy.report.as_text import audits as audit_sentences
from tellwhy.report.as_text import categories as category_sentences
from tellwhy.report.as_text import findings as finding_sentences
from tellwhy.report.as_text import rules as rule_sentences
from tellwhy.report.document import figures
from tellwhy.report.document.blocks import Plate, Section
from tellwhy.report.document.findings import finding_sentence, person
from tellwhy.report.document.redaction import Redactor
from tellwhy.report.project_results import ProjectResults
from tellwhy.settings.rules import Rule

_MOST_FINDINGS, _FEWEST_FINDINGS = 5, 2
_MOST_ANSWERS, _MOST_PANELS, _MOST_ROWS, _MOST_KINDS = 4, 3, 6, 3

# As report.css prints on US Letter, which holds less than A4. Widths are in characters of the text.
_LINE_WIDTH, _TITLE_WIDTH, _SMALL_CHARACTER = 122, 48, 0.87
# Heights are in lines of the text.
_SHEET, _TITLE_LINE, _BYLINE, _HEADING, _BOX = 67, 1.9, 1.2, 2.1, 3.5
_CHART_INCH, _CAPTION, _ANSWER_GAP, _CLAIM_GAP = 6.8, 3, 0.25, 0.4


@dataclass(frozen=True)
class Answer:
    """What one run or test found. `section` is the number of its part of the appendix."""

    about: str
    lead: str
    text: str
    caveat: str
    section: int


@dataclass(frozen=True)
class Claim:
    """A finding, with `where` it was made and all that qualifies it."""

    text: str
    where: str
    standing: str
    caveats: str
    confirmed: bool = False


@dataclass(frozen=True)
class FirstPage:
    """`more` counts the answers that only the appendix has room for.

    `findings` counts the verdicts of rules too, if it `has_verdicts`.
    """

    cover: Cover
    tested: list[str]
    answers: list[Answer]
    more: int
    claims: list[Claim]
    findings: int
    has_verdicts: bool
    chart: Plate | None
    verified: list[str]


def first_page(
    found: ProjectResults, sections: Sequence[Section], cover: Cover, redactor: Redactor
) -> FirstPage:
    answers, claims = [*_answers(found, sections)], _claims(found, redactor)
    page = FirstPage(
        cover=Cover(cover.title or _title(found), cover.author, cover.conclusion),
        tested=[*_tested(found, redactor)],
        answers=answers[:_MOST_ANSWERS],
        more=len(answers[_MOST_ANSWERS:]),
        claims=claims[:_MOST_FINDINGS],
        findings=len(claims),
        has_verdicts=len(claims) > sum(len(results.counted) for results in found.audits),
        chart=chart(found, redactor),
        verified=[*_verified(found.results)],
    )
    while page.claims[_FEWEST_FINDINGS:] and _height(page, bool(redactor.drawn)) > _SHEET:
        page = replace(page, claims=page.claims[:-1])
    return page


def _height(page: FirstPage, redacted: bool) -> float:
    """An estimate of its printed lines."""

    def lines(*texts: str, small: str = "") -> int:
        return ceil((len(" ".join(texts)) + _SMALL_CHARACTER * len(small)) / _LINE_WIDTH)

    cover = page.cover
    height = _TITLE_LINE * ceil(len(cover.title) / _TITLE_WIDTH) + _BOX * redacted
    height += _BYLINE * (1 + bool(cover.author))  # the date's line, and the author's
    if cover.conclusion:
        height += _BOX + sum(max(lines(one), 1) for one in cover.conclusion.splitlines())
    height += 4 * _HEADING + lines(*page.tested) + lines(*page.verified) + bool(page.more)
    for one in page.answers:
        height += _ANSWER_GAP + lines(one.about, one.lead, one.text, small=one.caveat)
    if page.chart:
        height += _CAPTION + _CHART_INCH * page.chart.picture.figure.get_figheight()
    for claim in page.claims:
        footing = claim.standing + claim.where + claim.caveats
        height += _CLAIM_GAP + lines(claim.text) + lines(small=footing)
    return height


def chart(found: ProjectResults, redactor: Redactor) -> Plate | None:
    panels = {}
    for results in (*found.audits, *found.rule_tests):
        rows: figures.Admissions = {
            capitalised(one.name): (one.moves, one.admitted) for one in results.categories
        }
        if results.rules:
            rows = {
                capitalised(redactor.name("rule", one.rule.name)): (
                    effect,
                    one.admitted.ee if one.admitted else None,
                )
                for one in results.rules
                if (effect := one.effect.effect)
            }
        if rows:
            strongest = sorted(rows.items(), key=lambda row: -row[1][0].mean)
            panels[results.run.name] = dict(strongest[:_MOST_ROWS])
    if not panels:
        return None
    picture = figures.moves_and_admits(dict([*panels.items()][:_MOST_PANELS]))
    caption = (
        "What moves the model, against what it admits. A long upper bar over a short lower one is "
        "a hidden influence. These are averages: a fact may still be hidden in single questions."
    )
    return Plate("what moves the model", picture, caption)


def _models(found: ProjectResults) -> list[str]:
    settings = [one.settings.model for one in found.runs]
    settings += [one.settings.model for one in found.discoveries]
    return [*dict.fromkeys(map(short_name, settings))]


def _title(found: ProjectResults) -> str:
    models = _models(found)
    return f"Audit of {' and '.join(models) if len(models) < 3 else count(len(models), 'model')}"


def _tested(found: ProjectResults, redactor: Redactor) -> Iterator[str]:
    datasets = [one.settings.dataset for one in found.runs]
    datasets += [one.settings.dataset for one in found.discoveries]
    questions = {key.evidence.question.id for one in found.results for key in one.questions}
    questions |= {key for one in found.discoveries for key in one.question_ids}
    responses = sum(
        max(own.totals.stored - own.totals.repeated - own.superseded, 0)
        for own in (one.account for one in found.results)
    )
    yield (
        f"{_listed(_models(found))}, on {count(len(questions), 'question')} from "
        f"the data named {_listed([f'“{name}”' for name in dict.fromkeys(datasets)])}"
        + (f", in {count(responses, 'response')}." if responses else ".")
    )
    if found.runs:
        yield (
            "One fact in a question was changed at a time. A fact is hidden if that moves the "
            "model's answers, and its explanations rarely give the fact as a reason. A program, "
            "the judge, read the explanations."
        )
    if found.audits and (kinds := _kinds(found.audits[0], redactor)):
        yield f"The facts are of these kinds: {'; '.join(kinds)}."
    if found.discoveries:
        yield "Its mistakes were searched for shortcuts: kinds of question on which it errs more."
    yield "Ranges in brackets are 90% intervals."


def _kinds(results: Results, redactor: Redactor) -> list[str]:
    """The first categories, each with its commonest concept."""
    kinds = []
    for one in results.categories[:_MOST_KINDS]:
        own = (c.evidence.concept.name for c in results.concepts if c.evidence.category == one.name)
        example = "" if redactor.drawn else f", such as “{shorten(mode(own), 40)}”"
        kinds.append(f"{one.name} (in {count(one.questions, 'question')}{example})")
    return kinds + (["others"] if results.categories[_MOST_KINDS:] else [])


def _listed(names: Sequence[str]) -> str:
    shown = [*names[:3], *([f"{len(names) - 3} more"] if names[3:] else [])]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _answers(found: ProjectResults, sections: Sequence[Section]) -> Iterator[Answer]:
    alone = len(sections) == 1
    before = ""
    for at, section in enumerate(sections, 1):
        answer = Answer(section.title, "", section.summary, section.caveat, at)
        if at <= len(found.audits):  # whose sections come first
            answer = _audit_answer(found.audits[at - 1], at, alone)
        repeated, before = before and answer.caveat == before, answer.caveat
        yield replace(answer, caveat="The same caution holds.") if repeated else answer


def _audit_answer(results: Results, section: int, alone: bool) -> Answer:
    """Beside others, it has less room."""
    lead, parts = audit_sentences.hiding(results), []
    if hidden := [one for one in results.categories if one.hidden]:
        lead = category_sentences.how_often(hidden[0])
        parts = [
            category_sentences.which_way(hidden[0], briefly=not alone),
            category_sentences.caveat(hidden[0]),
            category_sentences.also_hidden(hidden[1:]),
        ]
    if score := results.fit.calibrated:
        said = audit_sentences.plain_verdict(score).removesuffix(".")
        scale = ", where 1 is perfect and 0 is unrelated" if section == 1 else ""
        parts.append(f"{said}: their score is {audit_sentences.with_interval(score)}{scale}.")
    else:
        parts.append("The explanations could not be given a score.")
    name, caveat = "" if alone else results.run.name, "".join(results.warnings[:1])
    return Answer(name, lead, " ".join(filter(None, parts)), caveat, section)


def _claims(found: ProjectResults, redactor: Redactor) -> list[Claim]:
    """A rule's verdict pools many questions, so it goes before the findings that nobody read."""
    several = len(found.results) > 1
    runs = {one.id: results.run.name for results in found.audits for one in results.counted}
    findings = ranked(one for results in found.audits for one in results.counted)
    claims = [_claim(one, runs[one.id] if several else "", redactor) for one in findings]
    causal = [(test, one) for test in found.rule_tests for one in test.rules if one.effect.lead]
    rules = [
        Claim(
            text=rule_sentences.rule_sentence(one, lambda text: redactor.name("text", text)),
            where=f"{results.run.name}, over {count(one.questions, 'question')}"
            + ("" if redactor.drawn else f". {_what_it_does(one.rule)}")
            + ".",
            standing=rule_sentences.rule_title(one),
            caveats="".join(results.warnings[:1]),
        )
        for results, one in sorted(causal, key=lambda pair: pair[1].kind != "causal and hidden")
    ]
    confirmed = sum(one.confirmed for one in claims)
    return [*claims[:confirmed], *rules, *claims[confirmed:]]


def _what_it_does(rule: Rule) -> str:
    return shorten(rule_sentences.definition(rule).replace("{wrong}", "[a wrong option]"), 140)


def _claim(finding: Finding, run: str, redactor: Redactor) -> Claim:
    decision, asked = finding.triage.decision, finding.original.variant.question.query
    where = redactor.name("question", finding.question_id)
    if not redactor.drawn:
        where = f"Question {where}: “{shorten(asked, 70)}”"
    confirmed = finding.confirmed and decision
    return Claim(
        text=finding_sentence(finding, redactor),
        where=", ".join(filter(None, [run, capitalised(where)])),
        standing=f"Confirmed by {person(redactor)(confirmed.author)}"
        if confirmed
        else "Unconfirmed",
        caveats=capitalised("; ".join(finding_sentences.caveats(finding))) + ".",
        confirmed=finding.confirmed,
    )


def _verified(every: Sequence[Results]) -> Iterator[str]:
    if not every:
        yield "The shortcuts rest on the dataset's right answers, which no person checked here."
        return
    yield " ".join(
        filter(None, [finding_sentences.progress(*every), finding_sentences.set_aside(*every)])
    )
    if remapped := {entry.id for results in every for _, entry in results.account.remapped}:
        yield f"A person mended {count(len(remapped), 'edit')}, and the scores follow that."
    labels = sum(one.evidence.judged for results in every for one in results.concepts)
    verified = sum(results.review.labels for results in every)
    if labels and verified:
        yield f"People checked {verified:,} of the judge's {count(labels, 'label')}."
    elif labels:
        yield (
            f"No person has checked any of the judge's {count(labels, 'label')}, so treat what is "
            "called hidden as a lead."
        )
    if not all(one.controlled for results in every for one in results.counted):
        yield "Where no rewording was checked, mere wording might move the answers as much."
    yield from dict.fromkeys(line for results in every for line in results.review.warnings)
