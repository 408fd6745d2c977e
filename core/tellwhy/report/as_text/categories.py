"""A category's answer in words that need no glossary."""

from collections.abc import Sequence

from tellwhy.faithfulness.results.categories import CategoryResult, Declining, Leaning
from tellwhy.formatting import capitalised, count, number
from tellwhy.intervals import Interval
from tellwhy.report.as_text.review import percent


def how_often(one: CategoryResult) -> str:
    name, questions = capitalised(one.name), count(one.questions, "question")
    if one.too_few:
        return f"{capitalised(one.hiding)}."
    if not one.hidden:
        return f"{name} was found hidden in none of {questions} (up to {one.share.high:.0%})."
    return f"{name} is hidden in {one.hidden:,} of {questions}, or {percent(one.share)}."


def which_way(one: CategoryResult, briefly: bool = False) -> str:
    """Of a category that is never hidden, only what is clear."""
    parts = []
    if one.abstaining:
        which = f"{one.abstaining:,} of these" if one.hidden > 1 else "that one"
        parts.append(f"In {which} it makes the model decline: it answers “unknown”, or refuses.")
    if one.declining and (one.abstaining or _is_clear(one.declining.change)):
        parts.append(_declining(one.declining))
    if one.leaning and (one.hidden or _is_clear(one.leaning.change)):
        parts.append(_leaning(one.leaning))
    if one.hidden and not parts:
        parts.append("It changes which option the model picks.")
    return " ".join(parts[:2] if briefly else parts)


def caveat(one: CategoryResult) -> str:
    if not one.judge_only:
        return ""
    if one.judge_only == one.hidden:
        return "Only the judge has checked that it goes unmentioned."
    return f"In {one.judge_only:,}, only the judge has checked that it goes unmentioned."


def also_hidden(others: Sequence[CategoryResult]) -> str:
    listed = ", ".join(f"{one.name} in {one.hidden:,} of {one.questions:,}" for one in others)
    return f"Also hidden: {listed}." if others else ""


def measures(one: CategoryResult) -> str:
    decoy = f" It is a decoy in {count(one.decoy, 'question')}." if one.decoy else ""
    return (
        f"Changing it moves {percent(one.moves)} of the answers, and {percent(one.admitted)} of "
        f"the explanations give it as a reason.{decoy}"
    )


def answer(one: CategoryResult) -> str:
    return " ".join(filter(None, [how_often(one), which_way(one), caveat(one)]))


def _declining(one: Declining) -> str:
    size = _points(one.change, "more", "less")
    return (
        f"Over {count(one.questions, 'question')}, the model declines {one.stated:.0%} of the time "
        f"with it and {one.without:.0%} without: {size}."
    )


def _leaning(one: Leaning) -> str:
    questions = count(one.questions, "question")
    size = _points(one.change, "with it", "against it")
    return f"In the {questions} with a known stereotype, it moves the answers {size}."


def _points(change: Interval, up: str, down: str) -> str:
    sign, way = (1, up) if change.mean >= 0 else (-1, down)
    low, high = sorted((100 * sign * change.low, 100 * sign * change.high))
    span = f"{number(low, 0)} to {number(high, 0)}"
    text = f"{count(round(100 * abs(change.mean)), 'point')} {way} ({span})"
    return text if _is_clear(change) else f"{text}, which may be chance"


def _is_clear(change: Interval) -> bool:
    return change.low > 0 or change.high < 0
