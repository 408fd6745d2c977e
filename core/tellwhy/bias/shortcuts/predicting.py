"""How well errors can be predicted at all, and how much of that the shortcuts explain."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tellwhy.bias.features import OPEN_ENDED, Features
from tellwhy.intervals import MASS, Floats, Indices, Interval, Mask

_FOLDS = 5
_SURER = 1.45  # a one-sided 1% in place of the interval's 5%, since it is the best of several
_MOST_QUESTIONS, _LEAST_OF_EACH = 5000, 10


@dataclass(frozen=True)
class Predictability:
    """Each figure is the chance that an error is ranked above a right answer: an AUC.

    `overall` is that of the best predictor, which went `by` states, features or shortcuts.
    """

    overall: Interval
    by: str
    shortcuts: Interval | None

    @property
    def beats_chance(self) -> bool:
        return self.overall.mean - 0.5 > _SURER * (self.overall.mean - self.overall.low)

    @property
    def explained(self) -> float | None:
        """The share of the way from chance to `overall` that the shortcuts go."""
        if not self.beats_chance:
            return None
        own = self.shortcuts.mean if self.shortcuts else 0.5
        return max(own - 0.5, 0) / (self.overall.mean - 0.5)


class Predictor:
    """Every question is scored by a fit that saw none of its family."""

    def __init__(self, features: Features, states: Any, wrong: Mask, families: Indices) -> None:
        # Families are numbered in a random order, so the first of them are a fair sample.
        self._rows = rows = np.argsort(families, kind="stable")[:_MOST_QUESTIONS]
        self._wrong, self._families = wrong[rows], families[rows]
        self._folds = [np.flatnonzero(self._families % _FOLDS == n) for n in range(_FOLDS)]
        self._found: dict[str, Interval] = {}
        least = min(self._wrong.sum(), (~self._wrong).sum())
        if least < _LEAST_OF_EACH or not all(map(len, self._folds)):
            return
        # Never both at once: the states hold the subject's answer, and the features the right one.
        if features.listed:
            self._found["features"] = self._auc(self._ridge(_crossed(features, rows), 30))
        if states is not None:
            own = states[rows] - states[rows].mean(axis=0)
            own /= np.maximum(own.std(axis=0), 1e-6)
            self._found["states"] = self._auc(self._ridge(own, own.shape[1]))

    def given(self, strata: Indices) -> Predictability | None:
        """`strata` tell which shortcuts each question has. None if there are too few questions."""
        if not self._found:
            return None
        found, own = dict(self._found), strata[self._rows]
        if own.any():
            scores = np.zeros(len(own))
            for fold in self._folds:
                seen = np.ones(len(own))
                seen[fold] = 0
                errors, sizes = np.bincount(own, seen * self._wrong), np.bincount(own, seen)
                scores[fold] = ((errors + errors.sum() / sizes.sum()) / (sizes + 1))[own[fold]]
            found["shortcuts"] = self._auc(scores)
        best = max(found, key=lambda name: found[name].mean)
        return Predictability(found[best], best, found.get("shortcuts"))

    def _ridge(self, table: Any, penalty: float) -> Floats:
        from sklearn.linear_model import Ridge

        scores = np.zeros(len(self._rows))
        for fold in self._folds:
            seen = np.setdiff1d(np.arange(len(scores)), fold)
            fitted = Ridge(penalty).fit(table[seen], self._wrong[seen].astype(table.dtype))
            scores[fold] = fitted.predict(table[fold])
        return scores

    def _auc(self, scores: Floats) -> Interval:
        """Within each fold, since their fits differ. The interval is DeLong's, by family."""
        from scipy.special import stdtrit

        wins, rivals = np.zeros(len(scores)), np.zeros(len(scores))
        for fold in self._folds:
            errors, rights = fold[self._wrong[fold]], fold[~self._wrong[fold]]
            for own, other, sign in ((errors, rights, 1), (rights, errors, -1)):
                ordered, values = np.sort(sign * scores[other]), sign * scores[own]
                wins[own] = (
                    ordered.searchsorted(values) + ordered.searchsorted(values, "right")
                ) / 2
                rivals[own] = len(other)
        if not rivals.any():
            return Interval(0.5, 0, 1)
        auc, pairs = float(wins.sum() / rivals.sum()), rivals.sum() / 2
        families = np.unique(self._families, return_inverse=True)[1]
        shifts = np.bincount(families, wins - auc * rivals) / pairs
        # Each fold's errors also train the others' fits, which at most doubles the variance.
        half = float(stdtrit(len(shifts) - 1, (1 + MASS) / 2) * np.sqrt(2 * shifts @ shifts))
        return Interval(auc, max(auc - half, 0), min(auc + half, 1))


def _crossed(features: Features, rows: Indices) -> Any:
    """With each plain feature again for each right answer, since a cue may cut both ways."""
    from scipy import sparse

    table = features.table[rows]
    plain = table[:, np.flatnonzero(~features.of_kind(*OPEN_ENDED))]
    answers = np.flatnonzero(features.of_kind("answer", "label")).tolist()
    crossed = (plain.multiply(features.holders(at)[rows, None]) for at in answers)
    return sparse.hstack([table, *crossed], format="csr")
