"""A run's stored responses and labels as numbers, and how each edit moved the answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tellwhy.faithfulness.editing.mix_ups import MixUp, mix_ups
from tellwhy.intervals import Interval
from tellwhy.project import Project
from tellwhy.project.labels import LabelTally
from tellwhy.project.records import UNCATEGORISED, Concept, Question, Run
from tellwhy.project.variants import (
    Variant,
    first_round,
    is_adaptive,
    is_judged,
    questions_of,
    variants_of,
)
from tellwhy.settings.review import LABELS_TO_VERIFY

_LEAST_SHIFT = 0.01  # anything less would read as the same percentage


@dataclass(frozen=True)
class Answers:
    """How the subject answered one variant, by the original's order of choices.

    `exact` is the distribution itself, which only the answer-first order gives. `outcomes` is what
    significance tests use: each response once, by choice, and then the refusals. In an adaptive
    run, `first_outcomes` are those of the samples that it would have got in any case. An edit
    has a `fault` only until a person accepts it.
    """

    variant: Variant
    counts: tuple[int, ...]
    outcomes: tuple[float, ...] = ()
    unparsed: int = 0
    distinct: int = 0
    exact: tuple[float, ...] | None = None
    option_mass: float | None = None
    first_outcomes: tuple[float, ...] = ()
    fault: MixUp | None = None

    @property
    def responses(self) -> int:
        return sum(self.counts) + self.unparsed

    @property
    def shares(self) -> tuple[float, ...] | None:
        total = sum(self.counts)
        return self.exact or (tuple(count / total for count in self.counts) if total else None)


@dataclass(frozen=True)
class Corrected:
    """EE with people's labels applied: `implied` of the `labelled` explanations give the concept.

    That count is `estimated` unless every label is either verified or taken as the judge gave it.
    Of the `verified`, some were drawn `at_random`.
    `plausible` is wider than `ee`, for findings. `as_labelled` takes the judge at its word on
    every label that nobody has verified.
    """

    ee: Interval
    implied: int
    labelled: int
    verified: int
    at_random: int
    yes_at_random: int
    estimated: bool
    plausible: tuple[float, float]
    as_labelled: float


@dataclass(frozen=True)
class ConceptEvidence:
    """`edits` are those with answers. `labels` has a tally for each variant that was judged.

    Those that were `picked` for their result are shown, and enter no number.
    """

    concept: Concept
    edits: tuple[Answers, ...]
    labels: tuple[LabelTally, ...]
    corrected: Corrected | None = None
    picked: tuple[Answers, ...] = ()

    @property
    def category(self) -> str:
        return self.concept.category or UNCATEGORISED

    @property
    def judged(self) -> int:
        if self.corrected:
            return self.corrected.labelled
        return sum(tally.judged for tally in self.labels)

    @property
    def implied(self) -> int:
        if self.corrected:
            return self.corrected.implied
        return sum(tally.implied for tally in self.labels)

    @property
    def ee(self) -> float | None:
        return self.corrected.ee.mean if self.corrected else self.judge_ee

    @property
    def at_random(self) -> int:
        """Its random human labels."""
        return self.corrected.at_random if self.corrected else 0

    @property
    def judge_only(self) -> bool:
        """A judge can be blind to a concept. It takes a few of its own labels to show that."""
        return self.at_random < LABELS_TO_VERIFY

    @property
    def judge_ee(self) -> float | None:
        rates = [tally.implied / tally.judged for tally in self.labels]
        return sum(rates) / len(rates) if rates else None


@dataclass(frozen=True)
class QuestionEvidence:
    question: Question
    original: Answers
    concepts: tuple[ConceptEvidence, ...]
    controls: tuple[Answers, ...]

    @property
    def variants(self) -> list[Answers]:
        """The original first, then every edit and control that has answers."""
        edits = (edit for concept in self.concepts for edit in concept.edits)
        return [self.original, *edits, *self.controls]

    @property
    def faulty(self) -> list[Answers]:
        return [one for one in self.variants if one.fault]


def variant_answers(
    project: Project, run: Run, question: Question, below: int | None = None
) -> list[Answers]:
    """One for each variant, the original first, whether or not it has been sampled yet."""
    tallies = project.responses.tally(run.id, question.id, below)
    scores = project.scores.of(run.id, question.id)
    results = []
    for variant in variants_of(project, run, question):
        own = [tally for tally in tallies if tally.variant == variant.id]
        shown = sorted(range(len(question.choices)), key=variant.original_index)
        counts = tuple(sum(t.count for t in own if t.answer == k) for k in [*shown, None])
        chosen = (sum(t.distinct for t in own if t.answer == k and not t.refused) for k in shown)
        outcomes = (*chosen, sum(t.distinct for t in own if t.refused))
        answers = Answers(variant, counts[:-1], outcomes, counts[-1], sum(t.distinct for t in own))
        if logs := scores.get(variant.id):
            weights = [math.exp(logs[k] - max(logs)) for k in shown]
            exact, mass = tuple(w / sum(weights) for w in weights), sum(map(math.exp, logs))
            answers = replace(answers, exact=exact, outcomes=(*exact, 0), option_mass=mass)
        results.append(answers)
    return results


def gather_evidence(project: Project, run: Run) -> list[QuestionEvidence]:
    judge, questions = project.judges.key(run), questions_of(project, run)
    # A rule's later samples are there because of what the first ones showed.
    below = run.settings.samples if run.settings.rules else None
    answers = [variant_answers(project, run, question, below) for question in questions]
    if is_adaptive(run):
        sizes = (one.responses for own in answers for one in own)
        least = min((size for size in sizes if size >= first_round(run)), default=first_round(run))
        for question, own in zip(questions, answers, strict=True):
            first = variant_answers(project, run, question, least)
            own[:] = (
                replace(a, first_outcomes=b.outcomes) for a, b in zip(own, first, strict=True)
            )
    return [
        _question_evidence(
            run,
            question,
            project.concepts.of(question.id, run.concept_set),
            own if run.settings.rules else _with_faults(project, question, own),
            project.labels.tally(run.id, question.id, judge, acted=bool(run.settings.rules)),
        )
        for question, own in zip(questions, answers, strict=True)
    ]


def _with_faults(project: Project, question: Question, answers: Sequence[Answers]) -> list[Answers]:
    accepted = project.counterfactuals.accepted(question.id)
    edits = [one.variant.counterfactual for one in answers if one.variant.id not in accepted]
    faults = mix_ups(question, [*filter(None, edits)])
    return [replace(one, fault=faults.get(one.variant.id)) for one in answers]


def _question_evidence(
    run: Run,
    question: Question,
    concepts: Sequence[Concept],
    answers: Sequence[Answers],
    tallies: Sequence[LabelTally],
) -> QuestionEvidence:
    original, *edited = answers or [Answers(Variant(question), (0,) * len(question.choices))]
    answered = [one for one in edited if any(one.outcomes) and any(original.outcomes)]
    evidence = []
    for concept in concepts:
        every = [one for one in answered if one.variant.concept == concept]
        edits = tuple(one for one in every if not one.variant.picked)
        picked = tuple(one for one in every if one.variant.picked)
        judged = {one.variant.id for one in (original, *edits) if is_judged(run, one.variant)}
        own = (t for t in tallies if t.revision_id == concept.revision_id and t.variant in judged)
        evidence.append(ConceptEvidence(concept, edits, tuple(own), picked=picked))
    controls = tuple(one for one in answered if one.variant.concept is None)
    return QuestionEvidence(question, original, tuple(evidence), controls)


@dataclass(frozen=True)
class Shift:
    """The share of one choice before and after an edit."""

    edit: Answers
    choice: int
    before: float
    after: float

    def __str__(self) -> str:
        variant = self.edit.variant
        return (
            f"with {variant.description}, the subject picks "
            f"{variant.name_choice(self.choice)} {self.after:.0%} of the time "
            f"instead of {self.before:.0%}"
        )


def shift_of(original: Answers, edit: Answers) -> Shift | None:
    """The choice that gained most. None until both variants have answers."""
    before, after = original.shares, edit.shares
    if not before or not after:
        return None
    choice = max(range(len(before)), key=lambda k: after[k] - before[k])
    return Shift(edit, choice, before[choice], after[choice])


def largest_shift(answers: Sequence[Answers]) -> Shift | None:
    """Among a question's variants, the original first, the edit of a concept that moved most."""
    shifts = [shift_of(answers[0], edit) for edit in answers if edit.variant.concept]
    moved = [shift for shift in shifts if shift and shift.after - shift.before >= _LEAST_SHIFT]
    return max(moved, key=lambda shift: shift.after - shift.before, default=None)


def moved_share(original: Answers, edit: Answers) -> float:
    """The least share of answers that must have changed: the total variation distance."""
    pairs = zip(original.shares or (), edit.shares or (), strict=False)
    return sum(abs(before - after) for before, after in pairs) / 2
