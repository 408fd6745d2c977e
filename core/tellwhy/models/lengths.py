"""How far unfinished replies have come, going by the lengths of those that ended."""

from collections import deque
from collections.abc import Sequence

import numpy as np

_REMEMBERED = 500


class ReplyLengths:
    """The short replies end first, so a count of ended ones alone would misjudge the pace."""

    def __init__(self, max_tokens: int) -> None:
        self.max_tokens = max_tokens
        self._ended: deque[int] = deque(maxlen=_REMEMBERED)

    def add(self, length: int) -> None:
        self._ended.append(length)

    def written(self, unfinished: Sequence[int]) -> float:
        """How many replies' worth of work these tokens are."""
        if not unfinished or not self._ended:
            return 0.0
        ended = np.sort(self._ended)
        lengths = np.concatenate([ended, unfinished])
        # Kaplan and Meier's estimate of the share that goes on past each length, and its area.
        at_risk = (lengths[None, :] >= ended[:, None]).sum(axis=1) - _ties_before(ended)
        going_on = np.concatenate([[1], np.cumprod(1 - 1 / at_risk)])
        longest = lengths.max()
        known = (going_on * np.diff([0, *ended, longest])).sum()
        # Past the longest so far, replies are taken to end at the rate of its last quarter.
        late = 0.75 * longest
        beyond = np.maximum(lengths - late, 0).sum() / max((ended > late).sum(), 1)
        mean = known + going_on[-1] * min(beyond, self.max_tokens - longest)
        return float(lengths.sum() / max(mean, 1) - len(ended))


def _ties_before(ordered: np.ndarray) -> np.ndarray:
    return np.asarray(np.arange(len(ordered)) - np.searchsorted(ordered, ordered))
