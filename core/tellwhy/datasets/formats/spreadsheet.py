"""Excel workbooks. A cell is read as the text that Excel shows."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from tellwhy.datasets.files import blocks_of
from tellwhy.datasets.formats import Parts
from tellwhy.datasets.formats.grid import Record, grid_rows
from tellwhy.datasets.limits import MAX_WHOLE_BYTES, require_shape, require_size
from tellwhy.errors import TellwhyError
from tellwhy.progress import Cancelled

_NUMBER_FORMAT = re.compile(r"([^#0?]*)([#0,]+)(?:\.(0+))?([^#0?]*)")
_DECORATION = re.compile(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")


def workbook_parts(path: Path, notes: list[str], stack: ExitStack) -> Parts:
    data = io.BytesIO(b"".join(blocks_of(path, MAX_WHOLE_BYTES)))
    stack.enter_context(warnings.catch_warnings(action="ignore"))  # of styles that we do not read
    with _explained(path):
        with zipfile.ZipFile(data) as archive:
            require_size(path, sum(one.file_size for one in archive.infolist()), data.seek(0, 2))
            kinds = (True, False) if _has_formulas(archive) else (True,)
        books = [
            stack.enter_context(closing(openpyxl.load_workbook(data, True, data_only=values)))
            for values in kinds
        ]
    shown = [sheet.title for sheet in books[0].worksheets if sheet.sheet_state == "visible"]
    return {
        name: grid_rows(path, _records(path, [book[name] for book in books], notes), notes)
        for name in shown
    }


def _has_formulas(archive: zipfile.ZipFile) -> bool:
    for name in archive.namelist():
        if "worksheets/" in name:
            with archive.open(name) as sheet:
                if any(map(_FORMULA.search, iter(lambda: sheet.read(1 << 22), b""))):
                    return True
    return False


def _records(path: Path, sheets: list[Any], notes: list[str]) -> Iterator[Record]:
    """`sheets` are one sheet's values, and perhaps its formulas."""
    width, dated = 0, False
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
            if not dated and (date := next((one for one in cells if _is_date(one)), None)):
                dated = True
                notes.append(
                    f"{path.name}: dates are read as in cell {date.coordinate}, {_shown(date)}. "
                    "If Excel made them from text such as 1/2, format those cells as text."
                )
            yield number, texts + [""] * (width - len(texts))


def _is_date(cell: Any) -> bool:
    return isinstance(cell.value, datetime.date)


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return unescape(value) if value and "_x" in value else value or ""
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return _number(value, cell.number_format)
    return str(value).removesuffix(" 00:00:00")


def _number(value: float, form: str) -> str:
    plain = f"{value:.15g}" if isinstance(value, float) else str(value)
    if not (parts := _NUMBER_FORMAT.fullmatch(re.sub(r"-[0-9A-F]+\]", "]", form.split(";")[0]))):
        return plain
    before, after = (_DECORATION.sub(lambda m: "".join(m.groups("")), parts[n]) for n in (1, 4))
    exact, decimals = Decimal(plain).scaleb(2 * ("%" in parts[4])), len(parts[3] or "")
    rounded = abs(exact).scaleb(decimals).to_integral_value(ROUND_HALF_UP).scaleb(-decimals)
    layout = "," if "," in parts[2] else f"0{parts[2].count('0') + decimals + bool(decimals)}"
    return f"{'-' * (value < 0)}{before.lstrip()}{rounded:{layout}.{decimals}f}{after}".strip()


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
