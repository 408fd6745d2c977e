"""Comparing two ways of prompting on the same questions."""

from dataclasses import dataclass

import numpy as np

from tellwhy.intervals import MASS, Floats, Indices, Interval, share_interval

LEVEL = 0.05
_DRAWS = 2000


@dataclass(frozen=True)
class Difference:
    """`p` is McNemar's, and `p_families` lets the questions of a family change together."""

    change: Interval
    fixed: int
    broken: int
    p: float
    p_families: float


class Resampler:
    """Sums over questions under a Bayesian bootstrap of their families, such as templates."""

    def __init__(self, families: Indices) -> None:
        from scipy import sparse

        self._families = np.unique(families, return_inverse=True)[1]
        size = int(self._families.max(initial=0)) + 1
        rows = np.arange(len(families))
        self._members = sparse.csr_array(
            (np.ones(len(rows)), (self._families, rows)), (size, len(rows))
        )
        self._weights = np.random.default_rng(0).exponential(size=(_DRAWS, size))

    def sums(self, values: Floats) -> Floats:
        """[questions, ...] to [draws, ...]."""
        flat = self._members @ values.reshape(len(values), -1)
        return np.asarray(self._weights @ flat).reshape(_DRAWS, *values.shape[1:])

    def share(self, values: Floats, among: Floats | None = None) -> Interval:
        """Few families could make it too narrow, so it covers the plain interval too."""
        among = np.ones(len(values)) if among is None else among
        plain = share_interval(float(values @ among / among.sum()), int(among.sum()))
        low, high = spread(self.sums(values * among) / self.sums(among))
        return Interval(plain.mean, min(low, plain.low), max(high, plain.high))

    def difference(self, before: Floats, after: Floats) -> Difference:
        from scipy import stats

        change, size = after - before, len(before)
        fixed, broken = int((change > 1e-9).sum()), int((change < -1e-9).sum())
        p = stats.binomtest(fixed, fixed + broken).pvalue if fixed + broken else 1.0
        low, high = spread(self.sums(change) / self.sums(np.ones(size)))
        # Half a question in each discordant cell, so that no change at all still has an interval.
        error = np.sqrt((change @ change + 1) / (size + 2) - (change.sum() / (size + 2)) ** 2)
        half, mean = (
            stats.norm.ppf((1 + MASS) / 2) * error / np.sqrt(size + 2),
            float(change.mean()),
        )
        interval = Interval(mean, max(min(low, mean - half), -1), min(max(high, mean + half), 1))
        by_family = self._members @ change
        signs = np.random.default_rng(0).choice([-1, 1], (10 * _DRAWS, np.count_nonzero(by_family)))
        flipped = np.abs(signs @ by_family[by_family != 0]) >= abs(by_family.sum()) - 1e-9
        return Difference(
            interval, fixed, broken, float(p), float((flipped.sum() + 1) / (len(signs) + 1))
        )


def spread(draws: Floats) -> tuple[float, float]:
    low, high = np.quantile(draws, [(1 - MASS) / 2, (1 + MASS) / 2])
    return float(low), float(high)


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(np.array(p_values))
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return list(np.minimum(adjusted, 1)[np.argsort(order)].tolist())
