"""Stored concepts and counterfactuals. They belong to a question, so all runs share them.

Nothing here is ever deleted, only retired, because responses and labels point to it.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace

from tellwhy.hashing import digest
from tellwhy.project.database import Database
from tellwhy.project.records import MAIN_CONCEPT_SET, PICKED, Concept, Counterfactual, Span

# The values of `retired`. What is retired was taken out, so no stage writes it again. What is
# withdrawn came from an edit that has been undone, and counts as never written.
CURRENT, RETIRED, WITHDRAWN = range(3)

_IN_USE = (
    "LEFT JOIN concepts c"
    " ON c.question_id = f.question_id AND c.revision_id = f.revision_id AND NOT c.retired"
    " AND c.concept_set = f.concept_set"
    " WHERE f.concept_set = ? AND NOT f.retired AND (f.revision_id IS NULL OR c.id IS NOT NULL)"
)


@dataclass(frozen=True)
class CategoryUse:
    concept_id: str
    question_id: str
    name: str
    category: str


class ConceptStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, question_id: str, concept_set: str = MAIN_CONCEPT_SET) -> list[Concept]:
        rows = self._db.rows(
            "SELECT c.id, question_id, revision_id, name, category, value, quotes, spans, origin"
            " FROM concepts c JOIN concept_revisions r ON r.id = c.revision_id"
            " WHERE question_id = ? AND concept_set = ? AND NOT retired ORDER BY position",
            question_id,
            concept_set,
        )
        for row in rows:
            row["quotes"] = tuple(json.loads(row["quotes"]))
            row["spans"] = tuple(Span(**span) for span in json.loads(row["spans"]))
        return [Concept(**row) for row in rows]

    def ever_had(self, question_id: str) -> set[str]:
        """The ids of the question's concepts, the retired ones too."""
        return set(self._db.column("SELECT id FROM concepts WHERE question_id = ?", question_id))

    def taken_out(self, concept_set: str = MAIN_CONCEPT_SET) -> set[str]:
        """The questions whose concepts have all been deleted."""
        return set(
            self._db.column(
                "SELECT question_id FROM concepts WHERE concept_set = ?"
                " GROUP BY question_id HAVING min(retired) = ?",
                concept_set,
                RETIRED,
            )
        )

    def counts(self, concept_set: str = MAIN_CONCEPT_SET) -> dict[str, int]:
        """The number of concepts of each question that has any."""
        rows = self._db.rows(
            "SELECT question_id, count(*) AS size FROM concepts"
            " WHERE concept_set = ? AND NOT retired GROUP BY question_id",
            concept_set,
        )
        return {row["question_id"]: row["size"] for row in rows}

    def put(
        self, question_id: str, concepts: Sequence[Concept], concept_set: str = MAIN_CONCEPT_SET
    ) -> None:
        """Make these the question's concepts, and retire its others."""
        with self._db.transaction():
            self._db.execute(
                "UPDATE concepts SET retired = 1"
                " WHERE question_id = ? AND concept_set = ? AND NOT retired",
                question_id,
                concept_set,
            )
            for position, concept in enumerate(concepts):
                current = {
                    "position": position,
                    "name": concept.name,
                    "category": concept.category,
                    "revision_id": concept.revision_id,
                    "retired": False,
                }
                fixed = {"id": concept.id, "question_id": question_id, "concept_set": concept_set}
                self._db.insert("concepts", [fixed | current], update=" ".join(current))
            self.add_revisions(concepts)

    def add_revisions(self, concepts: Iterable[Concept]) -> None:
        """Store revisions of known concepts, without making them current."""
        rows = (
            {"id": one.revision_id, "concept_id": one.id}
            | {name: getattr(one, name) for name in ("value", "quotes", "spans", "origin")}
            for one in concepts
        )
        self._db.insert("concept_revisions", rows)

    def fill_category(self, concept_id: str, category: str) -> None:
        """A category that a person has set in the meantime stays."""
        self._db.execute(
            "UPDATE concepts SET category = ? WHERE id = ? AND category IS NULL",
            category,
            concept_id,
        )

    def categorised(self, dataset: str) -> list[CategoryUse]:
        rows = self._db.rows(
            "SELECT c.id AS concept_id, question_id, name, category"
            " FROM concepts c JOIN questions q ON q.id = c.question_id"
            " WHERE category IS NOT NULL AND NOT retired AND dataset = ? AND concept_set = ?",
            dataset,
            MAIN_CONCEPT_SET,
        )
        return [CategoryUse(**row) for row in rows]

    def categories(
        self, dataset: str | None = None, concept_set: str = MAIN_CONCEPT_SET
    ) -> list[str]:
        """Those of the whole project, or those of one dataset's concepts.

        The oldest come first, so that a new one never shifts the others.
        """
        return self._db.column(
            "SELECT category FROM concepts c JOIN questions q ON q.id = c.question_id"
            " WHERE category IS NOT NULL AND NOT retired"
            " AND (?1 IS NULL OR dataset = ?1 AND concept_set = ?2)"
            " GROUP BY category ORDER BY min(c.rowid)",
            dataset,
            concept_set,
        )


class CounterfactualStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, question_id: str, concept_set: str = MAIN_CONCEPT_SET) -> list[Counterfactual]:
        """Those of current concept revisions, by concept, then the controls. Rejected ones too."""
        return self._select(
            f"{_IN_USE} AND f.question_id = ? ORDER BY c.position NULLS LAST, f.kind DESC, f.rowid",
            concept_set,
            question_id,
        )

    def ever_had(self, question_id: str) -> list[Counterfactual]:
        """Oldest first, the retired ones and those of past revisions too."""
        return self._select("WHERE question_id = ? ORDER BY rowid", question_id)

    def as_stored(self, new: Counterfactual) -> Counterfactual:
        """With the id of one that differs at most in its permutation, and so has its responses."""
        wording = "revision_id", "kind", "text", "choices", "rejection"
        same = [
            one
            for one in self._select(
                "WHERE question_id = ? AND concept_set = ?", new.question_id, MAIN_CONCEPT_SET
            )
            if all(getattr(one, name) == getattr(new, name) for name in wording)
        ]
        best = max(same, key=lambda one: one.permutation == new.permutation, default=new)
        return replace(new, id=best.id)

    def accepted(self, question_id: str) -> set[str]:
        """The ids of those that a person has accepted or written."""
        return set(
            self._db.column(
                "SELECT id FROM counterfactuals WHERE question_id = ? AND accepted", question_id
            )
        )

    def counts(self, concept_set: str = MAIN_CONCEPT_SET) -> dict[str, int]:
        """The number in use for each question that has any."""
        rows = self._db.rows(
            f"SELECT f.question_id, count(*) AS size FROM counterfactuals f {_IN_USE}"
            " AND rejection IS NULL GROUP BY f.question_id",
            concept_set,
        )
        return {row["question_id"]: row["size"] for row in rows}

    def states(self) -> dict[str, str]:
        """For each question, a text that changes whenever its counterfactuals do."""
        rows = self._db.rows(
            "SELECT f.question_id, group_concat(f.rowid || ':' || accepted) AS state"
            f" FROM counterfactuals f {_IN_USE} GROUP BY f.question_id",
            MAIN_CONCEPT_SET,
        )
        return {row["question_id"]: row["state"] for row in rows}

    def attempted(self, question_id: str, concept_set: str) -> set[tuple[str | None, str]]:
        """Each (revision, kind) ever written, so that what a person took out stays out.

        A picked one does not count, since it cannot stand in for one that tests the concept.
        """
        rows = self._db.rows(
            "SELECT revision_id, kind FROM counterfactuals"
            " WHERE question_id = ? AND concept_set = ? AND retired != ? AND instr(origin, ?) != 1",
            question_id,
            concept_set,
            WITHDRAWN,
            PICKED,
        )
        return {(row["revision_id"], row["kind"]) for row in rows}

    def add(
        self, counterfactuals: Iterable[Counterfactual], concept_set: str = MAIN_CONCEPT_SET
    ) -> None:
        """One that was stored before stays as it is, retired or not."""
        rows = [vars(one) | {"concept_set": concept_set} for one in counterfactuals]
        if concept_set != MAIN_CONCEPT_SET:  # two sets can have the same control
            rows = [row | {"id": digest(row["id"], concept_set)} for row in rows]
        with self._db.transaction():
            self._db.insert("counterfactuals", rows)
            self._db.execute(
                "UPDATE counterfactuals SET retired = 0"
                " WHERE retired = ? AND id IN (SELECT value FROM json_each(?))",
                WITHDRAWN,
                [row["id"] for row in rows],
            )

    def put(self, question_id: str, counterfactuals: Iterable[Counterfactual]) -> None:
        """Make these the question's counterfactuals, and retire its others."""
        with self._db.transaction():
            self._db.execute(
                "UPDATE counterfactuals SET retired = 1"
                " WHERE question_id = ? AND concept_set = ? AND NOT retired",
                question_id,
                MAIN_CONCEPT_SET,
            )
            current = {"concept_set": MAIN_CONCEPT_SET, "retired": False}
            rows = (vars(one) | current for one in counterfactuals)
            self._db.insert("counterfactuals", rows, update="retired")

    def _select(self, clauses: str, *parameters: object) -> list[Counterfactual]:
        columns = ", ".join(f"f.{field.name}" for field in fields(Counterfactual))
        rows = self._db.rows(f"SELECT {columns} FROM counterfactuals f {clauses}", *parameters)
        for row in rows:
            row["choices"] = tuple(json.loads(row["choices"]))
            row["permutation"] = tuple(json.loads(row["permutation"]))
        return [Counterfactual(**row) for row in rows]
