"""Reading a file as rows of named cells, whatever its format."""

import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tellwhy.datasets.cells import Row, plain_name
from tellwhy.datasets.columns import is_header
from tellwhy.datasets.files import TextFile, open_bytes
from tellwhy.datasets.formats import Parts
from tellwhy.datasets.formats.delimited import delimited_parts
from tellwhy.datasets.formats.json_files import json_parts
from tellwhy.datasets.limits import excess, require_shape, require_size
from tellwhy.datasets.options import ReadingOptions
from tellwhy.datasets.spool import Computed, Spool
from tellwhy.errors import TellwhyError
from tellwhy.progress import Progress

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".parquet", ".arrow", ".gz")
_STARTS_AS_JSON = re.compile(r'\s*(\{\s*"|\[\s*[{\[])')
_ROWS_PER_REPORT = 2_000


@dataclass(frozen=True)
class Table:
    """Each of the `columns` has its first cell that is not empty, or else None.

    `parts` are all the file's sheets, splits or lists, where it has several.
    """

    path: Path
    rows: Sequence[Row]
    columns: dict[str, Any]
    notes: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    part_columns: Mapping[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Part:
    rows: range
    columns: dict[str, Any]


def is_saved_dataset(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("state.json", "dataset_dict.json"))


def read_table(
    path: Path,
    holding: str = "questions",
    *,
    options: ReadingOptions | None = None,
    progress: Progress | None = None,
) -> Table:
    notes: list[str] = []
    spool, options, progress = Spool(), options or ReadingOptions(), progress or Progress()
    with ExitStack() as stack:
        parts, part = _parts(path, options, notes, stack, progress), options.part
        if part is not None and part not in parts:
            known = f"Its parts are {', '.join(parts)}." if any(parts) else "Leave out --part."
            raise TellwhyError(f'{path.name} has no sheet or split "{part}". {known}')
        wanted = {name: rows for name, rows in parts.items() if part in (None, name)}
        read = _spooled(path, wanted, spool, progress)
    if not read:
        raise TellwhyError(f"{path.name} holds no {holding}.")
    chosen = _choose(path, read, notes)
    numbers = _numbers([read[name] for name in chosen])

    def row(number: int) -> Row:
        found = Row(*spool.get(number))
        if not chosen[1:]:
            return found
        name = next(name for name in chosen if number in read[name].rows)
        return Row(f"{name}, {found.place}", {"part": name} | found.cells, found.problem, name)

    rows = Computed(numbers, row)
    if all(one.problem for one in rows):
        raise TellwhyError(f"{path.name}, {rows[0].place}: {rows[0].problem}.")
    each = {name: read[name].columns for name in chosen}
    columns = dict(ChainMap(*each.values())) | ({"part": chosen[0]} if chosen[1:] else {})
    several = tuple(parts) if len(parts) > 1 else ()
    return Table(path, rows, columns, (*dict.fromkeys(notes),), several, each)


def _parts(
    path: Path, options: ReadingOptions, notes: list[str], stack: ExitStack, progress: Progress
) -> Parts:
    """The content decides where it can, since files get renamed."""
    if path.is_dir():
        from tellwhy.datasets.formats.columnar import saved_dataset_parts

        if not is_saved_dataset(path):
            raise TellwhyError(
                f"{path} is a folder, and not one that Hugging Face's save_to_disk wrote. "
                "Name the files in it."
            )
        return saved_dataset_parts(path)
    if path.exists() and not path.is_file():
        raise TellwhyError(f"{path} is not a regular file. Save the data to one first.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    with open_bytes(path) as data:
        start = data.read(8)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise TellwhyError(
            f"{path.name} is an old or password-protected Excel file. Save it as XLSX or CSV."
        )
    if start.startswith(b"PK\x03\x04"):
        from tellwhy.datasets.formats.spreadsheet import workbook_parts

        return workbook_parts(path, options.header, notes, stack, progress)
    if start.startswith((b"PAR1", b"ARROW1", b"\xff" * 4)) or suffix in {".arrow", ".parquet"}:
        from tellwhy.datasets.formats.columnar import columnar_parts

        return columnar_parts(path)
    file = TextFile.of(path, options.encoding)
    if file.guess:
        notes.append(
            f'{path.name} is read as {file.encoding}, as in "{file.guess}". '
            "Pass --encoding NAME if that looks wrong, such as utf-8, cp1252 or cp1250."
        )
    if suffix in {".json", ".jsonl", ".ndjson"} or _STARTS_AS_JSON.match(file.head()):
        return json_parts(file, notes)
    return delimited_parts(file, options, notes)


def _spooled(path: Path, parts: Parts, spool: Spool, progress: Progress) -> dict[str, _Part]:
    """The parts that have rows."""
    read, spellings = {}, dict[str, str]()
    for name, rows in parts.items():
        start, columns, filled = len(spool), dict[str, Any](), set[str]()
        for place, cells, problem, _, small in rows:
            if problem := problem or (None if small else excess(cells)):
                cells = {}
            if not columns.keys() >= cells.keys():
                cells = _spelled_alike(cells, spellings)
                columns |= {own: None for own in cells if own not in columns}
            for own in cells.keys() - filled if len(filled) < len(columns) else ():
                if cells[own] not in (None, "", []):
                    columns[own] = cells[own]
                    filled.add(own)
            if (number := spool.add((place, cells, problem))) % _ROWS_PER_REPORT == 0:
                require_size(path, spool.size, spool.size)
                require_shape(path, number, len(columns))
                so_far = f": {number:,} rows" if number else ""
                progress.activity(f"Reading {path.name}{so_far}")
                progress.checkpoint()
        require_shape(path, len(spool), len(columns))
        if len(spool) > start:
            read[name] = _Part(range(start, len(spool)), columns)
    return read


def _spelled_alike(cells: dict[str, Any], spellings: dict[str, str]) -> dict[str, Any]:
    """Where one row has "answer" and another "Answer", both mean the first."""
    first = {name: spellings.setdefault(plain_name(name), name) for name in cells}
    return {name if first[name] in cells else first[name]: cell for name, cell in cells.items()}


def _choose(path: Path, read: dict[str, _Part], notes: list[str]) -> list[str]:
    """The parts that hold questions, or else those that are laid out as the longest is."""
    longest = max(read.values(), key=lambda part: len(part.rows))
    chosen = [name for name, part in read.items() if is_header(part.columns)] or [
        name for name, part in read.items() if [*part.columns] == [*longest.columns]
    ]
    if len(read) > 1:
        others = ", ".join(name for name in read if name not in chosen)
        note = f"{path.name} has several parts. Read: {', '.join(chosen)}."
        if others:
            note += f" Passed over: {others}."
        notes.append(f"{note} Pass --part NAME to read only one.")
    return chosen


def _numbers(parts: Sequence[_Part]) -> Sequence[int]:
    return [number for part in parts for number in part.rows] if parts[1:] else parts[0].rows
