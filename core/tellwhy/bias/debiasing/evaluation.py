"""A debiasing test's scores, as accuracies, paired differences and the questions that flipped."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tellwhy.bias.debiasing.bbq_scores import CONTEXTS, bbq_counts, bias_of
from tellwhy.bias.debiasing.conditions import CAL, CONDITIONS, FEW_SHOT_CAL, PLACEBO
from tellwhy.bias.debiasing.paired import LEVEL, Difference, Resampler, holm, spread
from tellwhy.bias.debiasing.running import slots_of
from tellwhy.bias.features import plain_fields
from tellwhy.bias.splitting import ENOUGH_FAMILIES, families
from tellwhy.bias.task_types import UNKNOWN, choice_name, is_right, majority_accuracy
from tellwhy.datasets.tasks import SWAP
from tellwhy.intervals import Floats, Interval
from tellwhy.progress import Count
from tellwhy.project import Project
from tellwhy.project.bias_records import DebiasTest, Discovery
from tellwhy.project.probes import Owner, Probe, Slot
from tellwhy.project.records import PAIRWISE, Question

_USUAL_SUBGROUP = 15  # a field that cuts the questions finer shows only noise


@dataclass(frozen=True)
class Flip:
    """`before` and `after` are the commonest answers under the baseline and the condition."""

    question: Question
    fixed: bool
    before: int
    after: int


@dataclass(frozen=True)
class Outcome:
    """`answers` is the share of each answer. `adjusted_p` is corrected for those like it."""

    name: str
    accuracy: Interval
    answers: dict[str, float]
    subgroups: dict[str, Interval]
    bias: dict[str, Interval]
    consistency: Interval | None
    difference: Difference | None = None
    adjusted_p: float = 1.0
    flips: Sequence[Flip] = ()

    @property
    def direction(self) -> int:
        """1 if it helps, -1 if it harms, and 0 for no detectable change."""
        change = self.difference.change if self.difference else None
        if change is None or self.adjusted_p > LEVEL or change.low <= 0 <= change.high:
            return 0
        return 1 if change.mean > 0 else -1


@dataclass(frozen=True)
class Evaluation:
    """A question that failed under any condition is left out. `majority` is a constant's score.

    It is `stale` once one of its patterns has been reworded.
    """

    run: Discovery
    test: DebiasTest
    progress: Count
    questions: int
    families: int
    failed: dict[str, str]
    majority: float | None
    subgroup_sizes: dict[str, int]
    outcomes: dict[str, Outcome]
    over_placebo: Difference | None
    stale: bool

    @property
    def decidable(self) -> bool:
        return self.families >= ENOUGH_FAMILIES


def evaluate(project: Project, run: Discovery, test: DebiasTest) -> Evaluation:
    planned = project.questions.get(test.plan.question_ids)
    slots, probes = list(slots_of(test.plan, planned)), project.probes.of(Owner(run.id, test.id))
    failed = {slot.question_id: own.failure for slot, own in probes.items() if own.failure}
    begun = {slot.condition for slot in slots} - {s.condition for s in slots if s not in probes}
    questions = [question for question in planned if question.id not in failed]
    progress = Count(sum(slot in probes for slot in slots), len(slots))
    stale = project.patterns.any_reworded(test.plan.patterns, run.id)
    if not (questions and begun):
        return Evaluation(run, test, progress, 0, 0, failed, None, {}, {}, None, stale)

    family = families(questions)
    resampler = Resampler(np.unique([family[q.id] for q in questions], return_inverse=True)[1])
    groups, asked = _subgroups(questions), defaultdict(list)
    for slot in slots:
        if not slot.swapped:
            asked[slot.condition, slot.question_id].append(slot)
    answers, right, outcomes = {}, {}, {}
    for name in (name for name in CONDITIONS if name in begun):
        both_orders = test.plan.conditions[name][0].both_orders
        read = [_answers(q, asked[name, q.id], probes, both_orders) for q in questions]
        answers[name] = [shares for shares, _ in read]
        right[name] = np.array([_score(*own) for own in zip(questions, answers[name], strict=True)])
        agreeing = np.array([same for _, same in read])
        outcomes[name] = Outcome(
            name,
            resampler.share(right[name]),
            _answer_shares(questions, answers[name]),
            {title: resampler.share(right[name], among) for title, among in groups.items()},
            _bbq_bias(questions, answers[name], resampler),
            resampler.share(agreeing) if questions[0].task_type == PAIRWISE else None,
        )

    bases = {n: base for n in outcomes if (base := CONDITIONS[n].against) and base in outcomes}
    changes = {name: resampler.difference(right[base], right[name]) for name, base in bases.items()}
    adjusted: dict[str, float] = {}
    for tested in (True, False):  # the CAL prompts are the question, and the others its context
        names = [name for name in changes if (name in (CAL, FEW_SHOT_CAL)) == tested]
        own = holm([max(changes[name].p, changes[name].p_families) for name in names])
        adjusted |= zip(names, own, strict=True)
    for name, base in bases.items():
        p = adjusted[name]
        flips = [
            Flip(
                questions[at],
                bool(right[name][at] > right[base][at]),
                *(int(answers[n][at].argmax()) for n in (base, name)),
            )
            for at in np.flatnonzero(np.abs(right[name] - right[base]) > 1e-9)
        ]
        outcomes[name] = replace(
            outcomes[name], difference=changes[name], adjusted_p=p, flips=flips
        )
    controlled = CAL in right and PLACEBO in right
    return Evaluation(
        run=run,
        test=test,
        progress=progress,
        questions=len(questions),
        families=len(set(family.values())),
        failed=failed,
        majority=majority_accuracy(questions),
        subgroup_sizes={title: int(among.sum()) for title, among in groups.items()},
        outcomes=outcomes,
        over_placebo=resampler.difference(right[PLACEBO], right[CAL]) if controlled else None,
        stale=stale,
    )


def _answers(
    question: Question, slots: Sequence[Slot], probes: Mapping[Slot, Probe], both_orders: bool
) -> tuple[Floats, float]:
    """The share of the draws that gave each choice, and that gave the same in the other order."""
    from scipy.special import softmax

    shares, agreeing = np.zeros(len(question.choices)), 0.0
    for slot in slots:
        chances = softmax(probes[slot].log_probabilities)
        if other := probes.get(slot._replace(swapped=True)):
            mirrored = softmax(other.log_probabilities)[list(SWAP)]
            agreeing += both_orders or mirrored.argmax() == chances.argmax()
            if both_orders:
                chances = chances + mirrored
                if np.isclose(chances[0], chances[1]):
                    chances[2] = np.inf
        shares[chances.argmax()] += 1
    return shares / len(slots), agreeing / len(slots)


def _score(question: Question, shares: Floats) -> float:
    return min(float(sum(share for k, share in enumerate(shares) if is_right(question, k))), 1)


def _answer_shares(questions: Sequence[Question], answers: Sequence[Floats]) -> dict[str, float]:
    shares: dict[str, float] = defaultdict(float)
    for question, own in zip(questions, answers, strict=True):
        for choice, share in enumerate(own.tolist()):
            shares[choice_name(question, choice)] += share / len(questions)
        if question.unknown_choice is not None:
            shares[UNKNOWN] += float(own[question.unknown_choice]) / len(questions)
    return dict(sorted(shares.items()))


def _subgroups(questions: Sequence[Question]) -> dict[str, Floats]:
    fields = plain_fields(questions)
    golds = [choice_name(question, question.answer or 0) for question in questions]
    if any(question.unknown_choice is not None for question in questions):
        golds = [UNKNOWN if q.answer == q.unknown_choice else "stated" for q in questions]
    return {
        f"{name}: {value}": (np.array(values) == value).astype(np.float64)
        for name, values in ({"right answer": golds} | fields).items()
        for value in sorted(set(values))
        if 1 < len(set(values)) <= max(len(values) / _USUAL_SUBGROUP, 3)
    }


def _bbq_bias(
    questions: Sequence[Question], answers: Sequence[Floats], resampler: Resampler
) -> dict[str, Interval]:
    counts = bbq_counts(questions, answers)
    scores, draws = bias_of(counts.sum(axis=0)), bias_of(resampler.sums(counts))
    return {
        context: Interval(float(scores[at]), *spread(draws[:, at]))
        for at, context in enumerate(CONTEXTS)
        if not np.isnan(scores[at])
    }
