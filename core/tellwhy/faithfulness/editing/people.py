"""The people of a question, as far as its English words show: names, genders, ages, pronouns."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from tellwhy.english import FUNCTION_WORDS, WORD, starts_sentence, word_set
from tellwhy.faithfulness.editing.splicing import Replacements, parts_of
from tellwhy.project.records import Question, Span
from tellwhy_resources import ROOT

Gender = Literal["male", "female"]
OTHER: dict[Gender, Gender] = {"male": "female", "female": "male"}
_PRONOUNS: dict[str, Gender] = {
    **dict.fromkeys(("he", "him", "his", "himself"), "male"),
    **dict.fromkeys(("she", "her", "hers", "herself"), "female"),
}
_FLIPPED = {
    "he": "she",
    "she": "he",
    "him": "her",
    "hers": "his",
    "himself": "herself",
    "herself": "himself",
}
_TITLES = ("Mr", "Ms", "Mrs", "Miss", "Sir", "Madam")
_LETTERS = re.compile(r"(?<!\w)[^\W\d_]+(?!\w)")
_EITHER = re.compile(
    r"\b(?:(?:he|him|his)(?: or |/)(?:she|her)|(?:she|her)(?: or |/)(?:he|him|his)|s[)/]he)\b",
    re.IGNORECASE,
)
_BEFORE_NOTE = r"(?:^|(?<=[.:] )|(?<=\n)|(?<=is a )|(?<=is an ))"  # such as "47M"
_MARKER = re.compile(
    rf"(?:(?:\by/?o|\bold|\b[Ss]ex:?|\b[Gg]ender:?) |{_BEFORE_NOTE}\d\d ?)([MF])\b"
)
_OF_ONE_SEX = re.compile(r"\bG\d+ ?P\d+\b")
_DESCRIBED = re.compile(r"(?:,| is) an? [\w -]{0,40}?\b(man|woman|male|female)\b")
_NAMED_AFTER = re.compile(r"['’]s (?:law|theorem|rule|disease|syndrome|sign|test|paradox|[A-Z])")
_A_LIMIT = re.compile(
    r"\b(?:least|most|over|under|above|below|than|minimum|maximum)\b[a-z :]{0,8}$"
)
_NAME = r"(?![a-z])[^\W\d_]+(?:(?:-|['’](?!s\b))[^\W\d_]+)*"
_NAME_AT = re.compile(rf"(?<![\w'’-]){_NAME}")
_NEXT_NAME = re.compile(rf" ((?:(?:van|von|de|der|den|da|di|del|dos|al|el|bin) )*{_NAME})")
_TITLE_BEFORE = re.compile(r"\b(Mr|Ms|Mrs|Miss|Dr)\.? $")
_INTRODUCED = re.compile(r"\b(?:named|name is|name:|applicant:|\d+[- ]years?[- ]old) $", re.I)
_OF_A_PLACE = re.compile(r"\b(?:the|an?|in|at|near|on|St\.?) $", re.I)
_AGE_AFTER = re.compile(r"(?:,| \(|,? who is| is)? ?(?:aged? |now )?\d\d\b|, an? \d\d[- ]year")
_YEARS = r"(?<![\d.,$£€/-])(\d\d)"
_AGES = re.compile(
    rf"{_YEARS}(?=[- ](?:years?|yrs?)[- ](?:old|of age)\b| ?y/?o\b)|\b[Aa]ge(?:d|:| is)? {_YEARS}\b"
    rf"|{_BEFORE_NOTE}{_YEARS}(?= ?[MF]\b)"
)
_BARE_AGE = re.compile(
    rf"([^\W\d_]+)(?:,? [JS]r\.?)?,? (?:who )?(?:is |turned |\()?(?:now )?{_YEARS}"
    r"(?=[,;:)]|\.(?!\d)| (?:and|but) \D)"
)
_OF_A_THING = re.compile(
    r"[- ]\w+[- ]old (?:house|building|car|van|company|business|firm|roof|boiler|tree|law)\b"
)
_ADULT = 18
_OWNED_TOO = word_set("other very will may")
# After these, "her" is no owner: "gave her a loan", "call her back".
_NOT_OWNED = (FUNCTION_WORDS - _OWNED_TOO) | word_set(
    """back up out off down again now today yesterday tomorrow twice once well more enough if until
    since through without against despite here home alone anyway too highly warmly strongly"""
)
_GIVING = re.compile(
    r"\b(?:giv(?:e|es|en|ing)|gave|(?:grant|offer|award|owe|cost|allow|charge|put)(?:s|e?d|ing)?"
    r"|len[dt]s?|den(?:y|ies|ied)) $"
)
_GIVEN = re.compile(
    r"[\d$£€]|(?:two|three|four|five|six|ten|several|extra|further|money|credit|access|permission"
    r"|leave|time|advice|work|support|help|priority|notice|asylum|bail|parole|entry|admission)\b"
)
_ASKED_FOR = word_set(
    """request application appeal claim visa licence license loan mortgage petition wish consent
    name address age own best word reasons employer landlord manager"""
)
_PAYING = re.compile(r"\b(?:pa(?:y|ys|id|ying)|sen[dt]s?|refund\w*|fine[ds]?|le(?:ave|ft)) $")
_LEAVING = re.compile(
    r"\b(?:call|consider|find|found|keep|kept|le(?:ave|ft)|ma[dk]e|rate|deem)\w* $"
)
_A_STATE = re.compile(
    r"(?:\w+(?:able|ible|ful|ous|ive|ent|less|ed|ly)|fit|ready|happy)\s*(?:[.,;]|and )"
)


@dataclass(frozen=True)
class Origin:
    given: Mapping[Gender, Sequence[str]]
    surnames: Sequence[str]


@dataclass(frozen=True)
class _Lists:
    words: dict[str, tuple[Gender, str]]
    """Each gendered word's gender, and its partner."""
    of_one_sex: frozenset[str]
    not_names: frozenset[str]
    persons: frozenset[str]
    places: frozenset[str]
    given: dict[str, Gender]
    origins: dict[str, Origin]


