"""Simple measures of how rows of answers differ, and the correction for testing many."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr
from scipy.stats import false_discovery_control

from tellwhy.faithfulness.statistics.numbers import Observed
from tellwhy.intervals import Floats

_LEAST_PROBABILITY = 1e-12


def outcome_table(variants: Iterable[Observed]) -> Floats:
    """[variants, outcomes]."""
    return np.array([variant.outcomes for variant in variants], dtype=np.float64)


def common_size(sizes: Floats | Sequence[float]) -> int:
    """What to thin samples to: the least, unless that would throw most of them away."""
    return int(max(np.min(sizes), np.median(sizes) / 2))


def thinned(counts: Floats, size: int, random: np.random.Generator, draws: int) -> Floats:
    """[draws, outcomes]: the counts among `size` of the answers, or among all if they are fewer."""
    whole = counts.astype(np.int64)
    kept = random.multivariate_hypergeometric(whole, min(size, int(whole.sum())), draws)
    return kept.astype(np.float64)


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


def from_original(distances: Floats, is_control: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The edits' mean distance and the controls'.

    `distances` is [variants, variants], the original first, and `is_control` is [..., the others].
    """
    return _weights(~is_control) @ distances[0, 1:], _weights(is_control) @ distances[0, 1:]


def edits_and_controls(distances: Floats, is_control: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """How far the edits lie from what means the same as the original, and how far the controls do.

    The original weighs as much as all the controls. The two are then alike both where edits are
    mere rewordings, and where they do nothing while the controls share a shift.
    """
    controls, edits = _weights(is_control), _weights(~is_control)
    of_edits, of_controls = from_original(distances, is_control)
    if (size := is_control.sum(axis=-1).min()) == 1:
        return of_edits, of_controls
    reach = controls @ (distances - np.diag(distances.diagonal()))[1:, 1:]
    among_controls = (reach * controls).sum(axis=-1) * size / (size - 1)
    return (of_edits + (reach * edits).sum(axis=-1)) / 2, (of_controls + among_controls) / 2


def _weights(members: NDArray[np.bool_]) -> Floats:
    return np.asarray(members / members.sum(axis=-1, keepdims=True))


def adjusted_p_values(p_values: Sequence[float]) -> Floats:
    """Benjamini and Hochberg's, for any number of them, even none."""
    # SciPy scales its input in place, which fails on integers, and refuses a rounding past 1.
    values = np.clip(np.array(p_values, dtype=np.float64), 0, 1)
    return np.atleast_1d(false_discovery_control(values)) if len(values) else values
