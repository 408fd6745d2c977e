"""How well one labeller matches another: accuracy, precision, recall and kappa."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tellwhy.intervals import MASS, Floats, Interval

DRAWS = 2000
ENOUGH_LABELS = 20
_ENOUGH_OF_THE_RARER = 3


@dataclass(frozen=True)
class Agreement:
    """A measure is None where it is undefined, as recall is when the reference never says yes.

    `constant` is the accuracy of always giving the reference's commoner label.
    """

    labels: int
    accuracy: Interval
    precision: Interval | None
    recall: Interval | None
    kappa: Interval | None
    constant: float

    @property
    def no_better_than_constant(self) -> bool:
        """Nothing can beat a constant where the reference, too, hardly ever gives the other label.

        There a judge is blamed only for erring often.
        """
        accuracy = self.accuracy.mean
        varied = round((1 - self.constant) * self.labels) >= _ENOUGH_OF_THE_RARER
        failed = accuracy <= self.constant + 1e-9 if varied else accuracy < 0.5
        return self.labels >= ENOUGH_LABELS and failed


def agreement(labels: Iterable[tuple[str, bool, bool]]) -> Agreement | None:
    """Each label is (question, the reference's, the other's).

    Errors persist within a question, so the intervals are from a Bayesian bootstrap that
    reweights questions as well as labels, with Jeffreys' prior so that none has zero width.
    """
    tables: dict[str, Floats] = {}
    for question, reference, other in labels:
        tables.setdefault(question, np.zeros(4))[2 * reference + other] += 1
    if not tables:
        return None
    counts = np.array([tables[question] for question in sorted(tables)])
    random = np.random.default_rng(0)
    weights = random.dirichlet(np.ones(len(counts)), DRAWS) * len(counts)
    draws = _measures(random.gamma(weights @ counts + 0.5).T)
    total = counts.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        accuracy, *others = map(_interval, _measures(total), draws)
    commoner = max(total[:2].sum(), total[2:].sum())
    precision, recall, kappa = (None if np.isnan(one.mean) else one for one in others)
    return Agreement(
        int(total.sum()), accuracy, precision, recall, kappa, float(commoner / total.sum())
    )


def _measures(table: Floats) -> Floats:
    both_no, false_yes, false_no, both_yes = table / table.sum(axis=0)
    reference, other = false_no + both_yes, false_yes + both_yes
    accuracy = 1 - false_yes - false_no
    by_chance = reference * (both_no + false_no) + (both_no + false_yes) * other
    kappa = 1 - (false_yes + false_no) / by_chance
    return np.array([accuracy, both_yes / other, both_yes / reference, kappa])


def _interval(observed: float, draws: Floats) -> Interval:
    low, high = np.quantile(draws, [(1 - MASS) / 2, (1 + MASS) / 2])
    return Interval(float(observed), float(min(low, observed)), float(max(high, observed)))
