"""Examining a project file thoroughly, without changing it."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from tellwhy.errors import TellwhyError
from tellwhy.project.opening import connect, explained, format_of, is_read_only

_COUNTED = ("questions", "runs", "responses", "human_labels")


@dataclass(frozen=True)
class Integrity:
    problems: list[str]
    format: int | None = None
    read_only: bool = False
    counts: dict[str, int] = field(default_factory=dict)


def examine(path: Path) -> Integrity:
    if not path.is_file():
        return Integrity([f"There is no project at {path}."])
    try:
        with explained(path), closing(connect(path, read_only=True)) as file:
            saved_as = format_of(file, path)
            problems = [line for (line,) in file.execute("PRAGMA integrity_check(10)")]
            if problems != ["ok"]:
                return Integrity(problems, saved_as)
            orphans = file.execute(
                'SELECT "table", parent, count(*) FROM pragma_foreign_key_check GROUP BY 1, 2'
            )
            problems = [f"{n:,} rows of {own} point to missing {to}." for own, to, n in orphans]
            counts = {
                name: file.execute(f"SELECT count(*) FROM {name}").fetchone()[0]
                for name in _COUNTED
            }
            return Integrity(problems, saved_as, is_read_only(path), counts)
    except TellwhyError as error:
        return Integrity([f"{error.__cause__}." if "damaged" in str(error) else str(error)])
    except sqlite3.Error as error:
        return Integrity([f"{error}."])
