"""Opening the SQLite file: refusing what is not ours, and upgrading what is old."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlite_utils

from tellwhy.errors import TellwhyError
from tellwhy.project.schema import APPLICATION_ID, FORMAT, STEPS, migrations
from tellwhy.wording import unused_name
from tellwhy.writing import replacing

BUSY_SECONDS = 60
CHECKED_AT_OPENING_BYTES = 100_000_000  # a larger file is checked before it is next added to

_DAMAGED = "is damaged. Restore it from a copy. `tellwhy doctor` says more."
_CAUSES = {
    "SQLITE_NOTADB": "is not a Tellwhy project. Choose a .tellwhy file.",
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_CANTOPEN": "cannot be opened. Check that it is a file in a folder you may write to.",
    "SQLITE_READONLY": "is read-only. Save a copy, and work in that.",
    "SQLITE_FULL": "cannot be saved: the disk is full. Free some space and try again.",
    "SQLITE_IOERR": "could not be read or written. Check that the disk has room, and try again.",
    "SQLITE_BUSY": "is kept locked by another program. Close that program and try again.",
}

_found_sound: set[tuple[int, ...]] = set()


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        cause = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        if cause not in _CAUSES:
            raise
        raise TellwhyError(f"{path} {_CAUSES[cause]}") from error


def is_read_only(path: Path) -> bool:
    """The log is written beside the file, so its folder counts too."""
    places = [place for place in (path, path.resolve().parent) if place.exists()]
    return not all(os.access(place, os.W_OK) and place.stat().st_mode & 0o222 for place in places)


def connect(path: Path, read_only: bool) -> sqlite3.Connection:
    address = path.resolve().as_uri()
    if read_only:
        # Without a log there is no writer, and reading must not leave a log behind either.
        logged = Path(f"{path.resolve()}-wal").exists()
        address += "?mode=ro" + "&immutable=1" * (not logged)
    return sqlite3.connect(address, timeout=BUSY_SECONDS, isolation_level=None, uri=True)


def open_connection(path: Path, *, create: bool, read_only: bool) -> sqlite3.Connection:
    with explained(path):
        connection = connect(path, read_only)
        try:
            saved_as = format_of(connection, path, create)
            if saved_as < FORMAT or path.stat().st_size <= CHECKED_AT_OPENING_BYTES:
                require_sound(connection, path)
            if read_only:
                connection = _for_viewing(connection, saved_as)
            else:
                _use_write_ahead_log(connection)
                connection.execute("PRAGMA foreign_keys = ON")
                if saved_as < FORMAT:
                    _upgrade(connection, path)
        except BaseException:
            connection.close()
            raise
    return connection


def format_of(connection: sqlite3.Connection, path: Path, may_be_new: bool = False) -> int:
    """How many migrations the file has had."""
    ((tables, owner),) = connection.execute(
        "SELECT (SELECT count(*) FROM sqlite_schema), application_id FROM pragma_application_id"
    )
    if not (tables or owner):
        if may_be_new:
            return 0
        raise TellwhyError(f"{path} is empty, so it is not a Tellwhy project.")
    if owner != APPLICATION_ID:
        raise TellwhyError(
            f"{path} is another program's database, not a Tellwhy project. Choose another file."
        )
    applied = {step.name for step in migrations.applied(_wrapped(connection))}
    if applied - {step.__name__ for step in STEPS}:
        raise TellwhyError(f"{path} was saved by a newer Tellwhy. Upgrade to open it.")
    if not applied:
        raise TellwhyError(f"{path} {_DAMAGED}")
    return len(applied)


def require_sound(connection: sqlite3.Connection, path: Path) -> None:
    status = path.stat()
    state = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
    if state not in _found_sound:
        if connection.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
            raise TellwhyError(f"{path} {_DAMAGED}")
        _found_sound.add(state)


def copy_to(connection: sqlite3.Connection, path: Path, target: Path) -> None:
    """The file as it is at one moment, whoever goes on writing to it."""
    with replacing(target) as draft, explained(target), closing(sqlite3.connect(draft)) as copy:
        with suppress(OSError):  # a copy is as private as the original
            draft.chmod(path.stat().st_mode & 0o777 | 0o600)
        connection.backup(copy)


def _wrapped(connection: sqlite3.Connection) -> sqlite_utils.Database:
    return sqlite_utils.Database(connection, execute_plugins=False)


def _for_viewing(connection: sqlite3.Connection, saved_as: int) -> sqlite3.Connection:
    """An old file that may not be changed is upgraded in a temporary copy."""
    if saved_as < FORMAT:
        with closing(connection) as original:
            original.backup(connection := sqlite3.connect("", isolation_level=None))
        migrations.apply(_wrapped(connection))
    connection.execute("PRAGMA query_only = ON")
    return connection


def _upgrade(connection: sqlite3.Connection, path: Path) -> None:
    # Under one write lock, so that processes that start together upgrade only once.
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if 0 < (saved_as := format_of(connection, path, may_be_new=True)) < FORMAT:
            taken = {file.stem for file in path.parent.iterdir()}
            name = unused_name(f"{path.stem}.backup-format-{saved_as}", taken)
            with closing(connect(path, read_only=False)) as reader:
                try:
                    copy_to(reader, path, path.with_name(name + path.suffix))
                except TellwhyError as error:
                    raise TellwhyError(
                        f"{path.name} needs upgrading, and is backed up first. {error}"
                    ) from error
        migrations.apply(_wrapped(connection))


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    # Changing the journal mode ignores the busy timeout, so wait here instead.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
