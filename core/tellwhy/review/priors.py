"""What might be true before any label: the grids of the correction, and spreads over them.

A spread is a distribution over a grid, and its weight is how likely it is beforehand.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from tellwhy.intervals import Floats

_EDGE = np.array([0, 0.01, 0.025, 0.05])
RATES = np.array([*_EDGE, *np.linspace(0.1, 0.9, 17), *(1 - _EDGE[::-1])])
_ERRORS = np.array([0, 0.02, 0.06, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1])
MISSES, FALSE_ALARMS = (axis.ravel() for axis in np.meshgrid(_ERRORS, _ERRORS, indexing="ij"))
SLIPS = np.array([0, 0.03, 0.07, 0.12])
SLIP_WEIGHTS = np.array([0.35, 0.35, 0.2, 0.1])
_SURPRISE = 0.002  # of any spread is for a concept that is unlike the rest
_STEPS = np.linspace(-4, 4, 401)
_NORMAL = np.exp(-(_STEPS**2) / 2) / np.exp(-(_STEPS**2) / 2).sum()


def _nearest(grid: Floats, logits: Floats) -> NDArray[np.intp]:
    return np.asarray(np.abs(1 / (1 + np.exp(-logits[:, None])) - grid).argmin(axis=1))


def _logit_normal(grid: Floats, centre: float, width: float) -> Floats:
    weights = np.bincount(_nearest(grid, centre + width * _STEPS), _NORMAL, len(grid))
    return np.asarray(weights, np.float64)


def _swayed(miss: float, alarm: float, width: float) -> Floats:
    """A concept's words pull the judge one way, so one error rises as the other falls."""
    misses, alarms = (
        _nearest(_ERRORS, miss - width * _STEPS),
        _nearest(_ERRORS, alarm + width * _STEPS),
    )
    return np.asarray(np.bincount(misses * len(_ERRORS) + alarms, _NORMAL, len(MISSES)), np.float64)


def _table(weighted: list[tuple[float, Floats]]) -> tuple[Floats, Floats]:
    weights, spreads = (np.array(column) for column in zip(*weighted, strict=True))
    return weights / weights.sum(), (1 - _SURPRISE) * spreads + _SURPRISE / spreads.shape[1]


def _rate_spreads() -> list[tuple[float, Floats]]:
    """From concepts that are all alike, to ones that lie near 0 or 1, as real ones mostly do."""
    spreads = []
    for width, weight, centres in (
        (0.4, 0.15, np.linspace(-3, 3, 11)),
        (1.2, 0.25, np.linspace(-4.5, 4.5, 7)),
        (2.5, 0.25, np.linspace(-6, 6, 7)),
        (5, 0.35, np.linspace(-6, 6, 5)),
    ):
        spreads += [(weight / len(centres), _logit_normal(RATES, c, width)) for c in centres]
    return spreads


def _error_spreads() -> list[tuple[float, Floats]]:
    """Errors that vary apart, and judges that fail on a few concepts, are swayed or are blind."""
    ways = [
        (weight, _logit_normal(_ERRORS, centre, width))
        for weight, centre, width in (
            (0.25, -8, 1),
            (0.3, -3.5, 0.7),
            (0.12, -2, 0.5),
            (0.12, -2.5, 2),
            (0.04, -0.8, 0.5),
            (0.03, 0, 0.3),
            (0.06, 0, 2),
            (0.03, 2, 1),
            (0.05, 8, 1),
        )
    ]
    spreads = [
        (0.6 * a * b, np.outer(miss, alarm).ravel())
        for (a, miss), (b, alarm) in product(ways, ways)
    ]
    never, rarely, always = ways[0][1], ways[1][1], ways[-1][1]
    failures = (always, never), (never, always), (always, always)
    for good, (miss, alarm), share in product((never, rarely), failures, (0.1, 0.3)):
        mixed = (1 - share) * np.outer(good, good) + share * np.outer(miss, alarm)
        spreads.append((0.15 / 12, mixed.ravel()))
    spreads += [(0.15 / 8, _swayed(*own)) for own in product((-2.5, -0.5), (-2.5, -0.5), (1.5, 3))]
    return [*spreads, (0.1, np.outer(always, never).ravel())]


RATE_WEIGHTS, RATE_SPREADS = _table(_rate_spreads())
ERROR_WEIGHTS, ERROR_SPREADS = _table(_error_spreads())
