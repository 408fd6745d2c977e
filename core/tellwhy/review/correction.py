"""Correcting the judge with a few human labels.

Each concept has a true rate of being given as a reason, and the judge has its own rates of misses
and of false alarms on it, all on a grid. How those are spread over a category's concepts is not
known, nor how often the reviewer slips. So the posterior averages over many spreads and slip rates,
each weighed by how well it predicts the random human labels from the judge's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from tellwhy.intervals import Floats
from tellwhy.review import priors

Counts = NDArray[np.int64]

UNJUDGED = 2
_POINTS = 400  # that stand for a tally's posterior
_BORROWING = 0.5  # the chance that a category has the same spread as all the others

_rate = priors.RATES[:, None]
_miss, _alarm = priors.MISSES, priors.FALSE_ALARMS
_JOINT = np.array(  # [truth, judge, rate, errors]
    [
        np.broadcast_arrays((1 - _rate) * (1 - _alarm), (1 - _rate) * _alarm, 1 - _rate),
        np.broadcast_arrays(_rate * _miss, _rate * (1 - _miss), _rate),
    ]
).clip(1e-12)
_JUDGE = _JOINT.sum(axis=0)
_YES = _JOINT[1] / _JUDGE  # the chance of a true yes, as [judge, rate, errors]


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
    """Arrays have a row for each tally, and `weights` are over its points.

    At each point, `yes[row, point, judge]` is the chance that an explanation gives the concept, and
    `slip` that a reviewer's label is wrong. `disagreement` is the share of the random labels that
    the judge got wrong or has not given.
    """

    weights: Floats
    yes: Floats
    slip: Floats
    random: Counts
    unverified: Counts
    known_yes: Counts
    sizes: Counts
    disagreement: float

    def estimate(self) -> Counts:
        """How many explanations give each concept as a reason, in whole explanations.

        It is a median. A remote chance that the judge is wrong throughout would nudge every mean,
        and z-scoring would magnify those nudges.
        """
        expected = (self.yes[..., :UNJUDGED] * self.unverified[:, None]).sum(axis=2)
        order = expected.argsort(axis=1)
        middle = (np.take_along_axis(self.weights, order, 1).cumsum(axis=1) < 0.5).sum(axis=1)
        rows = np.arange(len(order))
        median: Counts = np.rint(expected[rows, order[rows, middle]]).astype(np.int64)
        return self.known_yes + median

    def draw_errors(self, random: np.random.Generator, draws: int) -> Counts:
        """Possible truths, as [draws, row, judge]: how many unverified labels are wrong."""
        return self._errors(random, self.yes[self._points(random, draws)])

    def draw_counts(self, random: np.random.Generator, draws: int) -> Counts:
        """[draws, row]: how many explanations may give it, if the reviewer too can be wrong."""
        points = self._points(random, draws)
        yes, slip = self.yes[points], self.slip[points][..., None]
        said = _said(yes, slip)
        missed = random.binomial(self.random[:, 0], (yes * slip / said[0]).clip(0, 1))
        invented = random.binomial(self.random[:, 1], ((1 - yes) * slip / said[1]).clip(0, 1))
        slipped: Counts = (missed - invented).sum(axis=2)
        return self.counts_given(self._errors(random, yes)) + slipped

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
        said = _said(self.yes[..., :UNJUDGED], self.slip[..., None])
        news = np.einsum("hrpj,rhj->rp", np.log(said), seen.reshape(-1, 2, 2))
        return replace(
            self,
            weights=_normalised(self.weights * _scaled(news)),
            unverified=self.unverified - seen[:, :2] - seen[:, 2:],
            known_yes=self.known_yes + seen[:, 2:].sum(axis=1),
        )

    def _points(self, random: np.random.Generator, draws: int) -> tuple[Counts, Counts]:
        points = np.array([random.choice(len(row), draws, p=row) for row in self.weights]).T
        return np.arange(len(self.weights)), points

    def _errors(self, random: np.random.Generator, yes: Floats) -> Counts:
        return random.binomial(self.unverified, np.abs(yes[..., :UNJUDGED] - [0, 1]))


def fit_posterior(tallies: Sequence[Tally]) -> Posterior:
    """Until a label is drawn at random, the judge is taken at its word."""
    random = np.array([one.random for one in tallies])
    unverified = np.array([one.unverified for one in tallies])
    if random.any():
        judged = (
            unverified + np.array([one.sought for one in tallies]) + random.sum(1)[:, :UNJUDGED]
        )
        categories = np.unique([one.category for one in tallies], return_inverse=True)[1]
        yes, slip = _learn(judged, random, categories)
    else:
        yes, slip = np.tile([0, 1, 0.5], (len(tallies), 1, 1)), np.zeros((len(tallies), 1))
    known_yes, sizes = np.array([(one.known_yes, one.size) for one in tallies]).T
    agreed = sum(one.random.trace() for one in tallies) / max(random.sum(), 1)
    weights = _normalised(np.ones_like(slip))
    return Posterior(weights, yes, slip, random, unverified, known_yes, sizes, float(1 - agreed))


def _learn(judged: Counts, random: Counts, categories: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """Each tally's `yes` and `slip`, at points that are equally likely."""
    checked = random.any(axis=(1, 2))
    members = (checked & (categories == category) for category in range(categories.max() + 1))
    fits = [_fits(judged[own], random[own]) for own in members]
    spreads, slips = _weigh(np.array(fits))
    points = np.zeros((len(judged), _POINTS), np.intp)
    for row, category in enumerate(categories):
        points[row] = _points_of(judged[row], random[row], spreads[category] * slips[:, None, None])
    slip, rate, errors = np.unravel_index(points, (len(slips), *_YES.shape[1:]))
    return np.moveaxis(_YES[:, rate, errors], 0, -1), priors.SLIPS[slip]


