"""What a discovery or a debiasing test asked, with the option scores and hidden states it got."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tellwhy.project.database import Database

READINGS = -1


class Owner(NamedTuple):
    """A discovery's own probes have test 0, and its auxiliary's `READINGS` one of their own."""

    run_id: int
    test_id: int = 0


class Slot(NamedTuple):
    """`swapped` is a judging question with its two responses exchanged."""

    question_id: str
    condition: str = ""
    draw: int = 0
    swapped: bool = False


@dataclass(frozen=True)
class Probe:
    log_probabilities: list[float] | None
    failure: str | None


class ProbeStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def link(self, owner: Owner, slot: Slot, score_id: str | None, failure: str | None) -> None:
        row = owner._asdict() | slot._asdict() | {"score_id": score_id, "failure": failure}
        self._db.insert("probes", [row], update="score_id failure")

    def of(self, owner: Owner) -> dict[Slot, Probe]:
        rows = self._db.rows(
            "SELECT question_id, condition, draw, swapped, failure, log_probabilities"
            " FROM probes LEFT JOIN option_scores s ON s.id = score_id"
            " WHERE run_id = ? AND test_id = ?",
            *owner,
        )
        return {
            Slot(row["question_id"], row["condition"], row["draw"], bool(row["swapped"])): Probe(
                json.loads(row["log_probabilities"] or "null"), row["failure"]
            )
            for row in rows
        }

    def size(self, owner: Owner, *, failed: bool = False) -> int:
        counted = "*" if failed else "score_id"
        query = f"SELECT count({counted}) FROM probes WHERE run_id = ? AND test_id = ?"
        return int(self._db.column(query, *owner)[0])

    def forget_failures(self, owner: Owner) -> None:
        self._db.execute(
            "DELETE FROM probes WHERE run_id = ? AND test_id = ? AND score_id IS NULL", *owner
        )

    def has_state(self, score_id: str) -> bool:
        return bool(self._db.column("SELECT 1 FROM hidden_states WHERE id = ?", score_id))

    def add_state(self, score_id: str, state: bytes) -> None:
        """As little-endian 32-bit floats."""
        self._db.insert("hidden_states", [{"id": score_id, "state": state}])

    def states(self, run_id: int) -> Iterator[tuple[str, bytes]]:
        """By question, one at a time, since together they may take hundreds of megabytes."""
        return self._db.stream(
            "SELECT question_id, state FROM probes JOIN hidden_states h ON h.id = score_id"
            " WHERE run_id = ? AND test_id = 0",
            run_id,
        )
