"""The runs that wait their turn."""

from dataclasses import dataclass

from tellwhy.project.database import Database


@dataclass(frozen=True)
class Queued:
    """One with a `failure` is passed over until it is queued again."""

    run: str
    failure: str | None


class QueueStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Queued]:
        rows = self._db.rows(
            "SELECT name AS run, failure FROM queued_runs q JOIN runs ON id = run_id"
            " ORDER BY q.created_at, run_id"
        )
        return [Queued(**row) for row in rows]

    def waiting(self) -> list[str]:
        return [one.run for one in self.all() if one.failure is None]

    def add(self, run_id: int) -> None:
        with self._db.transaction():
            self._db.insert("queued_runs", [{"run_id": run_id}])
            self.note_failure(run_id, None)

    def note_failure(self, run_id: int, failure: str | None) -> None:
        self._db.execute("UPDATE queued_runs SET failure = ? WHERE run_id = ?", failure, run_id)

    def remove(self, run_id: int) -> None:
        self._db.execute("DELETE FROM queued_runs WHERE run_id = ?", run_id)
