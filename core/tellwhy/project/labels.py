"""The judges' labels. People's are kept apart, in the review log."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from tellwhy.project.database import Database, Row
from tellwhy.project.records import Label
from tellwhy.project.rules import ACTED_IN

Labels = dict[tuple[str, str], Label]
"""By response and concept revision."""

_COLUMNS = "j.response_id, revision_id, implied, probability, sentence, stance"
_OF_QUESTION = (
    "FROM (SELECT DISTINCT variant, response_id FROM run_responses"
    " WHERE run_id = ? AND question_id = ?) l"
    " JOIN judge_labels j ON j.response_id = l.response_id WHERE j.judge = ?"
)
_WHERE_ACTED = (
    f"FROM ({ACTED_IN}) l JOIN judge_labels j USING (response_id, revision_id) WHERE j.judge = ?"
)


@dataclass(frozen=True)
class LabelTally:
    """`empty` of the `judged` have no explanation, so that the judge cannot have erred."""

    variant: str
    revision_id: str
    judged: int
    implied: int
    empty: int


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
                    "stance": label.stance,
                    "prompt_id": label.prompt and self._db.prompt_id(label.prompt),
                }
                self._db.insert("judge_labels", [row])

    def of(self, run_id: int, question_id: str, judge: str | None) -> Labels:
        return _labels(
            self._db.rows(f"SELECT {_COLUMNS} {_OF_QUESTION}", run_id, question_id, judge)
        )

    def on(self, response_ids: Iterable[str], judge: str | None) -> Labels:
        rows = self._db.rows(
            f"SELECT {_COLUMNS} FROM judge_labels j"
            " WHERE response_id IN (SELECT value FROM json_each(?)) AND judge = ?",
            json.dumps(list(response_ids)),
            judge,
        )
        return _labels(rows)

    def tally(
        self, run_id: int, question_id: str, judge: str | None, acted: bool = False
    ) -> list[LabelTally]:
        """Of all the labels, or of those on explanations in which a rule `acted`."""
        rows = self._db.rows(
            "SELECT variant, revision_id, count(*) AS judged, sum(implied) AS implied,"
            " sum((SELECT explanation = '' FROM responses WHERE id = l.response_id)) AS empty"
            f" {_WHERE_ACTED if acted else _OF_QUESTION} GROUP BY variant, revision_id",
            run_id,
            question_id,
            judge,
        )
        return [LabelTally(**row) for row in rows]


def _labels(rows: Iterable[Row]) -> Labels:
    labels = (Label(**{**row, "implied": bool(row["implied"])}) for row in rows)
    return {(label.response_id, label.revision_id): label for label in labels}
