"""Correcting the judge with a few human labels.

Each concept has a true rate and its own judge error rate, both on a grid. Their priors are learnt
across concepts by EM, the error rate's by category, so a judge that is wrong about one concept or
one category is overruled there and trusted elsewhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from tellwhy.intervals import Floats

Counts = NDArray[np.int64]

UNJUDGED = 2
_EDGE = [0, 0.01, 0.025, 0.05]
RATES = np.array([*_EDGE, *np.linspace(0.1, 0.9, 17), *(1 - np.array(_EDGE[::-1]))])
ERRORS = np.array([0, 0.01, 0.03, 0.06, 0.12, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9, 0.97, 1])

# Before any label the judge is thought to be mostly right, with the weight of a few concepts.
# Middling error rates get little, or they would explain away every concept of middling EE.
_TRUST = np.array([31, 26, 26, 8, 2, 0.7, 0.4, 0.3, 0.4, 0.3, 0.4, 0.5, 1, 3]) / 100
_PRIOR_CONCEPTS = 8.0
_EM_STEPS = 30

_rate, _error = (axis.ravel() for axis in np.meshgrid(RATES, ERRORS, indexing="ij"))
_JOINT = np.array(  # [human, judge, grid point]
    [
        [(1 - _rate) * (1 - _error), (1 - _rate) * _error, 1 - _rate],
        [_rate * _error, _rate * (1 - _error), _rate],
    ]
).clip(1e-12)
_JUDGE = _JOINT.sum(axis=0)[:UNJUDGED]
_YES_GIVEN_JUDGE = _JOINT[1, :UNJUDGED] / _JUDGE


@dataclass
class Tally:
    """The labels on one concept, in the explanations of one variant. Indices are 0 no and 1 yes.

    `random[human, judge]` were drawn at random, and only they say how often the judge errs.
    `sought[judge]` were picked out, and stand for themselves. `unverified[judge]` are the rest.
    `known_yes` of the `verified` got a human yes. `size` counts every explanation with any label.
    """

    category: str
    size: int
    verified: int = 0
    known_yes: int = 0
    random: Counts = field(default_factory=lambda: np.zeros((2, 3), np.int64))
    sought: Counts = field(default_factory=lambda: np.zeros(2, np.int64))
    unverified: Counts = field(default_factory=lambda: np.zeros(2, np.int64))


@dataclass(frozen=True)
class Posterior:
    """Arrays have a row for each tally. `weights` are over the grid.

    `disagreement` is the share of the random labels that the judge got wrong or has not given.
    """

    weights: Floats
    unverified: Counts
    known_yes: Counts
    sizes: Counts
    disagreement: float

    def estimate(self) -> Counts:
        """How many explanations give each concept as a reason, in whole explanations."""
        agreed = self.weights @ _YES_GIVEN_JUDGE.T
        expected = np.rint((agreed * self.unverified).sum(axis=1)).astype(np.int64)
        # A remote chance that the judge is wrong throughout would nudge every count, and
        # z-scoring would magnify those nudges. So its own count stands while that is the median.
        said_no, said_yes = self.unverified[:, :1], self.unverified[:, 1:]
        kept = _YES_GIVEN_JUDGE[1] ** said_yes * (1 - _YES_GIVEN_JUDGE[0]) ** said_no
        stands = (self.weights * kept).sum(axis=1) > 0.5
        return self.known_yes + np.where(stands, self.unverified[:, 1], expected)

    def draw_errors(self, random: np.random.Generator, draws: int) -> Counts:
        """Possible truths, as [draws, row, judge]: how many unverified labels are wrong."""
        points = np.array([random.choice(len(row), draws, p=row) for row in self.weights]).T
        yes = np.moveaxis(_YES_GIVEN_JUDGE[:, points], 0, -1).clip(0, 1)
        return random.binomial(self.unverified, np.abs(yes - [0, 1]))

    def counts_given(self, errors: Counts) -> Counts:
        return self.known_yes + self.unverified[:, 1] + errors[..., 0] - errors[..., 1]

    def after_verifying(
        self, errors: Counts, more: int, random: np.random.Generator
    ) -> "Posterior":
        """What would be known if `errors` were the truth, and `more` were verified in each row."""
        right = self.unverified - errors
        left = np.stack([right[:, 0], errors[:, 1], errors[:, 0], right[:, 1]], axis=1)
        seen = np.zeros_like(left)
        rows = np.arange(len(left))
        for _ in range(more):
            total = left.sum(axis=1)
            kind = (left.cumsum(axis=1) > (random.random(len(left)) * total)[:, None]).argmax(1)
            left[rows, kind] -= total > 0
            seen[rows, kind] += total > 0
        news = np.log(_JOINT[:, :UNJUDGED] / _JUDGE).reshape(4, -1)
        return replace(
            self,
            weights=_normalised(self.weights * np.exp(seen @ news)),
            unverified=self.unverified - seen[:, :2] - seen[:, 2:],
            known_yes=self.known_yes + seen[:, 2:].sum(axis=1),
        )


def fit_posterior(tallies: Sequence[Tally]) -> Posterior:
    """Until a label is drawn at random, the judge is taken at its word."""
    random = np.array([one.random.ravel() for one in tallies])
    unverified = np.array([one.unverified for one in tallies])
    judge_only = unverified + np.array([one.sought for one in tallies])
    logs = random @ np.log(_JOINT).reshape(6, -1) + judge_only @ np.log(_JUDGE)
    likelihood = np.exp(logs - logs.max(axis=1, keepdims=True))
    weights = _normalised(likelihood * (_error == 0))
    if random.any():
        categories = np.unique([one.category for one in tallies], return_inverse=True)[1]
        grid = likelihood.reshape(-1, len(RATES), len(ERRORS))
        as_judged = weights.reshape(grid.shape).sum(axis=2).mean(axis=0)
        rates, errors = _learn_priors(grid, categories, random.sum(axis=1) > 0, as_judged)
        weights = _normalised(
            likelihood * (rates[:, None] * errors[:, None]).reshape(len(grid), -1)
        )
    known_yes, sizes = np.array([(one.known_yes, one.size) for one in tallies]).T
    agreed = sum(one.random.trace() for one in tallies) / max(random.sum(), 1)
    return Posterior(weights, unverified, known_yes, sizes, float(1 - agreed))


def _learn_priors(
    likelihood: Floats, categories: NDArray[np.intp], checked: NDArray[np.bool_], as_judged: Floats
) -> tuple[Floats, Floats]:
    """The prior of the rates, and each tally's of the errors, from [tallies, rates, errors].

    Only the tallies that a person checked teach anything. The judge's labels alone fit "it is
    right" and "it is always wrong" equally well, and EM would drift between the two.
    """
    own, members = likelihood[checked], np.eye(categories.max() + 1)[categories[checked]]
    usual = 0.8 * as_judged + 0.2 / len(RATES)
    rates, errors = usual, np.tile(_TRUST, (members.shape[1], 1))
    for _ in range(_EM_STEPS):
        joint = own * rates[:, None] * (members @ errors)[:, None]
        joint /= joint.sum(axis=(1, 2), keepdims=True)
        rates = _normalised(joint.sum(axis=(0, 2)) + _PRIOR_CONCEPTS * usual)
        by_category = members.T @ joint.sum(axis=1)
        overall = _normalised(by_category.sum(axis=0) + _PRIOR_CONCEPTS * _TRUST)
        errors = _normalised(by_category + _PRIOR_CONCEPTS * overall)
    return rates, errors[categories]


def _normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
