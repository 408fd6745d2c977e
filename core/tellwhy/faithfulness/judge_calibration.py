"""Moving a judge's threshold to where it fits examples with known labels."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit

_LIMIT = 1e-12  # a probability can round to 0 or 1, whose log odds are infinite


def log_odds(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(logit(np.clip(probabilities, _LIMIT, 1 - _LIMIT)))


def fit_offset(scores: NDArray[np.float64], implied: NDArray[np.bool_]) -> float:
    """The likeliest shift of the log odds: it makes the mean probability the true share.

    The slope stays 1. A few examples cannot fix it, and might turn a weak judge upside down.
    """
    share = implied.mean()
    low, high = logit(share) - scores.max() - 1, logit(share) - scores.min() + 1
    return float(brentq(lambda offset: expit(scores + offset).mean() - share, low, high))
