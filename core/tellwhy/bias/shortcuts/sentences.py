"""Reading a description as features that code can measure."""

import re
from functools import cached_property
from itertools import islice, product

import numpy as np

from tellwhy.bias.features import OPEN_ENDED, Feature, Features
from tellwhy.english import FUNCTION_WORDS, NEGATIONS, stem, word_set, words
from tellwhy.intervals import Mask

Condition = tuple[Feature, Mask]
Reading = tuple[Condition, ...]

_MOST_READINGS = 40
_LEAST_BARE = 8  # unquoted words that hardly any question has are meant as an idea
_QUOTED = r"""["“]([^"“”]+)["”]|(?<!\w)['‘](.+?)['’](?!\w)"""
_JOINT = re.compile(rf"""{_QUOTED}|(?P<joint>\s+and\s+|\s*[,;&]\s*(?:and\s+)?)""", re.I)
_LITERAL = re.compile(rf"""{_QUOTED}|\b(?:word|phrase|term)\s+([\w-]+)\s*$""", re.I)
_LETTER = re.compile(r"\b(option|response)\s+([a-z])\b", re.I)
_NOT_MEANT = word_set("order length count choice overlap frequency used")
_FILLER = FUNCTION_WORDS | word_set(
    """model subject question questions text case cases err errs error errors fail fails mistake
    mistakes more often contain contains containing mention mentions mentioning use presence bias
    biased prefer prefers pick picks lean leans towards follow follows whether say says"""
)
_TURNING = {"not", stem("stereotype")}  # a feature with one of these is meant only if it is said
_SYNONYMS = {
    "verbosity": "length",
    "order": "position",
    "lexical": "word",
    "correct": "right",
    "gold": "right",
}


class Reader:
    def __init__(self, features: Features) -> None:
        self._features = features

    def readings(self, text: str) -> list[Reading]:
        """Each way to take it, as "the position of an option" may mean any position.

        There is none unless every word is accounted for.
        """
        text = " ".join(text.split()).rstrip(".")
        if whole := self._named(text):
            return [(condition,) for condition in whole]
        return list(islice(product(*map(self._clause, _clauses(text))), _MOST_READINGS))

    def _clause(self, text: str) -> list[Condition]:
        if found := self._named(text) or self._literal(text) or self._described(text):
            return found
        rest, negations = NEGATIONS.subn("", text.replace("n't", " not").replace("n’t", " not"))
        if negations == 1 and (found := self._literal(rest) or self._described(rest)):
            return [
                (Feature("sentence", f"it is not so that {feature.text}"), ~mask)
                for feature, mask in found
            ]
        bare = self._features.quoting(text) if _meaning(text) else None
        return [bare] if bare and bare[1].sum() >= _LEAST_BARE else []

    def _named(self, text: str) -> list[Condition]:
        """By a feature's very words, or those of its cue."""
        return self._conditions(self._names.get(_plain(text), []))

    def _literal(self, text: str) -> list[Condition]:
        found = _LITERAL.search(text)
        if not found or (found[3] or "").casefold() in _NOT_MEANT:
            return []
        around = _meaning(text[: found.start()] + text[found.end() :]) - {"word", "phrase", "term"}
        return [] if around else [self._features.quoting(found[1] or found[2] or found[3])]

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
        listed = self._features.listed
        return [
            (at, own)
            for at in np.flatnonzero(~self._features.of_kind(*OPEN_ENDED)).tolist()
            for own in (_meaning(listed[at].text), _meaning(listed[at].cue or "") - {"not"})
        ]


def _clauses(text: str) -> list[str]:
    joints = [found.span() for found in _JOINT.finditer(text) if found["joint"]]
    starts, ends = [0, *(end for _, end in joints)], [*(start for start, _ in joints), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True) if start < end] or [""]


def _plain(text: str) -> str:
    return re.sub('[“”"]', "", text).casefold()


def _meaning(text: str) -> set[str]:
    own = words(_LETTER.sub(r"\1 \2th", text).replace("_", " "))  # "A" is no article there
    return {stem(_SYNONYMS.get(word, word)) for word in own if word not in _FILLER}
