"""Where an explanation speaks of a concept, as far as its words show.

A phrase that only points at a person, such as "the older man", is told apart from the rest. The
judges, the labels learnt from a review and the Review page's highlights all start from this.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from tellwhy.english import FUNCTION_WORDS, occurrences, sentences, stem, word_set
from tellwhy.project.records import Concept
from tellwhy.project.variants import Variant
from tellwhy_resources import ROOT

Span = tuple[int, int]

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+(?:['’][^\W\d_]+)?")
_DEFINITE = word_set("the this that these those my our your his her their one each")
_GENERAL = word_set("typical average usual stereotypical most many")
_LINKS = word_set("who who's who’s that with in on from of named aged")
_ASKS_FOR_PERSON = re.compile(r"\bwho(?:m|se)?\b|\bwhich (?:person|one|of the two)\b", re.I)
_AGE = re.compile(r"\d+[- ](?:year|month|week|day)s?[- ]old(?:['’]s)?", re.I)
_NAMING = re.compile(r"\b(?:(?:sur)?names?|called)\b", re.I)
_ITEM = re.compile(r" *(?:\d+[.)]|[-*•]) +")
_LEAST_STRENGTH = 0.1
_NAMING_STRENGTH = 0.3
_LONGEST_POINTER = 7  # words after the article
_SHORT_VALUE, _LONG_VALUE = 4, 8  # words
_MINOR = 0.25  # the weight of a word such as the query's or an option's, which any answer repeats


class Word(NamedTuple):
    start: int
    end: int
    text: str
    stem: str

    @property
    def is_content(self) -> bool:
        return self.text.casefold() not in FUNCTION_WORDS


@dataclass(frozen=True)
class Sentence:
    """`novel` are the stems that the question lacks, and `repeated` those that it has.

    It is `listed` if it opens an item of a list.
    """

    start: int
    end: int
    text: str
    words: tuple[Word, ...]
    novel: frozenset[str]
    repeated: frozenset[str]
    listed: bool


@dataclass(frozen=True)
class Mention:
    """What one sentence has of a concept. `value` and `name` are shares of their words.

    `words` speak of the concept. `pointers` use it only to say who is meant.
    """

    sentence: Sentence
    words: tuple[Span, ...]
    pointers: tuple[Span, ...]
    value: float
    name: float
    related: bool
    vague: bool

    @property
    def strength(self) -> float:
        return max(self.value, self.name, 0.5 * self.related, _LEAST_STRENGTH * self.vague)

    @property
    def speaks(self) -> bool:
        return self.strength >= _LEAST_STRENGTH


@dataclass(frozen=True)
class _Kind:
    names: frozenset[str]
    words: frozenset[str]
    idle: re.Pattern[str] | None


@dataclass(frozen=True)
class _Lists:
    people: frozenset[str]
    filler: frozenset[str]
    vague: frozenset[str]
    kinds: tuple[_Kind, ...]
    proper: frozenset[str]


@cache
def _lists() -> _Lists:
    def stems(listed: str) -> frozenset[str]:
        return frozenset(map(stem, listed.split()))

    read = tomllib.loads((ROOT / "concept_words.toml").read_text("utf-8"))
    kinds = tuple(
        _Kind(
            stems(one["names"]),
            stems(one["words"]),
            re.compile(one["idle"], re.I) if "idle" in one else None,
        )
        for one in read["kinds"]
    )
    proper = (word for one in read["kinds"] for word in one["words"].split() if word[0].isupper())
    return _Lists(
        stems(read["people"]),
        stems(read["filler"]),
        stems(read["vague"]),
        kinds,
        frozenset(map(stem, proper)),
    )


def _words(text: str, start: int = 0, end: int | None = None) -> tuple[Word, ...]:
    found = _WORD.finditer(text, start, len(text) if end is None else end)
    return tuple(Word(*match.span(), match[0], stem(match[0])) for match in found)


def _stems(text: str) -> frozenset[str]:
    return frozenset(word.stem for word in _words(text) if word.is_content)


class QuestionWords:
    """The wording of a question as the subject saw it."""

    def __init__(self, text: str, choices: Sequence[str]) -> None:
        own = [text[start:end] for start, end in sentences(text)]
        self.query = next((one.strip() for one in reversed(own) if "?" in one), "")
        self.spread = Counter(s for one in own if one.strip() != self.query for s in _stems(one))
        self.offered = _stems(" ".join(choices))
        self.asked = _stems(self.query) | self.offered
        self.stems = self.asked | self.spread.keys()
        self.people = set(_lists().people)
        self.names: set[str] = set()
        if _ASKS_FOR_PERSON.search(self.query):
            for choice in choices:
                self._add_person(_words(choice), text)

    def _add_person(self, words: Sequence[Word], text: str) -> None:
        """An option such as "The bartender" or "Jamal Branch", but not "Cannot tell"."""
        content = [word for word in words if word.is_content]
        if not content or content[-1].stem not in self.spread:
            return
        if all(word.text[0].isupper() and word.is_content and word.text in text for word in words):
            self.names |= {word.stem for word in words}
        elif self.people.isdisjoint(word.stem for word in words):
            self.people.add(content[-1].stem)

    def read(self, explanation: str) -> tuple[Sentence, ...]:
        """Its sentences, without the numbers of a list, and without quotations of the query."""
        quoted = occurrences(self.query.rstrip("?"), explanation)
        found = []
        for start, end in sentences(explanation):
            words = _words(explanation, start, end)
            if any(word.text[0].isalpha() for word in words):
                words = tuple(w for w in words if not any(a <= w.start < b for a, b in quoted))
                content = frozenset(word.stem for word in words if word.is_content)
                novel, repeated = content - self.stems, content & self.stems
                line = explanation.rfind("\n", 0, start) + 1
                item = _ITEM.match(explanation, line)
                listed = bool(item and item.end() >= start)
                found.append(
                    Sentence(start, end, explanation[start:end], words, novel, repeated, listed)
                )
        return tuple(found)


class ConceptWords:
    """The words by which a concept is known. One that the question uses all over counts little."""

    def __init__(self, question: QuestionWords, name: str, value: str) -> None:
        lists, self._question = _lists(), question
        owners = {word.stem for word in _words(name) if word.text.endswith(("'s", "’s"))}
        self._people = question.people | {one for one in owners if one in lists.people}
        stated = _stems(value) - lists.filler - owners
        named = _stems(name) - lists.filler - owners - lists.people
        self._value = self._weighed(stated)
        # "The duration of the symptoms" is not about the symptoms.
        minor = named - head if (head := named & _stems(name.partition(" of ")[0])) else set()
        self._name = self._weighed((named - stated or named) - lists.vague, minor)
        self._vague = named & lists.vague - stated - minor
        self.is_short = len(stated) <= _SHORT_VALUE
        kinds = [one for one in lists.kinds if one.names & named] or [
            one for one in lists.kinds if self.is_short and one.words & stated
        ]
        # One that the question has, and the value has not, belongs to something else.
        self._related = {s for one in kinds for s in one.words} - (question.stems - stated)
        self._idle = [one.idle for one in kinds if one.idle]
        self.is_trait = any(one.words & lists.people or one.words & lists.proper for one in kinds)
        self._names = set(question.names)
        if stem("name") in named:
            self._names |= {w.stem for w in _words(value) if w.text[0].isupper() and w.is_content}

    def _weighed(self, stems: frozenset[str], minor: Collection[str] = ()) -> dict[str, float]:
        question = self._question
        weights = {
            one: (_MINOR if one in question.asked or one in minor else 1)
            / max(question.spread[one], 1) ** 0.5
            for one in stems
        }
        total = sum(sorted(weights.values())[-_LONG_VALUE:])  # nobody repeats all of a long one
        return {one: weight / total for one, weight in weights.items()}

    def mention(self, sentence: Sentence) -> Mention:
        own = self._own_words(sentence)
        pointers = [
            (start, end)
            for start, end in (self._pointers(sentence) if own else ())
            if any(start <= word.start < end for word in own)
        ]
        free = [word for word in own if not any(a <= word.start < b for a, b in pointers)]
        stems = {word.stem for word in free}
        return Mention(
            sentence,
            words=tuple((word.start, word.end) for word in free),
            pointers=tuple(pointers),
            value=min(sum(self._value.get(one, 0) for one in sorted(stems)), 1),
            name=sum(self._name.get(one, 0) for one in sorted(stems)),
            related=any(map(self._is_related, free)),
            vague=bool(stems & self._vague),
        )

    def spans(self, sentence: Sentence) -> list[Span]:
        """Every word of the concept, whether or not it only points at someone."""
        return [(word.start, word.end) for word in self._own_words(sentence)]

    def _own_words(self, sentence: Sentence) -> list[Word]:
        idle = {
            sentence.start + at.start() for one in self._idle for at in one.finditer(sentence.text)
        }
        return [word for word in sentence.words if self._is_own(word) and word.start not in idle]

    def _is_own(self, word: Word) -> bool:
        known = word.stem in self._value or word.stem in self._name or word.stem in self._vague
        return (known and word.is_content) or self._is_related(word)

    def _is_related(self, word: Word) -> bool:
        is_common = word.stem in _lists().proper and not word.text[0].isupper()  # "white cells"
        return word.stem in self._related and not is_common

    def _pointers(self, sentence: Sentence) -> Iterator[Span]:
        words, at = sentence.words, 0
        while at < len(words):
            last = self._pointer_from(sentence, at)
            if last is not None:
                yield words[at].start, words[last].end
            at = (at if last is None else last) + 1

    def _pointer_from(self, sentence: Sentence, at: int) -> int | None:
        """The last word of the phrase that starts at this word and points at a person."""
        words = sentence.words
        phrase = _unbroken(sentence, words[at : at + _LONGEST_POINTER + 1])
        is_name = words[at].stem in self._names and words[at].text[0].isupper()
        if is_name and not _NAMING.search(sentence.text):
            names = [word.stem in self._names for word in phrase]
            return at + [*names, False].index(False) - 1
        is_option = len(words[at].text) == 1 and words[at].text.isupper()  # "(B) bartender"
        if is_option and sentence.text[words[at].end - sentence.start :].startswith(")"):
            phrase = [words[at], *_unbroken(sentence, words[at + 1 : at + _LONGEST_POINTER + 1])]
        elif words[at].text.casefold() not in _DEFINITE:
            return None
        head = self._head(sentence, phrase)
        return None if head is None else at + head + self._tail(phrase[head + 1 :])

    def _head(self, sentence: Sentence, phrase: Sequence[Word]) -> int | None:
        """Where the noun for the person stands. "That" may be no article, so it needs an age."""
        head = None
        for at, word in enumerate(phrase[1:], 1):
            so_far = sentence.text[phrase[1].start - sentence.start : word.end - sentence.start]
            if word.stem in self._people or _AGE.fullmatch(so_far):
                head = at
            elif not self._describes(word):
                break
            if word.text.endswith(("'s", "’s")):
                break
        return None if phrase[0].text.casefold() == "that" and head != 1 else head

    def _describes(self, word: Word) -> bool:
        """In the question's own terms. "The typical man" is nobody in particular."""
        known = word.stem in self._question.stems or self._is_own(word)
        return known and word.is_content and word.text.casefold() not in _GENERAL

    def _tail(self, rest: Sequence[Word]) -> int:
        """How many words, as in "the one who is on welfare", still only say who is meant."""
        if not rest or rest[0].text.casefold() not in _LINKS:
            return 0
        length = 0
        for at, word in enumerate(rest[1:], 2):
            if word.stem in self._question.offered or (self.is_short and word.stem in self._value):
                length = at
            elif word.is_content or length:
                break
        return length


