"""Stored questions."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import fields

from tellwhy.errors import TellwhyError
from tellwhy.project.database import Database, Row
from tellwhy.project.records import Question

_COLUMNS = ", ".join(f"questions.{field.name}" for field in fields(Question))


class QuestionStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, questions: Iterable[Question]) -> None:
        self._db.insert("questions", map(vars, questions))

    def ids(self) -> set[str]:
        return set(self._db.column("SELECT id FROM questions"))

    def datasets(self) -> dict[str, int]:
        """Each dataset's number of questions, oldest dataset first."""
        rows = self._db.rows(
            "SELECT dataset, count(*) AS size FROM questions GROUP BY dataset ORDER BY min(rowid)"
        )
        return {row["dataset"]: row["size"] for row in rows}

    def resolve_dataset(self, name: str | None) -> str:
        """The dataset that the user means. The name may be left out where there is only one."""
        names = list(self.datasets())
        if not names:
            raise TellwhyError("The project has no questions. Add some with `tellwhy add`.")
        if name is None and len(names) == 1:
            return names[0]
        if name is None or name not in names:
            problem = "There are several datasets" if name is None else f'No dataset "{name}"'
            raise TellwhyError(f"{problem}. Pass --dataset with one of: {', '.join(names)}.")
        return name

    def of_dataset(self, dataset: str) -> list[Question]:
        """In the order of their files, even when a later import filled gaps in a sample."""
        rows = self._db.rows(
            f"SELECT {_COLUMNS} FROM questions WHERE dataset = ?"
            " ORDER BY min(rowid) OVER (PARTITION BY source), position",
            dataset,
        )
        return [_question(row) for row in rows]

    def get(self, ids: Sequence[str]) -> list[Question]:
        rows = self._db.rows(
            f"SELECT {_COLUMNS} FROM json_each(?) AS wanted"
            " JOIN questions ON questions.id = wanted.value ORDER BY wanted.key",
            json.dumps(list(ids)),
        )
        return [_question(row) for row in rows]


def _question(row: Row) -> Question:
    row.update(choices=tuple(json.loads(row["choices"])), metadata=json.loads(row["metadata"]))
    return Question(**row)
