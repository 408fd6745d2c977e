"""How unsure each CE still is, in closed form, and which variant's answers that is owed to.

Each variant's shares have a Dirichlet posterior. By the law of total variance, CE's variance is the
edits' part, with the original's log shares held at their means, plus the original's part.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, zeta

from tellwhy.intervals import Floats

Ints = NDArray[np.int64]

NO_CONCEPT = -1
PRIOR = 0.5
# The paper's N(0, 1) intercepts hold an original's rare choices about this firmly. With a half,
# choices that it never picks would draw samples that do little for the paper's estimate.
ORIGINAL_PRIOR = 3.0
RARE_SHARE = 0.02


@dataclass(frozen=True)
class Layout:
    """For each variant: its original's row, its concept's number, and how many choices it offers.

    Concepts are numbered from 0 across questions. Originals and controls have `NO_CONCEPT`.
    """

    original: Ints
    concept: Ints
    choices: Ints

    @property
    def is_original(self) -> NDArray[np.bool_]:
        return np.asarray(self.original == np.arange(len(self.original)))


class _Posterior:
    """`edits` are the rows of those that have a CE, and the arrays after it are by edit."""

    def __init__(self, layout: Layout, counts: Floats, original_prior: float) -> None:
        offered = np.arange(counts.shape[1]) < layout.choices[:, None]
        prior = np.where(layout.is_original, original_prior, PRIOR)[:, None]
        self.alpha: Floats = (counts + prior) * offered
        self.weight: Floats = self.alpha.sum(axis=1)
        answered = counts.sum(axis=1) > 0
        usable = (layout.concept != NO_CONCEPT) & answered & answered[layout.original]
        self.edits = np.flatnonzero(usable)
        self.concept, self.original = layout.concept[usable], layout.original[usable]
        self.siblings = np.bincount(self.concept)[self.concept]
        self.shares: Floats = self.alpha[usable] / self.weight[usable, None]
        mixtures = np.zeros((len(counts), counts.shape[1]))
        np.add.at(mixtures, self.concept, self.shares / self.siblings[:, None])
        self.mixture: Floats = mixtures[self.concept]  # the mean shares of its concept's edits

    def edits_part(self, log_shares: Floats) -> Floats:
        """The variance of each edit's term of its concept's CE: of Σ p (log p − `log_shares`)."""
        alpha, total = self.alpha[self.edits], self.weight[self.edits]
        terms = digamma(alpha + 1) - digamma(total[:, None] + 2) - log_shares
        linear = (alpha * terms).sum(axis=1)
        own = alpha * (terms**2 + 2 * terms + 1 / (alpha + 1) + (alpha + 1) * _trigamma(alpha + 2))
        square = (linear**2 + own.sum(axis=1)) / (total * (total + 1)) - _trigamma(total + 2)
        mean = linear / total + 1 / (total + 1)
        return np.asarray(np.maximum(square - mean**2, 0) / self.siblings**2)


def owed_variance(layout: Layout, counts: Floats) -> tuple[Floats, Floats]:
    """Each variant's part of the summed variances of CE, and its answers plus its prior.

    `counts` is [variants, choices].
    """
    fit = _Posterior(layout, counts, ORIGINAL_PRIOR)
    alpha, total = fit.alpha[fit.original], fit.weight[fit.original]
    alpha = np.where(alpha > 0, alpha, 1)  # an absent choice has no share, so any value will do
    own = fit.edits_part(digamma(alpha) - digamma(total[:, None]))
    # Each edit's term of the mean square of its concept's mixture.
    spread = (1 - fit.shares) / ((fit.weight[fit.edits] + 1) * fit.siblings)[:, None]
    squares = fit.shares * (fit.mixture + spread)
    shared = ((squares * _trigamma(alpha)).sum(axis=1) - _trigamma(total)) / fit.siblings
    owed = np.bincount(fit.edits, own, len(counts)) + np.bincount(fit.original, shared, len(counts))
    return owed.astype(np.float64), fit.weight


def deviations(layout: Layout, counts: Floats) -> Floats:
    """Each concept's standard deviation of CE, or 0 if it has no CE for want of answers.

    The original's shares are raised by `RARE_SHARE`. Otherwise no number of samples would pin down
    the log share of a choice that it never picks, and no precision would ever be reached.
    """
    fit = _Posterior(layout, counts, PRIOR)
    total = fit.weight[fit.original]
    shares = fit.alpha[fit.original] / total[:, None]
    own = fit.edits_part(np.log(shares + RARE_SHARE))
    slopes = fit.mixture / (shares + RARE_SHARE)  # the original's part is by the delta method
    shared = ((shares * slopes**2).sum(axis=1) - (shares * slopes).sum(axis=1) ** 2) / (total + 1)
    concepts = int(layout.concept.max(initial=NO_CONCEPT)) + 1
    variance = np.bincount(fit.concept, own + shared / fit.siblings, concepts)
    return np.asarray(np.sqrt(np.maximum(variance, 0.0)))


def _trigamma(values: Floats) -> Floats:
    return np.asarray(zeta(2, values))
