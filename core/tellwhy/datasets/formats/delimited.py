"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from tellwhy.datasets.files import TextFile
from tellwhy.datasets.formats import Parts
from tellwhy.datasets.formats.grid import Record, grid_rows
from tellwhy.datasets.limits import MAX_ROW_CHARACTERS, row_too_long
from tellwhy.errors import TellwhyError

_DELIMITERS = ",;\t|"
_EXCELS_HINT = re.compile(r'"?sep=(.)"?\n')
_ALL_QUOTED = re.compile(r'"[^"]*"(?:."[^"]*")+')
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')


def delimited_parts(file: TextFile, notes: list[str]) -> Parts:
    return {"": grid_rows(file.path, _records(file), notes)}


def _records(file: TextFile) -> Iterator[Record]:
    head, lines = file.head(), file.lines()
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    if hint := _EXCELS_HINT.match(head):
        delimiter = hint[1]
        next(lines)
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _evenness(head, candidate))
    if delimiter == "\t" and _quotes_are_text(file):
        rows: Iterable[list[str]] = (line.rstrip("\n").split("\t") for line in lines)
    else:
        # An odd run of quotation marks closes a cell, and stray spaces may follow it.
        closing = re.compile(rf'(?<!")((?:"")*") +(?={re.escape(delimiter)}|$)')
        if _ALL_QUOTED.fullmatch(head.partition("\n")[0]):
            lines = _without_missing_marks(lines, delimiter)
        rows = _reader((closing.sub(r"\1", line) for line in lines), delimiter, strict=True)
    number = int(bool(hint))
    try:
        for record in rows:
            yield (number := number + 1), record
    except csv.Error as error:
        if "limit" in str(error):
            raise row_too_long(file.path, f"row {number + 1}") from None
        raise TellwhyError(
            f"{file.path.name}, row {number + 1}: a quotation mark is not closed, or text follows "
            "it. Put the whole cell in quotes, and double each quote inside it."
        ) from None


def _without_missing_marks(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """R quotes all text, and writes a bare NA for a missing value."""
    bare, inside = (
        re.compile(f"(?<![^{re.escape(delimiter)}])NA(?=[{re.escape(delimiter)}\n]|$)"),
        0,
    )
    for line in lines:
        parts = line.split('"')
        parts[inside::2] = [bare.sub("", part) for part in parts[inside::2]]
        inside = (inside + len(parts) - 1) % 2
        yield '"'.join(parts)


def _quotes_are_text(file: TextFile) -> bool:
    """As in MNLI and HANS. A spreadsheet that saves such a file again quotes it properly."""
    widths, stray = set(), False
    inference = {"sentence1", "gold_label"} <= set(
        file.head().partition("\n")[0].strip().split("\t")
    )
    for line in file.lines():
        if "\t" in line.strip():
            widths.add(line.count("\t"))
        elif '"' in line and widths and not inference:  # the middle of a quoted cell
            return False
        if not stray and '"' in line:
            cells = (cell.strip() for cell in line.split("\t") if '"' in cell)
            stray = not all(map(_QUOTED_CELL.fullmatch, cells))
    return stray and (len(widths) == 1 or inference)


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _evenness(head: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows this delimiter splits into the same number of cells."""
    records = _reader((f"{line}\n" for line in head.split("\n")), delimiter)
    widths = Counter(len(record) for record in records if len(record) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))
