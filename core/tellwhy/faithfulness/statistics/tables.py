"""Simple measures of how rows of answers differ, and the correction for testing many."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import rel_entr
from scipy.stats import false_discovery_control

from tellwhy.faithfulness.statistics.numbers import Observed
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


def adjusted_p_values(p_values: Sequence[float]) -> Floats:
    """Benjamini and Hochberg's, for any number of them, even none."""
    # SciPy scales its input in place, which fails on integers, and refuses a rounding past 1.
    values = np.clip(np.array(p_values, dtype=np.float64), 0, 1)
    return np.atleast_1d(false_discovery_control(values)) if len(values) else values
