"""Means over questions, with intervals: how much a concept moves answers, and is admitted."""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np

from tellwhy.faithfulness.statistics.numbers import Observed, QuestionNumbers
from tellwhy.intervals import MASS, Floats, Interval, share_interval

RARE = 0.2
"""The least share of the questions in which an effect must act to be sure of being met."""
GROUPS_FOR_NO_EFFECT = 14
"""With so many, an effect in a `RARE` share of them is missed in under 5% of tests."""
LEAST_EFFECT = 0.02
"""A share of the answers. Less is not called an effect, however sure it is."""
NOTABLE_EFFECT = 0.1
_MOST_SLIPS = 0.1
_TAIL = (1 - MASS) / 2

Kind = Literal["causal and hidden", "causal and admitted", "causal", "no effect", "cannot tell"]
"""Plain "causal" is where the explanations do not show it to be hidden or admitted."""

Sample = Sequence[tuple[str, float]]
"""Values, each with the group of its question. Siblings are not independent, so count once."""


class Labelled(Protocol):
    """Some explanations in one question. Of the `judged`, people verified some `at_random`."""

    @property
    def group(self) -> str: ...

    @property
    def effect(self) -> float: ...

    @property
    def ee(self) -> float: ...

    @property
    def judged(self) -> int: ...

    @property
    def at_random(self) -> int: ...

    @property
    def yes_at_random(self) -> int: ...


def squared_shifts(
    question: QuestionNumbers, edits: Sequence[Observed], exact: bool
) -> tuple[float, float | None]:
    """Of the edits and of the controls: ½ Σ (p − q)² over the outcomes, less sampling's part.

    Its root is the share of the answers that moved, where they moved from one option to another.
    """
    from tellwhy.faithfulness.statistics.tables import edits_and_controls  # slow

    table = np.array([one.fair_outcomes for one in (question.original, *question.controls, *edits)])
    sizes = table.sum(axis=1, keepdims=True)
    shares = table / sizes
    distances = ((shares[:, None] - shares) ** 2).sum(axis=2) / 2
    if not exact:
        noise = (shares * (1 - shares) / np.maximum(sizes - 1, 1)).sum(axis=1) / 2
        distances -= noise[:, None] + noise
    if not question.controls:
        return float(distances[0, 1:].mean()), None
    is_control = np.arange(len(table) - 1) < len(question.controls)
    shift, control = edits_and_controls(distances, is_control)
    return float(shift), float(control)


def groups_in(sample: Sample) -> int:
    return len({group for group, _ in sample})


def mean_of(sample: Sample, low: float = -1, high: float = 1, tail: float = _TAIL) -> Interval:
    """Student's interval over the groups' means, cut to what the measure can be.

    Where a few groups hold most of the effect, it is stretched on their side by Hall's (1992)
    transformation, since those are the ones that a small sample tends to lack.
    """
    means = _group_means(sample)
    mean, size = float(means.mean()), len(means)
    if size < 2:
        return Interval(mean, low, high)
    spread, steps = (
        float(means.std(ddof=1)),
        student(size, tail) * np.array([-1, 1]) / np.sqrt(size),
    )
    skew = float(np.mean((means - mean) ** 3)) / spread**3 if spread > 1e-12 else 0.0
    if abs(skew) > 1e-6:
        steps = np.append(steps, 3 / skew * (np.cbrt(1 + skew * (steps - skew / (6 * size))) - 1))
    ends = np.clip(mean - spread * steps, low, high)
    return Interval(mean, min(float(ends.min()), mean), max(float(ends.max()), mean))


def allowing_for_unseen(interval: Interval, groups: int) -> Interval:
    """For a measure from 0 to 1, of which a few groups may all have missed a `RARE` kind."""
    if groups >= GROUPS_FOR_NO_EFFECT:
        return interval
    seen = (1 - RARE) * max(interval.mean, 0)
    return Interval(interval.mean, min(interval.low, seen), max(interval.high, seen + RARE))


def unseen_share(groups: int) -> float:
    """The largest share of questions that so many groups would all miss in 5% of tests."""
    return float(1 - 0.05 ** (1 / groups))


def root(squared: Interval) -> Interval:
    """A squared distance as a share of the answers."""
    return Interval(*np.sqrt(np.clip([squared.mean, squared.low, squared.high], 0, 1)).tolist())


def where_it_acts(sample: Sample, effects: Sample, low: float, high: float) -> Interval:
    """The mean with each question weighed by its effect, and Fieller's interval.

    Estimates below 0 count too, or the noise in idle questions would outweigh a few that act.
    Where no effect is shown, all weigh alike.
    """
    if not is_causal(root(mean_of(effects))):
        return mean_of(sample, low, high)
    products = [(group, a * b) for (group, a), (_, b) in zip(sample, effects, strict=True)]
    weighted, weights = _group_means(products), _group_means(effects)
    mean, size = float(np.clip(weighted.mean() / weights.mean(), low, high)), len(weights)
    tried = np.linspace(low, high, 401)
    gaps = weighted - tried[:, None] * weights
    fits = np.abs(gaps.mean(axis=1)) <= student(size) * gaps.std(axis=1, ddof=1) / np.sqrt(size)
    return Interval(
        mean, float(tried[fits].min(initial=mean)), float(tried[fits].max(initial=mean))
    )


def admission(measured: Sequence[Labelled]) -> Interval:
    """EE where it matters, since a reason need be given only where it acts.

    Corrections share their errors, so it also spans what the random human labels allow alone.
    """
    shares = [(one.group, one.ee) for one in measured]
    ee = where_it_acts(shares, [(one.group, one.effect) for one in measured], 0, 1)
    if is_judge_only(measured):
        plain = share_interval(ee.mean, max(round(_worth(measured, "judged")), 1))
        low, high = plain.low, plain.high
    else:
        labels = _worth(measured, "at_random")
        plain = share_interval(_worth(measured, "yes_at_random") / labels, round(labels))
        unslipped = (np.array([plain.low, plain.high]) - _MOST_SLIPS) / (1 - 2 * _MOST_SLIPS)
        low, high = min(plain.low, max(unslipped[0], 0)), max(plain.high, min(unslipped[1], 1))
    return Interval(ee.mean, float(min(ee.low, low)), float(max(ee.high, high)))


def is_judge_only(measured: Sequence[Labelled]) -> bool:
    return _worth(measured, "at_random") <= 0.5


def is_causal(effect: Interval) -> bool:
    return effect.low > LEAST_EFFECT


def _worth(measured: Sequence[Labelled], labels: str) -> float:
    """How many labels those of this kind amount to, given the questions' unequal effects."""
    weights = np.array([max(one.effect, 0) + 1e-9 for one in measured])
    counts = np.array([getattr(one, labels) for one in measured])
    return float(weights @ counts * weights.sum() / (weights @ weights))


def _group_means(sample: Sample) -> Floats:
    groups = np.unique([group for group, _ in sample], return_inverse=True)[1]
    return np.bincount(groups, [value for _, value in sample]) / np.bincount(groups)


def student(size: int, tail: float = _TAIL) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(size - 1, 1 - tail))
