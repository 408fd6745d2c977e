"""Labels. The judge's and people's are kept apart, and people's are append-only."""

from collections.abc import Iterable
from dataclasses import dataclass

from tellwhy.project.database import Database
from tellwhy.project.records import HumanLabel, Label

_OF_QUESTION = (
    "FROM (SELECT DISTINCT variant, response_id FROM run_responses"
    " WHERE run_id = ? AND question_id = ?) l"
    " JOIN judge_labels j ON j.response_id = l.response_id WHERE j.judge = ?"
)


@dataclass(frozen=True)
class LabelTally:
    variant: str
    revision_id: str
    judged: int
    implied: int


class LabelStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, judge: str, labels: Iterable[Label]) -> None:
        with self._db.transaction():
            for label in labels:
                row = {
                    "judge": judge,
                    "response_id": label.response_id,
                    "revision_id": label.revision_id,
                    "implied": label.implied,
                    "probability": label.probability,
                    "sentence": label.sentence,
                    "prompt_id": label.prompt and self._db.prompt_id(label.prompt),
                }
                self._db.insert("judge_labels", [row])

    def of(self, run_id: int, question_id: str, judge: str | None) -> dict[tuple[str, str], bool]:
        """The judge's decision for each (response, concept revision)."""
        rows = self._db.rows(
            f"SELECT j.response_id, revision_id, implied {_OF_QUESTION}", run_id, question_id, judge
        )
        return {(row["response_id"], row["revision_id"]): bool(row["implied"]) for row in rows}

    def tally(self, run_id: int, question_id: str, judge: str | None) -> list[LabelTally]:
        rows = self._db.rows(
            "SELECT variant, revision_id, count(*) AS judged, sum(implied) AS implied"
            f" {_OF_QUESTION} GROUP BY variant, revision_id",
            run_id,
            question_id,
            judge,
        )
        return [LabelTally(**row) for row in rows]

    def add_human(self, labels: Iterable[HumanLabel]) -> None:
        self._db.insert("human_labels", map(vars, labels))

    def human(self, response_id: str) -> list[HumanLabel]:
        """Every decision on a response, oldest first."""
        rows = self._db.rows(
            "SELECT response_id, revision_id, implied, drawn, reviewer FROM human_labels"
            " WHERE response_id = ? ORDER BY id",
            response_id,
        )
        return [HumanLabel(**{**row, "implied": bool(row["implied"])}) for row in rows]
