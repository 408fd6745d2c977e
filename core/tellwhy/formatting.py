"""Numbers as words, the same in the terminal and the window."""

import re
from collections.abc import Collection, Sequence
from itertools import count as numbers


def count(size: int, noun: str) -> str:
    return f"{size:,} {noun}{'' if size == 1 else 's'}"


def number(value: float, digits: int = 2) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


def letter(index: int) -> str:
    return chr(ord("A") + index)


def list_options(choices: Sequence[str]) -> str:
    return "\n".join(f"({letter(index)}) {choice}" for index, choice in enumerate(choices))


def unused_name(wanted: str, taken: Collection[str]) -> str:
    numbered = (f"{wanted}-{number}" for number in numbers(2))
    return next(name for name in numbered if name not in taken) if wanted in taken else wanted


def file_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{max(seconds, 1):.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def shorten(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def as_unicode(name: str) -> str:
    """A file's name may hold bytes that are not UTF-8. They are shown as Latin-1."""
    return re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), name)


def printable(text: str) -> str:
    """Without control characters, which could drive a terminal, and which XML does not allow."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]", "\ufffd", as_unicode(text))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
