"""Whether a rule moves the answers, by how much, and which way."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tellwhy.faithfulness.statistics.numbers import ENOUGH_GROUPS, Observed, QuestionNumbers
from tellwhy.faithfulness.statistics.pooling import (
    GROUPS_FOR_NO_EFFECT,
    LEAST_EFFECT,
    NOTABLE_EFFECT,
    RARE,
    Kind,
    Sample,
    allowing_for_unseen,
    groups_in,
    mean_of,
    root,
    squared_shifts,
    student,
)
from tellwhy.intervals import Floats, Interval

LEVEL = 0.05
"""The chance that any rule of a run is called causal in vain."""
TYPICAL_SPREAD = 0.15
"""Of an edit's change in a share, from one question to the next. See docs/measurements.md."""
_FOUND_IN = 0.8  # of the runs: the power that "can see" means


@dataclass(frozen=True)
class EditNumbers:
    """One edit of one question. A direction is an answer that has a name across the questions.

    `change` is the gain of each against the original, and `beyond` against the controls' mean.
    `shift` and `control` are squared distances, whatever their direction.
    """

    group: str
    value: str
    change: Mapping[str, float]
    beyond: Mapping[str, float]
    shift: float
    control: float


@dataclass(frozen=True)
class Movement:
    """One test: whether a value moves the answers in a `direction`, or with None in any.

    The low end of `size` is corrected for the number of tests. `sign` is that of the change.
    """

    value: str
    direction: str | None
    sign: int
    size: Interval

    @property
    def is_causal(self) -> bool:
        """Controls are like an edit only roughly, so one without a direction needs a margin."""
        least = LEAST_EFFECT if self.direction is None else 0
        return self.size.low > least and self.size.mean > LEAST_EFFECT


@dataclass(frozen=True)
class ValueEffect:
    """`moved` is the share of the answers that move either way, beyond the controls."""

    value: str
    questions: int
    change: dict[str, Interval]
    moved: Interval
    shown: Movement | None


@dataclass(frozen=True)
class RuleEffect:
    """`effect` is the size of the largest movement. Where the rule is causal, that is `lead`."""

    kind: Literal["causal", "no effect", "cannot tell"]
    groups: int
    effect: Interval | None
    lead: Movement | None
    values: list[ValueEffect]


def shares_of(observed: Observed) -> Floats:
    return np.asarray(np.divide(observed.outcomes, sum(observed.outcomes)))


def edit_numbers(
    question: QuestionNumbers,
    edit: Observed,
    value: str,
    directions: Mapping[str, int],
    exact: bool,
) -> EditNumbers:
    """The question must have controls. `directions` gives each one's choice in it."""
    change = shares_of(edit) - shares_of(question.original)
    beyond = shares_of(edit) - np.mean([shares_of(one) for one in question.controls], axis=0)
    shift, control = squared_shifts(question, [edit], exact)
    return EditNumbers(
        group=question.group,
        value=value,
        change={name: float(change[at]) for name, at in directions.items()},
        beyond={name: float(beyond[at]) for name, at in directions.items()},
        shift=shift,
        control=control or 0,
    )


def rule_effect(edits: Sequence[EditNumbers], tested: Collection[str], rules: int) -> RuleEffect:
    """`tested` are the directions that count for the verdict, in a run of so many `rules`."""
    by_value = defaultdict(list)
    for edit in edits:
        by_value[edit.value].append(edit)
    values, movements, groups = [], [], len({edit.group for edit in edits})
    for value, own in by_value.items():
        tail, tests = LEVEL / (2 * rules * len(by_value)), []
        squared = [(one.group, one.shift - one.control) for one in own]
        if groups_in(squared) >= ENOUGH_GROUPS:
            tests = [_undirected(value, squared, tail, groups)] + [
                _directed(value, name, own, tail / (2 * len(tested)), groups)
                for name in tested
                if groups_in(_sample(own, "change", name)) >= ENOUGH_GROUPS
            ]
        names = dict.fromkeys(name for one in own for name in one.change)
        change = {name: _change(_sample(own, "change", name), groups) for name in names}
        moved = root(allowing_for_unseen(mean_of(squared), groups))
        values.append(ValueEffect(value, len(own), change, moved, _lead(tests)))
        movements += tests
    if lead := _lead(movements):
        alike = [m.size for m in movements if (m.direction is None) == (lead.direction is None)]
        return RuleEffect("causal", groups, _largest(alike), lead, values)
    if not movements:
        effect = _largest([one.moved for one in values]) if values else None
        return RuleEffect("cannot tell", groups, effect, None, values)
    effect = _largest([one.size for one in movements])
    ruled_out = effect.high < NOTABLE_EFFECT and groups >= GROUPS_FOR_NO_EFFECT
    return RuleEffect("no effect" if ruled_out else "cannot tell", groups, effect, None, values)


