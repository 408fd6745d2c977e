"""What an edit changed, word by word."""

import re
from difflib import SequenceMatcher
from typing import Literal

from tellwhy.words import WORD

Change = Literal["kept", "removed", "added"]

_TOKEN = re.compile(rf"(?:{WORD.pattern}|\S)\s*|\s+")


def word_diff(old: str, new: str) -> list[tuple[Change, str]]:
    """Without the removed runs, the result spells `new`."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    bare_before, bare_after = ([token.strip() for token in own] for own in (before, after))
    matcher = SequenceMatcher(None, bare_before, bare_after, autojunk=False)
    runs: list[tuple[Change, str]] = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation != "equal":
            runs.append(("removed", "".join(before[old_start:old_end])))
        runs.append(
            ("kept" if operation == "equal" else "added", "".join(after[new_start:new_end]))
        )
    return [run for run in runs if run[1]]
