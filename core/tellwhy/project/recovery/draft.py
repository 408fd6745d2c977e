"""The new project while rows from several sources are put into it."""

import json
import sqlite3
from collections import Counter
from contextlib import suppress
from functools import cache
from typing import Any

from tellwhy.project.backups.log import Entry
from tellwhy.project.backups.tables import key_of
from tellwhy.project.opening import create_schema
from tellwhy.project.records import LOST_TEXT
from tellwhy.project.recovery.salvage import TABLES

_JSON_COLUMNS = {
    "questions": ("choices", "metadata"),
    "concept_revisions": ("quotes", "spans"),
    "counterfactuals": ("choices", "permutation"),
    "models": ("details",),
    "option_scores": ("log_probabilities",),
    "runs": ("settings", "templates", "question_ids", "fingerprints"),
    "bias_runs": ("settings", "controls", "templates", "question_ids", "held_out"),
    "debias_tests": ("plan",),
    "patterns": ("pairs", "notes"),
    "drawn_clusters": ("pairs",),
    "edit_log": ("changes",),
}
# Rows that are of no use, or would mislead, without others that no foreign key names.
_USELESS = {
    "concepts": "revision_id NOT IN (SELECT id FROM concept_revisions)",
    "patterns": "id NOT IN (SELECT pattern_id FROM pattern_revisions)",
    "review_log": "kind IN ('label', 'settle') AND id NOT IN"
    " (SELECT decision_id FROM human_labels WHERE decision_id IS NOT NULL)",
    "runs": "json_extract(settings, '$.fix_of') NOT IN (SELECT name FROM runs UNION SELECT '')"
    " OR NOT EXISTS (SELECT 1 FROM json_each(question_ids) j JOIN questions q ON q.id = j.value)",
    "bias_runs": "NOT EXISTS"
    " (SELECT 1 FROM json_each(question_ids) j JOIN questions q ON q.id = j.value)"
    " AND id NOT IN (SELECT run_id FROM patterns UNION SELECT run_id FROM drawn_clusters)",
    "debias_tests": "EXISTS (SELECT 1 FROM json_each(plan, '$.question_ids')"
    " WHERE value NOT IN (SELECT id FROM questions))",
    # A discovery through a server has no hidden states at all.
    "probes": "iif(test_id, test_id > 0 AND test_id NOT IN (SELECT id FROM debias_tests),"
    " score_id IS NOT NULL AND score_id NOT IN (SELECT id FROM hidden_states) AND run_id NOT IN"
    " (SELECT r.id FROM bias_runs r JOIN models m USING (fingerprint)"
    " WHERE json_extract(m.details, '$.backend') = 'server'))",
}
_ID_LISTS = (("runs", "question_ids"), ("bias_runs", "question_ids"), ("bias_runs", "held_out"))


