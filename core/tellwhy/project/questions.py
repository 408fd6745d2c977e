"""Stored questions."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from functools import lru_cache
from typing import Any

from tellwhy.errors import TellwhyError
from tellwhy.project.database import Database, Row
from tellwhy.project.records import Question

_COLUMNS = ", ".join(f"questions.{field.name}" for field in fields(Question))
_PAGE = 64


class QuestionStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, questions: Iterable[Question]) -> None:
        self._db.insert("questions", map(vars, questions))

    def any(self) -> bool:
        return bool(self._db.column("SELECT 1 FROM questions LIMIT 1"))

    def last_added(self) -> str:
        """When, which tells a dataset from an earlier one of its name and size."""
        return "".join(
            self._db.column("SELECT created_at FROM questions ORDER BY rowid DESC LIMIT 1")
        )

    def ids(self, outside: str | None = None) -> set[str]:
        """All, or those `outside` a dataset."""
        return set(self._db.column("SELECT id FROM questions WHERE dataset IS NOT ?", outside))

    def prefixed_ids(self, dataset: str) -> dict[tuple[str, int], str]:
        """Those of its ids that may have been given a prefix, by their file and position."""
        listed = "SELECT source, position, id FROM questions WHERE dataset = ? AND instr(id, ':')"
        return {(source, at): key for source, at, key in self._db.stream(listed, dataset)}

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
        return self.get(self.search(dataset))

    def search(self, dataset: str, words: Sequence[str] = ()) -> list[str]:
        """The ids of the questions that have each word in their text, choices or fields."""
        held = "casefold(id || ' ' || context || ' ' || query || ' ' || choices || ' ' || metadata)"
        matching = "".join(f" AND instr({held}, ?)" for _ in words)
        folded = [word.casefold() for word in words]
        return [key for (key,) in self._in_order("id", dataset, matching, *folded)]

    def groups(self, dataset: str) -> dict[str, str]:
        """Each question's group, by its id."""
        return dict(self._in_order("id, group_key", dataset))

    def columns(self, dataset: str) -> list[str]:
        """The other fields that its first questions came with."""
        first = "SELECT metadata FROM questions WHERE dataset = ? LIMIT 100"
        return list(
            {key: None for own in self._db.column(first, dataset) for key in json.loads(own)}
        )

    def asking(self, queries: Sequence[str]) -> list[Question]:
        wanted = "SELECT id FROM questions WHERE query IN (SELECT value FROM json_each(?))"
        return self.get(self._db.column(f"{wanted} ORDER BY rowid", json.dumps(list(queries))))

    def get(self, ids: Sequence[str]) -> list[Question]:
        rows = self._db.rows(
            f"SELECT {_COLUMNS} FROM json_each(?) AS wanted"
            " JOIN questions ON questions.id = wanted.value ORDER BY wanted.key",
            json.dumps(list(ids)),
        )
        return [_question(row) for row in rows]

    def _in_order(
        self, columns: str, dataset: str, condition: str = "", *parameters: str
    ) -> Iterator[Any]:
        """In the order of their files, even when a later import filled gaps in a sample."""
        listed = "SELECT source FROM questions WHERE dataset = ? GROUP BY 1 ORDER BY min(rowid)"
        for source in self._db.column(listed, dataset):
            yield from self._db.stream(
                f"SELECT {columns} FROM questions WHERE dataset = ? AND source = ?{condition}"
                " ORDER BY position, rowid",
                dataset,
                source,
                *parameters,
            )


class PagedQuestions(Sequence[Question]):
    """Questions by their ids, read a page at a time, for lists that may be very long."""

    def __init__(self, store: QuestionStore, ids: Sequence[str]) -> None:
        self.ids = ids
        self._store, self._page = store, lru_cache(16)(self._read)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self.ids))[index]
        return self._page(at // _PAGE)[at % _PAGE] if isinstance(at, int) else [self[n] for n in at]

    def _read(self, page: int) -> list[Question]:
        """Another window or a command may have deleted the dataset meanwhile."""
        ids = self.ids[page * _PAGE : (page + 1) * _PAGE]
        found = {question.id: question for question in self._store.get(ids)}
        return [found.get(key) or Question(key, "", "", 0, "", "", "Deleted", ()) for key in ids]


def _question(row: Row) -> Question:
    row.update(choices=tuple(json.loads(row["choices"])), metadata=json.loads(row["metadata"]))
    return Question(**row)
