"""Keeping an output from landing on a sheet whose labels or notes the project does not hold."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from tellwhy.datasets.files import TextFile, blocks_of
from tellwhy.datasets.tables import read_table
from tellwhy.errors import TellwhyError
from tellwhy.formatting import count, shorten
from tellwhy.project import Project
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.label_history import History
from tellwhy.review.label_import import (
    SheetRow,
    find_pending,
    histories_of,
    labels_and_notes,
    read_row,
)
from tellwhy.review.label_sheet import COLUMNS, LAST_COLUMNS, UNBLIND_COLUMNS, cells_of, has_label

_OURS = {*COLUMNS, *UNBLIND_COLUMNS, *LAST_COLUMNS}
_SEPARATORS = re.compile(r'[\s",;|]+')
_KEY = re.compile(r"[0-9a-f]{24}/[0-9a-f]{24}/")
_LINES_TO_HEADER = 10
_LINES_TO_KEY = 1_000


def spare_sheet(project: Project, path: Path) -> None:
    """Before an output is written. A sheet that was saved badly and cannot be read stays too."""
    if not (path.is_file() and (path.suffix.lower() == ".xlsx" or _is_sheet_with_rows(path))):
        return
    try:
        table = read_table(path, holding="labels")
    except TellwhyError as error:
        raise _refusal(path, f"cannot be read as a sheet, and may hold labels: {error}") from None
    if table.parts:
        raise _refusal(path, f"is a workbook of {count(len(table.parts), 'sheet')}.")
    filled, others = [], []
    for row in table.rows:
        if row.problem:
            raise _refusal(path, f"may hold labels in {row.place}: {row.problem}.")
        cells = cells_of(row)
        others += [name for name, cell in cells.items() if cell and name not in _OURS]
        if has_label(cells) or cells.get("note"):
            filled.append(cells)
    labels, notes = _not_held(project, filled)
    lacking = labels_and_notes(labels, notes)
    if others:
        first, *rest = dict.fromkeys(others)
        names = f'"{shorten(first, 40)}"'
        if rest:
            names += f" and {count(len(rest), 'other column')}"
        own = f"{count(len(others), 'cell')} under {names}, which no import keeps"
        also = f", and {lacking} that this project lacks" if lacking else ""
        raise _refusal(path, f"holds {own}{also}.")
    if lacking:
        cause = f"{path} holds {lacking} that this project lacks, so it was not replaced."
        raise TellwhyError(
            f"{cause} Import it with `tellwhy labels import`, or name another file.",
            in_window=f"{cause} Import it from Spreadsheet… on the Review page, or name another "
            "file.",
        )


def _refusal(path: Path, cause: str) -> TellwhyError:
    return TellwhyError(f"{path} {cause} It was not replaced. Name another file, or move this one.")


def _is_sheet_with_rows(path: Path) -> bool:
    """By its header, or by a row's key if the header has been changed."""
    try:
        headed = False
        for number, line in enumerate(islice(TextFile.of(path).lines(), _LINES_TO_KEY)):
            words = set(_SEPARATORS.split(line.lower())) - {""}
            if _KEY.search(line) or (headed and words):
                return True
            headed |= number < _LINES_TO_HEADER and _is_header(words)
    except TellwhyError:  # such as for a stray byte, which leaves the keys as they were
        with suppress(TellwhyError):
            return bool(_KEY.search(next(blocks_of(path), b"").decode("latin_1")))
    return False


def _is_header(names: set[str]) -> bool:
    """No exported table has these columns together, but for that of chosen responses."""
    ours = len(names & _OURS) > len(names) / 3 and {"concept", "sample"} <= names
    return ours and not {"run", "prompt"} <= names


def _not_held(project: Project, filled: Sequence[Mapping[str, str]]) -> tuple[int, int]:
    """How many labels and notes. A sheet names no run and no reviewer, so all are tried."""
    least = _filled_in(filled)
    for run in project.runs.all():
        if not any(least):
            break
        explanations, rows, unknown = RunExplanations(project, run), [], []
        for cells in filled:
            try:
                rows.append(read_row(explanations, cells))
            except TellwhyError:
                unknown.append(cells)
        histories = histories_of(explanations, rows)
        rows = [_as_written(row, histories[row.place.response_id]) for row in rows]
        labels, notes = _filled_in(unknown)
        reviewers = {name for history in histories.values() for name in history.reviewers}
        for reviewer in reviewers or {""}:
            pending = find_pending(rows, histories, reviewer)
            lacking = labels + len(pending.labels), notes + len(pending.notes)
            least = min(least, lacking, key=sum)
    return least


def _as_written(row: SheetRow, history: History) -> SheetRow:
    """The row without what this project itself exported into it."""
    cells = dict(row.cells)
    if history.notes_exported_as(cells.get("note", "")):
        del cells["note"]
    if not row.as_exported:
        return replace(row, cells=cells)
    if row.said in history.ever_given(row.revision):
        return replace(row, said=None, cells=cells)
    del cells["key"]  # it went out from a copy of the project, which may be gone
    return replace(row, cells=cells)


def _filled_in(rows: Sequence[Mapping[str, str]]) -> tuple[int, int]:
    """How many labels and notes, where one note may stand in each row of its response."""
    notes = {
        (row.get("question"), row.get("sample"), row["note"]) for row in rows if row.get("note")
    }
    return sum(map(has_label, rows)), len(notes)
