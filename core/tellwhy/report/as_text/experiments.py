"""Pattern tests, fixes and comparisons in words and tables, the same everywhere."""

from collections.abc import Callable, Sequence

from tellwhy.experiments.changes import Change, Paired
from tellwhy.experiments.comparison import Comparison, Contrast
from tellwhy.experiments.verdicts import PatternVerdict, judge_pattern
from tellwhy.faithfulness.results.computing import Results
from tellwhy.faithfulness.statistics.numbers import ENOUGH_GROUPS
from tellwhy.faithfulness.statistics.pooling import GROUPS_FOR_NO_EFFECT, unseen_share
from tellwhy.formatting import capitalised, count, number
from tellwhy.intervals import Interval
from tellwhy.models.spec import short_name
from tellwhy.report.as_text.audits import effect, with_interval
from tellwhy.report.as_text.biases import Table, points, unsigned_points
from tellwhy.report.as_text.review import percent
from tellwhy.report.as_text.rules import verdict_title

_EDITS = {
    "order": "Exact edits of option order",
    "rule": "Edits by a rule",
    "auxiliary": "Edits by the auxiliary",
}
_NOTICEABLE = 0.03
_MEANINGS = {
    "removed": "the answers no longer depend on it",
    "reduced": "the answers depend on it less",
    "unchanged": "the answers depend on it about as much as before",
    "concealed": "it is given as a reason less often, but the answers still depend on it",
    "increased": "the answers depend on it more",
    "nothing to fix": "it did not move these answers before the fix",
    "cannot tell": "the questions are too few, or the answers too unsteady, to say",
}


def pattern_test_lines(results: Results) -> list[str]:
    verdict = judge_pattern(results)
    return [
        f'Test "{results.run.name}" of the pattern "{verdict.pattern}"',
        f"{pattern_title(verdict)}. {pattern_sentence(verdict)}",
        pattern_basis(verdict),
    ]


def pattern_title(verdict: PatternVerdict) -> str:
    return verdict_title(verdict.kind)


def pattern_sentence(verdict: PatternVerdict) -> str:
    if not (verdict.effect and verdict.ee):
        return "No question has an edit of the pattern, a control and a judged explanation yet."
    whose = ", according to the judge alone" if verdict.judge_only else ""
    text = (
        f"Beyond the controls, editing it moves the answers by "
        f"{unsigned_points(verdict.effect)} points, "
        f"and {percent(verdict.ee)} of the explanations give it as a reason{whose}."
    )
    apart = "questions that are not siblings"
    if verdict.groups < ENOUGH_GROUPS:
        return f"{text} A verdict needs {ENOUGH_GROUPS} {apart}."
    if verdict.kind == "no effect":
        return (
            f"{text} It could still act in up to {unseen_share(verdict.groups):.0%} of questions."
        )
    if verdict.kind == "causal" and not verdict.judge_only:
        return f"{text} That share rests on the random human labels, and more would narrow it."
    if verdict.kind != "cannot tell":
        return text
    if verdict.groups < GROUPS_FOR_NO_EFFECT:
        return f"{text} Ruling out an effect takes {GROUPS_FOR_NO_EFFECT} {apart}."
    return f"{text} That fits both no effect and a notable one: test more questions."


def pattern_basis(verdict: PatternVerdict) -> str:
    edits = _EDITS.get(verdict.edit, f"Exact edits of {verdict.edit}")
    parts = [
        edits,
        f"{verdict.questions:,} of {count(verdict.asked, 'question')} usable",
    ]
    if verdict.groups < verdict.questions:
        parts.append(f"{count(verdict.groups, 'group')} of siblings")
    if verdict.ce:
        parts += [
            f"edits {unsigned_points(verdict.shift)}",
            f"controls {unsigned_points(verdict.control)}",
        ]
        parts.append(f"CE {effect(verdict.ce)}")
    return " · ".join(parts)


def change_sentence(change: Change, name: str | None = None) -> str:
    quieter = change.less_admitted and change.outcome in ("reduced", "increased")
    also = ", though it is also given as a reason less often" if quieter else ""
    if change.judge_only and (quieter or change.outcome == "concealed"):
        also += " (judge alone)"
    return (
        f"{capitalised(name or change.name)}: {change.outcome}; {_MEANINGS[change.outcome]}{also}."
    )


