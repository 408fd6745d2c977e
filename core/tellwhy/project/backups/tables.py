"""Which tables are backed up in which way, and how far a project has come."""

import re
import sqlite3
from dataclasses import dataclass

Key = tuple[object, ...]

DECISIONS = ("review_log", "human_labels", "edit_log", "pattern_revisions")
"""Append-only, with an id and a time in every row."""
DATED = (*DECISIONS, "rules", "triage_log", "report_covers")
"""The same, with those that came after the form of a `Mark` was released."""

HUMAN = (
    *DATED,
    "patterns",
    "drawn_clusters",
    "adopted_patterns",
    "excluded_questions",
    "prompt_overrides",
)
REMOVABLE = (
    "excluded_questions",
    "prompt_overrides",
    "runs",
    "second_judges",
    "bias_runs",
    "debias_tests",
    "inductions",
    "queued_runs",
)
LOGGED = (
    *DATED,
    *REMOVABLE,
    "concepts",
    "concept_revisions",
    "counterfactuals",
    "patterns",
    "drawn_clusters",
    "adopted_patterns",
    "models",
)
"""What people decide, and what gives it its meaning. Every change is logged before its commit."""
OUTPUT = (
    "questions",
    "prompts",
    "generations",
    "option_scores",
    "responses",
    "judge_labels",
    "run_responses",
    "run_scores",
    "hidden_states",
    "probes",
)
"""The bulk of a project. The copy has it, and the log only what a logged row refers to."""
UNCHANGING = {*OUTPUT} - {"probes"}
INCIDENTAL = ("failures", "paces", "estimates", "acted")
"""Not worth a new copy, since the next job or fit makes them again."""

IDENTITY = "SELECT applied_at FROM _sqlite_migrations ORDER BY id LIMIT 1"
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")


@dataclass(frozen=True)
class Mark:
    """A moment in a project's life. Copies that have gone their own ways get different marks.

    `project` is when it was created, and `count` how many logged transactions it has had.
    `latest` has the id and time of the last row in each table of `DECISIONS`.
    """

    project: str
    count: int
    latest: tuple[str | None, ...]


_MARK = (
    f"SELECT ({IDENTITY}), user_version, "
    + ", ".join(
        f"(SELECT id || ' ' || created_at FROM {table} ORDER BY id DESC LIMIT 1)"
        for table in DECISIONS
    )
    + " FROM pragma_user_version"
)
_SIZES = "SELECT " + ", ".join(f"(SELECT ifnull(max(rowid), 0) FROM {table})" for table in OUTPUT)


def mark_of(sql: sqlite3.Connection) -> Mark:
    ((project, count, *latest),) = sql.execute(_MARK)
    return Mark(project, count, tuple(latest))


def sizes_of(sql: sqlite3.Connection) -> dict[str, int]:
    """The last row number in each table of `OUTPUT`, which takes no counting."""
    (sizes,) = sql.execute(_SIZES)
    return dict(zip(OUTPUT, sizes, strict=True))


def has_decisions_of(sql: sqlite3.Connection, mark: Mark) -> bool:
    for table, latest in zip(DECISIONS, mark.latest, strict=True):
        query = f"SELECT 1 FROM {table} WHERE id = ? AND created_at = ?"
        if latest and not sql.execute(query, latest.split(" ", 1)).fetchall():
            return False
    return True


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    required: bool
    key_position: int


def columns_of(sql: sqlite3.Connection, table: str) -> list[Column]:
    listed = sql.execute('SELECT name, type, "notnull", pk FROM pragma_table_info(?)', [table])
    return [Column(name, kind, bool(required or key), key) for name, kind, required, key in listed]


def key_of(sql: sqlite3.Connection, table: str) -> list[str]:
    keyed = [column for column in columns_of(sql, table) if column.key_position]
    return [column.name for column in sorted(keyed, key=lambda column: column.key_position)]