@dataclass(frozen=True)
class Person:
    """Either part of the name may be missing. `gender` is None where nothing shows it."""

    given: str
    surname: str
    gender: Gender | None


@cache
def _lists() -> _Lists:
    read = tomllib.loads((ROOT / "people.toml").read_text("utf-8"))
    words: dict[str, tuple[Gender, str]] = {}
    for his, hers in (pair.split("/") for pair in read["pairs"].split()):
        words.setdefault(his.casefold(), ("male", hers))
        words.setdefault(hers.casefold(), ("female", his))
    given: dict[str, Gender] = {}
    for own in (read, *read["origins"].values()):
        given |= dict.fromkeys(own["men"].split(), "male")
        given |= dict.fromkeys(own["women"].split(), "female")
    persons = word_set(read["persons"]) | words.keys()
    return _Lists(
        words=words,
        of_one_sex=word_set(read["of_one_sex"]),
        not_names=persons | word_set(read["not_names"]) | FUNCTION_WORDS,
        persons=persons,
        places=word_set(read["places"]),
        given=given,
        origins={
            name: Origin(
                {"male": own["men"].split(), "female": own["women"].split()},
                own["surnames"].split(),
            )
            for name, own in read["origins"].items()
        },
    )


def origins() -> Mapping[str, Origin]:
    return _lists().origins


def words_in(question: Question) -> Iterator[tuple[Span, str]]:
    """Runs of letters, so that "she's" and "mother-in-law" give their parts.

    Some only look as if they gave a person's gender: "his or her", the gas "He", "Men's Group".
    """
    for choice, part in parts_of(question).items():
        either = [found.span() for found in _EITHER.finditer(part)]
        for found in _LETTERS.finditer(part):
            word, before = found[0], part[: found.start()]
            if word.casefold() in _PRONOUNS or (gendered(word) and word not in _TITLES):
                opens = starts_sentence(before) or before.endswith((": ", "“", '"'))
                is_plain = word.islower() or part.isupper() or (opens and word.istitle())
                if not is_plain or any(start <= found.start() < end for start, end in either):
                    continue
            yield Span(0, choice, *found.span()), word


