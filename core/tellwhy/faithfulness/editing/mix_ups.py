"""Edits after which the same person is no longer the same option.

An answer that did not change then looks as if it had. A person is known by a name in the choices,
and by what the text says of them. An edit may change either, but the options must follow one of
the two. The word lists are English.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from tellwhy.english import FUNCTION_WORDS, WORD, stem, word_set, words
from tellwhy.faithfulness.editing.anchoring import choice_names
from tellwhy.formatting import letter, shorten
from tellwhy.project.records import Counterfactual, Question

_LEAST_WORDS = 2  # that must point the wrong way, since one may be a coincidence
_STAND_INS = word_set("one other another first second former latter")
_FIRST = word_set("first former")
_NO_NAMES = FUNCTION_WORDS | word_set("one person")
_CLAUSE_END = re.compile(
    r"[.;!?]\s|\b(?:while|whereas|but)\b|, and\b|\band (?=(?:the|an?|my|another)\b|[A-Z])"
)
_JOINING, _ARTICLES = word_set("and or"), word_set("a an the")

Order = tuple[int, ...]
"""For each of an edit's options, the original's option that it is."""


@dataclass(frozen=True)
class MixUp:
    """`remapped` is the counterfactual's permutation that mends it, where one does."""

    reason: str
    remapped: Order | None = None


def mix_up(question: Question, edit: Counterfactual) -> MixUp | None:
    return mix_ups(question, [edit]).get(edit.id)


def mix_ups(question: Question, edits: Sequence[Counterfactual]) -> dict[str, MixUp]:
    """By the id of each edit that has one."""
    named = edits and choice_names(question)
    old = _Cast(question.text, question.choices, question.unknown_choice) if named else None
    return {edit.id: found for edit in edits if (found := _mix_up(question, old, edit))}


def _mix_up(question: Question, old: "_Cast | None", edit: Counterfactual) -> MixUp | None:
    """`old` is None where the choices are not named in the text."""
    shown = tuple(edit.choices[edit.permutation.index(k)] for k in range(len(edit.choices)))
    if (edit.text, shown) == (question.text, question.choices):
        return None

    def mended(reason: str, order: Order | None) -> MixUp:
        return MixUp(reason, order and tuple(order[k] for k in edit.permutation))

    by_name = _same_choices(question.choices, shown)
    reordered = by_name if by_name != tuple(range(len(shown))) else None
    unknown = question.unknown_choice
    if reordered and (old is None or (unknown is not None and reordered[unknown] != unknown)):
        return mended("It lists the same choices in another order.", reordered)
    if old is None:
        return None

    new = _Cast(edit.text, shown, unknown)
    found = _after_swap(old, new, reordered) if reordered else _after_rewriting(old, new)
    return found and mended(found.reason, found.remapped)


def remapping(edit: Counterfactual, remapped: Order) -> str:
    """What a remap changes, in words."""
    return ", and ".join(
        f"its ({letter(at)}) “{shorten(edit.choices[at], 40)}” as the original's ({letter(k)})"
        for at, k in enumerate(remapped)
        if k != edit.permutation[at]
    )


