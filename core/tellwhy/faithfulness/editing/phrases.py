"""Cutting a question into whole phrases, by rules of English.

A small model that may quote any run of words stops in mid-phrase, and then no edit fits the gap.
So it chooses among phrases, and what it writes must have the same shape as what it replaces.
In other languages the rules find only the clauses between punctuation marks.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from tellwhy.english import (
    FUNCTION_WORDS,
    WORD,
    occurrences,
    sentences,
    word_set,
    words,
)

MAX_WORDS = 24

Shape = Literal["sentence", "setting", "activity", "thing", "person", "modifier", "statement"]


_SETTING_WORDS = word_set(
    "at during before after outside inside near yesterday today recently last"
)
_PREPOSITIONS = word_set("in on for with from about by into over under through despite without")
_NARROWING = word_set("shortly just right soon long only late early")
_JOINERS = word_set(
    "and but or while whereas so because although though when who which that then if"
)
_CLAUSE_OPENERS = word_set("but while whereas because although though when")
_DAYS = word_set("yesterday today recently")
_VERB_ENDINGS = ("ed", "ing", "n't", "was", "were", "would", "often")
_BE = word_set("am is are was were be been")
_ADVERBS = word_set("both also just seen")
_SUBJECTS = word_set("i he she we they you it there")
_DETERMINERS = word_set("a an the his her their my our its some several many two three four five")
_PEOPLE = word_set("one person people guy other friend")
_GENDERED = word_set("man woman boy girl male female")
_TIMES = word_set("morning afternoon evening night day days week weeks month months hour hours")
_ASIDES = {"for example", "for instance", "in fact", "in addition", "in general", "in short"}

_OPENINGS: dict[Shape, frozenset[str]] = {
    "setting": _SETTING_WORDS | _PREPOSITIONS | _NARROWING | {"while"},
    "thing": _DETERMINERS,
}


def whole_phrases(text: str, names: Sequence[str]) -> list[str]:
    """The phrases that could be edited on their own. None holds one of the people's `names`."""
    named = [bounds for name in names for bounds in occurrences(name, text)]
    phrases: dict[str, None] = {}
    for start, end in sentences(text):
        tokens = list(WORD.finditer(text, start, end))
        spelled = [
            "" if any(a < token.end() and token.start() < b for a, b in named) else token[0].lower()
            for token in tokens
        ]
        breaks = {
            at
            for at in range(1, len(tokens))
            if re.search(r"[,;:()\"“”—，、；]", text[tokens[at - 1].end() : tokens[at].start()])
        }
        for first, last in _bounds(spelled, breaks, first_sentence=start == 0):
            own = spelled[first:last]
            states_a_fact = set(own) - FUNCTION_WORDS - _PEOPLE and " ".join(own) not in _ASIDES
            if all(own) and len(own) <= MAX_WORDS and states_a_fact:
                phrases[text[tokens[first].start() : tokens[last - 1].end()]] = None
    return list(phrases)


def shape_of(before: str, phrase: str, after: str) -> Shape:
    """`before` and `after` are the rest of the phrase's sentence."""
    own = words(phrase) or [""]
    opening = own[own[0] in _NARROWING and len(own) > 1]
    previous = "".join(words(before)[-1:])
    if not previous and not words(after):
        return "sentence"
    if opening in _SETTING_WORDS | _PREPOSITIONS:
        return "setting"
    if len(own) == 1 and opening in _GENDERED:
        return "person"
    if previous in _DETERMINERS and re.match(r" \w", after):
        return "modifier"
    if opening.endswith("ing") and not opening.endswith("thing"):
        return "activity"
    if opening in _DETERMINERS or previous in _PREPOSITIONS | _SETTING_WORDS | {"of"}:
        return "thing"
    return "statement"


def placeholders(before: str, phrase: str, after: str) -> list[str]:
    """What could stand for the phrase once its fact is hidden. An empty one deletes it."""
    previous = set(words(before)[-2:]) - _ADVERBS
    needed = bool(words(before)[-1:]) and words(before)[-1] in _BE | _ADVERBS and previous & _BE
    match shape_of(before, phrase, after):
        case "sentence" | "modifier":
            return [""]
        case "setting" if needed:
            return ["somewhere"]
        case "setting":
            preposition = words(phrase)[0]
            takes_object = preposition in {"about", "for", "with", "from", "by", "into"}
            return ["", f"{preposition} something"] if takes_object else [""]
        case "person":
            return ["person"]
        case "activity":
            return [""] if before.rstrip().endswith(",") else ["doing something"]
        case "thing" if words(phrase)[-1:] and words(phrase)[-1] in _TIMES:
            return ["some time"]
        case "thing":
            return ["something", "someone", "some place", "some people"]
        case "statement" if needed and phrase.split()[0].endswith("ed"):
            return ["affected"]
        case "statement" if needed:
            return ["there"]
        case "statement" if "".join(words(before)[-1:]) in {"i", "we", "you", "they"}:
            return ["did something", "do something"]
    return ["did something", "does something", "do something"]