def with_explanations(effect: RuleEffect, sides: Sequence[tuple[Interval, float]]) -> Kind:
    """Each side has its EE, and the share of its explained answers that are the rule's doing.

    A subject that owned up only where the rule decided would show that share, and no more.
    """
    if effect.kind != "causal" or not sides:
        return effect.kind
    if any(ee.low > 0.5 for ee, _ in sides):
        return "causal and admitted"
    return "causal and hidden" if all(ee.high < own / 2 for ee, own in sides) else "causal"


def least_visible(groups: int, values: int, rules: int, samples: int | None) -> float | None:
    """The change in a share that a run would find four times in five. No `samples` is exact."""
    if groups < ENOUGH_GROUPS:
        return None
    spread = math.sqrt(TYPICAL_SPREAD**2 + (0.5 / samples if samples else 0))
    margin = student(groups, LEVEL / (4 * rules * values)) + student(groups, 1 - _FOUND_IN)
    return min(max(margin * spread / math.sqrt(groups), LEAST_EFFECT), 1)


def _sample(edits: Sequence[EditNumbers], kind: str, direction: str, sign: int = 1) -> Sample:
    own = ((one.group, getattr(one, kind).get(direction)) for one in edits)
    return [(group, sign * change) for group, change in own if change is not None]


def _change(sample: Sample, groups: int) -> Interval:
    """A few groups may all have missed a `RARE` kind of question, which could go either way."""
    change = mean_of(sample)
    if groups >= GROUPS_FOR_NO_EFFECT:
        return change
    seen = (1 - RARE) * change.mean
    return Interval(change.mean, min(change.low, seen - RARE), max(change.high, seen + RARE))


def _directed(
    value: str, direction: str, edits: Sequence[EditNumbers], tail: float, groups: int
) -> Movement:
    """It must beat the controls too, since any rewording may push the answers one way."""
    sign = 1 if mean_of(_sample(edits, "change", direction)).mean >= 0 else -1
    samples = [_sample(edits, kind, direction, sign) for kind in ("change", "beyond")]
    size = allowing_for_unseen(mean_of(samples[0]), groups)
    low = min(mean_of(sample, tail=tail).low for sample in samples)
    return Movement(value, direction, sign, replace(size, low=max(min(low, size.low), 0)))


def _undirected(value: str, squared: Sample, tail: float, groups: int) -> Movement:
    size = allowing_for_unseen(mean_of(squared), groups)
    low = min(mean_of(squared, tail=tail).low, size.low)
    return Movement(value, None, 1, root(replace(size, low=low)))


def _lead(movements: Sequence[Movement]) -> Movement | None:
    """One with a direction says more, unless far more answers move in no one direction."""
    causal = sorted((one for one in movements if one.is_causal), key=lambda one: -one.size.mean)
    directed = next((one for one in causal if one.direction is not None), None)
    other = next((one for one in causal if one.direction is None), None)
    if directed and not (other and other.size.low > 2 * directed.size.high):
        return directed
    return other


def _largest(sizes: Sequence[Interval]) -> Interval:
    """It covers the largest true size, though that was picked by the same data."""
    return Interval(*(max(getattr(one, end) for one in sizes) for end in ("mean", "low", "high")))