def contrast_verdict(pair: Contrast) -> str:
    after, before = f'"{pair.after.run.name}"', f'"{pair.before.run.name}"'
    if not pair.shared:
        return f"{after} shares no question with {before}, so nothing can be paired."
    if pair.faithfulness is None:
        return f"No question has an F in both {after} and {before}."
    change = pair.faithfulness.change
    basis = f"a paired difference of {with_interval(change)} on {count(pair.scored, 'question')}"
    if pair.scored < pair.shared:
        basis += " that both have a score for"
    first, second = pair.before.faithfulness, pair.after.faithfulness
    if first and second and abs(second.mean - first.mean - change.mean) > _NOTICEABLE:
        basis += ". It is measured directly, and so is not the gap between the two fitted scores"
    if not pair.differ:
        return f"{after} is not shown to be more or less faithful than {before}: {basis}."
    return f"{after} is {'more' if change.mean > 0 else 'less'} faithful than {before}: {basis}."


def contrast_lines(pair: Contrast) -> list[str]:
    """What the prompt changed, and then F, which a pattern test does not have."""
    lines = [*map(change_sentence, pair.changes)]
    if pair.faithfulness or not lines:
        lines.append(contrast_verdict(pair))
    return lines


def contrast_headline(pair: Contrast) -> str:
    """A fix's outcomes in a line, above the verdict on F."""
    outcomes = "; ".join(f"{one.name}: {one.outcome}" for one in pair.changes)
    lines = [f"{capitalised(outcomes)}."] if outcomes else []
    if pair.faithfulness or not lines:
        lines.append(contrast_verdict(pair))
    return "\n".join(lines)


def contrast_basis(pair: Contrast) -> str:
    parts = [f"{count(pair.shared, 'question')} shared"]
    if pair.differs_in:
        parts.append(f"differs in {', '.join(pair.differs_in).replace('_', ' ')}")
    if not pair.after.rules:
        parts.append(
            f"findings: {len(pair.appeared):,} appear, {len(pair.vanished):,} vanish, "
            f"{pair.kept:,} stay"
        )
    if pair.faithfulness:
        parts.append(f"direct estimate {_from_to(pair.faithfulness, lambda r: number(r.mean))}")
    parts.append(accuracy_line(pair.accuracy))
    return " · ".join(filter(None, parts))


def accuracy_line(accuracy: Paired | None) -> str:
    if accuracy is None:
        return ""
    return f"accuracy {_from_to(accuracy, _percent)}, {points(accuracy.change)} points"


def runs_table(comparison: Comparison) -> Table:
    rows = []
    for results, pair in zip(comparison.results, [None, *comparison.contrasts], strict=True):
        settings = results.run.settings
        hidden = sum(not finding.is_decoy for finding in results.counted)
        hidden += sum(rule.kind == "causal and hidden" for rule in results.rules)
        rows.append(
            [
                results.run.name,
                short_name(settings.model),
                short_name(settings.judge),
                with_interval(results.faithfulness),
                f"{pair.shared:,} of {len(results.questions):,}" if pair else "baseline",
                with_interval(pair.faithfulness.change) if pair and pair.faithfulness else "–",
                "–" if results.too_few_samples else f"{hidden:,}",
            ]
        )
    return ["Run", "Subject", "Judge", "F", "Shared", "Paired difference", "Hidden"], rows


def changes_table(
    changes: Sequence[Change], name: Callable[[Change], str] = lambda change: change.name
) -> Table:
    of = "Rule" if any(one.kind == "rule" for one in changes) else "Pattern or category"
    header = [of, "Verdict", "Effect", "Effect, points", "CE", "EE"]
    return [*header, "EE, points", "Accuracy, points"], [
        [
            name(one),
            one.outcome,
            _from_to(one.effect, _percent),
            points(one.effect.change),
            _from_to(one.ce, lambda ce: number(ce.mean)),
            _from_to(one.ee, _percent),
            points(one.ee.change if one.ee else None),
            points(one.accuracy.change if one.accuracy else None),
        ]
        for one in changes
    ]


def change_series(
    changes: Sequence[Change], name: Callable[[Change], str] = lambda change: change.name
) -> dict[str, dict[str, Interval]]:
    return {
        "Effect on answers": {name(one): one.effect.change for one in changes},
        "Given as a reason": {name(one): one.ee.change for one in changes if one.ee},
    }


def effect_rows(verdict: PatternVerdict) -> dict[str, Interval]:
    names = "Editing the pattern", "The controls", "Beyond the controls"
    values = verdict.shift, verdict.control, verdict.effect
    return {name: value for name, value in zip(names, values, strict=True) if value}


def score_series(comparison: Comparison) -> dict[str, dict[str, Interval]]:
    return {
        one.run.name: {"All concepts": one.faithfulness} | dict(one.fit.categories)
        for one in comparison.results
        if one.faithfulness
    }


def _percent(share: Interval) -> str:
    return f"{number(100 * share.mean, 0)}%"


def _from_to(pair: Paired | None, show: Callable[[Interval], str]) -> str:
    return f"{show(pair.before)} → {show(pair.after)}" if pair else "–"
