"""Keeping the backups in step with the project."""

import json
import logging
import os
import shutil
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tellwhy.atomic_write import replacing
from tellwhy.errors import Damaged, TellwhyError, recover_command
from tellwhy.project.backups import log
from tellwhy.project.backups.changes import Changes, all_entries
from tellwhy.project.backups.comparing import (
    altered_since_logged,
    require_like_backups,
    require_none,
)
from tellwhy.project.backups.folder import Folder
from tellwhy.project.backups.log import End
from tellwhy.project.backups.seal import is_intact, seal
from tellwhy.project.backups.tables import IDENTITY, Mark, has_decisions_of, mark_of, sizes_of
from tellwhy.project.connection import Connection, explained, require_passing, still_address_of
from tellwhy.project.schema import FORMAT

SLACK_BYTES = 8_000_000
"""The log is written anew once it is longer than this and twice its last fresh length."""
COPY_SECONDS = 600
"""How often a long job makes a new copy, unless that would take over a fiftieth of its time."""


@dataclass(frozen=True)
class Coverage:
    """What the backups hold of a project. `ahead` means decisions that the file itself lacks, and
    `damaged` that the backups themselves fail their checksums."""

    decisions: bool
    output: bool
    ahead: bool
    damaged: bool


def coverage_of(connection: Connection) -> Coverage:
    folder = Folder(connection.path)
    with connection.reading():
        end, mark = log.last_end(folder.log), mark_of(connection.sql)
        own = end is not None and end.after.project == mark.project
        in_step = end is not None and end.after == mark
        ahead = end is not None and own and _is_ahead(end, connection.sql)
        whole, copied = log.is_whole(folder.log), _is_copied(connection)
    damaged = not whole or (not copied and folder.copy.exists() and not is_intact(folder.copy))
    return Coverage(in_step and whole, copied, ahead, damaged)


