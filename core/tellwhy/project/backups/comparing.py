"""Finding damage inside a record, which SQLite's checks pass, by comparing it with its backup."""

import sqlite3
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from tellwhy.errors import Damaged
from tellwhy.formatting import count
from tellwhy.project.backups import log
from tellwhy.project.backups.folder import Folder
from tellwhy.project.backups.log import Entry
from tellwhy.project.backups.seal import is_intact
from tellwhy.project.backups.tables import (
    DATED,
    INCIDENTAL,
    OUTPUT,
    TIME,
    UNCHANGING,
    columns_of,
    key_of,
    mark_of,
)
from tellwhy.project.connection import still_address_of

Row = Mapping[str, Any]
Place = tuple[str, int]
"""A table, and a row's number."""


def require_like_backups(sql: sqlite3.Connection, path: Path) -> None:
    """`sql` reads the project at `path`, or a copy of it."""
    folder = Folder(path)
    logged = log.read(folder.log)
    altered = _altered_since_copied(sql, folder.copy) if folder.copy.exists() else set()
    if logged.end and logged.end.after.project == mark_of(sql).project:
        altered |= altered_since_logged(sql, logged.entries)
    require_none(altered, path)


def require_none(altered: set[Place], path: Path) -> None:
    if altered:
        records = count(len(altered), "record")
        raise Damaged(path, f"is damaged: it differs from its backups in {records}.")


def altered_since_logged(sql: sqlite3.Connection, entries: Iterable[Entry]) -> set[Place]:
    """A row that may change counts only if it is zeroed: a release that kept no log may have."""
    logged = {(one.table, one.rowid): one.values for one in entries if one.rowid is not None}
    altered = set()
    for (table, rowid), was in logged.items():
        query = f"SELECT {', '.join(was)} FROM {table} WHERE rowid = ?"
        for values in sql.execute(query, [rowid]).fetchall():
            now = dict(zip(was, values, strict=True))
            changed = table in DATED and now != was and not _is_another(was, now)
            if changed or _is_zeroed(was, now):
                altered.add((table, rowid))
    return altered


def _altered_since_copied(sql: sqlite3.Connection, copy: Path) -> set[Place]:
    """Rows are matched by number. Where a number may have been used again, or the copy is damaged
    too, a difference proves nothing unless it is all zeros."""
    altered: set[Place] = set()
    zeroed: set[Place] = set()
    intact, renumbered = is_intact(copy), False
    with _reading(intact), _attached(sql, copy):
        same_rows = intact and _descends_from_copy(sql)
        for table in (*OUTPUT, *INCIDENTAL):
            key = key_of(sql, table)
            with _reading(same_rows), closing(_differences(sql, table)) as differences:
                for rowid, was, now in differences:
                    if _is_zeroed(was, now):
                        zeroed.add((table, rowid))
                    elif table in UNCHANGING and _is_another(was, now, key):
                        renumbered = True
                    elif same_rows and table in UNCHANGING:
                        altered.add((table, rowid))
    return zeroed if renumbered else zeroed | altered


def _reading(trusted: bool) -> AbstractContextManager[None]:
    """A copy that is damaged, or of another format, is read as far as it goes."""
    return nullcontext() if trusted else suppress(sqlite3.DatabaseError)


@contextmanager
def _attached(sql: sqlite3.Connection, copy: Path) -> Iterator[None]:
    sql.execute("ATTACH ? AS copy", [still_address_of(copy)])
    try:
        yield
    finally:
        sql.execute("DETACH copy")


def _descends_from_copy(sql: sqlite3.Connection) -> bool:
    """It is the same project in the same format, and still has each run and dataset of the copy."""
    queries = (
        "SELECT applied_at FROM main._sqlite_migrations"
        " EXCEPT SELECT applied_at FROM copy._sqlite_migrations",
        "SELECT id, created_at FROM copy.runs EXCEPT SELECT id, created_at FROM main.runs",
        "SELECT DISTINCT dataset FROM copy.questions EXCEPT SELECT dataset FROM main.questions",
    )
    return not any(sql.execute(query).fetchall() for query in queries)


def _differences(
    sql: sqlite3.Connection, table: str
) -> Generator[tuple[int, Row, Row], None, None]:
    names = [column.name for column in columns_of(sql, table)]
    was, now = (", ".join(f"{side}.{name}" for name in names) for side in ("was", "now"))
    cursor = sql.execute(
        f"SELECT was.rowid, {was}, {now} FROM copy.{table} AS was NOT INDEXED"
        f" CROSS JOIN main.{table} AS now ON now.rowid = was.rowid WHERE ({was}) IS NOT ({now})"
    )
    with closing(cursor):
        for rowid, *values in cursor:
            first = dict(zip(names, values[: len(names)], strict=True))
            yield rowid, first, dict(zip(names, values[len(names) :], strict=True))


def _is_zeroed(was: Row, now: Row) -> bool:
    """One of its texts is as it was, but for zeros in the place of some bytes."""
    texts = [
        (old.encode(), new.encode())
        for name, old in was.items()
        if isinstance(old, str) and isinstance(new := now[name], str) and "\0" in new
    ]
    return any(
        old != new and all(b in (a, 0) for a, b in zip(old, new, strict=True))
        for old, new in texts
        if len(old) == len(new)
    )


def _is_another(was: Row, now: Row, key: Iterable[str] = ()) -> bool:
    """One with another key, or made at another time, as in a copy that was worked on apart."""
    made = now.get("created_at")
    later = made != was.get("created_at") and bool(TIME.fullmatch(str(made)))
    return later or any(was[name] != now[name] for name in key)
