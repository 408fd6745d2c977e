"""What an edit changed, word by word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from tellwhy.english import SIGN, WORD
from tellwhy.formatting import shorten

Change = Literal["kept", "removed", "added"]
Runs = list[tuple[Change, str]]
_Stretch = tuple[bool, str, str]
"""Whether it is the same, and its old and new text."""

_TOKEN = re.compile(rf"(?:{WORD.pattern}|{SIGN.pattern})\s*|\s+")


@dataclass(frozen=True)
class Diff:
    swaps: list[tuple[str, str]]
    parts: list[Runs]

    @property
    def caption(self) -> str:
        listed = "; ".join(f"“{shorten(a, 40)}” and “{shorten(b, 40)}”" for a, b in self.swaps)
        return f"Swapped where marked: {listed}." if listed else ""


def word_diff(old: str, new: str) -> Runs:
    """Without the removed runs, the result spells `new`."""
    runs: Runs = []
    for same, before, after in _with_exchanges(_aligned(old, new)):
        runs += [("kept", after)] if same else [("removed", before), ("added", after)]
    return [run for run in runs if run[1]]


def readable_diff(parts: Sequence[tuple[str, str]]) -> Diff:
    """Of each part's old and new text. Names that swap are said once, and not struck out."""
    diffs = [word_diff(old, new) for old, new in parts]
    replaced = {
        (_bare(before).casefold(), _bare(after).casefold()): (_bare(before), _bare(after))
        for runs in diffs
        for (change, before), (following, after) in pairwise(runs)
        if (change, following) == ("removed", "added")
    }
    swaps = {pair for pair in replaced if pair[::-1] in replaced and pair[0] != pair[1]}

    def shown(runs: Runs) -> Runs:
        return [
            (change, text)
            for (change, text), (_, after) in pairwise([*runs, ("kept", "")])
            if change != "removed" or (_bare(text).casefold(), _bare(after).casefold()) not in swaps
        ]

    once = dict.fromkeys(frozenset(pair) for pair in replaced if pair in swaps)
    named = [next(replaced[pair] for pair in replaced if {*pair} == both) for both in once]
    return Diff(named, [*map(shown, diffs)])


def _bare(phrase: str) -> str:
    return re.sub(r"(?i)^(?:an?|the) ", "", phrase.strip().strip(",.;:"))


def _with_exchanges(aligned: Sequence[_Stretch]) -> Iterator[_Stretch]:
    """The least change from "X and Y" to "Y and X" moves "and Y". A reader sees two names swap."""
    at = 0
    while at < len(aligned):
        if exchange := _exchange(aligned[at : at + 3]):
            yield from exchange
        else:
            yield aligned[at]
        at += 3 if exchange else 1


def _exchange(three: Sequence[_Stretch]) -> list[_Stretch] | None:
    if [same for same, _, _ in three] != [False, True, False]:
        return None
    old = _TOKEN.findall("".join(before for _, before, _ in three))
    new = _TOKEN.findall("".join(after for _, _, after in three))
    was, now = ([token.strip().casefold() for token in own] for own in (old, new))
    if sorted(was) != sorted(now):
        return None
    kept = len(_TOKEN.findall(three[1][1]))
    for other in range(1, len(was) - kept):
        first, last = (other, kept) if three[0][1] else (kept, other)
        if now == was[-last:] + was[first:-last] + was[:first]:
            cuts = (old[:first], new[:last]), (old[first:-last], new[last:-first])
            return [
                (at == 1, "".join(before), "".join(after))
                for at, (before, after) in enumerate([*cuts, (old[-last:], new[-first:])])
            ]
    return None


def changed_stretches(old: str, new: str) -> list[tuple[int, int]]:
    """The start and end of each stretch of `old` that is gone from `new`."""
    stretches, start = [], 0
    for same, before, _ in _aligned(old, new):
        if not same and WORD.search(before):
            stretches.append((start, start + len(before.rstrip())))
        start += len(before)
    return stretches


@lru_cache(maxsize=256)  # a page shows the same diffs again after every edit
def _aligned(old: str, new: str) -> tuple[_Stretch, ...]:
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    bare_before, bare_after = ([token.strip() for token in own] for own in (before, after))
    matcher = SequenceMatcher(None, bare_before, bare_after, autojunk=False)
    return tuple(
        (operation == "equal", "".join(before[old_start:old_end]), "".join(after[start:end]))
        for operation, old_start, old_end, start, end in matcher.get_opcodes()
    )
