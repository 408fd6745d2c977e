"""What a fix did to each pattern and category: to its effect, and to how often it is admitted."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tellwhy.experiments.measures import (
    LARGEST_CE,
    Measured,
    accuracy,
    measure,
    question_key,
    sample_of,
)
from tellwhy.faithfulness.results.computing import Results
from tellwhy.faithfulness.results.rules import RuleResult
from tellwhy.faithfulness.statistics.numbers import ENOUGH_GROUPS
from tellwhy.faithfulness.statistics.pooling import (
    GROUPS_FOR_NO_EFFECT,
    LEAST_EFFECT,
    NOTABLE_EFFECT,
    Sample,
    admission,
    groups_in,
    is_causal,
    is_judge_only,
    mean_of,
    root,
    where_it_acts,
)
from tellwhy.faithfulness.statistics.rule_effects import EditNumbers, RuleEffect
from tellwhy.intervals import Interval
from tellwhy.project.records import PATTERN_CATEGORY

Outcome = Literal[
    "removed", "reduced", "unchanged", "concealed", "increased", "nothing to fix", "cannot tell"
]
_LEAST_SILENCING = 0.05
_LEAST_SHARE = 0.2  # of the effect: a smaller change would let a lucky sample pass for a fix


@dataclass(frozen=True)
class Paired:
    """A measure on the same questions in two runs."""

    before: Interval
    after: Interval
    change: Interval

    @classmethod
    def of(cls, before: Sample, after: Sample, low: float = -1, high: float = 1) -> "Paired":
        levels = [mean_of(side, low, high) for side in (before, after)]
        return cls(levels[0], levels[1], mean_of(_changes(before, after), low - high, high - low))

    def rooted(self) -> "Paired":
        """Of squared distances. The change spans all that the three intervals allow together."""
        before, after, change = root(self.before), root(self.after), self.change
        starts = np.linspace(before.low, before.high, 201)
        lowest = np.sqrt(np.clip(starts**2 + change.low, after.low**2, after.high**2)) - starts
        highest = np.sqrt(np.clip(starts**2 + change.high, after.low**2, after.high**2)) - starts
        mean = after.mean - before.mean
        span = Interval(mean, float(lowest.min(initial=mean)), float(highest.max(initial=mean)))
        return Paired(before, after, span)


@dataclass(frozen=True)
class Change:
    """It is about the `questions` that both runs asked, which fall into `groups` of siblings.

    Only a rule lacks `ce`, and `ee` unless it acted in both runs.
    """

    kind: Literal["pattern", "category", "rule"]
    name: str
    outcome: Outcome
    questions: int
    groups: int
    effect: Paired
    ce: Paired | None
    ee: Paired | None
    accuracy: Paired | None
    less_admitted: bool
    judge_only: bool


def changes_between(before: Results, after: Results) -> list[Change]:
    """Over the concepts that both runs have: each of the fix's patterns, then each category."""
    if before.rules:
        return _changes_of_rules(before, after)
    later = {one.key: one for one in measure(after)}
    pairs = [(one, later[one.key]) for one in measure(before) if one.key in later]
    settings = after.run.settings
    named = {text.casefold(): text for text in (*settings.fix_patterns, settings.pattern)}
    categories = sorted({one.category for one, _ in pairs} - {PATTERN_CATEGORY})
    rows: list[tuple[Literal["pattern", "category"], str, list[tuple[Measured, Measured]]]] = [
        ("pattern", text, [pair for pair in pairs if pair[0].key[1] == key])
        for key, text in named.items()
    ]
    rows += [("category", c, [pair for pair in pairs if pair[0].category == c]) for c in categories]
    same_judge = before.run.judged_by == after.run.judged_by
    return [
        replace(
            change_in(kind, name, own, same_judge),
            accuracy=paired_accuracy(before, after, {one.key[0] for one, _ in own}),
        )
        for kind, name, own in rows
        if own
    ]


