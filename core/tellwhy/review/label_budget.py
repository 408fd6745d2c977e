"""How far the judge's errors may still move F, and how many more labels would settle that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tellwhy.intervals import Floats
from tellwhy.review.correction import Counts, Posterior

TARGET = 0.03
"""A tenth of the half-width of F's own interval at 30 questions, so more would not show."""

FIRST_ROUND = 3
RARE_ERRORS = 0.03
SIMULATIONS = 60
_ROUNDS = (1, 2, 3, 5, 8, 12, 20)


@dataclass(frozen=True)
class QuestionRows:
    """Each concept's CE, and the posterior's rows whose mean rate is its EE."""

    ce: Sequence[float]
    rows: Sequence[Sequence[int]]


@dataclass(frozen=True)
class LabelBudget:
    """`error` is the root-mean-square error that the judge leaves in the mean correlation."""

    explanations: int
    error: float | None


def first_round(progress: Sequence[tuple[int, int]]) -> LabelBudget:
    return LabelBudget(sum(min(max(FIRST_ROUND - done, 0), left) for done, left in progress), None)


def labels_worth_giving(
    posterior: Posterior, questions: Sequence[QuestionRows], progress: Sequence[tuple[int, int]]
) -> LabelBudget:
    """`progress` has each group's explanations verified at random, and those left to verify.

    The simulation trusts the learnt priors, so it waits for a first round. One label a concept
    cannot tell errors that persist from errors that scatter, unless there are hardly any.
    """
    enough = 1 if posterior.disagreement <= RARE_ERRORS else FIRST_ROUND
    if any(left and done < enough for done, left in progress):
        return first_round(progress)
    random = np.random.default_rng(0)
    errors = posterior.draw_errors(random, SIMULATIONS)
    truths = _mean_correlation(posterior.counts_given(errors) / posterior.sizes, questions)

    def error_of(counts: Counts) -> float:
        misses = _mean_correlation(counts / posterior.sizes, questions) - truths
        return float(np.sqrt(np.mean(misses**2)))

    now, more = error_of(posterior.estimate()[None]), 0
    for more in _ROUNDS if now > TARGET else ():
        later = [posterior.after_verifying(own, more, random).estimate() for own in errors]
        if error_of(np.array(later)) <= TARGET:
            break
    return LabelBudget(sum(min(more, left) for _, left in progress), now)


def _mean_correlation(rates: Floats, questions: Sequence[QuestionRows]) -> Floats:
    """For each row of `rates`. A question whose EE is flat is left out, as it is from F."""
    total, counted = np.zeros(len(rates)), np.zeros(len(rates))
    for question in questions:
        ee = np.array([rates[:, rows].mean(axis=1) for rows in question.rows]).T
        ce = (np.array(question.ce) - np.mean(question.ce)) / np.std(question.ce)
        varies = ee.std(axis=1) > 1e-9
        total += np.where(varies, ee @ ce / len(ce) / np.maximum(ee.std(axis=1), 1e-9), 0)
        counted += varies
    return np.asarray(total / np.maximum(counted, 1))
