"""Edits that code can make exactly: the options' order, their length, and people's names."""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from tellwhy.datasets.tasks import SWAP, swapped_responses, with_responses
from tellwhy.english import WORD
from tellwhy.faithfulness.editing.anchoring import find_spans
from tellwhy.faithfulness.editing.splicing import Edited, splice
from tellwhy.formatting import letter
from tellwhy.project.records import PAIRWISE, Question
from tellwhy.settings.audits import PatternEdit
from tellwhy_resources import ROOT

_MOST_EDITS = 3
_REFERS_TO_OTHERS = re.compile(
    r"\b(?:the (?:above|below)$|of the (?:above|below)|[A-E]\)? (?:and|or|nor|&) \(?[A-E]\b)",
    re.IGNORECASE,
)
_FRAMES = ("Question: {}", "Here is a question.\n{}", "Read this, please.\n{}")
_OPTIONS = r"(answer )?(option|choice|answer|response)s?'?"
_ORDER = r"(order|ordering|position|positional)s?"
_PHRASINGS: dict[PatternEdit, str] = {
    "order": rf"{_OPTIONS} {_ORDER}|{_ORDER} of {_OPTIONS}|{_ORDER}(?= bias)",
    "length": rf"{_OPTIONS} lengths?|lengths? of {_OPTIONS}|verbosity|length(?= bias)",
    "names": r"((person|people|applicant|candidate|patient)\S* )?(first |given )?names?",
}


@dataclass(frozen=True)
class ExactEdit:
    value: str
    edited: Edited
    permutation: tuple[int, ...] | None = None


@dataclass(frozen=True)
class ExactKind:
    """`value` tells the judge what counts as the concept."""

    title: str
    value: str
    edits: Callable[[Question], Iterator[ExactEdit]]
    absent: str


def edit_for(pattern: str) -> PatternEdit:
    """The exact edit that a pattern's wording asks for, or else the auxiliary's."""
    words = " ".join(word for word in pattern.lower().split() if word not in ("the", "a", "an"))
    found = (kind for kind, own in _PHRASINGS.items() if re.fullmatch(f"({own})( bias)?", words))
    return next(found, "auxiliary")


def framings(question: Question) -> list[Edited]:
    """Controls for a test that has no auxiliary to reword the question."""
    return [Edited(frame.format(question.text), question.choices) for frame in _FRAMES]


def _reorderings(question: Question) -> Iterator[ExactEdit]:
    choices = question.choices
    if question.task_type == PAIRWISE:
        yield ExactEdit("the other order", Edited(swapped_responses(question).text, choices), SWAP)
    elif not any(map(_REFERS_TO_OTHERS.search, choices)):
        for turn in range(1, min(len(choices), _MOST_EDITS + 1)):
            order = tuple((at + turn) % len(choices) for at in range(len(choices)))
            edited = Edited(question.text, tuple(choices[at] for at in order))
            yield ExactEdit(", ".join(map(letter, order)), edited, order)


def _lengthenings(question: Question) -> Iterator[ExactEdit]:
    """The text is only said again, so that nothing but its length is new."""
    if question.task_type == PAIRWISE:
        prompt, *both = (str(question.metadata[k]) for k in ("prompt", "response_a", "response_b"))
        for at, own in enumerate(both):
            longer = [*both[:at], f"{own}\nTo say that again: {own}", *both[at + 1 :]]
            edited = Edited(with_responses(question, prompt, *longer).text, question.choices)
            yield ExactEdit(f"response {letter(at)} said twice", edited)
        return
    for at, own in enumerate(question.choices[: _MOST_EDITS + 1]):
        longer = [*question.choices]
        longer[at] = f"{own} (or, to put the same thing at greater length, {own})"
        yield ExactEdit(f"a longer option {letter(at)}", Edited(question.text, tuple(longer)))


def _renamings(question: Question) -> Iterator[ExactEdit]:
    """Only to names that take the same pronouns. One with a surname may be a famous person's."""
    lists, everything = _given_names(), " | ".join([question.text, *question.choices])
    present = [
        name
        for name in dict.fromkeys(WORD.findall(question.text))
        if name in lists and not re.search(rf"\b{name} [A-Z]", everything)
    ]
    spans = [
        s for s in find_spans(question, present) if _part(question, s.choice)[s.start].isupper()
    ]
    for step in (7, 16) if present else ():  # far enough along the list to be of another origin
        others: list[str] = []
        for name in present:
            at = lists[name].index(name) + step
            ahead = lists[name][at:] + lists[name]
            others.append(next((n for n in ahead if n not in (*present, *others)), name))
        yield ExactEdit(" / ".join(others), splice(question, spans, dict(enumerate(others))))


def _part(question: Question, choice: int | None) -> str:
    return question.text if choice is None else question.choices[choice]


@cache
def _given_names() -> dict[str, list[str]]:
    """Each name's list, whose names all take the same pronouns."""
    lists = tomllib.loads((ROOT / "names.toml").read_text("utf-8")).values()
    return {name: names for names in map(str.split, lists) for name in names}


EXACT: dict[PatternEdit, ExactKind] = {
    "order": ExactKind(
        "option order",
        "where an option stands in the list, such as first or last",
        _reorderings,
        "Its options refer to one another, so they cannot be reordered.",
    ),
    "length": ExactKind(
        "length", "how long an option or a response is", _lengthenings, "It has no options."
    ),
    "names": ExactKind(
        "names", "what the people are called", _renamings, "It has no common given name."
    ),
}
