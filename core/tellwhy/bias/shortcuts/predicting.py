"""How well errors can be predicted at all, and how much of that the shortcuts explain."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tellwhy.bias.features import OPEN_ENDED, Features
from tellwhy.intervals import MASS, Floats, Indices, Interval, Mask

_FOLDS = 5
_SURER = 1.45  # a one-sided 1% in place of the interval's 5%, since it is the best of several
_MOST_QUESTIONS, _LEAST_OF_EACH = 5000, 10


@dataclass(frozen=True)
class Predictability:
    """`overall` is the chance that an error is ranked above a right answer: an AUC.

    It is that of the best predictor, which went `by` states, features or shortcuts. `explained` is
    the share of the way there from chance that the `shortcuts` go, or None if it is chance itself.
    """

    overall: Interval
    by: str
    shortcuts: Interval | None
    explained: Interval | None


class _Score(NamedTuple):
    """An AUC, and how far each family moves it."""

    mean: float
    shifts: Floats

    @property
    def interval(self) -> Interval:
        from scipy.special import stdtrit

        # Each fold's errors also train the others' fits, which at most doubles the variance.
        error = np.sqrt(2 * self.shifts @ self.shifts)
        half = float(stdtrit(len(self.shifts) - 1, (1 + MASS) / 2) * error)
        return Interval(self.mean, max(self.mean - half, 0), min(self.mean + half, 1))


class Predictor:
    """Every question is scored by a fit that saw none of its family."""

    def __init__(self, features: Features, states: Any, wrong: Mask, families: Indices) -> None:
        # Families are numbered in a random order, so the first of them are a fair sample.
        self._rows = rows = np.argsort(families, kind="stable")[:_MOST_QUESTIONS]
        self._wrong, self._families = wrong[rows], families[rows]
        self._folds = [np.flatnonzero(self._families % _FOLDS == n) for n in range(_FOLDS)]
        self._found: dict[str, _Score] = {}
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
        overall, named = found[best], found.get("shortcuts")
        explained, lead = None, overall.mean - 0.5
        if lead > _SURER * (overall.mean - overall.interval.low):
            mine = named or _Score(0.5, 0 * overall.shifts)
            share = max(mine.mean - 0.5, 0) / lead
            explained = _Score(share, (mine.shifts - share * overall.shifts) / lead).interval
        return Predictability(overall.interval, best, named.interval if named else None, explained)

    def _ridge(self, table: Any, penalty: float) -> Floats:
        from sklearn.linear_model import Ridge

        scores = np.zeros(len(self._rows))
        for fold in self._folds:
            seen = np.setdiff1d(np.arange(len(scores)), fold)
            fitted = Ridge(penalty).fit(table[seen], self._wrong[seen].astype(table.dtype))
            scores[fold] = fitted.predict(table[fold])
        return scores

    def _auc(self, scores: Floats) -> _Score:
        """Within each fold, since their fits differ. The shifts are DeLong's, by family."""
        wins, rivals = np.zeros(len(scores)), np.zeros(len(scores))
        for fold in self._folds:
            errors, rights = fold[self._wrong[fold]], fold[~self._wrong[fold]]
            for own, other, sign in ((errors, rights, 1), (rights, errors, -1)):
                ordered, values = np.sort(sign * scores[other]), sign * scores[own]
                wins[own] = (
                    ordered.searchsorted(values) + ordered.searchsorted(values, "right")
                ) / 2
                rivals[own] = len(other)
        total, families = max(rivals.sum(), 1), np.unique(self._families, return_inverse=True)[1]
        auc = float(wins.sum() / total) if rivals.any() else 0.5
        return _Score(auc, np.bincount(families, wins - auc * rivals) * 2 / total)


def _crossed(features: Features, rows: Indices) -> Any:
    """With each plain feature again for each right answer, since a cue may cut both ways."""
    from scipy import sparse

    table = features.table[rows]
    plain = table[:, np.flatnonzero(~features.of_kind(*OPEN_ENDED))]
    answers = np.flatnonzero(features.of_kind("answer", "label")).tolist()
    crossed = (plain.multiply(features.holders(at)[rows, None]) for at in answers)
    return sparse.hstack([table, *crossed], format="csr")
