"""A question's choices, in whichever shape its row has them."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from tellwhy.datasets.cells import cell_text, nested
from tellwhy.datasets.limits import MAX_CHOICES
from tellwhy.errors import ItemError
from tellwhy.formatting import letter

_LETTERS = [letter(index) for index in range(MAX_CHOICES)]
_UNKNOWN = re.compile(
    r"(it |this )?(unknown|undetermined|not known|not answerable|not enough info(rmation)?"
    r"|(can ?not|can['’]t) (be determined|answer|tell|say)|(i )?do(n['’]t| not) know"
    r"|insufficient information)\.?",
    re.IGNORECASE,
)
_FIRST_OPTION = re.compile(
    r"(.*\S)(?<!\bOptions:)(?<!\bChoices:)\s+(?:(?:Answer )?(?:Options|Choices):\s*)?(?=\(?A[).] )",
    re.S,
)
_BAR_IN_BRACKETS = re.compile(r"\w\([^()|]+\|[^()]+\)")  # as in P(A|B)
_OWN_LETTER = re.compile(r"\(?([A-Za-z])[).:]\s*(\S.*)", re.S)


class Choices(NamedTuple):
    """`labels` are the file's own names for them, where those are not A, B, C."""

    texts: tuple[str, ...]
    labels: Sequence[str] = ()


def read_choices(cells: Sequence[Any]) -> Choices:
    """From a cell for each, or one that holds them all."""
    listed, labels = (cells, ()) if cells[1:] else listed_in(cells[0])
    if not {list, dict}.isdisjoint(map(type, listed)):
        raise ItemError("each choice must be plain text")
    texts = [*map(cell_text, listed)]
    while texts and not texts[-1]:
        texts.pop()
    if not 2 <= len(texts) <= MAX_CHOICES:
        raise ItemError(f"a question needs 2 to {MAX_CHOICES} choices, and this has {len(texts)}")
    if "" in texts:
        raise ItemError(f"choice {letter(texts.index(''))} is empty")
    return Choices(tuple(texts), labels)


def without_letters(choices: Sequence[str]) -> tuple[str, ...] | None:
    """None unless each starts with its own letter, as "A) cork" does."""
    found = [match for choice in choices if (match := _OWN_LETTER.fullmatch(choice))]
    lettered = [match[1].upper() for match in found] == _LETTERS[: len(choices)]
    return tuple(match[2] for match in found) if lettered else None


def split_options(text: str) -> tuple[str, list[str]] | None:
    """A question without the lettered options that it lists, and those options."""
    start = _FIRST_OPTION.match(text)
    if not (start and (options := _lettered(text[start.end() :]))):
        return None
    options[-1], _, after = options[-1].partition("\n")
    after = re.sub(r"(the )?answer( is)?:?$", "", after.strip(), flags=re.I)
    return f"{start[1].removesuffix('Answer').strip()}\n{after}".strip(), options


def unknown_choice(choices: Sequence[str]) -> int | None:
    """The choice that declines to answer, if there is one."""
    for at, choice in enumerate(choices):
        if _UNKNOWN.fullmatch(choice):
            return at
    return None


def listed_in(cell: Any) -> tuple[list[Any], Sequence[str]]:
    if isinstance(cell, str):
        cell = _written(cell_text(cell))
    if isinstance(cell, list) and cell and all(isinstance(one, dict) for one in cell):
        cell = {key: [one.get(key) for one in cell] for key in cell[0]}
    if not isinstance(cell, dict):
        return cell if isinstance(cell, list) else [], ()
    by_name = {key.lower(): value for key, value in cell.items()}
    texts = by_name.get("text", by_name.get("value", by_name.get("content")))
    if not isinstance(texts, list):
        if any(len(key) > 3 for key in cell) and all(one in (0, 1) for one in cell.values()):
            raise ItemError("its choices are keys with scores, which --map scores=COLUMN reads")
        return _labelled(list(cell.items()))
    labels = next((by_name[key] for key in ("label", "key", "letter", "id") if key in by_name), 0)
    if not isinstance(labels, list):
        return texts, ()
    if len(labels) != len(texts) or len(set(map(str, labels))) < len(labels):
        raise ItemError("each choice must have a label of its own")
    marks = [*map(cell_text, labels)]
    if not all(len(mark) == 1 and mark.isalpha() for mark in marks):  # ids say nothing of the order
        return texts, marks
    return _labelled(list(zip(labels, texts, strict=True)))


def _labelled(pairs: list[tuple[Any, Any]]) -> tuple[list[Any], Sequence[str]]:
    pairs.sort(key=lambda pair: (len(cell_text(pair[0])), cell_text(pair[0]).upper()))
    labels, texts = [cell_text(label) for label, _ in pairs], [text for _, text in pairs]
    marks = [label.upper() for label in labels]
    if marks == _LETTERS[: len(marks)] or marks[MAX_CHOICES:]:
        return texts, ()
    if all(map(str.isalpha, marks)):
        raise ItemError(f"the choices are labelled {', '.join(marks)}, not A, B, C and so on")
    return texts, labels


def _written(cell: str) -> Any:
    """A list in one cell. Commas are too common within a choice to separate two."""
    if cell[:1] in {"[", "{"}:
        if isinstance(listed := nested(cell), str):
            raise ItemError("the list of choices cannot be read")
        if re.search(r"\\(?:b|f|u0007|u000b)", re.sub(r"\\\\", "", json.dumps(listed))):
            raise ItemError("a backslash in the list of choices must be doubled")
        return listed
    if " | " not in cell and (lettered := _lettered(cell)):
        return lettered
    if " | " in cell or ("|" in cell and "\n" not in cell and not _BAR_IN_BRACKETS.search(cell)):
        return cell.split("|")
    return [part for part in cell.split("\n" if "\n" in cell else ";") if part.strip()]


def _lettered(cell: str) -> list[str] | None:
    """From "A) yes B) no", "(a) yes, (b) no" and the like."""
    if not (first := re.match(r"(\(?)([Aa])([).:]) ", cell)):
        return None
    texts, rest, gap = [], cell[first.end() :], r"\n\s*" if "\n" in cell else " "
    for mark in _LETTERS[1:]:
        marker = re.escape(first[1] + (mark if first[2] == "A" else mark.lower()) + first[3])
        text, *later = re.split(rf"[,;]?{gap}{marker} ", rest)
        # As in "A. S. aureus", where a later "E. coli" would be taken for a choice.
        if later[1:] or (later and gap == " " and re.search(r"\b[A-Z]\. ", text)):
            raise ItemError(f"it is unclear where choice {mark} starts")
        if not later:
            break
        texts.append(text)
        rest = later[0]
    return [*texts, rest] if texts else None
