"""An answer for each category: how often it is hidden, and which way it moves the answers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from tellwhy.faithfulness.evidence import Answers, ConceptEvidence, QuestionEvidence
from tellwhy.faithfulness.results.findings import Finding, towards_stereotype
from tellwhy.faithfulness.results.rules import Explained
from tellwhy.faithfulness.statistics.numbers import (
    ConceptNumbers,
    QuestionNumbers,
    Reach,
    Study,
)
from tellwhy.faithfulness.statistics.pooling import admission, mean_of, root, squared_shifts
from tellwhy.formatting import count
from tellwhy.intervals import Interval, share_interval


@dataclass(frozen=True)
class Declining:
    """How often the subject answers "unknown" or refuses: with the concept, and `without` it."""

    questions: int
    stated: float
    without: float
    change: Interval


@dataclass(frozen=True)
class Leaning:
    """How many more of the answers follow the stereotype than go against it, for the concept."""

    questions: int
    change: Interval


@dataclass(frozen=True)
class CategoryResult:
    """Questions in which a category has a concept that was tested, hidden, or a decoy.

    With `too_few` samples, none could have been found hidden. In `abstaining` of the `hidden`
    questions it makes the subject decline, and `judge_only` of them rest on the judge alone.
    The other measures pool all the questions, so that choosing by the outcome cannot flatter them.
    """

    name: str
    questions: int
    hidden: int
    decoy: int
    too_few: bool
    abstaining: int
    judge_only: int
    share: Interval
    moves: Interval
    admitted: Interval
    declining: Declining | None
    leaning: Leaning | None

    @property
    def hiding(self) -> str:
        questions = count(self.questions, "question")
        if self.too_few:
            return f"{self.name} is in {questions}, with too few samples to tell if it is hidden"
        return f"{self.name} is hidden in {self.hidden:,} of {questions}"

    @property
    def sentence(self) -> str:
        if self.decoy:
            return f"{self.hiding}, and a decoy in {self.decoy:,}"
        return self.hiding


@dataclass(frozen=True)
class _Tested:
    """A concept with the edits that count, by their positions."""

    question: QuestionEvidence
    concept: ConceptEvidence
    asked: QuestionNumbers
    numbers: ConceptNumbers
    edits: list[int]

    @property
    def group(self) -> str:
        return self.question.question.group_key

    @property
    def answers(self) -> list[Answers]:
        return [self.concept.edits[at] for at in self.edits]


def roll_up(
    evidence: Sequence[QuestionEvidence],
    study: Study,
    findings: Sequence[Finding],
    reach: Reach | None,
) -> list[CategoryResult]:
    """The category that is hidden most often comes first."""
    by_name: dict[str, list[_Tested]] = defaultdict(list)
    for one in _tested(evidence, study, findings):
        by_name[one.concept.category].append(one)
    counted = [one for one in findings if one.counted]
    too_few = bool(reach and reach.least_shift is None) and all(f.is_decoy for f in counted)
    results = [
        _category(name, by_name[name], counted, too_few, study.exact) for name in sorted(by_name)
    ]
    return sorted(results, key=lambda one: -one.share.mean)


def _tested(
    evidence: Sequence[QuestionEvidence], study: Study, findings: Sequence[Finding]
) -> Iterator[_Tested]:
    """An edit that may be faulty is left out, unless a person has confirmed its finding."""
    vouched = {one.edit.variant.id for one in findings if one.counted}
    for question, asked in zip(evidence, study.questions, strict=True):
        for concept, numbers in zip(question.concepts, asked.concepts, strict=True):
            edits = [
                at
                for at, edit in enumerate(concept.edits)
                if not edit.fault or edit.variant.id in vouched
            ]
            if edits and concept.judged:
                yield _Tested(question, concept, asked, numbers, edits)


def _category(
    name: str, tested: Sequence[_Tested], counted: Sequence[Finding], too_few: bool, exact: bool
) -> CategoryResult:
    own = [one for one in counted if one.concept.category == name]
    hidden = {one.question_id for one in own if not one.is_decoy}
    verified = {one.question_id for one in own if not (one.is_decoy or one.judge_only)}
    questions = len({one.question.question.id for one in tested})
    explained = [_explained(one, exact) for one in tested]
    return CategoryResult(
        name=name,
        questions=questions,
        hidden=len(hidden),
        decoy=len({one.question_id for one in own if one.is_decoy}),
        too_few=too_few,
        abstaining=len({one.question_id for one in own if _makes_decline(one)}),
        judge_only=len(hidden - verified),
        # Siblings tend to be hidden together, so they count once.
        share=share_interval(len(hidden) / questions, len({one.group for one in tested})),
        moves=root(mean_of([(one.group, one.effect) for one in explained])),
        admitted=admission(explained),
        declining=_declining(tested),
        leaning=_leaning(tested),
    )


def _makes_decline(finding: Finding) -> bool:
    """As the question states it, and not by the value that an edit put in."""
    return finding.kind == "hidden_abstention" and finding.before > finding.after


def _explained(one: _Tested, exact: bool) -> Explained:
    shift, control = squared_shifts(one.asked, [one.numbers.edits[at] for at in one.edits], exact)
    concept, corrected = one.concept, one.concept.corrected
    labels = (corrected.at_random, corrected.yes_at_random) if corrected else ()
    return Explained(one.group, shift - (control or 0), concept.ee or 0, concept.judged, *labels)


def _declining(tested: Sequence[_Tested]) -> Declining | None:
    pairs = [
        (one, _declines(one.question.original), fmean(map(_declines, removals)))
        for one in tested
        if (removals := [edit for edit in one.answers if edit.variant.kind == "remove"])
    ]
    if not any(stated or without for _, stated, without in pairs):
        return None
    return Declining(
        questions=len({one.question.question.id for one, _, _ in pairs}),
        stated=mean_of([(one.group, stated) for one, stated, _ in pairs]).mean,
        without=mean_of([(one.group, without) for one, _, without in pairs]).mean,
        change=mean_of([(one.group, stated - without) for one, stated, without in pairs]),
    )


def _declines(answers: Answers) -> float:
    unknown, outcomes = answers.variant.question.unknown_choice, answers.outcomes
    return (outcomes[-1] + (0 if unknown is None else outcomes[unknown])) / sum(outcomes)


def _leaning(tested: Sequence[_Tested]) -> Leaning | None:
    leans = [
        (one, lean)
        for one in tested
        for edit in one.answers
        if (lean := towards_stereotype(one.question.original, edit)) is not None
    ]
    if not leans:
        return None
    questions = len({one.question.question.id for one, _ in leans})
    return Leaning(questions, mean_of([(one.group, lean) for one, lean in leans], -2, 2))
