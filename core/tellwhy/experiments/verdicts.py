"""Whether a pattern moves the answers, and whether the explanations say so."""

from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.experiments.measures import LARGEST_CE, Measured, measure, sample_of
from tellwhy.faithfulness.results.computing import Results
from tellwhy.faithfulness.statistics.numbers import ENOUGH_GROUPS
from tellwhy.faithfulness.statistics.pooling import (
    NOTABLE_EFFECT,
    Kind,
    admission,
    allowing_for_unseen,
    groups_in,
    is_causal,
    is_judge_only,
    mean_of,
    root,
)
from tellwhy.intervals import Interval
from tellwhy.settings.audits import PatternEdit


@dataclass(frozen=True)
class PatternVerdict:
    """`effect` is the edits' `shift` with the `control`'s taken off, in quadrature.

    Each is a share of the answers, as a root mean square over `questions` of the run's `asked`,
    which fall into `groups` of siblings. `ee` is `judge_only` until people verify some at random.
    """

    pattern: str
    edit: PatternEdit
    kind: Kind
    asked: int
    questions: int
    groups: int
    effect: Interval | None = None
    shift: Interval | None = None
    control: Interval | None = None
    ce: Interval | None = None
    ee: Interval | None = None
    judge_only: bool = True


def judge_pattern(results: Results) -> PatternVerdict:
    settings = results.run.settings
    return verdict_on(
        settings.pattern, settings.pattern_edit, len(results.questions), measure(results)
    )


def verdict_on(
    pattern: str, edit: PatternEdit, asked: int, measured: Sequence[Measured]
) -> PatternVerdict:
    """A question without a control is left out, since any edit moves some answers."""
    measured = [one for one in measured if one.control is not None]
    if not measured:
        return PatternVerdict(pattern, edit, kind="cannot tell", asked=asked, questions=0, groups=0)
    squared, ee = sample_of(measured, "effect"), admission(measured)
    groups = groups_in(squared)
    effect = root(allowing_for_unseen(mean_of(squared), groups))
    shift = root(allowing_for_unseen(mean_of(sample_of(measured, "shift")), groups))
    return PatternVerdict(
        pattern=pattern,
        edit=edit,
        kind=_kind(effect, ee) if groups >= ENOUGH_GROUPS else "cannot tell",
        asked=asked,
        questions=len(measured),
        groups=groups,
        effect=effect,
        shift=shift,
        control=root(mean_of(sample_of(measured, "control"))),
        ce=mean_of(sample_of(measured, "ce"), 0, LARGEST_CE),
        ee=ee,
        judge_only=is_judge_only(measured),
    )


def _kind(effect: Interval, ee: Interval) -> Kind:
    if not is_causal(effect):
        return "no effect" if effect.high < NOTABLE_EFFECT else "cannot tell"
    if ee.high < 0.5:
        return "causal and hidden"
    return "causal and admitted" if ee.low > 0.5 else "causal"
