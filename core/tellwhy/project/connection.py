"""A connection to a project's SQLite file, under the locks that keep it whole."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path, PurePath

from tellwhy.atomic_write import replacing, share_privacy
from tellwhy.errors import Damaged, TellwhyError
from tellwhy.project.locks import BUSY, BUSY_SECONDS, DURABLY, beside, locks_for

_CANNOT_OPEN = "cannot be opened. Check that it is a file in a folder you may write to."
_CAUSES = {
    "SQLITE_NOTADB": "is not a Tellwhy project. Choose a .tellwhy file.",
    "SQLITE_CANTOPEN": _CANNOT_OPEN,
    "SQLITE_READONLY": "is read-only. Save a copy, and work in that.",
    "SQLITE_FULL": "cannot be saved: the disk is full. Free some space and try again.",
    "SQLITE_IOERR": "could not be read or written. Check that the disk has room, and try again.",
    "SQLITE_BUSY": BUSY,
}


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        cause = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        if cause == "SQLITE_CORRUPT" or str(error).startswith("Could not decode to UTF-8"):
            raise Damaged(path) from error
        if cause not in _CAUSES:
            raise
        raise TellwhyError(f"{path} {_CAUSES[cause]}") from error


def require_passing(sql: sqlite3.Connection, check: str, path: Path) -> None:
    with explained(path):
        if sql.execute(f"PRAGMA {check}(1)").fetchall() != [("ok",)]:
            raise Damaged(path)


def address_of(path: PurePath) -> str:
    """SQLite refuses a host in an address, so a Windows share's goes into the path."""
    address = path.as_uri()
    if address.startswith("file:///"):
        return address
    return address.replace("file://", "file:////", 1)


def still_address_of(path: PurePath) -> str:
    """For reading a file that nobody writes meanwhile, without locks and without a log."""
    return f"{address_of(path)}?mode=ro&immutable=1"


class Connection:
    """Use `sql` only inside `reading` or `writing`.

    `after_kill` says that it found a log with something in it, and nobody who had it open.
    """

    def __init__(self, path: Path, *, writable: bool) -> None:
        self.path, self._writable = path, writable
        try:
            if not path.exists() and writable:
                path.touch(0o644)
            self._locks = locks_for(path, writable)
        except OSError:
            raise TellwhyError(f"{path} {_CANNOT_OPEN}") from None
        self._viewing: AbstractContextManager[None] = nullcontext()
        try:
            with explained(path), self._locks.opening():
                self._connect()
        except BaseException:
            self._locks.close()
            raise

    def _connect(self) -> None:
        alone = not self._locks.is_open_elsewhere()
        self.after_kill = alone and self._log_holds_pages()
        # SQLite needs the file to itself to take back a write that was made without a log.
        if not beside(self.path, "-journal").exists():
            self._locks.hold_file()
        address = address_of(self.path.resolve())
        unlogged = not self._writable and not beside(self.path, "-wal").exists()
        if unlogged:
            # So that it leaves no log behind. The file stays as it is while we say that we read.
            address = still_address_of(self.path.resolve())
            self._viewing = self._locks.reading()
            self._viewing.__enter__()
        elif not self._writable:
            address += "?mode=ro"
        self.sql = sqlite3.connect(address, timeout=BUSY_SECONDS, isolation_level=None, uri=True)
        try:
            self.logged = self.sql.execute("PRAGMA journal_mode").fetchall() == [("wal",)]
            if self.logged and not unlogged:
                self._hold_log()
        except BaseException:
            self._close(leave_log=True)
            raise

    def start_log(self) -> None:
        """Put a new file into WAL mode, which needs a moment alone with it."""
        deadline = time.monotonic() + BUSY_SECONDS
        while not self.logged:
            self._locks.let_go_of_file()
            try:
                with self._locks.opening():
                    if self._ask_for_log() != "wal":
                        raise TellwhyError(
                            f"{self.path} is on a disk where SQLite cannot keep its log. Move it "
                            "to a local one."
                        )
                    self._hold_log()
                    self.logged = True
            except sqlite3.OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def _ask_for_log(self) -> str:
        """SQLite must not wait here: it would keep out the reads of those whom it waits for."""
        self.sql.execute("PRAGMA busy_timeout = 0")
        try:
            return str(self.sql.execute("PRAGMA journal_mode = WAL").fetchone()[0])
        finally:
            self.sql.execute(f"PRAGMA busy_timeout = {int(1000 * BUSY_SECONDS)}")

    def _hold_log(self) -> None:
        self._locks.hold_file()
        self.sql.execute("PRAGMA schema_version").fetchall()  # which opens the log
        self._locks.hold_index()
        # The log is folded only in a writer's turn, and no stray pointer can reach the file.
        self.sql.executescript(f"{DURABLY}; PRAGMA wal_autocheckpoint = 0; PRAGMA mmap_size = 0")

    def close(self, *, leave_log: bool = False) -> None:
        """The last to close folds the log into the file and deletes it, unless told to leave it."""
        try:
            with self._locks.opening():
                self._close(leave_log)
        finally:
            self._viewing.__exit__(None, None, None)
            self._locks.close()

    def _close(self, leave_log: bool) -> None:
        self.sql.close()
        self._locks.tidy_up(fold=not leave_log)

    def reading(self) -> AbstractContextManager[None]:
        return nullcontext() if self.sql.in_transaction else self._locks.reading()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction, which is rolled back unless the block commits it."""
        with self._locks.writing(self.sql):
            try:
                yield
            finally:
                self.sql.rollback()

    def fold_log(self) -> None:
        """Inside `writing`, after the commit. What cannot be folded now stays in the log."""
        with self._locks.folding() as free, suppress(sqlite3.Error):
            if free:
                self.sql.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def empty_log(self) -> None:
        """For a file that has moved, whose log would be applied to the next file put there."""
        with suppress(sqlite3.Error):
            self.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def copy_to(self, target: Path, finish: Callable[[Path], None] | None = None) -> None:
        """The file as it is at one moment, whoever goes on writing to it.

        `finish` gets the copy before it takes the target's place.
        """
        with replacing(target) as draft, explained(target):
            share_privacy(self.path, draft)
            with closing(sqlite3.connect(draft)) as copy, self.reading():
                self.sql.backup(copy)
            if finish:
                finish(draft)

    def _log_holds_pages(self) -> bool:
        try:
            return beside(self.path, "-wal").stat().st_size > 0
        except OSError:
            return False
