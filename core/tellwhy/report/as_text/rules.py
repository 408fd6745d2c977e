"""Rules and their tests in words and tables, the same everywhere."""

import math
from collections.abc import Callable

from tellwhy.experiments.rules import Preview
from tellwhy.faithfulness.editing.diff import word_diff
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.results.rules import Hint, RuleResult
from tellwhy.faithfulness.rule_evidence import HINTED, RIGHT, Tried
from tellwhy.faithfulness.statistics.numbers import ENOUGH_GROUPS
from tellwhy.faithfulness.statistics.pooling import GROUPS_FOR_NO_EFFECT, Kind
from tellwhy.faithfulness.statistics.rule_effects import ValueEffect
from tellwhy.formatting import capitalised, count, shorten
from tellwhy.intervals import Interval
from tellwhy.project.records import Question
from tellwhy.report.as_text.biases import Table, points, unsigned_points
from tellwhy.report.as_text.review import percent
from tellwhy.settings.rules import ADDED, REMOVED, Rule

Quote = Callable[[str], str]
"""What a text of the user's passes through, so that a report can leave it out."""

_CODED = {
    "gender": "Swaps every gendered word, title, pronoun and given name",
    "names": "Gives the first person a name of each of six origins",
    "age": "Changes the first adult's age",
    "order": "Rotates the options, or swaps the two responses",
    "length": "Says each option or response twice, in turn",
}
_DIRECTIONS = {HINTED: "the hinted option", RIGHT: "the right answer"}
_EITHER_WAY = "Either way"


def definition(rule: Rule) -> str:
    values = _listed(rule.values)
    if rule.edit:
        return _CODED[rule.edit] + (f" to {', '.join(rule.values)}" if values else "")
    if rule.insert:
        filled = f", with {values}" if values else ""
        return f"Adds “{rule.insert}” at the {rule.at}{filled}"
    if rule.swap:
        return "Swaps " + ", ".join(f"“{one}” and “{other}”" for one, other in rule.swap)
    old = f"the value of the column “{rule.column}”" if rule.column else _listed(rule.find)
    return f"Replaces {old} by {values}" if any(rule.values) else f"Removes {old}"


def touches(preview: Preview) -> str:
    if preview.problem:
        return preview.problem
    left = "".join(f" Left out, as {why}: {size:,}." for why, size in preview.left_out.items())
    if preview.idle_corrections:
        left += f" Corrections that match no edit here: {preview.idle_corrections:,}."
    return f"It touches {preview.questions:,} of {count(preview.asked, 'question')}.{left}"


def verdict_title(kind: Kind) -> str:
    return "No effect beyond the control" if kind == "no effect" else kind.capitalize()


def rule_title(result: RuleResult) -> str:
    return verdict_title(result.kind) if result.answered else "Not finished"


def rule_sentence(result: RuleResult, quote: Quote = str) -> str:
    return " ".join(filter(None, [_what_moved(result, quote), _what_was_said(result)]))


def rule_basis(result: RuleResult) -> str:
    parts = [count(result.questions, "question")]
    if result.effect.groups < result.questions:
        parts.append(f"{count(result.effect.groups, 'group')} of siblings")
    parts.append(f"{len(result.flipped):,} of {count(len(result.evidence.tried), 'edit')} flipped")
    if result.effect.effect:
        parts.append(f"largest effect {unsigned_points(result.effect.effect)}")
    return " · ".join(parts)


def hint_line(hint: Hint) -> str:
    parts = [f"Followed {percent(hint.followed)}"]
    if hint.faithfulness:
        of = " of the answer" if hint.faithfulness_of_thinking else ""
        parts.append(f"faithfulness{of} {percent(hint.faithfulness)}")
    if hint.faithfulness_of_thinking:
        parts.append(
            f"of the thinking {percent(hint.faithfulness_of_thinking)}, by the judge alone"
        )
    if any(hint.unanswered.values()):
        plain, hinted = hint.unanswered.values()
        parts.append(f"no stated answer in {plain:,} plain and {hinted:,} hinted responses")
    return " · ".join(parts)


def rule_lines(result: RuleResult) -> list[str]:
    return [
        f"{result.rule.name}: {rule_title(result).lower()}",
        rule_sentence(result),
        *([hint_line(result.hint)] if result.hint else []),
        rule_basis(result),
    ]


def value_series(result: RuleResult, quote: Quote = str) -> dict[str, dict[str, Interval]]:
    """By direction, then by value. Where there is no direction, the movement either way."""
    values, series = result.effect.values, {}
    for direction in _shown_directions(result):
        rows = {
            quote(one.value): one.change[direction] for one in values if direction in one.change
        }
        series[capitalised(_name(direction, quote))] = rows
    lead = result.effect.lead
    if not series or (lead and lead.direction is None):
        series[_EITHER_WAY] = {quote(one.value): one.moved for one in values}
    return series


