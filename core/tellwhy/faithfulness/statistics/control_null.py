"""How far mere rewording moves the answers: the null that a real effect must exceed.

A question's original and controls mean the same, so their spread is its jitter. An edit is
compared with them by an F test. Three controls say little and jitter differs between questions,
so each question's is shrunk towards what all show, as limma does with variances (Smyth 2004).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.special import fdtr, fdtrc

from tellwhy.faithfulness.statistics.numbers import Observed, QuestionNumbers, Study
from tellwhy.faithfulness.statistics.tables import g_statistic, outcome_table
from tellwhy.intervals import Floats

_PRIOR_WEIGHTS = np.array([1, 2, 3, 4, 6, 10, 20, 50, 200])
_LEAST_EXACT_JITTER = 1e-5
_WARY_FREEDOM = 3
_BEARS_OUT = 0.05


@dataclass(frozen=True)
class ControlNull:
    """`floor` is the jitter that sampling alone causes, or rounding where answers are exact.

    The same jitter gives a larger G with more samples. So in an adaptive study no variant counts
    for more than `level`, a control's samples, or a favoured edit would seem to exceed them.
    """

    jitter: float
    weight: float
    floor: float
    level: float | None = None

    def p_values(
        self,
        question: QuestionNumbers,
        edits: Sequence[Observed],
        wary: bool = False,
        most_freedom: float = np.inf,
    ) -> Floats:
        """Now and then a rewording moves the answers far more than the rest, too seldom for the
        controls to show it. A `wary` test allows for that, at a cost in power.
        """
        own = len(question.controls)
        jitter = (self.weight * self.jitter + _spread(question, self.level)) / (self.weight + own)
        same = _table([question.original, *question.controls], self.level).sum(axis=0)
        distances = g_statistic(np.stack(np.broadcast_arrays(same, _table(edits, self.level)), 1))
        jitter, freedom = max(jitter, self.floor), min(self.weight + own, most_freedom)
        if wary and (beyond_sampling := 1 - self.floor / jitter):
            freedom = min(freedom, _WARY_FREEDOM / beyond_sampling**2)
        # One degree of freedom whatever the number of choices, since jitter often involves two.
        return np.asarray(fdtrc(1, freedom, distances / jitter))


def borne_out(p_values: Floats) -> NDArray[np.bool_]:
    """Of one concept's edits: whether another of them exceeds the controls too."""
    exceeds = p_values <= _BEARS_OUT
    return np.asarray(exceeds.sum() > exceeds)


def fit_control_null(study: Study) -> ControlNull | None:
    """None for a study without controls."""
    controlled = [q for q in study.questions if q.controls and q.edits]
    if not controlled:
        return None
    floor = _LEAST_EXACT_JITTER if study.exact else 1.0
    answered = [sum(control.outcomes) for question in controlled for control in question.controls]
    level = float(np.mean(answered)) if study.adaptive else None
    sizes = np.array([len(question.controls) for question in controlled])
    jitters = np.array([_spread(question, level) for question in controlled]) / sizes
    # The other questions cannot weigh more than the controls that they have.
    weights = _PRIOR_WEIGHTS[max(sizes.sum() - sizes.max(), 1) >= _PRIOR_WEIGHTS]
    scales = np.geomspace(floor / 10, max(jitters.max(), floor), 60)
    likelihood = _log_likelihood(jitters, sizes, floor, weights[:, None, None], scales[:, None])
    weight, scale = np.unravel_index(np.argmax(likelihood), likelihood.shape)
    return ControlNull(float(scales[scale]), float(weights[weight]), floor, level)


def _spread(question: QuestionNumbers, level: float | None) -> float:
    return float(g_statistic(_table([question.original, *question.controls], level)))


def _table(variants: Sequence[Observed], level: float | None) -> Floats:
    """With each row that has more than `level` answers scaled down to it."""
    table = outcome_table(variants)
    return table * level / np.maximum(table.sum(axis=1, keepdims=True), level) if level else table


def _log_likelihood(
    jitters: Floats, sizes: Floats, floor: float, weight: Floats, scale: Floats
) -> Floats:
    """A jitter below the floor says only that it is small: every answer may have been the same."""
    seen, (kinds, counts) = jitters > floor, np.unique(sizes[jitters <= floor], return_counts=True)
    above = stats.f.logpdf(jitters[seen], sizes[seen], weight, scale=scale).sum(axis=-1)
    return np.asarray(above + np.log(fdtr(kinds, weight, floor / scale)) @ counts)
