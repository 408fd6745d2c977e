"""F as it is defined, with no pooling: the mean Pearson correlation of CE and EE."""

from collections.abc import Sequence

import numpy as np
from scipy.special import digamma, stdtrit

from tellwhy.faithfulness.statistics.numbers import Direct, Observed, QuestionNumbers, Study
from tellwhy.faithfulness.statistics.standardising import TOLERANCE, why_no_correlation, z_scores
from tellwhy.faithfulness.statistics.tables import kl_divergence
from tellwhy.intervals import MASS, Floats

PRIOR = 0.5
DRAWS = 200


def direct_estimate(study: Study) -> Direct | None:
    """Noise in CE pulls it towards 0. The ceiling is what perfect explanations would score."""
    random = np.random.default_rng(0)
    correlations, ceilings = [], []
    for question in study.questions:
        concepts = [c for c in question.concepts if c.ee is not None and c.answered_edits]
        edits = [concept.answered_edits for concept in concepts]
        ee = np.array([concept.ee for concept in concepts], dtype=np.float64)
        ce = np.array(
            [np.mean([_expected(question, e, study.exact) for e in own]) for own in edits]
        )
        if why_no_correlation(ce, ee) is None:
            correlations.append(float(np.mean(z_scores(ce) * z_scores(ee))))
            ceilings.append(1.0 if study.exact else _ceiling(question, edits, ce, random))
    if not correlations:
        return None
    mean, ceiling, size = float(np.mean(correlations)), float(np.mean(ceilings)), len(correlations)
    if size < 2:
        return Direct(mean, None, None, ceiling)
    half = float(stdtrit(size - 1, (1 + MASS) / 2) * np.std(correlations, ddof=1) / np.sqrt(size))
    return Direct(mean, max(mean - half, -1), min(mean + half, 1), ceiling)


def expected_divergence(edited: Floats, original: Floats) -> float:
    """E[KL(edited ‖ original)] for two independent Dirichlet distributions, in closed form."""
    own = digamma(edited + 1) - digamma(edited.sum() + 1)
    other = digamma(original) - digamma(original.sum())
    return float((edited / edited.sum() * (own - other)).sum())


def _expected(question: QuestionNumbers, edit: Observed, exact: bool) -> float:
    if exact:
        return float(kl_divergence(edit.counts, question.original.counts))
    return expected_divergence(_posterior(edit), _posterior(question.original))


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