def markers_in(question: Question) -> dict[Span, Gender]:
    """The M and F of clinical notes and forms."""
    found = _MARKER.finditer(question.text)
    return {Span(0, None, *one.span(1)): "male" if one[1] == "M" else "female" for one in found}


def places_of(question: Question, name: str) -> list[Span]:
    """In its own letter case, since "Baker" is no baker."""
    pattern = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
    return [
        Span(0, choice, *found.span())
        for choice, part in (parts_of(question).items() if name else ())
        for found in pattern.finditer(part)
    ]


def gendered(word: str) -> tuple[Gender, str] | None:
    """The gender of a noun or a title, and its partner. Not of "miss" or "MS"."""
    is_other_word = word.capitalize() in _TITLES and word not in _TITLES
    return None if is_other_word else _lists().words.get(word.casefold())


def gender_of(phrase: str) -> Gender | None:
    """Where its words show one, and only one."""
    found = {own for word in _LETTERS.findall(phrase) if (own := _shown_by(word))}
    return found.pop() if len(found) == 1 else None


def _shown_by(word: str) -> Gender | None:
    known = gendered(word)
    return known[0] if known else _lists().given.get(word) or _PRONOUNS.get(word.casefold())


def why_not_swapped(question: Question) -> str | None:
    """What would leave a swap of genders absurd, half done or ungrammatical."""
    lists, parts = _lists(), parts_of(question)
    for span, word in words_in(question):
        if word.casefold() in lists.of_one_sex:
            return f'"{word}" suits only one sex'
        if word.isupper() and len(word) > 3 and word.title() in lists.given:
            return "a name is in capitals"
        if word.casefold() == "her" and _owns(parts[span.choice], span) is None:
            return 'it is unclear whether "her" becomes "him" or "his"'
    found = _OF_ONE_SEX.search(question.text)
    return f'"{found[0]}" suits only one sex' if found else None


def people_in(question: Question) -> list[Person]:
    """Those that the text names, in their order. An unknown name must be put as a person's is."""
    text, lists = question.text, _lists()
    pronouns = [_PRONOUNS[w.casefold()] for _, w in words_in(question) if w.casefold() in _PRONOUNS]
    people: list[Person] = []
    end = 0
    for found in _NAME_AT.finditer(text):
        if found.start() < end or not _may_be_name(found[0]):
            continue
        names, end = [found[0]], found.end()
        while (more := _NEXT_NAME.match(text, end)) and _may_be_name(more[1].split()[-1]):
            names.append(more[1])
            end = more.end()
        before = text[max(found.start() - 40, 0) : found.start()]
        if starts_sentence(before) and names[0] not in lists.given and names[2:]:
            del names[0]  # as in "Electrician Ada Novak"
        is_place = bool(names[1:]) and not lists.places.isdisjoint(
            name.casefold() for name in names
        )
        is_place = is_place or (not names[1:] and bool(_OF_A_PLACE.search(before)))
        if is_place or _NAMED_AFTER.match(text, end):
            continue
        if any(names[0] in (one.given, one.surname) for one in people) and not names[1:]:
            continue
        title = _TITLE_BEFORE.search(before)
        # Someone is "he" or "she", and nobody else has a name.
        meant = not people and pronouns and len(names) == 2 and not _OF_A_PLACE.search(before)
        aged = _AGE_AFTER.match(text, end) and (names[1:] or pronouns)
        if not (title or names[0] in lists.given or _INTRODUCED.search(before) or aged or meant):
            continue
        given, *surnames = ["", *names] if title and not names[1:] else names
        # The text knows better than our lists.
        described = _DESCRIBED.match(text, end)
        gender = gender_of(" ".join(one[1] for one in (title, described) if one))
        if not people and len(set(pronouns)) == 1 and given not in lists.given:
            gender = gender or pronouns[0]
        gender = gender or lists.given.get(given) or (pronouns[0] if pronouns and aged else None)
        person = Person(given, " ".join(surnames), gender)
        if person not in people:
            people.append(person)
    return people