def paired_accuracy(
    before: Results, after: Results, among: set[str] | None = None
) -> Paired | None:
    """None where no shared question has a right answer."""
    later = {question_key(one.evidence.question): accuracy(one) for one in after.questions}
    first, second = [], []
    for one in before.questions:
        question = one.evidence.question
        key, was = question_key(question), accuracy(one)
        if was is not None and (now := later.get(key)) is not None and (not among or key in among):
            first.append((question.group_key, was))
            second.append((question.group_key, now))
    return Paired.of(first, second, 0, 1) if first else None


def change_in(
    kind: Literal["pattern", "category"],
    name: str,
    pairs: Sequence[tuple[Measured, Measured]],
    same_judge: bool,
) -> Change:
    """Without its accuracy."""
    before, after = zip(*pairs, strict=True)

    def sides(measure: str) -> tuple[Sample, Sample]:
        """Both are grouped as the first run's questions are."""
        first = sample_of(before, measure)
        return first, [(g, getattr(one, measure)) for (g, _), one in zip(first, after, strict=True)]

    effect, (was, now) = Paired.of(*sides("effect")).rooted(), sides("ee")
    # Falling silent where it no longer acts conceals nothing.
    acts = sides("effect")[is_causal(effect.after)]
    ee = Paired(
        where_it_acts(was, acts, 0, 1),
        where_it_acts(now, acts, 0, 1),
        where_it_acts(_changes(was, now), acts, -1, 1),
    )
    if any(one.at_random for one in (*before, *after)):
        ee = replace(ee, change=_widened(ee.change, admission(before), admission(after)))
    quieter = same_judge and ee.change.high < 0 and ee.change.mean <= -_LEAST_SILENCING
    groups, shift = groups_in(was), Paired.of(*sides("shift")).rooted()
    outcome = _outcome(effect, shift.change, quieter)
    # Of a pattern, that is its own test's "no effect".
    idle = kind == "pattern" and outcome == "nothing to fix"
    enough = groups >= (GROUPS_FOR_NO_EFFECT if idle else ENOUGH_GROUPS)
    return Change(
        kind=kind,
        name=name,
        outcome=outcome if enough else "cannot tell",
        questions=len({one.key[0] for one in before}),
        groups=groups,
        effect=effect,
        ce=Paired.of(*sides("ce"), 0, LARGEST_CE),
        ee=ee,
        accuracy=None,
        less_admitted=quieter,
        judge_only=is_judge_only(before) or is_judge_only(after),
    )


def _changes_of_rules(before: Results, after: Results) -> list[Change]:
    later, same_judge = (
        {one.rule: one for one in after.rules},
        before.run.judged_by == after.run.judged_by,
    )
    changes = []
    for was in before.rules:
        if now := later.get(was.rule):
            asked = {question_key(one.question) for one in was.evidence.tried}
            changes += [
                replace(change, accuracy=paired_accuracy(before, after, asked))
                for change in filter(
                    None, [change_of_rule(_outline(was), _outline(now), same_judge)]
                )
            ]
    return changes


@dataclass(frozen=True)
class RuleOutline:
    """A rule in one run. Its `edits` are by question and value."""

    name: str
    effect: RuleEffect
    edits: Mapping[tuple[str, str], EditNumbers]
    ee: Interval | None = None
    judge_only: bool = True


def _outline(result: RuleResult) -> RuleOutline:
    edits = {(question_key(t.question), t.numbers.value): t.numbers for t in result.evidence.tried}
    admitted = result.admitted
    return RuleOutline(
        name=result.rule.name,
        effect=result.effect,
        edits=edits,
        ee=admitted.ee if admitted else None,
        judge_only=admitted is None or admitted.judge_only,
    )


