"""F: the paper's hierarchical regression of z-scored EE on z-scored CE.

    EE ~ N(slope[group] · CE, noise),  slope ~ N(mean, 1),  mean ~ N(0, 1),  noise ~ Exp(1)

Given the noise, all else is Gaussian, so the posterior is an integral in one dimension. Summing it
on a grid takes milliseconds, which lets F follow each label that a reviewer gives.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from tellwhy.faithfulness.statistics.convergence import Convergence
from tellwhy.intervals import Floats, Interval, summarise_symmetric

DRAWS = 20_000
_NOISES = np.geomspace(1e-3, 30, 3000)
_LEAST_RESIDUAL = 1e-4  # a perfect fit would leave the noise without a proper posterior


@dataclass(frozen=True)
class Slopes:
    overall: Interval
    groups: list[Interval]
    convergence: Convergence


def fit_slopes(points: Sequence[Floats], seed: int = 0) -> Slopes:
    """Each group's z-scores, as [concepts, (CE, EE)]: those of a question, or of a category."""
    groups = [(own[:, 0], own[:, 1]) for own in points]
    spread = np.array([max(ce @ ce, 1e-9) for ce, _ in groups])
    own = np.array([ce @ ee for ce, ee in groups]) / spread
    residual = sum(ee @ ee for _, ee in groups) - (own**2 * spread).sum()
    freedom = sum(len(ce) - 1 for ce, _ in groups)
    residual = max(float(residual), _LEAST_RESIDUAL * freedom)

    # For each noise on the grid: the mean's Gaussian posterior, and the likelihood without it.
    weights = 1 / (1 + _NOISES[:, None] ** 2 / spread)
    precisions, pull = 1 + weights.sum(axis=1), weights @ own
    between = np.log(weights).sum(axis=1) - np.log(precisions) - weights @ own**2
    within = -freedom * np.log(_NOISES) - residual / (2 * _NOISES**2)
    prior = np.log(_NOISES) - _NOISES  # per step of a geometric grid
    logs = (between + pull**2 / precisions) / 2 + within + prior
    chances = np.exp(logs - logs.max())

    random = np.random.default_rng(seed)
    at = random.choice(len(_NOISES), DRAWS, p=chances / chances.sum())
    # Evenly spaced quantiles in place of random normals leave the mean next to no sampling error.
    normals = ndtri((np.arange(DRAWS) + 0.5) / DRAWS)
    mean = pull[at] / precisions[at] + normals / np.sqrt(precisions[at])
    shuffled, slopes = random.permutation(normals), []
    for slope, weight in zip(own, spread, strict=True):
        precision = 1 + weight / _NOISES[at] ** 2
        centre = (mean + slope * (precision - 1)) / precision
        slopes.append(summarise_symmetric(centre + shuffled / np.sqrt(precision)))
    return Slopes(summarise_symmetric(mean), slopes, Convergence.independent(DRAWS))
