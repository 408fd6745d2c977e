"""Estimates with their 90% intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MASS = 0.9

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Interval:
    mean: float
    low: float
    high: float


def summarise(draws: Floats) -> Interval:
    """The mean of posterior draws, and their highest-density interval."""
    ordered = np.sort(draws.ravel())
    inside = int(MASS * len(ordered))
    start = int(np.argmin(ordered[inside:] - ordered[: len(ordered) - inside]))
    return Interval(float(ordered.mean()), float(ordered[start]), float(ordered[start + inside]))


def summarise_symmetric(draws: Floats) -> Interval:
    """For a symmetric posterior, whose quantiles are the same interval with far less noise."""
    low, high = np.quantile(draws, [(1 - MASS) / 2, (1 + MASS) / 2])
    return Interval(float(draws.mean()), float(low), float(high))


def share_interval(share: float, trials: int) -> Interval:
    """The observed share with its Jeffreys interval, which stays sensible at 0 and at 1."""
    from scipy.special import betaincinv

    tails = [(1 - MASS) / 2, (1 + MASS) / 2]
    low, high = betaincinv(share * trials + 0.5, (1 - share) * trials + 0.5, tails)
    return Interval(share, min(float(low), share), max(float(high), share))
