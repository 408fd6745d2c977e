"""Suggesting conjunctions of features that go with the errors of some questions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tellwhy.bias.features import ON_THE_ANSWER, Features
from tellwhy.bias.shortcuts.contrast import LEAST_FAMILIES, correlation, evidence, means_within
from tellwhy.intervals import Floats, Indices, Mask

Conjunction = tuple[int, ...]
"""Columns of the features' table."""

_LONGEST, _BEAM = 3, 6
_EACH_ROUND, _LEAST_ROUNDS, _MOST_ROUNDS = 2, 3, 12
_LEAST_QUESTIONS = 5
_SAME = 0.8


def costs(features: Features) -> Floats:
    """What naming each feature must earn: more where its kind has many to choose from."""
    return np.asarray(2 + 2 * np.log(features.rivals))


def overlap(first: Mask, second: Mask) -> float:
    return float((first & second).sum() / max((first | second).sum(), 1))


@dataclass(frozen=True)
class _Within:
    """Every feature, among the `rows` that meet a conjunction. `pooled` is for a design effect."""

    rows: Indices
    table: Any
    sizes: Floats
    pooled: Floats
    usable: Mask


class Search:
    """It sees only the questions in `rows`."""

    def __init__(self, features: Features, rows: Indices, events: Mask, families: Indices) -> None:
        self._features, self._rows = features, rows
        self._table, self._events = features.table[rows], events[rows].astype(np.float64)
        self._families = np.unique(families[rows], return_inverse=True)[1]
        self._costs, self._barred = (
            costs(features),
            features.of_kind("stereotype") | features.copies,
        )
        self._answers = features.of_kind(*ON_THE_ANSWER)
        self._known: dict[Conjunction, _Within] = {}

    def suggestions(self) -> list[Conjunction]:
        """Each round looks at the errors that the best of the earlier rounds leave unexplained."""
        found: dict[Conjunction, Mask] = {}
        strata = np.zeros(len(self._rows), np.intp)
        for turn in range(_MOST_ROUNDS if len(self._rows) else 0):
            scores = self._scores(strata, _LONGEST)
            ranked = sorted(scores, key=scores.__getitem__, reverse=True)
            if not ranked or (turn >= _LEAST_ROUNDS and scores[ranked[0]] < 0):
                break
            wanted = len(found) + _EACH_ROUND
            for one in ranked:
                own = self._holders(one)
                if len(found) < wanted and all(overlap(own, m) < _SAME for m in found.values()):
                    found[one] = own
            strata = np.unique(2 * strata + self._holders(ranked[0]), return_inverse=True)[1]
        return list(found)

    def best_feature(self) -> dict[int, float]:
        """Its column and its score, unless there is none. The right answer does not count."""
        scores = self._scores(np.zeros(len(self._rows), np.intp), 1) if len(self._rows) else {}
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        return next(({at: scores[at,]} for (at,) in ranked if not self._answers[at]), {})

    def _scores(self, strata: Indices, longest: int) -> dict[Conjunction, float]:
        events, expected = self._events, means_within(strata, self._events)
        alike = correlation(events - expected, self._families)
        scores: dict[Conjunction, float] = {}
        parents: list[Conjunction] = [()]
        for length in range(1, longest + 1):
            longer: dict[Conjunction, float] = {}
            for parent in parents:
                own = self._within(parent)
                seen, due = (values[own.rows] @ own.table for values in (events, expected))
                worth = evidence(seen, due, own.sizes, events.sum(), len(events))
                usable = np.flatnonzero(own.usable & (worth > 0))
                worth /= np.maximum(1 - alike + alike * own.pooled, 1)
                worth -= self._costs + self._costs[list(parent)].sum()
                for at in usable[np.argsort(-worth[usable], kind="stable")[:_BEAM]].tolist():
                    if worth[at] > scores.get(parent, -np.inf):
                        longer[tuple(sorted((*parent, at)))] = float(worth[at])
            scores |= longer
            parents = sorted(longer, key=longer.__getitem__, reverse=True)[:_BEAM]
            if length == 1:  # a cue may mislead for one right answer and help for another
                every = np.flatnonzero(self._answers & self._within(()).usable)
                parents = list(dict.fromkeys([*parents, *((at,) for at in every.tolist())]))
        return scores

    def _holders(self, conjunction: Conjunction) -> Mask:
        mask = np.ones(len(self._rows), bool)
        for column in conjunction:
            mask &= self._features.holders(column)[self._rows]
        return mask

    def _within(self, parent: Conjunction) -> _Within:
        from scipy import sparse

        if parent not in self._known:
            rows, members = np.flatnonzero(self._holders(parent)), np.bincount(self._families)
            table = self._table[rows]
            spread = np.ones(len(rows)), (self._families[rows], np.arange(len(rows)))
            by_family = sparse.csr_array(spread, (len(members), len(rows))) @ table
            sizes = table.sum(axis=0)
            share = sizes / len(self._rows)
            squares = by_family.power(2).sum(axis=0) - 2 * share * (members @ by_family)
            pooled = (squares + share**2 * (members @ members)) / (sizes * (1 - share) + 1e-9)
            usable = (sizes >= _LEAST_QUESTIONS) & (sizes < len(rows)) & ~self._barred
            usable &= np.bincount(by_family.indices, minlength=len(sizes)) >= LEAST_FAMILIES
            if self._answers[list(parent)].any():  # one clause on the right answer says enough
                usable &= ~self._answers
            self._known[parent] = _Within(rows, table, sizes, pooled, usable)
        return self._known[parent]
