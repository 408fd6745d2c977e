"""Opening the SQLite file safely, and the few operations that every store uses."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import sqlite_utils

from tellwhy.errors import TellwhyError
from tellwhy.hashing import digest
from tellwhy.project.schema import APPLICATION_ID, migrations

BUSY_SECONDS = 30

Row = dict[str, Any]


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explained():
            self._connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise

    def close(self) -> None:
        """SQLite folds the write-ahead log into the file when its last connection closes."""
        self._connection.close()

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
        changes = ", ".join(f"{name} = excluded.{name}" for name in update.split())
        action = f"UPDATE SET {changes}" if changes else "NOTHING"
        with self.transaction():
            for row in rows:
                self._connection.execute(
                    f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
                    f" ON CONFLICT DO {action}",
                    [_encode(value) for value in row.values()],
                )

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
        with self._explained():
            self._connection.execute(f"BEGIN {mode}")
            try:
                yield
                self._connection.commit()
            except BaseException:
                self._connection.rollback()
                raise

    def _prepare(self) -> None:
        db = sqlite_utils.Database(self._connection, execute_plugins=False)
        with self.transaction("DEFERRED"):
            self._refuse_foreign(db)
            pending = migrations.pending(db)
        self._use_write_ahead_log()
        self._connection.execute("PRAGMA foreign_keys = ON")
        if pending:
            # Under one write lock, so that processes that start together migrate only once.
            with self.transaction():
                migrations.apply(db)

    def _refuse_foreign(self, db: sqlite_utils.Database) -> None:
        if db.table_names() and self.column("PRAGMA application_id") != [APPLICATION_ID]:
            raise TellwhyError(
                f"{self.path} is another program's database, not a Tellwhy project. "
                "Choose another file."
            )
        known = migrations.pending(sqlite_utils.Database(memory=True, execute_plugins=False))
        if {step.name for step in migrations.applied(db)} - {step.name for step in known}:
            raise TellwhyError(f"{self.path} was saved by a newer Tellwhy. Upgrade to open it.")

    def _use_write_ahead_log(self) -> None:
        # Changing the journal mode ignores the busy timeout, so wait here instead.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            cause = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            if cause not in _CAUSES:
                raise
            raise TellwhyError(f"{self.path} {_CAUSES[cause]}") from error


_CAUSES = {
    "SQLITE_NOTADB": "is not a Tellwhy project. Choose a .tellwhy file.",
    "SQLITE_CORRUPT": "is damaged. Restore it from a copy.",
    "SQLITE_CANTOPEN": "cannot be opened. Check that it is a file in a folder you may write to.",
    "SQLITE_READONLY": "is read-only. Copy it to a folder you may write to.",
    "SQLITE_FULL": "cannot be saved: the disk is full. Free some space and try again.",
    "SQLITE_IOERR": "could not be read or written. Check the disk and try again.",
    "SQLITE_BUSY": "is kept locked by another program. Close that program and try again.",
}


def _encode(value: object) -> object:
    if isinstance(value, (list, tuple, dict)):
        return json.dumps(value, ensure_ascii=False, default=vars)
    return value