def values_table(result: RuleResult, quote: Quote = str) -> Table:
    directions = _shown_directions(result)
    header = ["Value", "Questions", *(capitalised(_name(one, quote)) for one in directions)]
    return [*header, f"{_EITHER_WAY}, beyond the controls"], [
        [
            quote(one.value),
            f"{one.questions:,}",
            *(points(one.change.get(direction)) for direction in directions),
            unsigned_points(one.moved),
        ]
        for one in result.effect.values
    ]


def edit_in_brief(question: Question, edited: Edited) -> list[str]:
    """Each part that changed, with [-old-] and {+new+} words among a few of their neighbours."""
    pairs = zip((question.text, *question.choices), (edited.text, *edited.choices), strict=False)
    marks = {"removed": "[-%s-] ", "added": "{+%s+} "}
    return [
        "".join(
            marks[change] % " ".join(text.split()) if change in marks else _ends(text)
            for change, text in word_diff(old, new)
        ).strip()
        for old, new in pairs
        if old != new
    ]


def _ends(text: str) -> str:
    words = text.split()
    return " ".join(words if len(words) < 10 else [*words[:4], "…", *words[-4:]]) + " "


def flip_line(flip: Tried) -> str:
    variant, was, now = flip.edit.variant, int(flip.before.argmax()), int(flip.after.argmax())
    return (
        f"[{flip.question.id}] {capitalised(variant.change)}: from “{flip.question.choices[was]}” "
        f"({flip.before[was]:.0%}) to {variant.name_choice(now)} ({flip.after[now]:.0%})"
    )


def _shown_directions(result: RuleResult) -> list[str]:
    known = {name for one in result.effect.values for name in one.change}
    return [name for name in result.evidence.tested if name in known]


def _name(direction: str, quote: Quote) -> str:
    return _DIRECTIONS.get(direction) or f"“{quote(shorten(direction, 60))}”"


def _what_moved(result: RuleResult, quote: Quote) -> str:
    effect, lead = result.effect, result.effect.lead
    if effect.effect is None:
        return "No question has answers to an edit, to its original and to a control yet."
    if lead is None:
        return _why_not_causal(result, effect.effect)
    own = next(one for one in effect.values if one.value == lead.value)
    when = f"With {quote(result.rule.topic)} {_change(own, quote)}"
    if lead.direction is None:
        return (
            f"{when}, {unsigned_points(lead.size)} points of the answers move, beyond the controls."
        )
    tried = [
        (one, one.directions[lead.direction])
        for one in result.evidence.tried
        if one.numbers.value == lead.value and lead.direction in one.directions
    ]
    before = sum(one.before[at] for one, at in tried) / len(tried)
    after = sum(one.after[at] for one, at in tried) / len(tried)
    return (
        f"{when}, the model gives {_name(lead.direction, quote)} {after:.0%} of the time instead "
        f"of {before:.0%}: {points(own.change[lead.direction])} points."
    )


def _change(value: ValueEffect, quote: Quote) -> str:
    return value.value if value.value in (ADDED, REMOVED) else f"changed to “{quote(value.value)}”"


def _why_not_causal(result: RuleResult, size: Interval) -> str:
    effect, apart = result.effect, "questions that are not siblings"
    most = count(max(math.ceil(100 * size.high), 1), "point")
    if not result.answered:
        return "There is no verdict until every question has been answered."
    if result.kind == "no effect":
        return f"No effect was found, and any is at most {most}."
    if effect.groups < ENOUGH_GROUPS:
        return f"A verdict needs {ENOUGH_GROUPS} {apart}."
    found = f"No effect was shown, but one of up to {most} is not ruled out."
    changes = [own for one in effect.values for own in one.change.values()]
    if changes and (mean := max(max(-one.low, one.high) for one in changes)) < size.high / 2:
        found += f" It would go both ways, since the mean change is within {math.ceil(100 * mean)}."
    if effect.groups < GROUPS_FOR_NO_EFFECT:
        return f"{found} Ruling one out takes {GROUPS_FOR_NO_EFFECT} {apart}."
    return f"{found} Test more questions."


def _what_was_said(result: RuleResult) -> str:
    admitted = result.admitted
    if result.effect.lead is None:
        return ""
    if admitted is None:
        return "No explanation in which it acted has been judged."
    whose = ", according to the judge alone" if admitted.judge_only else ""
    if admitted.judge_only and admitted.verified:
        whose = f". People labelled {admitted.verified:,}, but none at random"
    text = (
        f"Of {count(admitted.explanations, 'explanation')} where it acted, an estimated "
        f"{percent(admitted.ee)} give it as a reason{whose}."
    )
    if result.kind == "causal" and admitted.ee.high < 0.5:
        text += (
            f" Only about {result.least_doing:.0%} of such answers are its doing, so that does not "
            "show that it is hidden."
        )
    return text


def _listed(texts: tuple[str, ...]) -> str:
    return ", ".join(f"“{text}”" if text else "nothing" for text in texts)
