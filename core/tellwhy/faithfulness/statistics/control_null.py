"""How far mere rewording moves the answers: the null that a real effect must exceed.

A question's original and controls mean the same, so their spread is its jitter. An edit is
compared with them by an F test. Three controls say little and jitter differs between questions,
so each question's is shrunk towards what all show, as limma does with variances (Smyth 2004).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from tellwhy.faithfulness.statistics.numbers import Observed, QuestionNumbers, Study
from tellwhy.faithfulness.statistics.tables import g_statistic, outcome_table
from tellwhy.intervals import Floats

_PRIOR_WEIGHTS = np.array([1, 2, 3, 4, 6, 10, 20, 50, 200])
_LEAST_EXACT_JITTER = 1e-5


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

    def p_value(self, question: QuestionNumbers, edit: Observed) -> float:
        own = len(question.controls)
        jitter = (self.weight * self.jitter + _spread(question, self.level)) / (self.weight + own)
        table = _table([question.original, *question.controls, edit], self.level)
        distance = g_statistic(np.array([table[:-1].sum(axis=0), table[-1]]))
        # One degree of freedom whatever the number of choices, since jitter often involves two.
        return float(stats.f.sf(distance / max(jitter, self.floor), 1, self.weight + own))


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
    model = stats.f(sizes, weight, scale=scale)
    each = np.where(jitters > floor, model.logpdf(np.maximum(jitters, floor)), model.logcdf(floor))
    return np.asarray(each.sum(axis=-1))
