"""Telling which table a row is of, when the pages that would say so are gone."""

import re
import sqlite3
from collections.abc import Callable, Collection, Sequence
from typing import Any

from tellwhy.hashing import digest
from tellwhy.project.backups.log import Entry
from tellwhy.project.backups.tables import TIME, Column, columns_of
from tellwhy.project.records import ORIGINAL
from tellwhy.project.recovery.btree import Record, Value
from tellwhy_resources import ROOT

_TYPES: dict[str, type | tuple[type, ...]] = {
    "TEXT": str,
    "INTEGER": int,
    "REAL": (int, float),
    "BLOB": bytes,
    "": object,
}
ADDED_COLUMNS = {
    "accepted",
    "decision_id",
    "denied",
    "hinted",
    "rule_value",
    "sentence",
    "stance",
    "thinking",
}
"""By a migration, so that older rows end before them."""
_DIGEST = re.compile(r"[0-9a-f]{24}")
_NUMBERS = re.compile(r"\[(?:[-+.e\d, ]|Infinity|NaN)+\]")

# Tables that have another's column types, in the order in which they are tried.
_SIGNS: dict[str, Callable[[dict[str, Any]], object]] = {
    "prompts": lambda row: row["id"] == digest(row["text"]),
    "prompt_overrides": lambda row: f"{row['name']}.txt" in _prompt_files(),
    "option_scores": lambda row: _is_keyed(row) and _NUMBERS.fullmatch(row["log_probabilities"]),
    "generations": lambda row: _is_keyed(row),
    "run_scores": lambda row: row["variant"] == ORIGINAL or _DIGEST.fullmatch(row["variant"]),
    "run_responses": lambda row: _DIGEST.fullmatch(row["response_id"]),
    "estimates": bool,
}


class Shapes:
    def __init__(self, sql: sqlite3.Connection, tables: Collection[str]) -> None:
        self._columns = {table: columns_of(sql, table) for table in [*_SIGNS, *tables]}

    def entry(self, table: str, record: Record) -> Entry | None:
        """None if it cannot be a row of this table."""
        (rowid, values), columns = record, self._columns[table]
        lacking = {column.name for column in columns[len(values) :]}
        if len(values) > len(columns) or not lacking <= ADDED_COLUMNS:
            return None
        if columns[0].type == "INTEGER" and sum(one.key_position for one in columns) == 1:
            if values[0] is not None:
                return None
            values = [rowid, *values[1:]]  # SQLite stores such a key as the row's number
        if not all(map(_fits, columns, values)):
            return None
        return Entry(table, rowid, {one.name: v for one, v in zip(columns, values, strict=False)})

    def guess(self, records: Sequence[Record]) -> list[Entry]:
        """The rows of one page, which are all of one table: the one that fits most of them."""
        best: list[Entry] = []
        for table in self._columns:
            sign = _SIGNS.get(table, bool)
            entries = (self.entry(table, record) for record in records)
            fitting = [entry for entry in entries if entry and sign(entry.values)]
            if len(fitting) == len(records):
                return fitting
            best = max(best, fitting, key=len)
        return best


def _fits(column: Column, value: Value) -> bool:
    if value is None:
        return not column.required
    if column.name == "created_at":
        return isinstance(value, str) and bool(TIME.fullmatch(value))
    return isinstance(value, _TYPES[column.type])


def _is_keyed(row: dict[str, Any]) -> bool:
    return bool(_DIGEST.fullmatch(row["id"]) and _DIGEST.fullmatch(row["prompt_id"]))


def _prompt_files() -> list[str]:
    return [file.name for file in (ROOT / "prompts").iterdir()]
