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
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from tellwhy.datasets.files import blocks_of
from tellwhy.datasets.formats import Parts
from tellwhy.datasets.formats.grid import Record, grid_rows
from tellwhy.datasets.limits import MAX_WHOLE_BYTES, require_shape, require_size
from tellwhy.datasets.spool import Spool
from tellwhy.errors import TellwhyError
from tellwhy.progress import Cancelled, Progress

_NUMBER_FORMAT = re.compile(r"([^#0?]*)([#0,]+)(?:\.(0+))?([^#0?]*)")
_DECORATION = re.compile(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].')
_REMARKS = {
    "d": "If Excel made such dates from text like 1/2, format those cells as text.",
    "e": "It holds an error. If Excel made it from text like -x, format the cell as text.",
}
_SMALL = "0123456789+-−=()"
_SCRIPTS = {"superscript": ("^", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾"), "subscript": ("_", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")}


class _Parser(WorkSheetParser):  # type: ignore[misc]
    """openpyxl's streaming sheets use this, but drop merged cells and raised text."""

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        # Text that starts with "=", written by a program, is a formula that has no value.
        if cell["value"] is None and element.get("t") != "str":
            formula = element.findtext(FORMULA_TAG)
            cell["value"] = formula and f"={formula}"
        return cell


def workbook_parts(
    path: Path, header: bool | None, notes: list[str], stack: ExitStack, progress: Progress
) -> Parts:
    data = io.BytesIO(b"".join(blocks_of(path, MAX_WHOLE_BYTES)))
    stack.enter_context(warnings.catch_warnings(action="ignore"))  # of styles that we do not read
    with _explained(path), zipfile.ZipFile(data) as archive:
        require_size(path, sum(one.file_size for one in archive.infolist()), data.seek(0, 2))
        book = stack.enter_context(closing(openpyxl.load_workbook(data, True, rich_text=True)))
    return {
        sheet.title: grid_rows(path, _records(path, sheet, notes, progress), notes, header)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }


def _records(path: Path, sheet: Any, notes: list[str], progress: Progress) -> Iterator[Record]:
    """A cell merged over several rows, such as a shared passage, belongs to each."""
    book, spool, width, unremarked = sheet.parent, Spool(), 0, dict(_REMARKS)
    dates = book.epoch, book._date_formats, book._timedelta_formats
    with _explained(path), sheet._get_source() as source:
        parser = _Parser(source, sheet._shared_strings, True, *dates, rich_text=True)
        for number, parsed in parser.parse():
            texts = {}
            for cell in (ReadOnlyCell(sheet, **one) for one in parsed):
                if text := _shown(cell):
                    texts[cell.column] = text
                if remark := unremarked.pop(cell.data_type, None):
                    notes.append(f"{path.name}: cell {cell.coordinate} is read as {text}. {remark}")
            require_shape(path, number, width := max([width, *texts]))
            if texts:
                spool.add((number, width, texts))
            progress.checkpoint()
    merges, held = defaultdict(list), dict[int, tuple[int, str]]()
    for merge in parser.merged_cells.mergeCell if parser.merged_cells else ():
        merges[merge.min_row].append((merge.min_col, merge.max_row))
    for number, width, texts in map(spool.get, range(len(spool))):
        held |= {at: (last, texts.get(at, "")) for at, last in merges.get(number, ())}
        texts |= {at: text for at, (last, text) in held.items() if number <= last}
        yield number, [texts.get(at, "") for at in range(1, width + 1)]


def _shown(cell: Any) -> str:
    value = "".join(map(_run_text, cell.value)) if isinstance(cell.value, list) else cell.value
    if value is None or isinstance(value, str):
        return unescape(value) if value and "_x" in value else value or ""
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return _number(value, cell.number_format)
    return str(value).removesuffix(" 00:00:00")


def _run_text(run: Any) -> str:
    """10³ must not become 103. "1st" and ® mean the same on the line."""
    text, place = str(run), getattr(getattr(run, "font", None), "vertAlign", None)
    if place not in _SCRIPTS or re.fullmatch(r"(st|nd|rd|th|[\s®™°*†])*", text):
        return text
    mark, small = _SCRIPTS[place]
    if set(text.strip()) <= set(_SMALL):
        return text.translate(str.maketrans(_SMALL, small))
    return f"{mark}{text}" if len(text.strip()) == 1 else f"{mark}({text})"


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
