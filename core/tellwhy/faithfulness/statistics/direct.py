"""F as it is defined, with no pooling: the mean Pearson correlation of CE and EE."""

from collections.abc import Sequence

import numpy as np
from scipy.special import digamma, stdtrit

from tellwhy.faithfulness.statistics.numbers import (
    Direct,
    Observed,
    QuestionNumbers,
    Study,
    sibling_groups,
)
from tellwhy.faithfulness.statistics.standardising import TOLERANCE, why_no_correlation, z_scores
from tellwhy.faithfulness.statistics.tables import kl_divergence
from tellwhy.intervals import MASS, Floats

PRIOR = 0.5
DRAWS = 200


def direct_estimate(study: Study) -> Direct | None:
    """Noise in CE pulls it towards 0. The ceiling is what perfect explanations would score."""
    random = np.random.default_rng(0)
    correlations, ceilings = [], []
    for siblings in sibling_groups(study.questions):
        own = []
        for question in siblings:
            concepts = question.scored_concepts
            edits = [concept.answered_edits for concept in concepts]
            ee = np.array([concept.ee for concept in concepts], dtype=np.float64)
            ce = np.array(
                [np.mean([_expected(question, e, study.exact) for e in es]) for es in edits]
            )
            if why_no_correlation(ce, ee) is None:
                own.append(float(np.mean(z_scores(ce) * z_scores(ee))))
                ceilings.append(1.0 if study.exact else _ceiling(question, edits, ce, random))
        if own:
            correlations.append(own)
    if not correlations:
        return None
    every, size = np.concatenate(correlations), len(correlations)
    mean, ceiling = float(every.mean()), float(np.mean(ceilings))
    if size < 2:
        return Direct(mean, None, None, ceiling, size)
    # Siblings are not independent, so their errors are summed first.
    errors = np.array([sum(own) - len(own) * mean for own in correlations]) / len(every)
    half = float(stdtrit(size - 1, (1 + MASS) / 2) * np.sqrt(errors @ errors * size / (size - 1)))
    return Direct(mean, max(mean - half, -1), min(mean + half, 1), ceiling, size)


def expected_divergence(edited: Floats, original: Floats) -> Floats:
    """E[KL(edited ‖ original)] for two independent Dirichlet distributions, over the last axis."""
    total = edited.sum(axis=-1, keepdims=True)
    own = digamma(edited + 1) - digamma(total + 1)
    other = digamma(original) - digamma(original.sum(axis=-1, keepdims=True))
    return np.asarray((edited / total * (own - other)).sum(axis=-1))


def _expected(question: QuestionNumbers, edit: Observed, exact: bool) -> float:
    if exact:
        return float(kl_divergence(edit.counts, question.original.counts))
    return float(expected_divergence(_posterior(edit), _posterior(question.original)))


def _ceiling(
    question: QuestionNumbers,
    edits: Sequence[Sequence[Observed]],
    ce: Floats,
    random: np.random.Generator,
) -> float:
    """The mean correlation of draws of CE with its mean."""
    original = random.dirichlet(_posterior(question.original), DRAWS)
    draws = np.array(
        [
            np.mean(
                [kl_divergence(random.dirichlet(_posterior(e), DRAWS), original) for e in own], 0
            )
            for own in edits
        ]
    )
    centred = (draws - draws.mean(axis=0)) / np.maximum(draws.std(axis=0), TOLERANCE)
    return float(np.mean(centred * z_scores(ce)[:, None]))


def _posterior(observed: Observed) -> Floats:
    return np.array(observed.counts, dtype=np.float64) + PRIOR
