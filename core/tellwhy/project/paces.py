"""How long each kind of a run's work has taken so far."""

from collections.abc import Mapping

from tellwhy.progress import Pace
from tellwhy.project.database import Database
from tellwhy.settings.audits import RunSettings


class PaceStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, run_id: int) -> dict[str, Pace]:
        rows = self._db.rows("SELECT kind, items, seconds FROM paces WHERE run_id = ?", run_id)
        return {row["kind"]: Pace(row["items"], row["seconds"]) for row in rows}

    def of_subject(self, settings: RunSettings) -> dict[str, Pace]:
        """Over all the runs that asked this subject in this way."""
        rows = self._db.rows(
            "SELECT kind, sum(items) AS items, sum(seconds) AS seconds"
            " FROM paces JOIN runs ON id = run_id WHERE json_extract(settings, '$.model') = ?"
            " AND json_extract(settings, '$.order') = ?"
            " AND ifnull(json_extract(settings, '$.thinking'), 0) = ? GROUP BY kind",
            settings.model,
            settings.order,
            settings.thinking,
        )
        return {row["kind"]: Pace(row["items"], row["seconds"]) for row in rows}

    def add(self, run_id: int, paces: Mapping[str, Pace]) -> None:
        for kind, pace in paces.items():
            self._db.execute(
                "INSERT INTO paces VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE"
                " SET items = items + excluded.items, seconds = seconds + excluded.seconds",
                run_id,
                kind,
                pace.items,
                pace.seconds,
            )
