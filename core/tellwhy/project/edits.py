"""What people changed in concepts and counterfactuals, and the questions that they excluded.

The tables hold the present state. The log holds each edit as the cells that it changed, which is
all that undoing it takes.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from tellwhy.project.concepts import WITHDRAWN
from tellwhy.project.database import Database
from tellwhy.project.records import MAIN_CONCEPT_SET, Counterfactual

Value = str | int | None
EntryKind = Literal["edit", "import", "undo", "redo"]

# Each field of a cell, as its table and column.
_COLUMNS = {
    "concept": ("concepts", "retired"),
    "name": ("concepts", "name"),
    "category": ("concepts", "category"),
    "position": ("concepts", "position"),
    "revision": ("concepts", "revision_id"),
    "counterfactual": ("counterfactuals", "retired"),
    "accepted": ("counterfactuals", "accepted"),
    "order": ("counterfactuals", "permutation"),
}
NEVER_STORED: dict[str, Value] = {
    "concept": WITHDRAWN,
    "counterfactual": WITHDRAWN,
    "accepted": 0,
    "exclusion": None,
}
_LISTED = "IN (SELECT value FROM json_each(?))"
_LAST_STEP = "(SELECT kind FROM edit_log WHERE target = e.id ORDER BY id DESC LIMIT 1)"
_STANDING = f"e.target IS NULL AND {_LAST_STEP} IS NOT 'undo'"


@dataclass(frozen=True)
class Cell:
    """One field of the record `key`. `concept_id` is None for a control or a whole question."""

    question_id: str
    concept_id: str | None
    field: str
    key: str


@dataclass(frozen=True)
class Change:
    cell: Cell
    before: Value
    after: Value

    def reversed(self) -> "Change":
        return Change(self.cell, self.after, self.before)


@dataclass(frozen=True)
class Entry:
    id: int
    author: str
    kind: EntryKind
    description: str
    created_at: str


class EditStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def excluded(self) -> set[str]:
        return set(self.exclusions())

    def exclusions(self) -> dict[str, str]:
        """The reason for each excluded question, which may be empty."""
        rows = self._db.rows("SELECT question_id, reason FROM excluded_questions")
        return {row["question_id"]: row["reason"] for row in rows}

    def cells(self, question_ids: Collection[str]) -> dict[Cell, Value]:
        """All that an edit could change in these questions."""
        wanted, cells = json.dumps(list(question_ids)), {}
        for table, source, owner in (
            ("concepts", "", "t.id"),
            (
                "counterfactuals",
                "LEFT JOIN concept_revisions r ON r.id = revision_id",
                "concept_id",
            ),
        ):
            own = {field: column for field, (home, column) in _COLUMNS.items() if home == table}
            for row in self._db.rows(
                f"SELECT t.id, question_id, {owner} AS owner, {', '.join(own.values())}"
                f" FROM {table} t {source} WHERE concept_set = ? AND question_id {_LISTED}",
                MAIN_CONCEPT_SET,
                wanted,
            ):
                for field, column in own.items():
                    cells[Cell(row["question_id"], row["owner"], field, row["id"])] = row[column]
        reasons = self.exclusions()
        return cells | {Cell(key, None, "exclusion", key): reasons.get(key) for key in question_ids}

    def put(self, field: str, key: str, value: Value) -> None:
        if field != "exclusion":
            table, column = _COLUMNS[field]
            self._db.execute(f"UPDATE {table} SET {column} = ? WHERE id = ?", value, key)
        elif value is None:
            self._db.execute("DELETE FROM excluded_questions WHERE question_id = ?", key)
        else:
            row = {"question_id": key, "reason": value}
            self._db.insert("excluded_questions", [row], update="reason")

    def put_order(self, edit: Counterfactual) -> None:
        self.put("order", edit.id, json.dumps(edit.permutation))

    def apply(self, changes: Iterable[Change]) -> None:
        with self._db.transaction():
            for change in changes:
                self.put(change.cell.field, change.cell.key, change.after)

    def record(
        self,
        author: str,
        kind: EntryKind,
        description: str,
        changes: Sequence[Change],
        target: int | None = None,
    ) -> None:
        """`target` is the edit that an undo or a redo is of."""
        row = {"author": author, "kind": kind, "description": description, "target": target}
        self._db.insert("edit_log", [row | {"changes": list(changes)}])

    def log(self, most: int = -1) -> list[Entry]:
        """Newest first."""
        return self._entries("ORDER BY id DESC LIMIT ?", most)

    def standing(self, after: int = 0) -> list[Entry]:
        """The edits that are not undone, and were made or redone after an entry. Oldest first."""
        return self._entries(
            f"WHERE {_STANDING} AND (id > ?1 OR id IN (SELECT target FROM edit_log WHERE id > ?1))"
            " ORDER BY id",
            after,
        )

    def standing_changes(self, field: str) -> list[Change]:
        """What the edits that are not undone did to one field, oldest first."""
        changes = (change for entry in self.standing() for change in self.changes(entry))
        return [change for change in changes if change.cell.field == field]

    def remaps(self) -> list[tuple[Entry, Cell]]:
        """The edits that are not undone, and changed which option is which. Oldest first."""
        entries = self._entries(f"WHERE {_STANDING} AND changes LIKE '%order%' ORDER BY id")
        return [
            (entry, change.cell)
            for entry in entries
            for change in self.changes(entry)
            if change.cell.field == "order" and change.before and change.after
        ]

    def to_undo(self, author: str) -> Entry | None:
        found = self._entries(f"WHERE author = ? AND {_STANDING} ORDER BY id DESC LIMIT 1", author)
        return found[0] if found else None

    def to_redo(self, author: str) -> Entry | None:
        """What the author undid last, unless they have made a new edit since."""
        found = self._entries(
            "WHERE id = (SELECT e.id FROM edit_log u JOIN edit_log e ON e.id = u.target"
            f" WHERE u.author = ?1 AND u.kind = 'undo' AND {_LAST_STEP} = 'undo' AND u.id >"
            " (SELECT max(id) FROM edit_log WHERE author = ?1 AND target IS NULL)"
            " ORDER BY u.id DESC LIMIT 1)",
            author,
        )
        return found[0] if found else None

    def last_step(self, entry: Entry) -> Entry:
        """The edit's latest undo or redo, or else the edit itself."""
        return self._entries("WHERE ? IN (id, target) ORDER BY id DESC LIMIT 1", entry.id)[0]

    def changes(self, entry: Entry) -> list[Change]:
        (stored,) = self._db.column("SELECT changes FROM edit_log WHERE id = ?", entry.id)
        return [Change(Cell(**c["cell"]), c["before"], c["after"]) for c in json.loads(stored)]

    def human_labelled(self, question_id: str) -> list[tuple[str, str]]:
        """Each (response, revision) of the question that has a person's label."""
        rows = self._db.rows(
            "SELECT DISTINCT response_id, h.revision_id FROM human_labels h"
            " JOIN concept_revisions r ON r.id = h.revision_id"
            " JOIN concepts c ON c.id = r.concept_id WHERE c.question_id = ?"
            " AND (decision_id IS NULL OR EXISTS (SELECT 1 FROM decisions WHERE id = decision_id))",
            question_id,
        )
        return [(row["response_id"], row["revision_id"]) for row in rows]

    def _entries(self, clauses: str, *parameters: object) -> list[Entry]:
        columns = "id, author, kind, description, created_at"
        rows = self._db.rows(f"SELECT {columns} FROM edit_log e {clauses}", *parameters)
        return [Entry(**row) for row in rows]