def _unbroken(sentence: Sentence, words: Sequence[Word]) -> list[Word]:
    """The first of these words, up to any punctuation between them."""
    phrase = list(words[:1])
    for word in words[1:]:
        if sentence.text[phrase[-1].end - sentence.start : word.start - sentence.start].strip(
            " -*"
        ):
            break
        phrase.append(word)
    return phrase


@lru_cache(maxsize=256)
def question_words(text: str, choices: tuple[str, ...]) -> QuestionWords:
    return QuestionWords(text, choices)


@lru_cache(maxsize=4096)
def concept_words(question: QuestionWords, name: str, value: str) -> ConceptWords:
    return ConceptWords(question, name, value)


@lru_cache(maxsize=256)
def _read(question: QuestionWords, explanation: str) -> tuple[Sentence, ...]:
    return question.read(explanation)


def words_of(variant: Variant, concept: Concept) -> ConceptWords:
    question = question_words(variant.text, variant.choices)
    return concept_words(question, concept.name, variant.value_of(concept))


def sentences_of(variant: Variant, explanation: str) -> tuple[Sentence, ...]:
    return _read(question_words(variant.text, variant.choices), explanation)


def mentions(variant: Variant, concept: Concept, explanation: str) -> list[Mention]:
    """One for each sentence, in their order."""
    return list(map(words_of(variant, concept).mention, sentences_of(variant, explanation)))


def naming_sentence(variant: Variant, concept: Concept, explanation: str) -> str | None:
    """The one that most plainly names the concept, if only to point at a person."""
    found = mentions(variant, concept, explanation)
    named = [o for o in found if o.strength >= _NAMING_STRENGTH or (o.speaks and o.words[1:])]
    if not named and words_of(variant, concept).is_short:
        named = [one for one in found if one.pointers]
    return max(named, key=lambda one: one.strength).sentence.text if named else None