class Draft:
    """`dropped` counts the rows that were found, but are of no use without others that were not."""

    def __init__(self, sql: sqlite3.Connection) -> None:
        self.sql = sql
        self.dropped: Counter[str] = Counter()
        create_schema(sql)
        sql.execute("BEGIN")
        listed = "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'"
        self._triggers = sql.execute(listed).fetchall()
        for name, _ in self._triggers:
            sql.execute(f"DROP TRIGGER {name}")
        self._keys = {table: key_of(sql, table) for table in TABLES}
        self._garbled: dict[tuple[str, int], Entry] = {}

    def put(self, entry: Entry, *, overrule: bool) -> None:
        """Rows keep their numbers where they can, since lists are in that order."""
        table, key = entry.table, self._keys[entry.table]
        if entry.rowid is None:
            wanted = " AND ".join(f"{name} = ?" for name in entry.values)
            self.sql.execute(f"DELETE FROM {table} WHERE {wanted}", [*entry.values.values()])
            return
        if not _has_sound_json(entry):
            return
        if _is_garbled(entry.values):
            self._garbled.setdefault((table, entry.rowid), entry)
        elif garbled := self._garbled.pop((table, entry.rowid), None):
            self._give_way(garbled, entry)
        for row in ({"rowid": entry.rowid} | entry.values, entry.values):
            with suppress(sqlite3.IntegrityError):
                statement = _insertion(table, tuple(row), tuple(key), overrule)
                self.sql.execute(statement, [*row.values()])
                return

    def clear(self, table: str) -> None:
        self.sql.execute(f"DELETE FROM {table}")

    def count(self, table: str, wanted: str = "TRUE", *values: object) -> int:
        query = f"SELECT count(*) FROM {table} WHERE {wanted}"
        return int(self.sql.execute(query, values).fetchone()[0])

    def finish(self) -> None:
        """Leave nothing that points to what is missing."""
        self._stand_in("prompts", "id, text", f"'{LOST_TEXT}'")
        self._stand_in("models", "fingerprint, name, details", f"'{LOST_TEXT}', '{{}}'")
        while sum(self._drop(table, wanted) for table, wanted in self._useless()):
            pass
        self._forget_missing_questions()
        for _, statement in self._triggers:
            self.sql.execute(statement)
        self.sql.commit()

    def _give_way(self, garbled: Entry, clean: Entry) -> None:
        """They have one number, and are one row unless their keys are whole and differ."""
        key = {name: garbled.values[name] for name in self._keys[garbled.table]}
        if _is_garbled(key) or key.items() <= clean.values.items():
            self.put(Entry(garbled.table, None, key), overrule=True)

    def _references(self) -> list[tuple[str, str, str]]:
        """Each table, its column, and the table that this points to."""
        listed = 'SELECT "from", "table" FROM pragma_foreign_key_list(?)'
        return [
            (table, column, parent)
            for table in TABLES
            for column, parent in self.sql.execute(listed, [table]).fetchall()
        ]

    def _stand_in(self, parent: str, columns: str, values: str) -> None:
        """A response and its labels are worth keeping without their prompt or the model's name."""
        for table, column, target in self._references():
            if target == parent:
                self.sql.execute(
                    f"INSERT OR IGNORE INTO {parent} ({columns}) SELECT DISTINCT {column}, {values}"
                    f" FROM {table} WHERE {column} IS NOT NULL"
                )

    def _useless(self) -> list[tuple[str, str]]:
        orphans = [
            (table, f"{column} NOT NULL AND {column} NOT IN (SELECT {self._keys[to][0]} FROM {to})")
            for table, column, to in self._references()
        ]
        return [*orphans, *_USELESS.items()]

    def _drop(self, table: str, wanted: str) -> int:
        dropped = self.sql.execute(f"DELETE FROM {table} WHERE {wanted}").rowcount
        self.dropped[table] += dropped
        return dropped

    def _forget_missing_questions(self) -> None:
        known = {key for (key,) in self.sql.execute("SELECT id FROM questions")}
        for table, column in (*_ID_LISTS, ("patterns", "pairs"), ("drawn_clusters", "pairs")):
            for rowid, stored in self.sql.execute(f"SELECT id, {column} FROM {table}").fetchall():
                items = json.loads(stored)
                kept = [one for one in items if {*(one if column == "pairs" else [one])} <= known]
                if kept != items:
                    change = f"UPDATE {table} SET {column} = ? WHERE id = ?"
                    self.sql.execute(change, [json.dumps(kept), rowid])


def _is_garbled(row: dict[str, Any]) -> bool:
    return any(isinstance(value, str) and "\0" in value for value in row.values())


def _has_sound_json(entry: Entry) -> bool:
    values: dict[str, Any] = entry.values
    try:
        for column in _JSON_COLUMNS.get(entry.table, ()):
            json.loads(values[column])
    except (TypeError, ValueError):
        return False
    return True


@cache
def _insertion(table: str, columns: tuple[str, ...], key: tuple[str, ...], overrule: bool) -> str:
    changes = ", ".join(f"{name} = excluded.{name}" for name in columns if name != "rowid")
    return (
        f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        f" ON CONFLICT ({', '.join(key)}) DO {f'UPDATE SET {changes}' if overrule else 'NOTHING'}"
    )
