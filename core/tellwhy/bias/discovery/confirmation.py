"""Whether a cluster is a bias: its direction must predict errors on questions that did not set it.

Clusters form in any cloud of points, so a cluster alone is no evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from tellwhy.bias.discovery.pairs import Indices, Probes
from tellwhy.bias.discovery.vectors import BiasVectors
from tellwhy.intervals import Floats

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
    probes: Probes, vectors: BiasVectors, clusters: Sequence[Indices], twins: Indices
) -> list[Confirmation | None]:
    """None for a cluster with no pair in the first half.

    `twins` numbers the questions in a random order, with one number for duplicates and swaps.
    Even numbers set the directions, and odd ones test them.
    """
    tested, pairs = twins % 2 == 1, vectors.pairs
    setting = ~tested[pairs.right] & ~tested[pairs.wrong]
    usable = [at for at, rows in enumerate(clusters) if setting[rows].any() and tested.any()]
    results: list[Confirmation | None] = [None] * len(clusters)
    if not usable:
        return results
    directions = np.array([vectors.mean(clusters[at][setting[clusters[at]]]) for at in usable])
    labels, wrong = probes.predicted[tested], ~probes.right[tested]
    projections = (probes.centred @ directions.T)[tested].astype(np.float64)
    errors = _within(labels, wrong.astype(np.float64))
    for at, projection in zip(usable, projections.T, strict=True):
        along = _within(labels, projection)
        # The score test of the regression's slope, in which twins count as one observation.
        scores = np.bincount(twins[tested], along * errors)
        p = NormalDist().cdf(-scores.sum() / max(np.sqrt(scores @ scores), 1e-12))
        top = along >= np.quantile(along, 1 - _TOP_SHARE)
        rest = wrong[~top] if (~top).any() else wrong
        results[at] = Confirmation(
            min(float(p) * len(usable), 1), float(wrong[top].mean()), float(rest.mean())
        )
    return results


def _within(labels: Indices, values: Floats) -> Floats:
    means = np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)
    return np.asarray(values - means[labels])
