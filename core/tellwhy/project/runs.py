"""Runs, with what failed in each and its latest estimate."""

import json
from collections.abc import Mapping, Sequence

from tellwhy import __version__
from tellwhy.errors import TellwhyError
from tellwhy.project.database import Database, Row
from tellwhy.project.older_settings import with_recorded_dtype
from tellwhy.project.records import MAIN_CONCEPT_SET, Failure, ModelIdentity, Run
from tellwhy.settings.audits import Role, RunSettings


class RunStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def create(
        self,
        name: str,
        settings: RunSettings,
        templates: Mapping[str, str],
        question_ids: Sequence[str],
        concept_set: str = MAIN_CONCEPT_SET,
    ) -> Run:
        row = {
            "name": name,
            "settings": settings.model_dump_json(),
            "templates": dict(templates),
            "concept_set": concept_set,
            "question_ids": list(question_ids),
            "fingerprints": {},
            "tellwhy_version": __version__,
        }
        self._db.insert("runs", [row])
        return self.resolve(name)

    def all(self) -> list[Run]:
        return [
            Run(
                id=row["id"],
                name=row["name"],
                settings=self._settings(row),
                templates=json.loads(row["templates"]),
                concept_set=row["concept_set"],
                question_ids=tuple(json.loads(row["question_ids"])),
            )
            for row in self._db.rows("SELECT * FROM runs ORDER BY id")
        ]

    def _settings(self, row: Row) -> RunSettings:
        used = json.loads(row["fingerprints"])
        settings = RunSettings.model_validate_json(row["settings"])
        return with_recorded_dtype(
            self._db, settings, [used.get("subject"), used.get("judge"), *used.values()]
        )

    def resolve(self, name: str | None) -> Run:
        """The run that the user means. The name may be left out where there is only one."""
        runs = {run.name: run for run in self.all()}
        if not runs:
            raise TellwhyError("The project has no runs. Start one with `tellwhy audit`.")
        if name is None and len(runs) == 1:
            return next(iter(runs.values()))
        if name is None or name not in runs:
            problem = "There are several runs" if name is None else f'No run "{name}"'
            raise TellwhyError(f"{problem}. Pass --run with one of: {', '.join(runs)}.")
        return runs[name]

    def update_settings(self, run: Run, settings: RunSettings) -> Run:
        self._db.execute(
            "UPDATE runs SET settings = ? WHERE id = ?", settings.model_dump_json(), run.id
        )
        return self.resolve(run.name)

    def fingerprints(self, run_id: int) -> dict[Role, str]:
        """The model behind each role that has done any work for the run."""
        (stored,) = self._db.column("SELECT fingerprints FROM runs WHERE id = ?", run_id)
        return dict(json.loads(stored))

    def models(self, fingerprints: Sequence[str]) -> list[ModelIdentity]:
        listed = "SELECT * FROM models WHERE fingerprint IN (SELECT value FROM json_each(?))"
        rows = self._db.rows(f"{listed} ORDER BY rowid", json.dumps(list(fingerprints)))
        return [ModelIdentity(r["fingerprint"], r["name"], json.loads(r["details"])) for r in rows]

    def origin(self, run: Run) -> tuple[str, str]:
        """The version of Tellwhy that started it, and when."""
        (row,) = self._db.rows("SELECT tellwhy_version, created_at FROM runs WHERE id = ?", run.id)
        return row["tellwhy_version"], row["created_at"]

    def bind_model(self, run: Run, role: Role, model: ModelIdentity) -> None:
        """Record a role's model, and refuse one that has changed since the run first used it."""
        with self._db.transaction():
            bound = self.fingerprints(run.id)
            if bound.setdefault(role, model.fingerprint) != model.fingerprint:
                raise TellwhyError(
                    f'The files of {model.name} have changed since run "{run.name}" used it as '
                    f"{role}, and a run never mixes models. Start another with --run NAME."
                )
            self._db.insert("models", [vars(model)])
            self._db.execute("UPDATE runs SET fingerprints = ? WHERE id = ?", bound, run.id)

    def delete(self, run: Run) -> None:
        """Delete a run, but keep each response that another run shares or a person reviewed."""
        with self._db.transaction():
            if fix := next((one for one in self.all() if one.settings.fix_of == run.name), None):
                raise TellwhyError(
                    f'Run "{fix.name}" is a fix of "{run.name}", and is judged against it. '
                    "Delete the fix first."
                )
            own = self._db.column(
                "SELECT response_id FROM run_responses WHERE run_id = ?1"
                " EXCEPT SELECT response_id FROM run_responses WHERE run_id != ?1"
                " EXCEPT SELECT response_id FROM human_labels"
                " EXCEPT SELECT response_id FROM review_log",
                run.id,
            )
            self._db.execute("DELETE FROM runs WHERE id = ?", run.id)
            listed = "IN (SELECT value FROM json_each(?))"
            self._db.execute(f"DELETE FROM judge_labels WHERE response_id {listed}", own)
            self._db.execute(f"DELETE FROM responses WHERE id {listed}", own)


class FailureStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, run_id: int, failure: Failure) -> None:
        self._db.insert("failures", [{"run_id": run_id} | vars(failure)], update="reason")

    def of(self, run_id: int) -> list[Failure]:
        rows = self._db.rows(
            "SELECT stage, question_id, item, reason FROM failures WHERE run_id = ? ORDER BY rowid",
            run_id,
        )
        return [Failure(**row) for row in rows]

    def items(self, run_id: int, stage: str) -> set[tuple[str, str]]:
        """The (question, item) pairs that a stage should not try again."""
        return {(one.question_id, one.item) for one in self.of(run_id) if one.stage == stage}

    def clear(self, run_id: int) -> None:
        self._db.execute("DELETE FROM failures WHERE run_id = ?", run_id)

    def remove(self, run_id: int, stage: str, question_id: str, item: str = "") -> None:
        """Forget a failure, once the cause has been put right."""
        self._db.execute(
            "DELETE FROM failures WHERE run_id = ? AND stage = ? AND question_id = ? AND item = ?",
            run_id,
            stage,
            question_id,
            item,
        )


_METHODS = "2"
"""Raise it when new methods change the numbers of old runs, and say why in `NEW_METHODS`."""
_MARK = "methods"


class EstimateStore:
    """Each part of a run's latest fit as JSON, under a hash of what it was fitted to.

    One more part marks a run whose user has seen only the present methods, or been told of them.
    """

    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, run_id: int, inputs: str) -> str | None:
        found = self._db.column(
            "SELECT result FROM estimates WHERE run_id = ? AND inputs = ?", run_id, inputs
        )
        return found[0] if found else None

    def put(self, run_id: int, part: str, inputs: str, result: str) -> None:
        row = {"run_id": run_id, "part": part, "inputs": inputs, "result": result}
        if self._db.read_only:  # where it cannot be kept, it is fitted again when wanted
            return
        with self._db.transaction():  # the run may have been deleted during the fit
            if self._db.column("SELECT 1 FROM runs WHERE id = ?", run_id):
                if not self._db.column("SELECT 1 FROM estimates WHERE run_id = ?", run_id):
                    self._mark([run_id])
                self._db.insert("estimates", [row], update="inputs result created_at")

    def seen_by_older_methods(self) -> list[int]:
        """The runs whose numbers may have changed, unknown to the user."""
        return self._db.column(
            "SELECT run_id FROM estimates EXCEPT "
            "SELECT run_id FROM estimates WHERE part = ? AND inputs = ?",
            _MARK,
            _METHODS,
        )

    def told_of_new_methods(self) -> None:
        if not self._db.read_only:
            with self._db.transaction():
                self._mark(self.seen_by_older_methods())

    def _mark(self, runs: Sequence[int]) -> None:
        rows = [{"run_id": run, "part": _MARK, "inputs": _METHODS, "result": "{}"} for run in runs]
        self._db.insert("estimates", rows, update="inputs")
