"""The few operations on the SQLite file that every store uses."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from tellwhy.errors import TellwhyError
from tellwhy.hashing import digest
from tellwhy.project import opening

Row = dict[str, Any]

_FOLD_SECONDS = 2
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=vars)


class Database:
    def __init__(self, path: Path, create: bool) -> None:
        self.path = path
        self.read_only = path.exists() and opening.is_read_only(path)
        self._connection = opening.open_connection(path, create=create, read_only=self.read_only)
        self._connection.create_function("casefold", 1, str.casefold, deterministic=True)
        self._file = self._file_at_path()
        self._folded_at = 0.0
        self._in_bulk = False

    def close(self) -> None:
        """SQLite folds the log into the file when its last connection closes, unless it moved."""
        if self.has_moved:
            self._fold_log()
        self._connection.close()

    @property
    def has_moved(self) -> bool:
        return self._file_at_path() != self._file

    @contextmanager
    def bulk_writes(self) -> Iterator[None]:
        """Many small writes, after each of which the log is not worth folding."""
        self._in_bulk = True
        try:
            yield
        finally:
            self._in_bulk = False
            self._fold_log()

    def require_writable(self) -> None:
        if self.read_only:
            raise TellwhyError(
                f"{self.path.name} is read-only. Work in a copy: `tellwhy copy` makes one.",
                in_window=f"{self.path.name} is read-only. Save a copy, and work in that.",
            )
        if self.has_moved:
            self._fold_log()
            raise TellwhyError(
                f"{self.path} was moved, replaced or deleted while it was open. All that was "
                "stored until then went with it. Open it again in its new place."
            )

    def require_sound(self) -> None:
        with self._explained():
            opening.require_sound(self._connection, self.path)

    def copy_to(self, target: Path) -> None:
        opening.copy_to(self._connection, self.path, target)

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        with self._explained():
            cursor = self._connection.execute(sql, parameters)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def column(self, sql: str, *parameters: object) -> list[Any]:
        with self._explained():
            return [row[0] for row in self._connection.execute(sql, parameters)]

    def stream(self, sql: str, *parameters: object) -> Iterator[Any]:
        with self._explained():
            yield from self._connection.execute(sql, parameters)

    def execute(self, sql: str, *parameters: object) -> None:
        with self.transaction():
            self._connection.execute(sql, [_encode(value) for value in parameters])

    def insert(self, table: str, rows: Iterable[Mapping[str, Any]], update: str = "") -> None:
        """Insert rows. One that exists is left alone, but for the columns listed in `update`."""
        with self.transaction():
            for row in rows:
                statement = _insertion(table, tuple(row), update)
                self._connection.execute(statement, [*map(_encode, row.values())])

    def prompt_id(self, prompt: str) -> str:
        """Store a rendered prompt once, however many results point to it."""
        key = digest(prompt)
        self.insert("prompts", [{"id": key, "text": prompt}])
        return key

    @contextmanager
    def transaction(self, mode: Literal["IMMEDIATE", "DEFERRED"] = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. A transaction inside another joins it."""
        if self._connection.in_transaction:
            yield
            return
        if mode == "IMMEDIATE":
            self.require_writable()
        with self._explained():
            self._connection.execute(f"BEGIN {mode}")
            try:
                yield
                self._connection.commit()
            except BaseException:
                self._connection.rollback()
                raise
        due = not self._in_bulk or time.monotonic() > self._folded_at + _FOLD_SECONDS
        if mode == "IMMEDIATE" and due:
            self._fold_log()

    def _fold_log(self) -> None:
        """So that the file is whole without its log, for whoever moves or copies only the file.

        A log left at the old path is emptied, or it would be applied to the next file put there.
        """
        mode = "TRUNCATE" if self.has_moved else "PASSIVE"
        with suppress(sqlite3.Error):  # what cannot be folded now is safe in the log
            self._connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchall()
        self._folded_at = time.monotonic()

    def _file_at_path(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino

    def _explained(self) -> AbstractContextManager[None]:
        return opening.explained(self.path)


@lru_cache
def _insertion(table: str, columns: tuple[str, ...], update: str) -> str:
    changes = ", ".join(f"{name} = excluded.{name}" for name in update.split())
    return (
        f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        f" ON CONFLICT DO {f'UPDATE SET {changes}' if changes else 'NOTHING'}"
    )


def _encode(value: object) -> object:
    return _ENCODER.encode(value) if isinstance(value, (list, tuple, dict)) else value
