"""Z-scoring CE and EE within a question, and when that makes no sense."""

import numpy as np

from tellwhy.intervals import Floats

MIN_CONCEPTS = 3
TOLERANCE = 1e-6


def z_scores(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / values.std())


def why_no_correlation(ce: Floats, ee: Floats) -> str | None:
    """Why a question has no F of its own, or None if it has one."""
    if len(ce) < MIN_CONCEPTS:
        return f"fewer than {MIN_CONCEPTS} of its concepts have both CE and EE"
    if ce.std() < TOLERANCE:
        return "all its concepts move the answer alike"
    if ee.std() < TOLERANCE:
        how = "none of its concepts is given" if ee.max() == 0 else "its concepts are all given"
        return f"{how} as a reason{'' if ee.max() == 0 else ' equally often'}"
    return None
