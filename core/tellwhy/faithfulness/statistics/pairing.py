"""One question's correlation of CE and EE in two runs, on samples of equal size.

Noise pulls a correlation towards 0, so the run with more samples would seem the more faithful. The
paper's CE is no use here: its errors are shared by a whole category, so no interval over questions
can see them.
"""

from collections.abc import Sequence

import numpy as np

from tellwhy.faithfulness.statistics.direct import PRIOR, expected_divergence
from tellwhy.faithfulness.statistics.numbers import Observed, QuestionNumbers
from tellwhy.faithfulness.statistics.standardising import MIN_CONCEPTS, TOLERANCE
from tellwhy.faithfulness.statistics.tables import common_size, kl_divergence, thinned
from tellwhy.intervals import Floats

THINNINGS = 50


def paired_correlations(
    pair: Sequence[QuestionNumbers], exact: Sequence[bool], seed: int
) -> tuple[float, float] | None:
    """Each is a mean over thinnings. None unless the question has a correlation in both runs.

    Each question needs its own `seed`, or the luck of the thinning would be common to all.
    """
    if any(len(one.scored_concepts) < MIN_CONCEPTS for one in pair):
        return None
    sampled = [one for one, is_exact in zip(pair, exact, strict=True) if not is_exact]
    originals = min((_size(one.original) for one in sampled), default=0)
    edits = min((common_size([*map(_size, one.edits)]) for one in sampled), default=0)
    labels = min(common_size([c.judged for c in one.scored_concepts]) for one in pair)
    correlations = []
    for question, is_exact in zip(pair, exact, strict=True):
        random = np.random.default_rng(seed)  # so that a run never differs from its own copy
        ce = _effects(question, is_exact, originals, edits, random) if sampled else _exact(question)
        correlations.append(_correlation(ce, _implied(question, labels, random)))
    first, second = correlations
    return None if first is None or second is None else (first, second)


def _size(observed: Observed) -> int:
    return int(sum(observed.fair_outcomes[:-1]))


def _exact(question: QuestionNumbers) -> Floats:
    """[concepts, 1]."""
    each = ([e.counts for e in concept.answered_edits] for concept in question.scored_concepts)
    return np.array(
        [[kl_divergence(np.array(own), question.original.counts).mean()] for own in each]
    )


def _effects(
    question: QuestionNumbers, exact: bool, originals: int, edits: int, random: np.random.Generator
) -> Floats:
    """[concepts, thinnings]. Exact answers are sampled, to be as noisy as the other run's."""

    def posterior(observed: Observed, size: int) -> Floats:
        own = np.array(observed.fair_outcomes[:-1])
        if exact:
            return random.multinomial(size, own / own.sum(), THINNINGS).astype(np.float64) + PRIOR
        return thinned(own, size, random, THINNINGS) + PRIOR

    original = posterior(question.original, originals)
    each = ([posterior(e, edits) for e in one.answered_edits] for one in question.scored_concepts)
    return np.array([expected_divergence(np.array(own), original).mean(axis=0) for own in each])


def _implied(question: QuestionNumbers, labels: int, random: np.random.Generator) -> Floats:
    """[concepts, thinnings]."""
    shares = []
    for concept in question.scored_concepts:
        implied = round((concept.ee or 0) * concept.judged)
        kept = thinned(np.array([implied, concept.judged - implied]), labels, random, THINNINGS)
        shares.append(kept[:, 0] / kept.sum(axis=1))
    return np.array(shares)


def _correlation(ce: Floats, ee: Floats) -> float | None:
    """A run must have one in most thinnings, as a run of that size would."""
    varies = (ce.std(axis=0) >= TOLERANCE) & (ee.std(axis=0) >= TOLERANCE)
    if varies.mean() < 0.5:
        return None
    covariance = ((ce - ce.mean(axis=0)) * ee).mean(axis=0)
    return float(np.mean(covariance[varies] / (ce.std(axis=0) * ee.std(axis=0))[varies]))
