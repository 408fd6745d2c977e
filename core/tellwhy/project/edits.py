"""What people changed in concepts and counterfactuals, and the questions that they excluded."""

from tellwhy.project.database import Database


class EditStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def excluded(self) -> set[str]:
        return set(self._db.column("SELECT question_id FROM excluded_questions"))