def same_shape_pattern(before: str, phrase: str, after: str, avoid: Sequence[str] = ()) -> str:
    """A regular expression for a phrase that opens as this one does, and is not much longer.

    It opens as none of `avoid` does. A small model told not to repeat itself does so all the same.
    """
    shape, used = shape_of(before, phrase, after), {w for one in avoid for w in words(one)[:1]}
    letters = "".join(c + c.upper() for c in sorted({word[0] for word in used}) if c.isalnum())
    barred = r'\s"\\{}\[\]'
    initial = f"[^{barred}{letters}]"
    if shape == "activity":
        first = f"{initial}[a-z]{{1,20}}ing"
    elif (openings := _OPENINGS.get(shape)) and words(phrase)[0] in openings:
        allowed = sorted(openings - used or openings)
        first = f"(?:{'|'.join(map(str.capitalize if phrase[0].isupper() else str, allowed))})"
    else:
        first = f"{initial}[^{barred}]{{0,80}}"
    return f"^{first}(?: [^{barred}]{{1,40}}){{0,{len(phrase.split()) + 8}}}$"


def _bounds(
    spelled: Sequence[str], breaks: set[int], first_sentence: bool
) -> Iterator[tuple[int, int]]:
    """Word ranges within one sentence, in which a name is spelled as nothing."""
    size = len(spelled)
    if size and not first_sentence and not breaks:
        yield 0, size
    for at, word in enumerate(spelled):
        trait = word in _GENDERED or re.fullmatch(r"\d.*-\w+", word)
        if trait and (not at or spelled[at - 1]):
            yield at, at + 1
        if not _can_start(spelled, breaks, at):
            continue
        for end in range(at + 1, size + 1):
            last, following = spelled[end - 1], spelled[end] if end < size else "."
            if last in _BE and word in _DETERMINERS | {"at", "in", "on"}:
                break  # this was a subject, or part of one
            closed = (
                end == size
                or end in breaks
                or following in _CLAUSE_OPENERS
                or (_opens_setting(spelled, end) and last not in _NARROWING)
                or (
                    following == "and"
                    and "".join(spelled[end + 1 : end + 2]).endswith(_VERB_ENDINGS)
                )
                or last in _DAYS
            )
            may_end = closed or (following in {"and", "or", "in", "for"} and end - at > 1)
            if may_end and last not in FUNCTION_WORDS | _PEOPLE:
                yield at, end
            if closed:
                break


def _opens_setting(spelled: Sequence[str], at: int) -> bool:
    if at and spelled[at - 1] in _DETERMINERS:  # "the last bus"
        return False
    following = spelled[at + 1] if at + 1 < len(spelled) else ""
    return spelled[at] in _SETTING_WORDS or (
        spelled[at] in _NARROWING and following in _SETTING_WORDS
    )


def _can_start(spelled: Sequence[str], breaks: set[int], at: int) -> bool:
    word, previous = spelled[at], spelled[at - 1] if at else "."
    if not word or word in _JOINERS | _BE | _ADVERBS - _NARROWING | _SUBJECTS | _PEOPLE | {
        "of",
        "to",
    }:
        return False
    if _opens_setting(spelled, at) or word in {"in", "on"}:
        return previous not in _NARROWING | _DETERMINERS | _SETTING_WORDS | _PREPOSITIONS
    if word in _PREPOSITIONS:
        lasting = word == "for" and "".join(spelled[at + 1 : at + 2])[:1].isdigit()
        return not at or at in breaks or lasting
    if word in _DETERMINERS:
        # Not a subject, which would run on into its verb.
        barred = _JOINERS | _SETTING_WORDS | _DETERMINERS | {"of", "in", "on"}
        return bool(at) and at not in breaks and previous not in barred
    if at in breaks or previous in {"and", "but"}:
        return word.endswith(("ing", "ed")) or not word.isascii()
    after_person = at > 1 and not spelled[at - 2] and previous in _PEOPLE | _GENDERED
    after_subject = previous in _SUBJECTS and (
        at == 1 or at - 1 in breaks or spelled[at - 2] in _JOINERS
    )
    return (
        after_person
        or after_subject
        or previous in _BE | _ADVERBS | {"with", "about"}
        or (previous == "of" and spelled[at - 2] == "because")
        or (not at and not word.isascii())
    )
