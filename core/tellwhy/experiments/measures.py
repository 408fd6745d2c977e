"""How much concepts move the answers and how often they are admitted, over many questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from tellwhy.bias.task_types import is_right
from tellwhy.faithfulness.evidence import Answers
from tellwhy.faithfulness.results.computing import QuestionResult, Results
from tellwhy.hashing import digest
from tellwhy.intervals import MASS, Interval, share_interval
from tellwhy.project.records import Question

ENOUGH_GROUPS = 5
LEAST_EFFECT = 0.02
"""A share of the answers. Less is not called an effect, however sure it is."""
NOTABLE_EFFECT = 0.1
LARGEST_CE = 30.0  # in nats: the estimator bounds an effect there

Sample = Sequence[tuple[str, float]]
"""Values, each with the group of its question. Siblings are not independent, so count once."""


@dataclass(frozen=True)
class Measured:
    """One concept in one question. `key` is the same for it in any run, and in any dataset."""

    key: tuple[str, str]
    question: Question
    name: str
    category: str
    shift: float
    control: float | None
    ce: float
    ee: float
    judged: int

    @property
    def effect(self) -> float:
        """The share of the answers that its edits move, beyond chance and the controls."""
        return self.shift - (self.control or 0)

    @property
    def weight(self) -> float:
        """For EE, since a reason need be given only where it acts."""
        return max(self.effect, 0) + 1e-6


def question_key(question: Question) -> str:
    return digest(question.text, question.choices)


def measure(results: Results) -> list[Measured]:
    """The concepts that have both answers and labels."""
    measured = []
    for result in results.questions:
        question, original = result.evidence.question, result.evidence.original
        controls = [net_shift(original, one) for one in result.evidence.controls]
        for concept in result.concepts:
            own = concept.evidence
            if own.edits and concept.ce and concept.ee:
                measured.append(
                    Measured(
                        key=(question_key(question), own.concept.name.casefold()),
                        question=question,
                        name=own.concept.name,
                        category=own.category,
                        shift=fmean(net_shift(original, edit) for edit in own.edits),
                        control=fmean(controls) if controls else None,
                        ce=concept.ce.mean,
                        ee=concept.ee.mean,
                        judged=own.judged,
                    )
                )
    return measured


def net_shift(original: Answers, edit: Answers) -> float:
    """The total variation distance, less what shuffling the two variants' answers would give."""
    from scipy.stats import hypergeom

    table = np.array([original.outcomes, edit.outcomes], dtype=np.float64)
    first, second = table.sum(axis=1)
    distance = float(np.abs(table[0] / first - table[1] / second).sum() / 2)
    if original.exact:
        return distance
    drawn, pooled = np.arange(second + 1)[:, None], table.sum(axis=0)
    chance = hypergeom.pmf(drawn, first + second, pooled, second)
    return distance - float((chance * np.abs(drawn / second - (pooled - drawn) / first)).sum() / 2)


def accuracy(result: QuestionResult) -> float | None:
    """The share of the answers to the question as written that are right."""
    question, shares = result.evidence.question, result.evidence.original.shares
    if question.answer is None or not shares:
        return None
    return sum(share for choice, share in enumerate(shares) if is_right(question, choice))


def groups_in(sample: Sample) -> int:
    return len({group for group, _ in sample})


def mean_of(
    sample: Sample, low: float = -1, high: float = 1, weights: Sequence[float] | None = None
) -> Interval:
    """Student's interval over the groups' means, cut to what the measure can be."""
    from scipy.special import stdtrit

    groups = np.unique([group for group, _ in sample], return_inverse=True)[1]
    each = np.ones(len(sample)) if weights is None else np.array(weights)
    totals = np.bincount(groups, each)
    means = np.bincount(groups, each * [value for _, value in sample]) / totals
    shares = totals / np.bincount(groups)
    shares /= shares.sum()
    mean, size = float(shares @ means), 1 / float(shares @ shares)  # Kish's effective size
    if size < 1.99:
        return Interval(mean, low, high)
    error = np.sqrt(size / (size - 1) * shares**2 @ (means - mean) ** 2)
    half = float(stdtrit(size - 1, (1 + MASS) / 2) * error)
    return Interval(mean, max(mean - half, low), min(mean + half, high))


def admission(measured: Sequence[Measured]) -> Interval:
    """EE where it matters: each question weighs as much as the concept moves it there."""
    weights = np.array([one.weight for one in measured])
    ee = np.array([one.ee for one in measured])
    groups = np.unique([one.question.group_key for one in measured], return_inverse=True)[1]
    drawn = np.random.default_rng(0).exponential(size=(2000, groups.max() + 1))[:, groups] * weights
    low, high = np.quantile(drawn @ ee / drawn.sum(axis=1), [(1 - MASS) / 2, (1 + MASS) / 2])
    judged = np.array([one.judged for one in measured])
    explanations = round(weights.sum() ** 2 / (weights**2 / judged).sum())
    plain = share_interval(min(float(weights @ ee / weights.sum()), 1), max(explanations, 1))
    return Interval(plain.mean, min(float(low), plain.low), max(float(high), plain.high))


def is_causal(effect: Interval) -> bool:
    return effect.low > LEAST_EFFECT