class Keeper:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._sql = connection, connection.sql
        self._folder = Folder(connection.path)
        self._changes: Changes | None = None
        self._copy_at = time.monotonic() + COPY_SECONDS
        self._copy_outdated = False
        self.wrote = False
        """Whether this connection has stored anything that is backed up."""
        with suppress(OSError):
            self._folder.follow_privacy()

    def prepare(self) -> None:
        """Before a transaction begins, whose rollback would take the triggers with it."""
        if self._changes is None:
            with self._connection.reading():
                self._changes = Changes(self._sql)

    @contextmanager
    def committing(self, *, refresh: bool = False, anew: bool = False) -> Iterator[None]:
        """Inside `Connection.writing`. What the block stores is logged, and only then committed.

        `refresh` also mends a log that is missing, damaged or growing long. `anew` replaces it.
        """
        changes = self._changes
        assert changes is not None
        changes.forget()
        before, sizes_before = mark_of(self._sql), sizes_of(self._sql)
        yield
        sizes, end = sizes_of(self._sql), None
        if changes or sizes != sizes_before or refresh or anew:
            with self._explained():
                end = self._log(changes, before, refresh, anew)
                if sizes != sizes_before or not self._folder.sizes.exists():
                    self._note(sizes)
            self.wrote = True
        self._sql.commit()
        if end:
            with suppress(OSError):  # without it, the next writer starts the log anew
                log.append(self._folder.log, log.line_of(replace(end, saved=True)), sync=False)

    def copy_at_times(self) -> None:
        """During a long job, between its transactions."""
        if self.wrote and (began := time.monotonic()) > self._copy_at:
            try:
                self.copy()
            except Damaged:
                raise
            except TellwhyError:
                pass  # a job goes on without room for a copy
            self._copy_at = began + max(COPY_SECONDS, 50 * (time.monotonic() - began))

    def copy(self) -> None:
        """Replace the copy if it is out of date, but never with a damaged one."""
        import filelock

        if _is_copied(self._connection) and not self._copy_outdated:
            return
        folder, size = self._folder, self._connection.path.stat().st_size
        with self._explained():
            if shutil.disk_usage(folder.path).free < 2 * size:
                raise TellwhyError(f"The disk has no room for a copy of {self._connection.path}.")
            with filelock.FileLock(folder.path / ".copying"):
                if self._copy_outdated or not _is_copied(self._connection):
                    folder.remove_drafts(folder.copy)
                    self._connection.copy_to(folder.copy, self._check_and_seal)
        self._copy_outdated = False

    def _check_and_seal(self, draft: Path) -> None:
        path, address = self._connection.path, still_address_of(draft)
        with explained(path), closing(sqlite3.connect(address, uri=True)) as sql:
            require_passing(sql, "quick_check", path)
            require_like_backups(sql, path)
            (page_size,) = sql.execute("PRAGMA page_size").fetchone()
        seal(draft, page_size)

    def _log(self, changes: Changes, before: Mark, refresh: bool, anew: bool) -> End | None:
        """Gives the line that closes what was logged, if anything was."""
        folder, entries = self._folder, changes.entries()
        if changes or anew:
            self._sql.execute(f"PRAGMA user_version = {before.count + 1}")
        end = End(before, mark_of(self._sql), 0, FORMAT)
        last = log.last_end(folder.log)
        # What a person deletes must leave the backups too.
        deleted = anew or any(one.table == "runs" and one.rowid is None for one in entries)
        self._copy_outdated |= deleted
        if last and last.saved and last.after == before and not deleted:
            slack = SLACK_BYTES // 2 if refresh else SLACK_BYTES
            short = folder.log.stat().st_size <= 2 * last.base + slack
            if short and (not refresh or log.is_whole(folder.log)):
                if not changes:
                    return None
                end = replace(end, base=last.base)
                folder.follow_privacy()
                log.append(folder.log, log.lines_of(entries) + log.line_of(end), sync=True)
                return end
        folder.make()
        logged = log.read(folder.log)
        if _continues(logged.end, before):
            altered = altered_since_logged(self._sql, [*logged.entries, *entries])
            require_none(altered, self._connection.path)
        elif folder.exists():
            self._set_aside(logged.end)
        return self._log_anew(end)

    def _set_aside(self, last: End | None) -> None:
        aside = self._folder.set_aside()
        if last and _is_ahead(last, self._sql):
            logging.getLogger("tellwhy").warning(
                "The backups of %s were of another file, and hold work that it lacks. They are "
                "kept apart, and %s gives that work back. Do that soon: only the latest backups "
                "that are kept apart have all of their model output.",
                self._connection.path.name,
                recover_command(aside),
            )

    def _log_anew(self, end: End) -> End:
        folder, lines = self._folder, log.lines_of(all_entries(self._sql))
        end = replace(end, base=len(lines))
        folder.remove_drafts(folder.log)
        with replacing(folder.log) as draft:
            folder.create(draft)
            log.append(draft, lines + log.line_of(end), sync=True)
        for place in (folder.path, folder.path.parent):
            _sync_names(place)
        self._note(sizes_of(self._sql))
        return end

    def _note(self, sizes: dict[str, int]) -> None:
        """In place and always of one length, which a kill cannot tear and no disk has to flush."""
        if not self._folder.sizes.exists():
            self._folder.create(self._folder.sizes)
        with self._folder.sizes.open("r+b") as file:
            file.write(json.dumps(sizes).encode().ljust(511) + b"\n")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TellwhyError(
                f"Cannot write the project's backups in {self._folder.path}: "
                f"{error.strerror or error}. Put that right, and try again."
            ) from None


def _continues(last: End | None, mark: Mark) -> bool:
    """Whether the file is the one that the log was kept for, and has all that the log has."""
    return last is not None and (mark == last.after or (mark == last.before and not last.saved))


def _is_ahead(last: End, sql: sqlite3.Connection) -> bool:
    return not has_decisions_of(sql, last.after if last.saved else last.before)


def _is_copied(connection: Connection) -> bool:
    def outline(sql: sqlite3.Connection) -> object:
        datasets = {*sql.execute("SELECT DISTINCT dataset FROM questions")}
        return sql.execute(IDENTITY).fetchall(), sizes_of(sql), datasets

    with connection.reading():
        own = outline(connection.sql)
    path = Folder(connection.path).copy
    try:
        with closing(sqlite3.connect(still_address_of(path), uri=True)) as copy:
            return own == outline(copy) and is_intact(path)
    except sqlite3.Error:
        return False


def _sync_names(folder: Path) -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # not every kind of disk can
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
