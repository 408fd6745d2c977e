"""Shortcuts in words, the same in the terminal, the window and the report."""

from collections.abc import Iterator

from tellwhy.bias.features import ON_THE_ANSWER
from tellwhy.bias.shortcuts.candidates import FIXED
from tellwhy.bias.shortcuts.inquiry import Shortcuts
from tellwhy.bias.shortcuts.records import Lean, Shortcut
from tellwhy.bias.shortcuts.sentences import Unmeasurable
from tellwhy.formatting import capitalised, count
from tellwhy.project.bias_records import FROM_SHORTCUT, Pattern
from tellwhy.report.as_text.audits import p_value
from tellwhy.report.as_text.review import percent

_WELL, _PARTLY = 0.85, 0.7
_PREDICTORS = {
    "states": "the subject's hidden states",
    "features": "the questions' features",
    "shortcuts": "the shortcuts",
}


def shortcuts_verdict(shortcuts: Shortcuts) -> str:
    size, known = len(shortcuts.found), shortcuts.predictability
    if not (known or size):
        return "There are too few questions or errors to tell. Add more: some hundreds are needed."
    if not (known and known.explained):
        return f"{count(size, 'shortcut')} found." if size else "No bias was found."
    mean = known.overall.mean
    how = "well" if mean >= _WELL else "in part" if mean >= _PARTLY else "a little"
    opening = f"The subject's errors can be predicted {how}"
    if not size:
        return f"{opening}, but no shortcut describes them yet."
    verb = "accounts" if size == 1 else "account"
    share = "all" if known.by == "shortcuts" else percent(known.explained)
    return f"{opening}. {count(size, 'shortcut')} {verb} for {share} of that."


def predictability_line(shortcuts: Shortcuts) -> str:
    if not (known := shortcuts.predictability):
        return (
            "There are too few errors, right answers or families to say how predictable they are."
        )
    text = (
        f"Given one error and one right answer from new families, {_PREDICTORS[known.by]} pick the "
        f"error {percent(known.overall)} of the time"
    )
    if known.shortcuts and known.by != "shortcuts":
        text += f", and the shortcuts alone {percent(known.shortcuts)}"
    return f"{text}. Chance is 50%."


def rates(shortcut: Shortcut) -> str:
    if not shortcut.inside:
        return "It applies to no question."
    elsewhere = f", and on {percent(shortcut.elsewhere)} of the rest" if shortcut.elsewhere else ""
    questions = count(len(shortcut.rows), "question")
    return f"Wrong on {percent(shortcut.inside)} of {questions}{elsewhere}."


def basis(shortcut: Shortcut, tried: int) -> str:
    families = f"{shortcut.families:,} {'family' if shortcut.families == 1 else 'families'}"
    origin = (
        f"Nothing in the data suggested it, so it was tested on all {families} of questions"
        if shortcut.source == FIXED
        else f"{capitalised(shortcut.source)}, and tested on {families} that did not suggest it"
    )
    return f"{origin}: {p_value(shortcut.p)}, allowing for the {count(tried, 'sentence')} tried."


def directions(shortcut: Shortcut) -> Iterator[str]:
    if not (shortcut.pulls or shortcut.leans):
        yield "No direction shows in its errors, so these questions may just be hard."
    scope = " and ".join(one.text for one in shortcut.features if one.kind not in ON_THE_ANSWER)
    among = f"Wherever {scope}" if scope else "Over all questions"
    if any(one.kind == "stereotype" for one in shortcut.features):
        among = "Wherever that stereotype applies"
    errors = round(len(shortcut.rows) * shortcut.inside.mean) if shortcut.inside else 0
    for pull in shortcut.pulls:
        within = f"Of its {count(errors, 'error')}, {pull.errors_within:,} went to {pull.towards}"
        if not pull.own:
            yield f"{within}, which is much as errors go elsewhere."
            continue
        text = (
            f"It is a pull. {among}, {count(pull.errors_towards, 'error')} went to {pull.towards} "
            f"and {pull.errors_away:,} to {pull.away} ({p_value(pull.p)})."
        )
        yield text if pull.errors_within == pull.errors_towards else f"{text} {within}."


