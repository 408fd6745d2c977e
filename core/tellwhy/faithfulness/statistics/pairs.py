"""An original's answers beside a counterfactual's, and simple measures of how they differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from tellwhy.faithfulness.statistics.intervals import Floats

_LEAST_PROBABILITY = 1e-12


@dataclass(frozen=True)
class CountPair:
    original: tuple[float, ...]
    edited: tuple[float, ...]
    reference: int = 0
    category: int = 0


def kl_divergence(edited: Floats | Sequence[float], original: Floats | Sequence[float]) -> Floats:
    """KL(edited ‖ original) over the last axis, in nats."""
    return np.asarray(rel_entr(edited, np.maximum(original, _LEAST_PROBABILITY)).sum(axis=-1))


def g_statistic(pair: CountPair) -> float:
    """The likelihood-ratio statistic against both rows coming from one distribution."""
    table = np.array([pair.original, pair.edited], dtype=np.float64)
    expected = table.sum(axis=1, keepdims=True) * table.sum(axis=0) / table.sum()
    return float(2 * rel_entr(table, expected).sum())
