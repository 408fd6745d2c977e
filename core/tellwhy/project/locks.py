"""Locks that keep a project whole when SQLite has lost its own.

POSIX drops all of a process's ordinary locks on a file when any descriptor of it is closed, as a
file dialog or a stray `open(path).close()` does. So for each lock that SQLite relies on we hold a
lasting one on the same bytes, which every SQLite program respects. The bytes are those of
https://sqlite.org/walformat.html.

Writers also take turns, and fold the log only in their turn. That rules out the WAL-reset bug of
SQLite before 3.51.3, in which a write races with a fold.
"""

import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tellwhy.errors import Damaged, TellwhyError
from tellwhy.project.descriptors import Bytes, Descriptor
from tellwhy.project.overwriting import Watch
from tellwhy.project.wal import INDEX_HEADER

BUSY_SECONDS = 60
BUSY = "is kept locked by another program. Close that program and try again."
DURABLY = "PRAGMA synchronous = FULL; PRAGMA checkpoint_fullfsync = ON"
"""What is shown as saved must survive a power cut, whatever this build's defaults are."""

# SQLite's, in the project file. While it is held, nobody deletes the log.
_OPEN = Bytes(0x40000002, 510)
# SQLite's, in the log's index, which is the -shm file.
_WRITE, _FOLD, _READ, _INDEX_OPEN = Bytes(120), Bytes(121), Bytes(123), Bytes(128)
# Ours, in the project file. After them, each index that is in use has a byte.
_OPENING, _TURN, _READING = Bytes(0x40000200), Bytes(0x40000201), Bytes(0x40000202)
_INDEXES = 0x40001000

# A connection that is alone needs no index, and folds and deletes the log when it closes.
_FOLD_ALONE = f"PRAGMA locking_mode = EXCLUSIVE; {DURABLY}; PRAGMA schema_version"


def beside(path: Path, ending: str) -> Path:
    """Where SQLite keeps the file's log or index."""
    return Path(f"{path.resolve()}{ending}")


def locks_for(path: Path, writable: bool) -> "Locks":
    if sys.platform != "win32":
        file = Descriptor.borrow(path, writable, _OPEN)
        if file.can_lock():
            return LastingLocks(path, writable, file)
    return Locks(path)


class Locks:
    """All that Windows needs, whose locks belong to a handle: writers take turns."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Around opening and closing, when SQLite builds or deletes the log and its index."""
        yield

    def is_open_elsewhere(self) -> bool:
        return True  # for all that we can tell

    def hold_file(self) -> None:
        pass

    def hold_index(self) -> None:
        pass

    def let_go_of_file(self) -> None:
        pass

    def tidy_up(self, *, fold: bool) -> None:
        """Once SQLite has closed the file: if nobody has it open, fold its log and delete it."""

    def close(self) -> None:
        pass

    @contextmanager
    def reading(self) -> Iterator[None]:
        yield

    @contextmanager
    def writing(self, sql: sqlite3.Connection) -> Iterator[None]:
        """Begins a transaction. Nobody else writes until the block ends, even after a commit."""
        import filelock

        file = self._path.resolve()
        turn = filelock.FileLock(file.with_name(f".{file.name}-turn"))
        try:
            held = turn.acquire(timeout=BUSY_SECONDS, poll_interval=0.005)
        except filelock.Timeout:
            raise TellwhyError(f"{self._path} {BUSY}") from None
        with held:
            sql.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def folding(self) -> Iterator[bool]:
        """Inside `writing`: whether the log may be folded into the file now."""
        yield True


