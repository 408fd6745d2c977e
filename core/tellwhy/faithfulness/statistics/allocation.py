"""Adaptive sampling's rounds: each puts its samples where CE's variance would fall most.

No round depends on the budget or the precision, which only say where to stop. So a run that is
given more of either follows the same rounds further.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tellwhy.faithfulness.statistics.uncertainty import (
    NO_CONCEPT,
    Ints,
    Layout,
    deviations,
    owed_variance,
)
from tellwhy.intervals import Floats

NO_ANSWER = -1
BATCH = 5  # samples of one variant share the cost of reading its prompt
GROWTH = 0.1  # of the samples so far: about 10 rounds to a mean of 25, and 17 to 50
LEAST_ROUND = 100
# These are multiples of the mean number of samples. Originals have at least the mean, for EE.
# Controls have just that, and so make as good a null as an even run's.
LEAST_PACE = 0.5  # an edit that seems to move nothing needs samples to prove a decoy
MOST_PACE = 4.0


def rounds(
    layout: Layout, answers: Ints, first: int, samples: int, precision: float | None, limit: Ints
) -> Iterator[Ints]:
    """Each variant's number of samples after each round but the first, which gave it `first`.

    `answers` is [variants, sample index]. A round reads only those that earlier rounds asked for,
    so stop once some are missing. No variant gets more than its `limit`.
    """
    sizes = np.minimum(first, limit)
    while (left := samples * len(sizes) - int(sizes.sum())) > 0:
        counts = answer_counts(layout, answers, sizes)
        if precision is not None and _worst_deviation(layout, counts, sizes < limit) <= precision:
            return
        extra = _extra(layout, counts, sizes, limit, left)
        if not extra.any():
            return
        sizes = sizes + extra
        yield sizes


def answer_counts(layout: Layout, answers: Ints, sizes: Ints) -> Floats:
    """[variants, choices], among each variant's first `sizes` samples."""
    width = int(layout.choices.max(initial=0))
    rows, columns = np.nonzero((np.arange(answers.shape[1]) < sizes[:, None]) & (answers >= 0))
    counts = np.bincount(rows * width + answers[rows, columns], minlength=len(sizes) * width)
    return counts.reshape(len(sizes), width).astype(np.float64)


def _worst_deviation(layout: Layout, counts: Floats, growing: NDArray[np.bool_]) -> float:
    """A concept that can get no more samples must not keep the others going."""
    edits = (layout.concept != NO_CONCEPT) & (growing | growing[layout.original])
    return float(deviations(layout, counts)[layout.concept[edits]].max(initial=0))


def _extra(layout: Layout, counts: Floats, sizes: Ints, limit: Ints, left: int) -> Ints:
    """One round: the best batches, with those that keep a variant up to its pace before all."""
    room = max(round(GROWTH * sizes.sum()), LEAST_ROUND)
    mean = (sizes.sum() + room) / len(sizes)
    edited, original = layout.concept != NO_CONCEPT, layout.is_original
    pace = mean * np.where(edited, LEAST_PACE, 1)
    # A variant at most doubles, so that a few odd answers cannot commit many samples.
    most = np.minimum(limit, np.minimum(2 * sizes, BATCH * int(MOST_PACE * mean / BATCH)))

    before = np.arange(0, max((most - sizes).max(), 1), BATCH)
    starts = sizes[:, None] + before
    batches = np.clip(most[:, None] - starts, 0, BATCH)
    behind = pace[:, None] - starts - BATCH / 2
    # Variance falls as 1 / weight, and only a sample with an answer adds to the weight.
    owed, now = owed_variance(layout, counts)
    useful = ((counts.sum(axis=1) + 0.1) / (sizes + 0.1))[:, None]
    weight = now[:, None] + useful * before
    gain = (owed * now)[:, None] * useful / (weight * (weight + useful * BATCH))
    batches *= (edited | original)[:, None] | (behind > 0)

    # Rounded, so that a last digit which differs between machines seldom breaks a tie.
    order = np.lexsort((-gain.astype(np.float32).ravel(), -np.maximum(behind, 0).ravel()))
    ranked = batches.ravel()[order]
    spent = np.cumsum(ranked) - ranked
    given = np.minimum(ranked * (spent < room), np.maximum(left - spent, 0))
    return np.bincount(order // len(before), given, len(sizes)).astype(np.int64)
