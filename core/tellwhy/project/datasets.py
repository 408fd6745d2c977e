"""Renaming and deleting a dataset, with all that rests on it."""

from dataclasses import dataclass

from tellwhy.errors import TellwhyError
from tellwhy.formatting import count
from tellwhy.project.database import Database
from tellwhy.project.runs import RunStore

_QUESTIONS = "(SELECT id FROM questions WHERE dataset = ?1)"
_CONCEPTS = f"(SELECT id FROM concepts WHERE question_id IN {_QUESTIONS})"
_REVISIONS = f"(SELECT id FROM concept_revisions WHERE concept_id IN {_CONCEPTS})"
_OWN = "json_extract(settings, '$.dataset') = ?1"
_RESPONSES = f"run_responses WHERE run_id IN (SELECT id FROM runs WHERE {_OWN})"
_DISCOVERIES = f"(SELECT id FROM bias_runs WHERE {_OWN})"
_TESTS = (
    f"debias_tests WHERE run_id IN {_DISCOVERIES} OR json_extract(plan, '$.settings.dataset') = ?1"
)
_NEVER_DELETED = {
    "label": f"human_labels WHERE revision_id IN {_REVISIONS}",
    "note or other mark": "review_log WHERE kind NOT IN ('label', 'settle', 'undo')"
    f" AND response_id IN (SELECT response_id FROM {_RESPONSES})",
    "edit": "edit_log WHERE target IS NULL AND EXISTS (SELECT 1 FROM json_each(changes)"
    f" WHERE json_extract(value, '$.cell.question_id') IN {_QUESTIONS})",
    "triage decision": f"triage_log WHERE undoes IS NULL AND question_id IN {_QUESTIONS}",
    "exclusion": f"excluded_questions WHERE question_id IN {_QUESTIONS}",
    "pattern": f"(SELECT 1 FROM patterns WHERE run_id IN {_DISCOVERIES}"
    f" UNION ALL SELECT 1 FROM adopted_patterns WHERE question_id IN {_QUESTIONS})",
    "drawn cluster": f"drawn_clusters WHERE run_id IN {_DISCOVERIES}",
}
_DELETED_IN_ORDER = (
    f"probes WHERE run_id IN {_DISCOVERIES} OR test_id IN (SELECT id FROM {_TESTS})",
    _TESTS,
    f"inductions WHERE run_id IN {_DISCOVERIES}",
    f"bias_runs WHERE {_OWN}",
    f"judge_labels WHERE revision_id IN {_REVISIONS}",
    f"counterfactuals WHERE question_id IN {_QUESTIONS}",
    f"concept_revisions WHERE concept_id IN {_CONCEPTS}",
    f"concepts WHERE question_id IN {_QUESTIONS}",
    "questions WHERE dataset = ?1",
)
# Without an index, SQLite would read each of these tables once for every row that is deleted.
_REFERENCES = {
    "run_responses": "question_id",
    "run_scores": "question_id",
    "probes": "question_id",
    "concept_revisions": "concept_id",
    "counterfactuals": "revision_id",
    "judge_labels": "revision_id",
    "human_labels": "revision_id",
}


@dataclass(frozen=True)
class Dataset:
    """`protected` counts each kind of work on it that is never deleted."""

    dataset: str
    questions: int
    concepts: int
    runs: list[str]
    responses: int
    discoveries: list[str]
    debiasing_tests: int
    protected: dict[str, int]

    @property
    def contents(self) -> str:
        """What goes with it."""
        parts = [count(self.questions, "question")]
        if self.concepts:
            parts.append(f"{count(self.concepts, 'concept')} with their counterfactuals")
        parts += [f'the run "{name}"' for name in self.runs]
        if self.responses:
            parts.append(count(self.responses, "response"))
        parts += [f'the discovery "{name}"' for name in self.discoveries]
        if self.debiasing_tests:
            parts.append(count(self.debiasing_tests, "debiasing test"))
        return ", ".join(parts)

    @property
    def protected_work(self) -> str:
        return ", ".join(count(size, kind) for kind, size in self.protected.items())

    def require_deletable(self) -> None:
        if self.protected:
            raise TellwhyError(
                f'Dataset "{self.dataset}" has work that Tellwhy never deletes: '
                f"{self.protected_work}. So nothing was deleted. Rename it to set it aside, or "
                "add your other files to a new project."
            )


class DatasetStore:
    def __init__(self, db: Database, runs: RunStore) -> None:
        self._db, self._runs = db, runs

    def describe(self, name: str) -> Dataset:
        def size(rows: str) -> int:
            return int(self._db.column(f"SELECT count(*) FROM {rows}", name)[0])

        def names(table: str) -> list[str]:
            return self._db.column(f"SELECT name FROM {table} WHERE {_OWN} ORDER BY id", name)

        if not (questions := size(_QUESTIONS)):
            known = ", ".join(self._db.column("SELECT DISTINCT dataset FROM questions"))
            raise TellwhyError(f'No dataset "{name}". The project has {known or "none"}.')
        protected = {kind: size(rows) for kind, rows in _NEVER_DELETED.items()}
        return Dataset(
            dataset=name,
            questions=questions,
            concepts=size(f"concepts WHERE NOT retired AND question_id IN {_QUESTIONS}"),
            runs=names("runs"),
            responses=size(_RESPONSES),
            discoveries=names("bias_runs"),
            debiasing_tests=size(_TESTS),
            protected={kind: own for kind, own in protected.items() if own},
        )

    def rename(self, old: str, new: str) -> None:
        """Its questions keep their ids, which files of concepts and labels name."""
        with self._db.rewriting():
            self.describe(old)
            if self._db.column(f"SELECT 1 FROM {_QUESTIONS} LIMIT 1", new):
                raise TellwhyError(f'There is a dataset "{new}" already. Choose another name.')
            self._db.execute("UPDATE questions SET dataset = ?2 WHERE dataset = ?1", old, new)
            for table, column, key in (
                ("runs", "settings", "$.dataset"),
                ("bias_runs", "settings", "$.dataset"),
                ("debias_tests", "plan", "$.settings.dataset"),
            ):
                self._db.execute(
                    f"UPDATE {table} SET {column} = json_set({column}, '{key}', ?2)"
                    f" WHERE json_extract({column}, '{key}') = ?1",
                    old,
                    new,
                )

    def delete(self, name: str) -> Dataset:
        with self._db.rewriting():
            dataset = self.describe(name)
            dataset.require_deletable()
            for run in reversed(dataset.runs):  # a fix goes before the run that it is of
                self._runs.delete(self._runs.resolve(run))
            for table, column in _REFERENCES.items():
                self._db.execute(f"CREATE INDEX deleting_{table} ON {table} ({column})")
            for rows in _DELETED_IN_ORDER:
                self._db.execute(f"DELETE FROM {rows}", name)
            for table in _REFERENCES:
                self._db.execute(f"DROP INDEX deleting_{table}")
        return dataset
