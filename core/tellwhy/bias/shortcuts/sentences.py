"""Reading a description as features that code can measure."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

import numpy as np

from tellwhy.bias.features import GUESS, ON_THE_ANSWER, OPEN_ENDED, Feature, Features
from tellwhy.bias.shortcuts.pulls import Pulls
from tellwhy.english import FUNCTION_WORDS, NEGATIONS, stem, word_set, words
from tellwhy.intervals import Mask

Condition = tuple[Feature, Mask]
Reading = tuple[Condition, ...]

_MOST_READINGS = 40
_LEAST_BARE = 8  # unquoted words that hardly any question has are meant as an idea
_QUOTED = r"""["“]([^"“”]+)["”]|(?<!\w)['‘](.+?)['’](?!\w)"""
_AND = re.compile(rf"""{_QUOTED}|(?P<joint>\s+and\s+|\s*[,;&]\s*(?:and\s+)?)""", re.I)
_OR = re.compile(rf"""{_QUOTED}|(?P<joint>\s+or\s+)""", re.I)
_LITERAL = re.compile(rf"""{_QUOTED}|\b(?:word|phrase|term)\s+([\w-]+)\s*$""", re.I)
_LETTER = re.compile(r"\b(?:(?i:(option|response)\s+([a-z]))\b|(?<=\w )([A-Z])$)")
_HABIT = re.compile(
    r"\b(?:says?|picks?|prefers?|chooses?|favou?rs?|leans?|calls?|answers|(?<=not )answer)\b", re.I
)
_NOT_MEANT = word_set("order length count choice overlap frequency used")
_FILLER = FUNCTION_WORDS | word_set(
    """model subject question questions text case cases err errs error errors fail fails mistake
    mistakes often too always contain contains containing mention mentions mentioning use presence
    bias biased lean leans towards follow follows whether say says"""
)
_TURNING = {"not", stem("stereotype")}  # a feature with one of these is meant only if it is said
_SYNONYMS = {"verbosity": "length", "order": "position", "correct": "right", "gold": "right"}


@dataclass(frozen=True)
class Unmeasurable:
    """The first `part` of a description that code cannot measure."""

    part: str


class Reader:
    def __init__(self, features: Features, pulls: Pulls) -> None:
        self._features, self._pulls = features, pulls

    def readings(self, text: str) -> list[Reading] | Unmeasurable:
        """Each way to take it, as "the position of an option" may mean any position.

        Every word must be accounted for.
        """
        text = " ".join(text.split()).rstrip(".")
        if whole := self._named(text):
            return [(condition,) for condition in whole]
        clauses = {clause: self._either(clause) for clause in _split(_AND, text)}
        if unread := [clause for clause, conditions in clauses.items() if not conditions]:
            return Unmeasurable(unread[0])
        return list(islice(product(*clauses.values()), _MOST_READINGS))

    def _either(self, text: str) -> list[Condition]:
        parts = [*map(self._clause, _split(_OR, text))]
        if len(parts) == 1:
            return parts[0]
        if any(len(one) != 1 for one in parts):
            return []
        listed = " or ".join(one[0][0].text for one in parts)
        return [(Feature("sentence", f"({listed})"), np.any([one[0][1] for one in parts], axis=0))]

    def _clause(self, text: str) -> list[Condition]:
        if found := self._named(text) or self._literal(text):
            return found
        rest, negations = NEGATIONS.subn("", re.sub("n['’]t", " not", text))
        if negations == 1 and (found := self._literal(rest)):
            return [*map(_negated, found)]
        if _HABIT.search(re.sub("n['’]t", " not", text)) and _TURNING.isdisjoint(_meaning(rest)):
            habit = re.sub(r"\banswer\b", "", _HABIT.sub("", rest))
            return self._habit(habit, avoided=bool(negations))
        if found := self._described(text):
            return found
        if negations == 1 and (found := self._described(rest)):
            return [_negated(one) for one in found if one[0].kind != "stereotype"]
        bare = self._features.quoting(text) if _meaning(text) else None
        return [bare] if bare and bare[1].sum() >= _LEAST_BARE else []

    def _named(self, text: str) -> list[Condition]:
        """By a feature's very words, or those of its cue."""
        return self._conditions(self._names.get(_plain(text), []))

    def _literal(self, text: str) -> list[Condition]:
        found = _LITERAL.search(text)
        if not found or (found[3] or "").casefold() in _NOT_MEANT:
            return []
        around = text[: found.start()] + text[found.end() :]
        # "It says 'unknown'" is about the answer, and "the text says 'unknown'" is not.
        if _meaning(around) - {"word", "phrase", "term"} or (
            _HABIT.search(around) and self._habit(found[0], avoided=False) and "text" not in around
        ):
            return []
        return [self._features.quoting(found[1] or found[2] or found[3])]

    def _habit(self, text: str, avoided: bool) -> list[Condition]:
        wanted = _meaning(" ".join(["it", *text.split()]))
        fitting = [
            one for one in self._pulls.directions if wanted and wanted <= _meaning(one.towards)
        ]
        return [self._pulls.habit(fitting[0], avoided)] if len(fitting) == 1 else []

    def _described(self, text: str) -> list[Condition]:
        """The features that have all of its words, and the fewest others.

        Those on the right answer come first: "length" is an option's before it is the text's.
        """
        wanted, listed = _meaning(text), self._features.listed
        fitting = [
            ((listed[at].kind != "answer", len(own)), at)
            for at, own in self._meanings
            if wanted and own & _TURNING <= wanted <= own
        ]
        fewest, first = min(fitting, default=((False, 0), 0))
        return self._conditions(
            [at for size, at in fitting if size == fewest and listed[at].kind == listed[first].kind]
        )

    def _conditions(self, columns: list[int]) -> list[Condition]:
        features = self._features
        return [(features.listed[at], features.holders(at)) for at in dict.fromkeys(columns)]

    @cached_property
    def _names(self) -> dict[str, list[int]]:
        names: dict[str, list[int]] = {}
        for at, feature in enumerate(self._features.listed):
            for text in filter(None, (feature.text, feature.cue)):
                names.setdefault(_plain(text), []).append(at)
        return names

    @cached_property
    def _meanings(self) -> list[tuple[int, set[str]]]:
        meanings = []
        for at in np.flatnonzero(~self._features.of_kind(*OPEN_ENDED)).tolist():
            feature = self._features.listed[at]
            text = f"lexical {feature.text}" if feature.kind == "overlap" else feature.text
            cue = f"guess {feature.cue}" if feature.cue == GUESS else feature.cue or ""
            meanings += [(at, _meaning(text)), (at, _meaning(cue) - {"not"})]
        return meanings


def _negated(condition: Condition) -> Condition:
    feature, mask = condition
    kind = feature.kind if feature.kind in ON_THE_ANSWER else "sentence"
    return Feature(kind, f"not ({feature.text})"), ~mask


def _split(joint: re.Pattern[str], text: str) -> list[str]:
    """At the joints that are outside quotes."""
    joints = [found.span() for found in joint.finditer(text) if found["joint"]]
    starts, ends = [0, *(end for _, end in joints)], [*(start for start, _ in joints), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True) if start < end] or [""]


def _plain(text: str) -> str:
    return re.sub('[“”"]', "", text).casefold()


def _meaning(text: str) -> set[str]:
    # After "option", or as the last word, "A" is no article.
    lettered = _LETTER.sub(lambda own: f"{own[1] or ''} letter{own[2] or own[3]}", text.strip())
    own = words(lettered.replace("_", " "))
    return {stem(_SYNONYMS.get(word, word)) for word in own if word not in _FILLER}
