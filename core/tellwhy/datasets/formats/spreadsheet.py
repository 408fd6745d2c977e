"""Excel workbooks. A cell is read as the text that Excel shows."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

from tellwhy.datasets.files import blocks_of
from tellwhy.datasets.formats import Parts
from tellwhy.datasets.formats.grid import Record, grid_rows
from tellwhy.datasets.limits import MAX_WHOLE_BYTES, require_shape, require_size
from tellwhy.errors import TellwhyError
from tellwhy.progress import Cancelled

_NUMBER_FORMAT = re.compile(r"([^#0?]*)([#0,]+)(?:\.(0+))?([^#0?]*)")
_DECORATION = re.compile(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].')
_MARK = re.compile(rb'<(?:\w+:)?(?:f[ >]|mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)")')
_REMARKS = {
    "d": "If Excel made such dates from text like 1/2, format those cells as text.",
    "e": "It holds an error. If Excel made it from text like -x, format the cell as text.",
}


def workbook_parts(path: Path, notes: list[str], stack: ExitStack) -> Parts:
    data = io.BytesIO(b"".join(blocks_of(path, MAX_WHOLE_BYTES)))
    stack.enter_context(warnings.catch_warnings(action="ignore"))  # of styles that we do not read
    with _explained(path), zipfile.ZipFile(data) as archive:
        require_size(path, sum(one.file_size for one in archive.infolist()), data.seek(0, 2))
        marks = {name: _marks(archive, name) for name in archive.namelist() if "sheets/" in name}
        kinds = (True, False) if any(b"" in own for own in marks.values()) else (True,)
        books = [
            stack.enter_context(closing(openpyxl.load_workbook(data, True, data_only=values)))
            for values in kinds
        ]
    parts = {}
    for sheet in books[0].worksheets:
        if sheet.sheet_state == "visible":
            merged = [range_boundaries(ref.decode()) for ref in marks[sheet._worksheet_path] if ref]
            records = _records(path, [book[sheet.title] for book in books], notes)
            parts[sheet.title] = grid_rows(path, _filled_down(records, merged), notes)
    return parts


def _marks(archive: zipfile.ZipFile, name: str) -> set[bytes]:
    """Each merged range of a sheet, and an empty one if it has any formula."""
    found, block = set(), b""
    with archive.open(name) as sheet:
        while more := sheet.read(1 << 22):
            found |= set(_MARK.findall(block := block[-80:] + more))
    return found


def _filled_down(records: Iterator[Record], merged: list[tuple[int, ...]]) -> Iterator[Record]:
    """A cell merged over several rows, such as a shared passage, belongs to each."""
    starts = defaultdict(list)
    for column, first, _, last in merged:
        starts[first].append((column - 1, last))
    held: dict[int, tuple[int, str]] = {}
    for number, texts in records:
        if any(texts):
            for at, (last, text) in held.items():
                if number <= last:
                    texts[at] = text
        held |= {at: (last, texts[at]) for at, last in starts.get(number, ()) if at < len(texts)}
        yield number, texts


def _records(path: Path, sheets: list[Any], notes: list[str]) -> Iterator[Record]:
    """`sheets` are one sheet's values, and perhaps its formulas."""
    width, unremarked = 0, dict(_REMARKS)
    with _explained(path):
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state them wrongly
        for number, rows in enumerate(zip(*(one.rows for one in sheets), strict=True), 1):
            # Text that starts with "=", written by a program, is a formula that has no value.
            cells = [
                written if cell.value is None and cell.data_type != "str" else cell
                for cell, written in zip(rows[0], rows[-1], strict=True)
            ]
            texts = [_shown(cell) for cell in cells]
            while texts and not texts[-1]:
                texts.pop()
            require_shape(path, number, width := max(width, len(texts)))
            for cell in cells:
                if remark := unremarked.pop(cell.data_type, None):
                    notes.append(
                        f"{path.name}: cell {cell.coordinate} is read as {_shown(cell)}. {remark}"
                    )
            yield number, texts + [""] * (width - len(texts))


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return unescape(value) if value and "_x" in value else value or ""
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return _number(value, cell.number_format)
    return str(value).removesuffix(" 00:00:00")


def _number(value: float, form: str) -> str:
    plain = f"{value:.15g}" if isinstance(value, float) else str(value)
    form = re.sub(r"-[0-9A-F]+\]", "]", form.split(";")[0])
    sign = "-" if value < 0 else ""
    if re.search(r"\?/[?\d]", form):
        whole, part = divmod(Fraction(abs(value)).limit_denominator(999), 1)
        return sign + (" ".join(str(one) for one in (whole, part) if one) or "0")
    if "General" in form:
        return plain.join(_undecorated(part) for part in form.split("General")).strip()
    if not (parts := _NUMBER_FORMAT.fullmatch(form)):
        return plain
    digits, decimals, after = parts[2].rstrip(","), len(parts[3] or ""), parts[4].lstrip(",")
    thousands = len(parts[2] + parts[4]) - len(digits + after)  # each trailing comma divides
    percent_places = 2 if "%" in _DECORATION.sub("", after) else 0
    exact = Decimal(plain).scaleb(percent_places - 3 * thousands)
    rounded = abs(exact).scaleb(decimals).to_integral_value(ROUND_HALF_UP).scaleb(-decimals)
    layout = "," if "," in digits else f"0{digits.count('0') + decimals + bool(decimals)}"
    number = f"{_undecorated(parts[1]).lstrip()}{rounded:{layout}.{decimals}f}{_undecorated(after)}"
    return sign + number.strip()


def _undecorated(literal: str) -> str:
    return _DECORATION.sub(lambda found: "".join(found.groups("")), literal)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (TellwhyError, Cancelled):
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise TellwhyError(
            f"{path.name} is not a valid XLSX workbook ({error}). Save it again as XLSX or CSV."
        ) from None