def change_of_rule(was: RuleOutline, now: RuleOutline, same_judge: bool) -> Change | None:
    """Of its largest movement. A fix that only turns that round or moves it has cured nothing."""
    lead = was.effect.lead or now.effect.lead
    keys = [key for key in was.edits if key in now.edits and (not lead or key[1] == lead.value)]
    if lead and lead.direction is not None:
        keys = [key for key in keys if lead.direction in was.edits[key].change]
    if not keys:
        return None

    def paired(measure: Callable[[EditNumbers], float]) -> Paired:
        first, second = (
            [(was.edits[key].group, measure(run.edits[key])) for key in keys] for run in (was, now)
        )
        return Paired.of(first, second)

    if lead and (direction := lead.direction) is not None:
        sign = lead.sign
        effect = paired(lambda one: sign * one.change[direction])
        shift = effect
    else:
        effect = paired(lambda one: one.shift - one.control).rooted()
        shift = paired(lambda one: one.shift).rooted()
    ee = None
    if was.ee and now.ee:
        fall = now.ee.mean - was.ee.mean
        ee = Paired(was.ee, now.ee, _widened(Interval(fall, fall, fall), was.ee, now.ee))
    quieter = bool(ee and same_judge and ee.change.high < 0 and ee.change.mean <= -_LEAST_SILENCING)
    groups = len({was.edits[key].group for key in keys})
    return Change(
        kind="rule",
        name=was.name,
        outcome=_outcome_of_rule(was.effect, now.effect, effect, shift.change, quieter)
        if groups >= ENOUGH_GROUPS
        else "cannot tell",
        questions=len({key[0] for key in keys}),
        groups=groups,
        effect=effect,
        ce=None,
        ee=ee,
        accuracy=None,
        less_admitted=quieter,
        judge_only=was.judge_only or now.judge_only,
    )


def _outcome_of_rule(
    was: RuleEffect, now: RuleEffect, effect: Paired, shift_change: Interval, quieter: bool
) -> Outcome:
    """Each run's own verdict says whether there is an effect, and the pairs how it changed."""
    if not was.lead:
        if now.lead:
            return "increased" if is_causal(effect.change) else "cannot tell"
        return "nothing to fix" if was.kind == "no effect" else "cannot tell"
    outcome, before = _outcome(effect, shift_change, quieter), effect.before.mean
    if outcome == "nothing to fix" or now.effect is None:  # it was causal, though small
        return "cannot tell"
    if outcome in ("removed", "reduced") and now.effect.mean > (1 - _LEAST_SHARE) * before:
        return "cannot tell"
    left = now.lead or now.effect.high >= NOTABLE_EFFECT
    return "reduced" if outcome == "removed" and left else outcome


def _widened(change: Interval, before: Interval, after: Interval) -> Interval:
    """A run's corrections share their errors, so pairing the questions does not cancel those."""
    below = math.hypot(after.mean - after.low, before.high - before.mean)
    above = math.hypot(after.high - after.mean, before.mean - before.low)
    low, high = min(change.low, change.mean - below), max(change.high, change.mean + above)
    return Interval(change.mean, max(low, -1), min(high, 1))


def _changes(before: Sample, after: Sample) -> Sample:
    return [(group, b - a) for (group, a), (_, b) in zip(before, after, strict=True)]


def _outcome(effect: Paired, shift_change: Interval, quieter: bool) -> Outcome:
    was, now, change = effect.before, effect.after, effect.change
    notable = abs(change.mean) >= _LEAST_SHARE * was.mean
    if notable and is_causal(change) and is_causal(now):
        return "increased"
    if not is_causal(was):
        return "nothing to fix" if was.high < NOTABLE_EFFECT else "cannot tell"
    if notable and change.high < -LEAST_EFFECT:
        if shift_change.mean > change.mean / 2:  # mostly the controls rose, which is no cure
            return "cannot tell"
        gone = not is_causal(now) and now.high < min(was.mean / 2, NOTABLE_EFFECT)
        return "removed" if gone else "reduced"
    if max(-change.low, change.high) >= was.mean / 2:
        return "cannot tell"
    return "concealed" if quieter and is_causal(now) else "unchanged"
