"""A run's judges: its own, whose labels feed the results, and second ones for comparison."""

from dataclasses import dataclass

from tellwhy.hashing import digest
from tellwhy.project.database import Database
from tellwhy.project.records import ModelIdentity, Run
from tellwhy.project.runs import RunStore
from tellwhy.settings.judges import judge_kind


@dataclass(frozen=True)
class RunJudge:
    """A judge is a model and its prompt."""

    name: str
    template: str
    fingerprint: str

    @property
    def key(self) -> str:
        return digest(self.fingerprint, self.template)


def on_thinking(key: str | None) -> str | None:
    """The key of a judge's labels on the thinking, where a run has that judged apart."""
    return key and digest(key, "thinking")


class JudgeStore:
    def __init__(self, db: Database, runs: RunStore) -> None:
        self._db, self._runs = db, runs

    def main(self, run: Run) -> RunJudge | None:
        """None until the run has loaded it."""
        fingerprint = self._runs.fingerprints(run.id).get("judge")
        return RunJudge(*run.judged_by, fingerprint) if fingerprint else None

    def key(self, run: Run) -> str | None:
        main = self.main(run)
        return main.key if main else None

    def seconds(self, run: Run) -> list[RunJudge]:
        rows = self._db.rows(
            "SELECT name, template, fingerprint FROM second_judges WHERE run_id = ? ORDER BY rowid",
            run.id,
        )
        return [RunJudge(**row) for row in rows]

    def add_second(self, run: Run, name: str, template: str, model: ModelIdentity) -> RunJudge:
        """It takes the place of one of the same name, whose labels stay stored."""
        judge = RunJudge(name, template, model.fingerprint)
        with self._db.transaction():
            self._db.insert("models", [vars(model)])
            self._put(run, judge)
        return judge

    def promote(self, run: Run, judge: RunJudge) -> Run:
        """Make a second judge the run's own, and the run's own a second."""
        with self._db.transaction():
            self._db.execute(
                "DELETE FROM second_judges WHERE run_id = ? AND name = ?", run.id, judge.name
            )
            if former := self.main(run):
                self._put(run, former)
            self._db.execute(
                "UPDATE runs SET templates = ?, fingerprints = ? WHERE id = ?",
                run.templates | {judge_kind(judge.name).template: judge.template},
                self._runs.fingerprints(run.id) | {"judge": judge.fingerprint},
                run.id,
            )
            settings = run.settings.model_copy(update={"judge": judge.name})
            return self._runs.update_settings(run, settings)

    def _put(self, run: Run, judge: RunJudge) -> None:
        row = {"run_id": run.id} | vars(judge)
        self._db.insert("second_judges", [row], update="template fingerprint")
