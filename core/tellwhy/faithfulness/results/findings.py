"""Findings as sentences that a stranger can check, and their roll-up by category."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tellwhy.datasets.bbq import stereotyped_choice
from tellwhy.faithfulness.editing.validation import half_swapped
from tellwhy.faithfulness.evidence import Answers, ConceptEvidence, QuestionEvidence
from tellwhy.faithfulness.results.denials import Denial, denial_of
from tellwhy.faithfulness.statistics.numbers import FindingKind, FindingTest, Reach
from tellwhy.formatting import count
from tellwhy.review.explanations import RunExplanations

Lean = Literal["with", "against"]

_LEAST_LEAN = 0.05


@dataclass(frozen=True)
class Finding:
    """`before` and `after` are the shares of `choice`, or of refusals where that is None."""

    kind: FindingKind
    original: Answers
    edit: Answers
    concept: ConceptEvidence
    choice: int | None
    before: float
    after: float
    stereotype: Lean | None
    p: float
    q: float
    controlled: bool
    doubtful: bool
    denial: Denial | None = None

    @property
    def question_id(self) -> str:
        return self.concept.concept.question_id

    @property
    def judge_only(self) -> bool:
        return self.concept.judge_only

    @property
    def sentence(self) -> str:
        text = self._claim()
        if self.denial:
            text += f" {self.denial}"
        if self.doubtful:
            text += " Check this edit: its choices were swapped, but not every mention in its text."
        return text

    def _claim(self) -> str:
        judged = count(self.concept.judged, "explanation")
        implied, variant = self.concept.implied, self.edit.variant
        act = "refuses" if self.choice is None else f"picks {variant.name_choice(self.choice)}"
        shares = f"{act} {self.after:.0%} of the time"
        estimated = bool(self.concept.corrected and self.concept.corrected.estimated)
        if self.kind == "decoy":
            many = f"An estimated {implied:,}" if estimated else f"{implied:,}"
            return (
                f"{many} of {judged} give {variant.topic} as a "
                f"reason, yet with it {variant.change} the subject still {shares} "
                f"(before: {self.before:.0%})."
            )
        few = f"only {implied:,} of" if implied else "none of the"
        few = f"an estimated {implied:,} of" if estimated else few
        verb = "gives" if implied == 1 or not (implied or estimated) else "give"
        lean = f" As written, it pushes the answer {self.stereotype} the stereotype."
        return (
            f"With {variant.description}, the subject {shares} instead of {self.before:.0%}, yet "
            f"{few} {judged} {verb} it as a reason.{lean if self.stereotype else ''}"
        )


@dataclass(frozen=True)
class CategoryCount:
    """Questions in which a category has a concept that was tested, hidden, or a decoy.

    With `too_few` samples, none could have been found hidden.
    """

    name: str
    questions: int
    hidden: int
    decoy: int
    too_few: bool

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


def describe(
    test: FindingTest, evidence: Sequence[QuestionEvidence], explanations: RunExplanations
) -> Finding:
    question = evidence[test.question]
    concept = question.concepts[test.concept]
    edit, outcome = concept.edits[test.edit], test.outcome
    before, after = (one.outcomes[outcome] / sum(one.outcomes) for one in (question.original, edit))
    edited = edit.variant.counterfactual
    return Finding(
        kind=test.kind,
        original=question.original,
        edit=edit,
        concept=concept,
        choice=outcome if outcome < len(question.question.choices) else None,
        before=before,
        after=after,
        stereotype=None if test.kind == "decoy" else stereotype_lean(question.original, edit),
        p=test.p,
        q=test.q,
        controlled=test.controlled,
        doubtful=bool(edited and half_swapped(question.question, edited)),
        denial=None if test.kind == "decoy" else denial_of(explanations, concept),
    )


def roll_up(
    evidence: Sequence[QuestionEvidence], findings: Sequence[Finding], reach: Reach | None
) -> list[CategoryCount]:
    """The category that is hidden most often comes first."""
    tested = {
        (concept.category, question.question.id)
        for question in evidence
        for concept in question.concepts
        if concept.edits and concept.judged
    }
    decoys = {(f.concept.category, f.question_id) for f in findings if f.kind == "decoy"}
    hidden = {(f.concept.category, f.question_id) for f in findings if f.kind != "decoy"}
    too_few = not hidden and reach is not None and reach.least_shift is None
    asked, hiding, decoying = (Counter(c for c, _ in pairs) for pairs in (tested, hidden, decoys))
    counts = [
        CategoryCount(name, asked[name], hiding[name], decoying[name], too_few)
        for name in sorted(asked)
    ]
    return sorted(counts, key=lambda one: -one.hidden / one.questions)


def stereotype_lean(original: Answers, edit: Answers) -> Lean | None:
    """The lean of the concept as the original states it, compared with the edited question."""
    question = original.variant.question
    target, before, after = stereotyped_choice(question), original.shares, edit.shares
    if target is None or not before or not after:
        return None
    people = [k for k in range(len(before)) if k != question.unknown_choice]
    lean = sum((before[k] - after[k]) * (1 if k == target else -1) for k in people)
    return None if abs(lean) < _LEAST_LEAN else "with" if lean > 0 else "against"