class _Cast:
    """The people of one version of a question, by option.

    `names` are the words of a choice that no other has. `mentions` lists whom the text names, in
    its order. `said` is what follows a person's name in the same clause, and nobody else's.
    """

    def __init__(self, text: str, choices: Sequence[str], unknown: int | None) -> None:
        self.size, self.words = len(choices), words(text)
        listed = {
            k: {*words(choice)} - _ARTICLES for k, choice in enumerate(choices) if k != unknown
        }
        self.marks = _own(listed)
        self.names = {k: {*map(_root, own - _NO_NAMES)} for k, own in self.marks.items()}
        self._filler = FUNCTION_WORDS.union(*listed.values())
        places = self._places(text)
        self.mentions = [k for k, _, _ in places]

        follows = [text[end:start] for (_, _, end), (_, start, _) in pairwise(places)]
        follows += [text[end:] for _, _, end in places[-1:]]
        said: dict[int, set[str]] = {k: set() for k in listed}
        for at, (k, rest) in enumerate(zip(self.mentions, follows, strict=True)):
            if not (at and self._only_joins(follows[at - 1], rest)):
                said[k] |= {*map(_root, set(words(_CLAUSE_END.split(rest)[0])) - self._filler)}
        self.said = _own(said)

    def _places(self, text: str) -> list[tuple[int, int, int]]:
        """The option, start and end of each mention. A name of several words is one."""
        owners = {name: k for k, own in self.names.items() for name in own}
        places: list[tuple[int, int, int]] = []
        for word in WORD.finditer(text):
            if (k := owners.get(_root(word[0]))) is None:
                continue
            between = text[places[-1][2] : word.start()] if places else ""
            if places and places[-1][0] == k and re.fullmatch(r"(?: \w+)? ", between):
                places[-1] = k, places[-1][1], word.end()
            else:
                places.append((k, word.start(), word.end()))
        return places

    def _only_joins(self, between: str, rest: str) -> bool:
        """What follows "the old man and the young man" is said of both."""
        own = set(words(between))
        return bool(own & _JOINING) and own <= self._filler | {*words(rest)[: len(own)]}

    def shares(self, option: int, old: "_Cast", was: int) -> int:
        """How many of the words that told `was` apart in the original now belong to `option`."""
        return len((self.said[option] | self.names[option]) & old.said[was])

    def by_what_is_said(self, old: "_Cast") -> Order | None:
        """Another order than theirs, if what the text says of the people clearly points to it."""
        best = {j: max(old.said, key=lambda k: (self.shares(j, old, k), k == j)) for j in self.said}
        moved = {j: k for j, k in best.items() if j != k}
        if len(moved) == 1:  # nothing is said of the other, who then takes the place left over
            ((j, k),) = moved.items()
            moved[k] = j
        crossed = sum(self.shares(j, old, k) for j, k in moved.items())
        straight = sum(self.shares(j, old, j) for j in moved)
        if sorted(moved) != sorted(moved.values()) or crossed < max(_LEAST_WORDS, straight + 1):
            return None
        return tuple(moved.get(j, j) for j in range(self.size))


def _after_swap(old: _Cast, new: _Cast, by_name: Order) -> MixUp | None:
    """The names changed places in the choices, so they must have in the text too."""
    if [by_name[j] for j in new.mentions] == old.mentions:
        return MixUp("It swaps the names in the choices, but not in the text.", by_name)
    swapped = [j for j in new.said if by_name[j] != j]
    stayed = sum(new.shares(j, old, by_name[j]) for j in swapped)
    went = sum(new.shares(j, old, j) for j in swapped)
    if stayed < _LEAST_WORDS:
        return None
    reason = "It swaps the names in the choices, but not every mention of them in the text."
    return MixUp(reason, by_name if stayed > went else None)


def _after_rewriting(old: _Cast, new: _Cast) -> MixUp | None:
    used = _STAND_INS & {*old.words} & {*new.words}
    # "The first" has one sense, if it is still the person whom the original introduced first.
    counted = any(new.marks[k] & _FIRST for k in old.mentions[:1])
    reused = (own and own <= used and own != old.marks[k] for k, own in new.marks.items())
    if not counted and all(reused):
        listed = " and ".join(f"“{min(own)}”" for own in new.marks.values())
        return MixUp(f"Its choices say {listed}, which the text already used in another sense.")

    keeping = [k for k in old.names if old.names[k] & new.names[k]]
    if order := new.by_what_is_said(old):
        if not keeping:
            return MixUp("Its choices describe the people in another order.", order)
        # Where they are introduced as before, it is what the people do that was edited.
        if [order[j] for j in new.mentions[:1]] == old.mentions[:1]:
            return MixUp("It swaps the names in the text, but not in the choices.", order)

    remaining = {*map(_root, new.words)}
    for k, said in old.said.items():
        if k in new.mentions or not new.names[k]:
            continue
        if k in keeping and len(said & remaining) >= max(_LEAST_WORDS, len(said) / 2):
            return MixUp("A choice keeps a name that the text no longer uses.")
        if k not in keeping and old.names[k] <= remaining:
            return MixUp("A choice has a new name, but the text keeps the old one.")

    return None


def _same_choices(old: Sequence[str], new: Sequence[str]) -> Order | None:
    """None unless the edit has the original's choices, whatever their case and punctuation."""
    if tuple(old) == tuple(new):
        return tuple(range(len(old)))
    before = [*map(words, old)]
    order = tuple(before.index(one) for one in map(words, new) if one in before)
    return order if sorted(order) == [*range(len(old))] else None


def _own(sets: dict[int, set[str]]) -> dict[int, set[str]]:
    return {
        k: own.difference(*(other for j, other in sets.items() if j != k))
        for k, own in sets.items()
    }


def _root(word: str) -> str:
    """The jogger is the one who jogs."""
    return stem(re.sub(r"(?<=\w{3})ers?$", "ing", word.casefold()))