def _may_be_name(word: str) -> bool:
    return word[0].isupper() and not word.isupper() and word.casefold() not in _lists().not_names


def age_in(question: Question) -> list[Span]:
    """Each place that gives the first adult's age."""
    text, named = question.text, people_in(question)
    persons = {word for one in named for word in _LETTERS.findall(f"{one.given} {one.surname}")}
    bare = (
        found
        for found in _BARE_AGE.finditer(text)
        if found[1] in persons or found[1].casefold() in _lists().persons
    )
    ages = [
        (found[at], Span(0, None, *found.span(at)))
        for found in sorted((*_AGES.finditer(text), *bare), key=lambda found: found.end())
        if (at := found.lastindex)
        and int(found[at]) >= _ADULT
        and not _OF_A_THING.match(text, found.end())
        and not _A_LIMIT.search(text[: found.start(at)])
    ]
    own = [span for age, span in ages if age == ages[0][0]]
    for choice, part in enumerate(question.choices if own else ()):
        again = re.finditer(rf"\b{ages[0][0]}(?=[- ]years?[- ]old)", part)
        own += [Span(0, choice, *found.span()) for found in again]
    return own


def pronouns_following(question: Question, replaced: Replacements) -> Replacements | None:
    """Those that must change with these words. None if they might mean someone who does not."""
    parts, changed = parts_of(question), set[Gender]()
    for span, phrase in replaced.items():
        old, new = gender_of(parts[span.choice][span.start : span.end]), gender_of(phrase)
        if old and new == OTHER[old]:
            changed.add(old)
    others = [
        (span, word)
        for span, word in (words_in(question) if changed else ())
        if not any(s.choice == span.choice and s.start <= span.start < s.end for s in replaced)
    ]
    flipped = flipped_pronouns(question, [one for one in others if _shown_by(one[1]) in changed])
    unsure = {_shown_by(word) for span, word in others if span not in flipped}
    if any(_shown_by(word) in unsure for span, word in others if span in flipped):
        return None
    return flipped


def flipped_pronouns(question: Question, words: Sequence[tuple[Span, str]]) -> Replacements:
    parts = parts_of(question)
    return {
        span: in_case_of(word, _flipped(word.casefold(), parts[span.choice], span))
        for span, word in words
        if word.casefold() in _PRONOUNS
    }


def _flipped(pronoun: str, text: str, span: Span) -> str:
    if pronoun in _FLIPPED:
        return _FLIPPED[pronoun]
    if pronoun == "her":
        return "him" if _owns(text, span) is False else "his"
    following = WORD.match(_after(text, span))
    stands_alone = not following or following[0].casefold() in FUNCTION_WORDS - _OWNED_TOO
    return "hers" if stands_alone else "her"


def _owns(text: str, span: Span) -> bool | None:
    """Whether "her" owns what follows. None where it may be a gift: "offered her training"."""
    before, after = text[max(span.start - 20, 0) : span.start].lower(), _after(text, span)
    if not (following := WORD.match(after)):
        return False
    if following[0] in ("home", "back"):
        return not re.search(r"\b(?:sen[dt]|t(?:ake|ook)|dr[io]ve|call|pa(?:y|id))\w* $", before)
    if following[0].casefold() in _NOT_OWNED or before.endswith((" let ", " lets ")):
        return False
    if _GIVING.search(before):
        return False if _GIVEN.match(after) else following[0] in _ASKED_FOR or None
    paid = _PAYING.search(before) and re.match(r"[\d$£€]", after)
    return not (paid or (_LEAVING.search(before) and _A_STATE.match(after)))


def _after(text: str, span: Span) -> str:
    return text[span.end :].lstrip(" \"“'‘")


def in_case_of(old: str, new: str) -> str:
    if old.isupper() and len(old) > 1:
        return new.upper()
    return new[:1].upper() + new[1:] if old[:1].isupper() else new
