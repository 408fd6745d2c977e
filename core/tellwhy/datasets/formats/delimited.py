"""CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator

from tellwhy.datasets.columns import is_header
from tellwhy.datasets.files import TextFile
from tellwhy.datasets.formats import Parts
from tellwhy.datasets.formats.grid import Record, grid_rows
from tellwhy.datasets.limits import MAX_ROW_CHARACTERS, row_too_long
from tellwhy.datasets.options import SEPARATORS, ReadingOptions
from tellwhy.errors import TellwhyError

_EXCELS_HINT = re.compile(r'"?sep=(.)"?\n')
_ALL_QUOTED = re.compile(r'"[^"]*"(?:."[^"]*")+')
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')


def delimited_parts(file: TextFile, options: ReadingOptions, notes: list[str]) -> Parts:
    return {"": grid_rows(file.path, _records(file, options.separator), notes, options.header)}


def _separator_of(head: str) -> str:
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    if _is_one_column(head):
        return SEPARATORS["none"]
    dialects = [SimpleDialect(mark, '"', "") for mark in ",;\t|"]
    scores = ConsistencyDetector().compute_consistency_scores(head, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _is_one_column(head: str) -> bool:
    """A name or a sentence over prose, whose commas stand before a space or inside a number."""
    lines = _QUOTED_CELL.sub("x", head).strip().partition('"')[0].split("\n")
    return bool(re.fullmatch(r"[^,;|]*|.*[.?!]", lines[0])) and not any(
        re.search(r"\t|[,;|][^\s\d]", line) or is_header(re.split("[,;|]", line)) for line in lines
    )


def _records(file: TextFile, separator: str | None) -> Iterator[Record]:
    head, lines = file.head(), file.lines()
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    if hint := _EXCELS_HINT.match(head):
        next(lines)
    given = separator or (hint and hint[1])
    delimiter = SEPARATORS.get(given, given) if given else _separator_of(head)
    if delimiter == "\t" and _quotes_are_text(file):
        rows: Iterable[list[str]] = (line.rstrip("\n").split("\t") for line in lines)
    else:
        # An odd run of quotation marks closes a cell, and stray spaces may follow it.
        spaced = re.compile(rf'" +(?={re.escape(delimiter)}|$)')  # much quicker to rule out
        closing = re.compile(rf'(?<!")((?:"")*") +(?={re.escape(delimiter)}|$)')
        if _ALL_QUOTED.fullmatch(head.partition("\n")[0]):
            lines = _without_missing_marks(lines, delimiter)
        lines = (closing.sub(r"\1", line) if spaced.search(line) else line for line in lines)
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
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
