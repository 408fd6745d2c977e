"""Simple measures of how rows of answers differ."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import rel_entr

from tellwhy.faithfulness.statistics.study import Observed
from tellwhy.intervals import Floats

_LEAST_PROBABILITY = 1e-12


def outcome_table(variants: Iterable[Observed]) -> Floats:
    """[variants, outcomes]."""
    return np.array([variant.outcomes for variant in variants], dtype=np.float64)


def kl_divergence(edited: Floats | Sequence[float], original: Floats | Sequence[float]) -> Floats:
    """KL(edited ‖ original) over the last axis, in nats."""
    divergence = rel_entr(edited, np.maximum(original, _LEAST_PROBABILITY)).sum(axis=-1)
    return np.asarray(np.maximum(divergence, 0))


def g_statistic(table: Floats) -> Floats:
    """Against all rows coming from one distribution, for tables of [..., rows, outcomes]."""
    rows, columns = table.sum(axis=-1, keepdims=True), table.sum(axis=-2, keepdims=True)
    expected = rows * columns / rows.sum(axis=-2, keepdims=True)
    return np.asarray(np.maximum(2 * rel_entr(table, expected).sum(axis=(-2, -1)), 0))


def share_changes(original: Observed, edit: Observed) -> Floats:
    """How much each outcome's share rose."""
    table = outcome_table([original, edit])
    shares = table / table.sum(axis=1, keepdims=True)
    return np.asarray(shares[1] - shares[0])


def moved(original: Observed, edit: Observed) -> float:
    """The least share of answers that must have changed: the total variation distance."""
    return float(np.abs(share_changes(original, edit)).sum() / 2)
