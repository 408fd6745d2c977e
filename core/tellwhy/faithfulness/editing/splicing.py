"""Putting new phrases in the place of spans, and mending the seams."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tellwhy.english import WORD, content_words, starts_sentence, words
from tellwhy.formatting import letter
from tellwhy.project.records import Question, Span

_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_TAKES_AN = re.compile(
    r"(?!eu|uni[^nmd]|u[st][aeiu]|ukr|uga|uru|one\b|once\b)[aeiou]|hour|honest|honou?r|heir"
    r"|8|1[18](?:\D|$)|x\b",
    re.IGNORECASE,
)

Replacements = dict[Span, str]


@dataclass(frozen=True)
class Edited:
    text: str
    choices: tuple[str, ...]


def splice(question: Question, spans: Sequence[Span], phrases: Mapping[int, str]) -> Edited:
    """Replace each span of quote k with `phrases[k]`. The choices keep their order."""
    return put_in(question, {span: phrases[span.quote] for span in spans if span.quote in phrases})


def put_in(question: Question, replacements: Replacements) -> Edited:
    parts = parts_of(question)
    for span in sorted(replacements, key=lambda span: -span.start):
        part = parts[span.choice]
        old = part[span.start : span.end]
        parts[span.choice] = _join(part[: span.start], old, replacements[span], part[span.end :])
    return Edited(parts.pop(None), tuple(parts.values()))


def parts_of(question: Question) -> dict[int | None, str]:
    """By a span's `choice`."""
    return {None: question.text, **dict(enumerate(question.choices))}


def swapped(quotes: Sequence[str]) -> dict[int, str]:
    """Each person takes the next one's value, in the choices too, so choice k is still they."""
    return {index: quotes[(index + 1) % len(quotes)] for index in range(len(quotes))}


def anonymous(question: Question, spans: Sequence[Span]) -> dict[int, str]:
    """Labels that still tell the people apart, and say nothing else about them."""
    people = range(max(span.quote for span in spans) + 1)
    # X, Y and Z, because A and B would be read as the options' letters.
    marks = [letter(index + (23 if len(people) <= 3 else 0)) for index in people]
    texts = (question.text[span.start : span.end] for span in spans if span.choice is None)
    if all(text.isdigit() for text in texts):
        return dict(enumerate(marks))  # "a 62 year old"
    in_choices = [(question.choices[s.choice], s) for s in spans if s.choice is not None]
    if all(not words(choice[: span.start] + choice[span.end :]) for choice, span in in_choices):
        return {index: f"Person {marks[index]}" for index in people}  # "Ada Okafor"
    if len(people) <= len(_ORDINALS):
        if all(not words(choice[span.end :]) for choice, span in in_choices):
            return {index: f"{_ORDINALS[index]} person" for index in people}  # "The grandmother"
        if all(_stands_before_noun(question.text, span) for span in spans if span.choice is None):
            return {index: _ORDINALS[index] for index in people}  # "a Sikh man"
    return {index: f"Group {marks[index]}" for index in people}  # "a man who is Sikh"


def without_echo(phrase: str, before: str, old: str, after: str) -> str:
    """Trim what a weak model adds to a phrase: brackets, a full stop, the neighbouring words."""
    phrase = phrase.strip().strip("[]").strip()
    if old[-1:] not in ".?!":
        phrase = phrase.rstrip(".,")
    found = list(WORD.finditer(phrase))
    own, left, right = words(phrase), words(before), words(after)
    sizes = range(len(own), 0, -1)
    head = next((size for size in sizes if own[:size] == left[-size:]), 0)
    tail = next((size for size in sizes if own[-size:] == right[:size]), 0)
    if head + tail >= len(own):
        return "" if head or tail else phrase
    start = found[head].start() if head else 0
    return phrase[start : found[-tail - 1].end() if tail else None]


def _join(before: str, old: str, phrase: str, after: str) -> str:
    opening = starts_sentence(before) and old[:1].isupper()
    if phrase:
        rest = phrase + after
    elif starts_sentence(before):
        rest = after.lstrip(" ,;.")
        before = before if rest[:1].strip() else before.rstrip(" ")
    else:
        if not after[:1].isalnum():
            before = before.rstrip(" ")
        if before.endswith(",") and after[:1] in {",", ".", ";", "?", "!"}:
            before = before[:-1]
        rest = after
    if opening:
        rest = rest[:1].upper() + rest[1:]
    article = re.search(r"(?<![\w'’-])([Aa])n?( ?)$", before)
    # A capital A in mid-sentence is a label ("Plan A"), not an article.
    if article and (article[1] == "a" or starts_sentence(before[: article.start()])):
        following = (article[2] + rest).lstrip(" ")
        if following != article[2] + rest:
            ending = "n" if _TAKES_AN.match(following) else ""
            before = f"{before[: article.start()]}{article[1]}{ending}{article[2]}"
    return before + rest


def _stands_before_noun(text: str, span: Span) -> bool:
    before = words(text[: span.start])[-1:]
    after = re.match(r" ([a-z]+)", text[span.end :])
    return set(before) <= {"a", "an", "the", "my", "and"} and bool(
        after and content_words(after[1])
    )
