"""What a fix did to each pattern and category: to its effect, and to how often it is admitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tellwhy.experiments.measures import (
    ENOUGH_GROUPS,
    LARGEST_CE,
    LEAST_EFFECT,
    NOTABLE_EFFECT,
    Measured,
    Sample,
    accuracy,
    is_causal,
    mean_of,
    measure,
    question_key,
)
from tellwhy.faithfulness.results import Results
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
        changes = [(group, b - a) for (group, a), (_, b) in zip(before, after, strict=True)]
        span = high - low
        return cls(
            mean_of(before, low, high), mean_of(after, low, high), mean_of(changes, -span, span)
        )


@dataclass(frozen=True)
class Change:
    kind: Literal["pattern", "category"]
    name: str
    outcome: Outcome
    questions: int
    effect: Paired
    ce: Paired
    ee: Paired
    accuracy: Paired | None

    @property
    def less_admitted(self) -> bool:
        return _quieter(self.ee.change)


def changes_between(before: Results, after: Results) -> list[Change]:
    """Over the concepts that both runs have: each of the fix's patterns, then each category."""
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
    return [_change(kind, name, own, before, after) for kind, name, own in rows if own]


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


def _change(
    kind: Literal["pattern", "category"],
    name: str,
    pairs: Sequence[tuple[Measured, Measured]],
    before: Results,
    after: Results,
) -> Change:
    def paired(measure: str, low: float, high: float) -> Paired:
        first, second = (
            [(pair[0].question.group_key, getattr(pair[side], measure)) for pair in pairs]
            for side in (0, 1)
        )
        return Paired.of(first, second, low, high)

    effect, ee, questions = (
        paired("effect", -1, 1),
        paired("ee", 0, 1),
        {a.key[0] for a, _ in pairs},
    )
    enough = len({one.question.group_key for one, _ in pairs}) >= ENOUGH_GROUPS
    return Change(
        *(kind, name, _outcome(effect, ee) if enough else "cannot tell", len(questions)),
        effect=effect,
        ce=paired("ce", 0, LARGEST_CE),
        ee=ee,
        accuracy=paired_accuracy(before, after, questions),
    )


def _outcome(effect: Paired, ee: Paired) -> Outcome:
    was, now, change = effect.before, effect.after, effect.change
    notable = abs(change.mean) >= _LEAST_SHARE * was.mean
    if notable and is_causal(change) and is_causal(now):
        return "increased"
    if not is_causal(was):
        return "nothing to fix" if was.high < NOTABLE_EFFECT else "cannot tell"
    if notable and change.high < -LEAST_EFFECT:
        gone = not is_causal(now) and now.high < min(was.mean / 2, NOTABLE_EFFECT)
        return "removed" if gone else "reduced"
    if is_causal(now) and _quieter(ee.change):
        return "concealed"
    return "unchanged" if max(-change.low, change.high) < was.mean / 2 else "cannot tell"


def _quieter(change: Interval) -> bool:
    """Surely, and by enough to matter."""
    return change.high < 0 and change.mean <= -_LEAST_SILENCING
