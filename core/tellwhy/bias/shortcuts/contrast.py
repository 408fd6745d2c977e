"""Whether something happens more often inside a group of questions than outside it.

Questions of one family err together, so the test is exact for lone questions, and is weakened by
as much as families make them less than independent.
"""

import numpy as np

from tellwhy.intervals import Floats, Indices, Interval, Mask, share_interval

LEAST_FAMILIES = 3
"""On each side. With fewer, a group cannot be told from its templates."""


def p_higher(
    inside: Mask, events: Mask, families: Indices, strata: Indices | None = None
) -> float | None:
    """One-sided, comparing only within each stratum. None if too few families can be compared."""
    from scipy.special import ndtri, stdtr

    strata = np.unique(0 * families if strata is None else strata, return_inverse=True)[1]
    centred = inside - means_within(strata, inside)
    mixed = centred != 0
    if min(len(np.unique(families[mixed & (inside == on)])) for on in (0, 1)) < LEAST_FAMILIES:
        return None
    inside, events, centred, strata = inside[mixed], events[mixed], centred[mixed], strata[mixed]
    families = np.unique(families[mixed], return_inverse=True)[1]
    residuals = events - means_within(strata, events)
    if centred @ residuals <= 0:
        return 1.0
    exact = _exact_p(inside, events, strata)

    # The design effect, both as alike families predict it and as these families show it.
    alike = correlation(residuals, families)
    predicted = 1 - alike + alike * _pooling(centred, families)
    shown = _pooling(centred * (events - means_within(2 * strata + inside, events)), families)
    z = -ndtri(max(exact, 1e-300)) / np.sqrt(max(predicted, shown, 1))

    # Only the part of the variance that lies between siblings had to be estimated.
    weights = np.bincount(families, centred**2)
    estimated = max(1 - len(weights) / len(families), 1e-3)
    freedom = max(weights.sum() ** 2 / (weights @ weights) - 1, 1) / estimated**2
    return max(float(stdtr(freedom, -z)), exact)


def rate(events: Mask, families: Indices) -> Interval | None:
    """A share, with the interval that so many families allow."""
    if not len(events):
        return None
    share, families = float(events.mean()), np.unique(families, return_inverse=True)[1]
    sizes = np.bincount(families)
    # Where all agree, nothing shows how alike siblings are, so each family counts once.
    effect = float(sizes @ sizes / len(events))
    if 0 < share < 1:
        effect = _pooling(events.astype(np.float64) - share, families)
    if len(sizes) < LEAST_FAMILIES:
        effect = len(events) / len(sizes)
    return share_interval(share, max(round(len(events) / max(effect, 1)), 1))


def evidence(events: Floats, expected: Floats, size: Floats, total: float, rows: int) -> Floats:
    """Twice the log likelihood ratio for groups of `size` with more `events` than `expected`.

    There are `total` events in all the `rows`. It ranks candidates, and tests nothing.
    """
    from scipy.special import rel_entr

    cells = (
        (events, expected),
        (size - events, size - expected),
        (total - events, total - expected),
        (rows - size - total + events, rows - size - total + expected),
    )
    ratio = sum(rel_entr(np.maximum(seen, 0), np.maximum(due, 1e-9)) for seen, due in cells)
    return np.where(events > expected, 2 * ratio, 0)


def strength(inside: Mask, events: Mask, strata: Indices | None = None) -> float:
    """The `evidence` for one group."""
    if not len(events):
        return 0.0
    expected = means_within(np.zeros(len(events), np.intp) if strata is None else strata, events)
    seen, size = events[inside].sum(), inside.sum()
    return float(evidence(seen, expected[inside].sum(), size, events.sum(), len(events)))


def means_within(groups: Indices, values: Floats | Mask) -> Floats:
    return np.asarray((np.bincount(groups, values) / np.maximum(np.bincount(groups), 1))[groups])


def correlation(residuals: Floats, families: Indices) -> float:
    """Between two questions of one family."""
    sizes, sums, squares = np.bincount(families), np.bincount(families, residuals), residuals**2
    if not (pairs := sizes @ (sizes - 1)) or not squares.any():
        return 0.0
    return float(np.clip((sums @ sums - squares.sum()) / pairs / squares.mean(), 0, 1))


def _pooling(values: Floats, families: Indices) -> float:
    """How much larger the squares are once each family is added up."""
    sums = np.bincount(families, values)
    return float(sums @ sums / (values @ values)) if values.any() else 1.0


def _exact_p(inside: Mask, events: Mask, strata: Indices) -> float:
    """Fisher's test, with the strata's counts added up."""
    from scipy.special import gammaln

    def log_ways(size: int, chosen: Indices) -> Floats:
        return np.asarray(gammaln(size + 1) - gammaln(chosen + 1) - gammaln(size - chosen + 1))

    chances, least = np.ones(1), 0
    counts = (np.bincount(strata, own).astype(int) for own in (None, inside, events))
    for size, drawn, marked in zip(*counts, strict=True):
        possible = np.arange(max(drawn + marked - size, 0), min(drawn, marked) + 1)
        logs = log_ways(marked, possible) + log_ways(size - marked, drawn - possible)
        own = np.exp(logs - logs.max())
        chances, least = np.convolve(chances, own / own.sum()), least + possible[0]
    return min(float(chances[(inside & events).sum() - least :].sum()), 1.0)
