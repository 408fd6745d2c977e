"""The few operations on the SQLite file that every store uses."""

import json
import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from tellwhy.errors import Damaged, TellwhyError
from tellwhy.hashing import digest
from tellwhy.project import opening
from tellwhy.project.backups.comparing import require_like_backups
from tellwhy.project.backups.keeper import Coverage, Keeper, coverage_of
from tellwhy.project.connection import explained
from tellwhy.project.locks import beside

Row = dict[str, Any]

_FOLD_SECONDS = 2
_LOG = ("-wal", "-shm")
_AS_JSON = (list, tuple, dict)
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=vars)


class Database:
    def __init__(self, path: Path, create: bool) -> None:
        self.path = path
        self.read_only = path.exists() and opening.is_read_only(path)
        self._connection = opening.open_connection(path, create=create, read_only=self.read_only)
        self._sql = self._connection.sql
        self._sql.create_function("casefold", 1, str.casefold, deterministic=True)
        self._backups = Keeper(self._connection)
        self._places = [path] if self.read_only else [path, *(beside(path, end) for end in _LOG)]
        self._files = self._files_in_place()
        self._folded_at = 0.0
        self._in_bulk = self._writing = self._damaged = self._closed = False

    def close(self, *, copy: bool = True) -> None:
        """SQLite folds the log into the file when its last connection closes, unless it moved."""
        if self._closed:
            return
        try:
            if self.has_moved:
                self._connection.empty_log()
            elif copy and self._backups.wrote:
                try:
                    self.back_up()
                except TellwhyError as error:  # the work itself is stored
                    logging.getLogger("tellwhy").warning("The backups are behind. %s", error)
        finally:
            self._closed = True
            self._connection.close(leave_log=self._damaged)

    @property
    def has_moved(self) -> bool:
        return self._files_in_place() != self._files

    @contextmanager
    def bulk_writes(self) -> Iterator[None]:
        """Many small writes, after each of which the log is not worth folding."""
        self._in_bulk = True
        try:
            yield
        finally:
            self._in_bulk = False
            with suppress(TellwhyError), self.transaction():
                pass  # which folds it

    def require_writable(self) -> None:
        if self.read_only:
            raise TellwhyError(
                f"{self.path.name} is read-only. Work in a copy: `tellwhy copy` makes one.",
                in_window=f"{self.path.name} is read-only. Save a copy, and work in that.",
            )
        if self._damaged:
            raise Damaged(self.path)
        if self.has_moved:
            self._connection.empty_log()
            raise TellwhyError(
                f"{self.path} was moved, replaced or deleted while it was open, or its -wal or "
                "-shm file was. Nothing more can be stored here. Open it again where it now is."
            )
        with self._explained():
            opening.require_whole(self._connection)

    def require_sound(self) -> None:
        with self._explained():
            opening.require_sound(self._connection)

    def require_like_backups(self) -> None:
        """Outside any transaction, in which SQLite could not let go of the copy."""
        with self._explained(), self._connection.reading():
            require_like_backups(self._sql, self.path)

    def coverage(self) -> Coverage:
        with self._explained():
            return coverage_of(self._connection)

    def back_up(self) -> None:
        with self._write(refresh=True):
            pass
        with self._explained():
            self._backups.copy()

    def copy_to(self, target: Path) -> None:
        self._connection.copy_to(target)

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        with self._explained(), self._connection.reading():
            cursor = self._sql.execute(sql, parameters)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def column(self, sql: str, *parameters: object) -> list[Any]:
        with self._explained(), self._connection.reading():
            return [row[0] for row in self._sql.execute(sql, parameters)]

    def stream(self, sql: str, *parameters: object) -> Iterator[Any]:
        with self._explained(), self._connection.reading():
            yield from self._sql.execute(sql, parameters)

    def execute(self, sql: str, *parameters: object) -> None:
        with self.transaction():
            self._sql.execute(sql, _encoded(parameters))

    def insert(self, table: str, rows: Iterable[Mapping[str, Any]], update: str = "") -> None:
        """Insert rows. One that exists is left alone, but for the columns listed in `update`."""
        with self.transaction():
            for columns, alike in groupby(rows, tuple):
                values = [_encoded(row.values()) for row in alike]
                self._sql.executemany(_insertion(table, columns, update), values)

    def prompt_id(self, prompt: str) -> str:
        """Store a rendered prompt once, however many results point to it."""
        key = digest(prompt)
        self.insert("prompts", [{"id": key, "text": prompt}])
        return key

    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing. A transaction inside another joins it."""
        return nullcontext() if self._writing else self._write()

    def rewriting(self) -> AbstractContextManager[None]:
        """A transaction that changes or deletes questions, which the log then must not keep."""
        return self._write(anew=True)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Several reads that see one state of the file. Nothing can be written inside it."""
        if self._sql.in_transaction:
            yield
            return
        with self._explained(), self._connection.reading():
            self._sql.execute("BEGIN")
            try:
                yield
            finally:
                self._sql.rollback()

    @contextmanager
    def _write(self, refresh: bool = False, anew: bool = False) -> Iterator[None]:
        self.require_writable()
        with self._explained():
            self._backups.prepare()
            with self._connection.writing():
                self._writing = True
                try:
                    with self._backups.committing(refresh=refresh, anew=anew):
                        yield
                finally:
                    self._writing = False
                # So that the file is whole without its log, for whoever moves or copies it alone.
                if not self._in_bulk or time.monotonic() > self._folded_at + _FOLD_SECONDS:
                    self._connection.fold_log()
                    self._folded_at = time.monotonic()
            if self._in_bulk:
                self._backups.copy_at_times()

    def _files_in_place(self) -> list[tuple[int, int]]:
        try:
            return [(status.st_dev, status.st_ino) for status in map(Path.stat, self._places)]
        except OSError:
            return []

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Once the file is seen to be damaged, nothing more is written to it."""
        try:
            with explained(self.path):
                yield
        except Damaged as error:
            self._damaged |= error.path == self.path
            raise


@lru_cache
def _insertion(table: str, columns: tuple[str, ...], update: str) -> str:
    changes = ", ".join(f"{name} = excluded.{name}" for name in update.split())
    return (
        f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        f" ON CONFLICT DO {f'UPDATE SET {changes}' if changes else 'NOTHING'}"
    )


def _encoded(values: Iterable[object]) -> list[object]:
    return [_ENCODER.encode(one) if isinstance(one, _AS_JSON) else one for one in values]