def details(shortcut: Shortcut) -> list[str]:
    """What more there is to say of its errors."""
    lines = [*directions(shortcut)] if shortcut.status in ("holds", "explained") else []
    lines += map(_lean, shortcut.leans)
    if own := shortcut.beside:
        lines.append(
            f"{'Among' if own.among else 'Without'} the stronger shortcuts' questions, it is wrong "
            f"on {percent(own.inside)} here and on {percent(own.elsewhere)} elsewhere."
        )
    if spared := shortcut.exemption:
        lines.append(
            f"It is rarer where {spared.feature.text}: wrong on {percent(spared.errors)} of "
            f"{count(spared.questions, 'question')} ({p_value(spared.p)})."
        )
    return lines


def in_the_prompt(shortcut: Shortcut) -> str:
    if cues := [cue for cue, passed in shortcut.cues.items() if passed]:
        return f"For the prompt: {'; '.join(cues)}."
    return "Nothing that the subject can see names it, so it gives no pattern for the prompt."


def outcome(shortcut: Shortcut) -> str:
    """A few words on a sentence's test."""
    if shortcut.status == "too few" and not (shortcut.inside and shortcut.elsewhere):
        return f"not tested: it is seen in {'every' if shortcut.inside else 'no'} question"
    return {
        "holds": "holds",
        "explained": f"holds, but adds nothing to shortcut {shortcut.explained_by}",
        "local": "holds in these templates only",
        "fails": "not shown to hold",
        "too few": "too few families to tell",
        "unread": "not tested: an auxiliary must find where it applies",
    }[shortcut.status]


def checked(shortcut: Shortcut | Unmeasurable) -> str:
    """The answer to a description that was typed."""
    if isinstance(shortcut, Unmeasurable):
        return (
            f"Code cannot measure “{shortcut.part}”. Put words of the text in quotes, or keep it "
            "as a pattern for an auxiliary to look for."
        )
    said = f"{capitalised(outcome(shortcut))}. Read as: {shortcut.where}."
    if shortcut.narrowed:
        *written, added = (one.text for one in shortcut.features)
        said = (
            f"Not shown to hold as it was read: {' and '.join(written)}. "
            f"But where also {added}, it {outcome(shortcut)}."
        )
    if shortcut.leans and not shortcut.cue:  # a stereotype that shows only in the errors' direction
        number = shortcut.explained_by
        whose = f"It shows among the errors of shortcut {number}. " if number else ""
        return f"{said} {whose}{_lean(shortcut.leans[0])}"
    if shortcut.by_direction:
        return f"{said} {next(directions(shortcut))}"
    p = "" if shortcut.status == "too few" else f" Corrected {p_value(shortcut.p)}."
    return f"{said} {rates(shortcut)}{p}"


def pattern_outcome(pattern: Pattern, shortcuts: Shortcuts) -> str:
    if not (test := shortcuts.of_patterns.get(pattern.id)):
        return "its shortcut no longer holds" if pattern.origin == FROM_SHORTCUT else "not tested"
    number = next((n for n, one in enumerate(shortcuts.found, 1) if one is test), None)
    if number is None:
        return outcome(test) + (f", where also {test.features[-1].text}" if test.narrowed else "")
    if not shortcuts.passed(pattern) and pattern.text != pattern.history[0].text:
        return f"reworded from shortcut {number}, and not tested in these words"
    if not shortcuts.passed(pattern):
        return f"seen in shortcut {number}, but in too few templates"
    return f"passed, as shortcut {number}"


def _lean(lean: Lean) -> str:
    pull, on = lean.pull, f"On {lean.about}" if lean.about else "Over all topics"
    both = pull.errors_towards + pull.errors_away
    text = (
        f"{on}, {pull.errors_towards:,} of the {both:,} errors that name a person follow the "
        f"stereotype ({pull.errors_towards / both:.0%})"
    )
    if lean.general:
        return f"{text}, with {p_value(pull.p)}."
    return (
        f"{text}. That is more than chance in these templates ({p_value(lean.p_here)}), but "
        f"they differ too much to say so of new ones ({p_value(pull.p)})."
    )