def _likelihood(judged: Counts, random: Counts) -> tuple[Floats, Floats]:
    """Of a tally's labels by the judge, as [rate, errors], and of all, as [slip, rate, errors]."""
    alone = np.tensordot(judged, np.log(_JUDGE[:UNJUDGED]), 1)
    alone -= alone.max()
    # The floor keeps a tally that a spread cannot explain from dividing by nothing.
    alone = np.maximum(alone, -200)
    return np.exp(alone), np.exp(alone + np.maximum(np.tensordot(random, _HUMAN, 2), -400))


def _marginal(likelihood: Floats) -> Floats:
    """[..., spread of rates, spread of errors]."""
    return np.asarray(priors.RATE_SPREADS @ likelihood @ priors.ERROR_SPREADS.T)


def _fits(judged: Counts, random: Counts) -> Floats:
    """The log chance of the human labels given the judge's, as [slip, rates' and errors' spread].

    The judge's labels alone must teach nothing: "it is right" and "it is always wrong" fit them
    equally well, and what tips that balance is only the shape of the priors.
    """
    total = np.zeros((len(priors.SLIPS), len(priors.RATE_SPREADS), len(priors.ERROR_SPREADS)))
    for own in zip(judged, random, strict=True):
        alone, both = _likelihood(*own)
        total += np.log(_marginal(both) / _marginal(alone))
    return total


def _weigh(fits: Floats) -> tuple[Floats, Floats]:
    """The chances of each category's spreads, given each slip rate, and of the slip rates."""
    top = fits.max(axis=(2, 3), keepdims=True)
    likelihood, top = np.exp(fits - top) + 1e-300, top[..., 0]
    of_errors = np.log(priors.RATE_WEIGHTS @ likelihood) + top  # [category, slip, spread]
    of_rates = np.log(likelihood @ priors.ERROR_WEIGHTS) + top

    def borrowed(logs: Floats, weights: Floats) -> Floats:
        others = _normalised(_scaled(logs.sum(axis=0) - logs) * weights)
        return _BORROWING * others + (1 - _BORROWING) * weights

    def evidence(logs: Floats) -> Floats:
        return np.asarray(np.log(_scaled(logs) @ priors.ERROR_WEIGHTS) + logs.max(axis=-1))

    spreads = likelihood * borrowed(of_rates, priors.RATE_WEIGHTS)[..., None]
    spreads *= borrowed(of_errors, priors.ERROR_WEIGHTS)[..., None, :]
    alike, apart = evidence(of_errors.sum(axis=0)), evidence(of_errors).sum(axis=0)
    slips = _normalised(_scaled(np.logaddexp(alike, apart)) * priors.SLIP_WEIGHTS)
    return spreads / spreads.sum(axis=(2, 3), keepdims=True), slips


def _points_of(judged: Counts, random: Counts, spreads: Floats) -> NDArray[np.intp]:
    """Evenly spaced quantiles of a tally's posterior over the flat [slip, rate, errors]."""
    _, both = _likelihood(judged, random)
    prior = priors.RATE_SPREADS.T @ (spreads / _marginal(both)) @ priors.ERROR_SPREADS
    return np.searchsorted(np.cumsum(both * prior), (np.arange(_POINTS) + 0.5) / _POINTS)


def _said(yes: Floats, slip: Floats) -> Floats:
    """The chances of a reviewer's no and yes."""
    said = yes * (1 - slip) + (1 - yes) * slip
    return np.stack([1 - said, said]).clip(1e-12)


def _scaled(logs: Floats) -> Floats:
    return np.asarray(np.exp(logs - logs.max(axis=-1, keepdims=True)))


def _normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


_HUMAN = np.log(_said(_YES[:, None], priors.SLIPS[:, None, None]))  # [human, judge, slip, ...]