class LastingLocks(Locks):
    def __init__(self, path: Path, writable: bool, file: Descriptor) -> None:
        super().__init__(path)
        self._writable, self._file = writable, file
        self._index: Descriptor | None = None
        self._watch: Watch | None = None
        self._readers = 0

    @contextmanager
    def opening(self) -> Iterator[None]:
        self._wait(lambda: self._file.lock(_OPENING, exclusive=self._writable))
        try:
            yield
        finally:
            self._file.unlock(_OPENING)

    def is_open_elsewhere(self) -> bool:
        """Also refuses a file that has taken the place of an open one, whose log it would get."""
        try:
            index = Descriptor.borrow(beside(self._path, "-shm"), False, _INDEX_OPEN)
        except OSError:
            return self._file.in_use()
        try:
            index_was_open, is_open = index.in_use(), self._file.in_use()
            if index_was_open and not is_open and index.in_use():
                raise TellwhyError(
                    f"{self._path} has taken the place of a project that is still open in a "
                    "window or another program. Close that one first."
                )
            return is_open
        finally:
            index.give_back()

    def hold_file(self) -> None:
        self._wait(lambda: self._file.lock(_OPEN))

    def hold_index(self) -> None:
        try:
            index = Descriptor.borrow(beside(self._path, "-shm"), self._writable, _INDEX_OPEN)
        except OSError:  # SQLite uses the index that this process has for another name
            return
        self._index = index
        self._wait(lambda: index.lock(_INDEX_OPEN))
        if self._writable:
            self._file.lock(_byte_of(index))
            self._watch = Watch(self._file, index, beside(self._path, "-wal"))

    def let_go_of_file(self) -> None:
        self._file.unlock(_OPEN)

    def tidy_up(self, *, fold: bool) -> None:
        """Our lock has kept SQLite from doing so, since its own might be dropped halfway."""
        with suppress(OSError, sqlite3.Error):  # a log that stays is taken up at the next opening
            in_place = os.path.samestat(self._path.stat(), self._file.status)
            if not (self._writable and in_place and self._file.lock(_OPEN, exclusive=True)):
                return
            log = beside(self._path, "-wal")
            if not log.stat().st_size:
                log.unlink()
            elif self._watch and self._watch.is_overwritten():
                if self._watch.log_is_folded():  # so it has nothing of its own, and would do harm
                    log.unlink()
            elif fold:
                address = f"{self._path.resolve().as_uri()}?vfs=unix-none"
                with closing(sqlite3.connect(address, uri=True)) as unlocked:
                    unlocked.executescript(_FOLD_ALONE)
            if not log.exists():
                beside(self._path, "-shm").unlink()

    def close(self) -> None:
        if self._index:
            self._index.give_back()
        self._file.give_back()
        self._index, self._watch, self._readers = None, None, 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Nothing is folded meanwhile, so no page changes under a reader, and no log restarts."""
        if not self._readers:
            self._wait(self._start_reading)
        self._readers += 1
        try:
            yield
        finally:
            if self._readers == 1:
                self._file.unlock(_READING)
                if self._index:
                    self._index.unlock(_READ)
            self._readers = max(self._readers - 1, 0)  # a stream may outlive the connection

    @contextmanager
    def writing(self, sql: sqlite3.Connection) -> Iterator[None]:
        index = self._only_index()
        self._wait(lambda: self._file.lock(_TURN, exclusive=True))
        try:
            with self.reading():  # which beginning does, before our locks are in place
                self._wait(lambda: _begin(sql, index))
            with self._watching(sql):
                yield
        finally:
            index.unlock(_WRITE)
            index.unlock(_FOLD)
            self._file.unlock(_TURN)

    @contextmanager
    def folding(self) -> Iterator[bool]:
        assert self._index and self._watch
        self._watch.note_own_commit()
        if (
            self._readers
            or self._watch.is_overwritten()
            or not self._file.lock(_READING, exclusive=True)
        ):
            yield False
            return
        self._index.unlock(_FOLD)  # which SQLite now needs for itself
        try:
            yield True
        finally:
            self._file.unlock(_READING)

    @contextmanager
    def _watching(self, sql: sqlite3.Connection) -> Iterator[None]:
        assert self._watch
        if self._watch.is_overwritten():
            sql.rollback()
            raise Damaged(self._path, "was overwritten while it was open.")
        try:
            yield
        finally:
            self._watch.note_own_commit()

    def _start_reading(self) -> bool:
        return self._file.lock(_READING) and (not self._index or self._index.lock(_READ))

    def _only_index(self) -> Descriptor:
        """Each name of a file has its own log, and two logs would undo each other's work."""
        if self._index:
            own = _byte_of(self._index).start
            others = Bytes(_INDEXES - 1, own - _INDEXES + 1), Bytes(own + 1, 0)
            if not any(map(self._file.locked_by_another, others)):
                return self._index
        raise TellwhyError(
            f"{self._path} is also open under another name or with another -shm file, and writing "
            "would damage it. Close it in every window and program, and open it again."
        )

    def _wait(self, succeeded: Callable[[], bool]) -> None:
        deadline = time.monotonic() + BUSY_SECONDS
        while not succeeded():
            if time.monotonic() > deadline:
                raise TellwhyError(f"{self._path} {BUSY}")
            time.sleep(0.001)


def _begin(sql: sqlite3.Connection, index: Descriptor) -> bool:
    """Begin to write, unless another program slipped in before our lock stood beside SQLite's."""
    header = index.read(INDEX_HEADER)
    sql.execute("BEGIN IMMEDIATE")
    if sys.platform == "darwin":  # Apple's SQLite may hold a lasting lock, which cannot be shared
        return True
    locked = index.share_ordinary_lock(_WRITE) and index.lock(_WRITE) and index.lock(_FOLD)
    if locked and index.read(INDEX_HEADER) == header:
        return True
    # Nothing is written yet. A rollback would take the other program's commit for our own state,
    # and keep the pages that were cached before it.
    sql.commit()
    index.unlock(_WRITE)
    index.unlock(_FOLD)
    return False


def _byte_of(index: Descriptor) -> Bytes:
    return Bytes(_INDEXES + index.status.st_ino % 2**48)
