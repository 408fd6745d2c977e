"""Opening the SQLite file: refusing what is not ours or is damaged, and upgrading what is old."""

import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import sqlite_utils

from tellwhy.errors import Damaged, TellwhyError
from tellwhy.formatting import count, unused_name
from tellwhy.project.backups.folder import Folder
from tellwhy.project.connection import Connection, explained, require_passing
from tellwhy.project.pages import Pages
from tellwhy.project.schema import APPLICATION_ID, FORMAT, STEPS, migrations

CHECKED_AT_OPENING_BYTES = 100_000_000  # a larger file is checked before it is next added to

_found_sound: set[tuple[int, ...]] = set()


def is_read_only(path: Path) -> bool:
    """The log is written beside the file, so its folder counts too."""
    folder = path.resolve().parent
    if not (os.access(path, os.W_OK) and os.access(folder, os.W_OK)):
        return True
    # Windows calls Documents and other folders with an icon read-only, and writes to them.
    places = [path] if sys.platform == "win32" else [path, folder]
    return not all(place.stat().st_mode & 0o222 for place in places)


def connect(path: Path, *, writable: bool) -> Connection:
    """A file whose first bytes were overwritten is told from a stranger's by its name."""
    try:
        return Connection(path, writable=writable)
    except TellwhyError as error:
        no_database = getattr(error.__cause__, "sqlite_errorname", "") == "SQLITE_NOTADB"
        if no_database and (Folder(path).exists() or _starts_with_zeros(path)):
            raise Damaged(path, "is damaged: its start is overwritten.") from error.__cause__
        raise


def open_connection(path: Path, *, create: bool, read_only: bool) -> Connection:
    is_new = create and not path.exists()
    connection = connect(path, writable=not read_only)
    try:
        with explained(path):
            saved_as = format_of(connection, is_new or (create and not Folder(path).exists()))
            require_whole(connection)
            small = path.stat().st_size <= CHECKED_AT_OPENING_BYTES
            if saved_as < FORMAT or small or connection.after_kill:
                require_sound(connection)
            if read_only:
                _for_viewing(connection, saved_as)
            else:
                connection.start_log()
                connection.sql.execute("PRAGMA foreign_keys = ON")
                if saved_as < FORMAT:
                    _upgrade(connection)
    except BaseException:
        connection.close(leave_log=True)
        raise
    return connection


def format_of(connection: Connection, may_be_new: bool = False) -> int:
    """How many migrations the file has had."""
    path = connection.path
    with connection.reading():
        ((tables, owner),) = connection.sql.execute(
            "SELECT (SELECT count(*) FROM sqlite_schema), application_id FROM pragma_application_id"
        )
        if not (tables or owner):
            if may_be_new:
                return 0
            if Folder(path).exists():
                raise Damaged(path, "is damaged: it is empty.")
            raise TellwhyError(f"{path} is empty, so it is not a Tellwhy project.")
        if owner != APPLICATION_ID:
            raise TellwhyError(
                f"{path} is another program's database, not a Tellwhy project. Choose another file."
            )
        applied = {step.name for step in migrations.applied(_wrapped(connection.sql))}
    if applied - {step.__name__ for step in STEPS}:
        raise TellwhyError(f"{path} was saved by a newer Tellwhy. Upgrade to open it.")
    if not applied:
        raise Damaged(path)
    return len(applied)


def require_whole(connection: Connection) -> None:
    """SQLite reads the missing end of a page as zeros, and its checks may not notice."""
    with connection.reading():
        (page_size,) = connection.sql.execute("PRAGMA page_size").fetchone()
        whole_pages, rest = divmod(connection.path.stat().st_size, page_size)
    if rest:
        with Pages(connection.path) as pages:
            if not pages.is_yet_to_be_folded(whole_pages + 1):  # as after a full disk
                missing = count(page_size - rest, "byte")
                raise Damaged(connection.path, f"is damaged: its end lacks {missing} or more.")


def require_sound(connection: Connection) -> None:
    """The log that a kill left may be another file's, which only the full check would show."""
    status = connection.path.stat()
    state = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
    if connection.after_kill or state not in _found_sound:
        check = "integrity_check" if connection.after_kill else "quick_check"
        with connection.reading():
            require_passing(connection.sql, check, connection.path)
        connection.after_kill = False
        _found_sound.add(state)


def create_schema(sql: sqlite3.Connection) -> None:
    migrations.apply(_wrapped(sql))


def _wrapped(sql: sqlite3.Connection) -> sqlite_utils.Database:
    return sqlite_utils.Database(sql, execute_plugins=False)


def _starts_with_zeros(path: Path) -> bool:
    with Pages(path) as pages:
        return not any(pages.without_log(1)[:16])


def _for_viewing(connection: Connection, saved_as: int) -> None:
    """An old file that may not be changed is upgraded in a temporary copy."""
    if saved_as < FORMAT:
        copy = sqlite3.connect("", isolation_level=None, uri=True)
        with closing(connection.sql) as original, connection.reading():
            original.backup(copy)
        connection.sql = copy
        create_schema(copy)
    connection.sql.execute("PRAGMA query_only = ON")


def _upgrade(connection: Connection) -> None:
    path = connection.path
    # Under one write lock, so that processes that start together upgrade only once.
    with connection.writing():
        if 0 < (saved_as := format_of(connection, may_be_new=True)) < FORMAT:
            taken = {file.stem for file in path.parent.iterdir()}
            name = unused_name(f"{path.stem}.backup-format-{saved_as}", taken)
            with closing(Connection(path, writable=True)) as reader:
                try:
                    reader.copy_to(path.with_name(name + path.suffix))
                except TellwhyError as error:
                    raise TellwhyError(
                        f"{path.name} needs upgrading, and is backed up first. {error}"
                    ) from error
        create_schema(connection.sql)
        connection.sql.commit()
        connection.fold_log()
