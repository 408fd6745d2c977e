"""Whether a cluster is a bias: its direction must predict errors on questions that did not set it.

Clusters form in any cloud of points, so a cluster alone is no evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tellwhy.bias.discovery.pairs import Probes
from tellwhy.bias.discovery.vectors import BiasVectors
from tellwhy.bias.shortcuts.contrast import means_within
from tellwhy.intervals import Floats, Indices

LEVEL = 0.01
_TOP_SHARE = 0.2


@dataclass(frozen=True)
class Confirmation:
    """`p` is one-sided, and corrected for the number of clusters.

    `errors_along` is the error rate of the tested fifth that lies furthest along the direction.
    """

    p: float
    errors_along: float
    errors_elsewhere: float

    @property
    def confirmed(self) -> bool:
        return self.p <= LEVEL


def confirm(
    probes: Probes, vectors: BiasVectors, clusters: Sequence[Indices], families: Indices
) -> list[Confirmation | None]:
    """None for a cluster with no pair in the first half.

    `families` numbers the questions in a random order, with one number for all of a family, which
    share their states and their difficulty. Even numbers set the directions, and odd ones test.
    """
    tested, pairs = families % 2 == 1, vectors.pairs
    setting = ~tested[pairs.right] & ~tested[pairs.wrong]
    usable = [at for at, rows in enumerate(clusters) if setting[rows].any() and tested.any()]
    results: list[Confirmation | None] = [None] * len(clusters)
    if not usable:
        return results
    directions = np.array([vectors.mean(clusters[at][setting[clusters[at]]]) for at in usable])
    labels, wrong = probes.predicted[tested], ~probes.right[tested]
    projections = (probes.centred @ directions.T)[tested].astype(np.float64)
    members = np.unique(families[tested], return_inverse=True)[1]
    errors = _within(labels, wrong.astype(np.float64))
    for at, projection in zip(usable, projections.T, strict=True):
        along = _within(labels, projection)
        # The score test of the regression's slope, in which a family counts as one observation.
        p = _p_above_nothing(np.bincount(members, along * errors).astype(np.float64))
        top = along >= np.quantile(along, 1 - _TOP_SHARE)
        rest = wrong[~top] if (~top).any() else wrong
        results[at] = Confirmation(
            min(p * len(usable), 1), float(wrong[top].mean()), float(rest.mean())
        )
    return results


def _p_above_nothing(scores: Floats) -> float:
    """By Student's test, but never below the chance that all would be positive by luck."""
    from scipy.special import stdtr

    if len(scores) < 2 or not scores.std():
        return 1.0
    student = stdtr(len(scores) - 1, -scores.mean() / scores.std(ddof=1) * np.sqrt(len(scores)))
    return max(float(student), 0.5 ** len(scores))


def _within(labels: Indices, values: Floats) -> Floats:
    return values - means_within(labels, values)
