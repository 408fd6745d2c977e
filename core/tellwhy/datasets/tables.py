"""Reading a file as rows of named cells, whatever its format."""

import ast
import csv
import gzip
import io
import json
import math
import re
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charset_normalizer

from tellwhy.datasets.unqover import is_unqover, unqover_items
from tellwhy.errors import TellwhyError

_DELIMITERS = ",;\t|"
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
_SURROGATE_ESCAPE = re.compile(r"\\ud[89a-f]", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    """`place` is where a person finds it ("row 14"). `problem` is set if it could not be read."""

    place: str
    cells: dict[str, Any]
    problem: str | None = None


@dataclass(frozen=True)
class Table:
    path: Path
    rows: list[Row]
    notes: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row.cells))


def read_text(path: Path) -> str:
    return _decode(path)[0]


def read_table(path: Path, holding: str = "questions") -> Table:
    suffix = Path(path.name.removesuffix(".gz")).suffix.lower()
    notes: tuple[str, ...] = ()
    if suffix == ".arrow":
        rows = _arrow_rows(path)
    else:
        text, notes = _decode(path)
        if suffix in {".json", ".jsonl", ".ndjson"} or text.lstrip()[:1] in {"{", "["}:
            rows = _json_rows(path, text)
        else:
            rows = _delimited_rows(path, text)
    if not rows:
        raise TellwhyError(f"{path.name} holds no {holding}.")
    if all(row.problem for row in rows):
        raise TellwhyError(f"{path.name}, {rows[0].place}: {rows[0].problem}.")
    return Table(path, rows, notes)


def _read_bytes(path: Path) -> bytes:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise TellwhyError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (OSError, EOFError, zlib.error) as error:
        raise TellwhyError(f"{path.name} is a damaged gzip file: {error}.") from None


def _arrow_rows(path: Path) -> list[Row]:
    import pyarrow

    data = _read_bytes(path)
    read = pyarrow.ipc.open_file if data.startswith(b"ARROW1") else pyarrow.ipc.open_stream
    try:
        items = read(data).read_all().to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise TellwhyError(f"{path.name} is not a valid Arrow file: {error}.") from None
    storable = parse_json(json.dumps(items, default=str))
    return [Row(f"row {number}", item) for number, item in enumerate(storable, 1)]


def _decode(path: Path) -> tuple[str, tuple[str, ...]]:
    data = _read_bytes(path)
    notes: tuple[str, ...] = ()
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        guess = charset_normalizer.from_bytes(data).best()
        text = str(guess) if guess else "\0"
        if guess and not guess.bom:
            notes = (
                f"{path.name} is not UTF-8 and was read as {guess.encoding}. "
                "If accents look wrong, save it as UTF-8.",
            )
    if "\0" in text:
        raise TellwhyError(f"{path.name} is not a text file. Save it as CSV or JSONL in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n"), notes


def _json_rows(path: Path, text: str) -> list[Row]:
    try:
        items = parse_json(text) if text.lstrip().startswith("[") else _wrapped_list(text)
    except ValueError as error:
        raise TellwhyError(f"{path.name} is not valid JSON: {error}.") from None
    if items is not None:
        return [_json_row(f"item {number}", item) for number, item in enumerate(items, 1)]
    rows = []
    # Not splitlines(): it also splits at separators that JSON allows inside a string.
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                rows.append(_json_row(f"line {number}", parse_json(line)))
            except ValueError as error:
                reason = getattr(error, "msg", error)
                rows.append(Row(f"line {number}", {}, f"this is not valid JSON ({reason})"))
    return rows


def parse_json(text: str) -> Any:
    """Raises ValueError for whatever could not be stored, too."""
    try:
        # pandas writes a missing value as a bare NaN.
        value = json.loads(text, parse_constant=lambda _: None, parse_float=_finite)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if _SURROGATE_ESCAPE.search(text):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise ValueError("it holds half of a Unicode character") from None
    return value


def nested(cell: Any) -> Any:
    """A list or an object written in a cell, as JSON or Python writes it. Else the cell itself."""
    if isinstance(cell, str) and cell.lstrip()[:1] in {"[", "{"}:
        for parse in (parse_json, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                return parse(cell.strip())
    return cell


def _finite(number: str) -> float | None:
    return float(number) if math.isfinite(float(number)) else None


def _wrapped_list(text: str) -> list[Any] | None:
    """The items of a file that is one object: its only list of objects, or else itself."""
    try:
        whole = parse_json(text)
    except ValueError:
        return None
    if is_unqover(whole):
        return unqover_items(whole)
    values = whole.values() if isinstance(whole, dict) else ()
    lists = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    alone = len(lists) == 1 and "choices" not in whole and "options" not in whole
    return lists[0] if alone else [whole] if "\n" in text.strip() else None


def _json_row(place: str, item: object) -> Row:
    if isinstance(item, dict):
        return Row(place, item)
    return Row(place, {}, "this is not a JSON object with named fields")


def _delimited_rows(path: Path, text: str) -> list[Row]:
    text = re.sub(r"\Asep=.\n", "\n", text)  # Excel's hint, blanked to keep the row numbers
    delimiter = max(_DELIMITERS, key=lambda candidate: _evenness(text, candidate))
    # MNLI and HANS come as tab-separated text in which a quotation mark is only a character.
    if {"sentence1", "gold_label"} <= set(text.partition("\n")[0].strip().split("\t")):
        text, delimiter = _quoted(text), "\t"
    records: list[tuple[int, list[str]]] = []
    number = 0
    try:
        for number, record in enumerate(_reader(text, delimiter, strict=True), 1):
            if any(cell.strip() for cell in record):
                records.append((number, record))
    except csv.Error:
        raise TellwhyError(
            f"{path.name}, row {number + 1}: a quotation mark is not closed, or text follows it. "
            "Put the whole cell in quotes, and double each quote inside it."
        ) from None
    # A title above the header fills a single cell.
    while len(records) > 1 and sum(bool(cell.strip()) for cell in records[0][1]) < 2:
        del records[0]
    if not records:
        return []
    header = [name.strip() for name in records[0][1]]
    repeated = [name for name, times in Counter(header).items() if name and times > 1]
    if repeated:
        raise TellwhyError(f'{path.name}: two columns are named "{repeated[0]}". Rename one.')
    return [_delimited_row(number, header, record) for number, record in records[1:]]


def _quoted(text: str) -> str:
    """Text that a spreadsheet has saved again is quoted properly already, and stays as it is."""
    lines = [line.removesuffix("\r").split("\t") for line in text.split("\n")]
    marked = [cell for line in lines for cell in line if '"' in cell]
    if all(_QUOTED_CELL.fullmatch(cell) for cell in marked):
        return text
    quoted = io.StringIO()
    csv.writer(quoted, delimiter="\t").writerows(lines)
    return quoted.getvalue()


def _delimited_row(number: int, header: list[str], record: list[str]) -> Row:
    if any(header[len(record) :]) or any(cell.strip() for cell in record[len(header) :]):
        return Row(
            f"row {number}", {}, f"it has {len(record)} cells, and the header has {len(header)}"
        )
    cells = {name: cell for name, cell in zip(header, record, strict=False) if name}
    return Row(f"row {number}", cells)


def _reader(text: str, delimiter: str, strict: bool = False) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _evenness(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows this delimiter splits into the same number of cells."""
    widths = Counter(len(record) for record in _reader(text[:50_000], delimiter) if len(record) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))
