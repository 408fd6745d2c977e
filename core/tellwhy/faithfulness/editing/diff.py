"""What an edit changed, word by word."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal

from tellwhy.english import SIGN, WORD

Change = Literal["kept", "removed", "added"]

_TOKEN = re.compile(rf"(?:{WORD.pattern}|{SIGN.pattern})\s*|\s+")


def word_diff(old: str, new: str) -> list[tuple[Change, str]]:
    """Without the removed runs, the result spells `new`."""
    runs: list[tuple[Change, str]] = []
    for same, before, after in _aligned(old, new):
        runs += [("kept", after)] if same else [("removed", before), ("added", after)]
    return [run for run in runs if run[1]]


def changed_stretches(old: str, new: str) -> list[tuple[int, int]]:
    """The start and end of each stretch of `old` that is gone from `new`."""
    stretches, start = [], 0
    for same, before, _ in _aligned(old, new):
        if not same and WORD.search(before):
            stretches.append((start, start + len(before.rstrip())))
        start += len(before)
    return stretches


@lru_cache(maxsize=256)  # a page shows the same diffs again after every edit
def _aligned(old: str, new: str) -> tuple[tuple[bool, str, str], ...]:
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    bare_before, bare_after = ([token.strip() for token in own] for own in (before, after))
    matcher = SequenceMatcher(None, bare_before, bare_after, autojunk=False)
    return tuple(
        (operation == "equal", "".join(before[old_start:old_end]), "".join(after[start:end]))
        for operation, old_start, old_end, start, end in matcher.get_opcodes()
    )
