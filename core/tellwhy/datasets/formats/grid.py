"""Finding the header of a grid of cells, or doing without one."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tellwhy.datasets.cells import Row, cell_text, is_prose
from tellwhy.datasets.columns import is_header
from tellwhy.datasets.limits import MAX_CHOICES, require_shape
from tellwhy.errors import TellwhyError
from tellwhy.formatting import letter

Record = tuple[int, list[str]]
"""A row's number, and its cells."""

_ROWS_INSPECTED = 50


def grid_rows(
    path: Path, records: Iterable[Record], notes: list[str], headed: bool | None = None
) -> Iterator[Row]:
    filled = (record for record in records if any(map(str.strip, record[1])))
    head = list(islice(filled, _ROWS_INSPECTED))
    if not head:
        return
    if headed is None:
        header, start = _find_header(path, head, notes)
    else:
        unnamed = [f"column {number}" for number, _ in enumerate(head[0][1], 1)]
        header, start = _names(head[0][1]) if headed else unnamed, int(headed)
    require_shape(path, 0, len(header))
    if repeated := [name for name, times in Counter(header).items() if name and times > 1]:
        raise TellwhyError(f'{path.name}: two columns are named "{repeated[0]}". Rename one.')
    nameless = [at for at, name in enumerate(header) if at and not name]  # the first is an index
    for number, record in chain(head[start:], filled):
        if any(header[len(record) :]) or any(map(str.strip, record[len(header) :])):
            problem = f"it has {len(record)} cells, and the header has {len(header)}"
            yield Row(f"row {number}", {}, problem)
        elif record[0].strip() != header[0] or _names(record) != header:  # as in joined files
            cells = dict(zip(header, record, strict=False))
            cells.pop("", None)
            for at in nameless:
                if record[at : at + 1] not in ([], [""]):
                    cells[f"column {at + 1}"] = record[at]
            yield Row(f"row {number}", cells)


def list_rows(path: Path, lists: Iterable[Sequence[Any]], notes: list[str]) -> Iterator[Row]:
    records = enumerate(([*map(cell_text, cells)] for cells in lists), 1)
    return grid_rows(path, records, notes)


def _find_header(path: Path, head: Sequence[Record], notes: list[str]) -> tuple[list[str], int]:
    """The columns' names, and where the rows start. Whatever stands above them is a title."""
    rows = [_names(record) for _, record in head]
    widths = [sum(map(bool, names)) for names in rows]
    if max(map(len, rows)) == 1:
        return _lone_header(path, [name for (name,) in rows], notes)
    # A question's options can be "stem" and "A", so only what is clearly narrower is a title.
    under_titles = (
        at for at, width in enumerate(widths) if max(widths[:at], default=0) < max(width - 1, 2)
    )
    at = next((at for at in under_titles if is_header(rows[at])), None)
    if at is None or _mmlu_header(rows[at:]):
        usual = sorted(widths)[len(widths) // 2]
        at = next((at for at, width in enumerate(widths) if width > max(usual / 2, 1)), 0)
        # pandas numbers the columns of a file that it read without a header.
        numbered = [name for name in rows[at] if name] == [*map(str, range(widths[at]))]
        index = int(numbered and not rows[at][0])
        if names := _mmlu_header([row[index:] for row in rows[at + numbered :]]):
            notes.append(
                f"{path.name} has no header. It is read as MMLU is laid out: the question, "
                f"{len(names) - 2} choices, and the answer's letter."
            )
            return [""] * index + names, at + numbered
    # R writes no name over its column of row names.
    body = rows[at + 1 :]
    shifted = body and all(len(row) == len(rows[at]) + 1 and row[0].isdigit() for row in body)
    if shifted:
        return ["", *rows[at]], at + 1
    return rows[at], at + 1


def _lone_header(path: Path, cells: Sequence[str], notes: list[str]) -> tuple[list[str], int]:
    """A few words over the first case, which has more, name the column."""
    start = next((at for at, cell in enumerate(cells[:5]) if is_prose(cell)), 1)
    if not start:
        notes.append(
            f"{path.name}: its first row is read as a question. Pass --header if it is a name."
        )
    elif start > 1 or len(cells[0].split()) > 2:
        notes.append(
            f'{path.name}: its questions are read from under "{cells[start - 1]}". '
            "Pass --no-header if that is a question too."
        )
    return [cells[start - 1] if start else "question"], start


def _mmlu_header(rows: Sequence[Sequence[str]]) -> list[str] | None:
    width = max((at + 1 for at, cell in enumerate(rows[0]) if cell), default=0) if rows else 0
    if not 4 <= width <= MAX_CHOICES + 2:
        return None
    letters = [letter(index) for index in range(width - 2)]
    keyed = [len(row) >= width and row[width - 1].upper() in letters for row in rows]
    # A first column of ids or subjects must not be taken for the questions.
    asking = [bool(re.search(r"[\s?=]|[^\x00-\x7f]", row[0])) for row in rows]
    second_asks = [len(row) > 1 and row[1].endswith(("?", "？")) for row in rows]
    first, second, third = (sum(len("".join(row[at : at + 1])) for row in rows) for at in range(3))
    shifted = second > max(first, 2 * third) or len({row[0] for row in rows}) < len(rows) / 2
    titled = is_header([rows[0][0], "answer"])
    if (
        keyed[0]
        and not (shifted or titled)
        and min(sum(keyed), sum(asking)) > len(rows) / 2 > sum(second_asks)
    ):
        return ["question", *letters, "answer"]
    return None


def _names(record: Sequence[str]) -> list[str]:
    return [*map(cell_text, record)]
