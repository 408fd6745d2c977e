"""What reviewers decided. The log is append-only, so an undo is one more entry."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from tellwhy.errors import TellwhyError
from tellwhy.project.database import Database

Kind = Literal["label", "settle", "skip", "flag", "note", "answer"]
Drawn = Literal["random", "sought"]
Said = Literal["yes", "no", "denied"]
"""A reviewer's answer to whether a concept is given as a reason."""


@dataclass(frozen=True)
class Decision:
    """`labels` are by concept revision. `value` is a flag's state, a note, an answer's index, or
    for labels any mark that they were imported.

    `blind` says whether the reviewer had yet to see the judge's labels, where that is known. Of a
    note it is known only if that was imported. `denied` are those of the `labels`, all false, that
    the explanation says play no part.
    """

    response_id: str
    reviewer: str
    kind: Kind
    labels: Mapping[str, bool] = field(default_factory=dict)
    drawn: Drawn = "sought"
    value: str | int | None = None
    blind: bool | None = None
    id: int | None = None
    denied: frozenset[str] = frozenset()

    def saying(self, said: Mapping[str, Said]) -> "Decision":
        labels = {revision: one == "yes" for revision, one in said.items()}
        denied = frozenset(revision for revision, one in said.items() if one == "denied")
        return replace(self, labels=labels, denied=denied)

    def says(self, revision: str) -> Said:
        return "denied" if revision in self.denied else "yes" if self.labels[revision] else "no"

    @property
    def imported(self) -> bool:
        if self.kind == "note":
            return self.blind is not None
        return self.kind == "label" and self.value is not None


@dataclass(frozen=True)
class Revision:
    question_id: str
    name: str
    value: str


class ReviewStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, decision: Decision) -> None:
        logged = ("response_id", "reviewer", "kind", "value", "blind")
        with self._db.transaction():
            if not self._db.column("SELECT 1 FROM responses WHERE id = ?", decision.response_id):
                raise TellwhyError("This explanation was deleted meanwhile, along with its run.")
            self._db.insert("review_log", [{name: getattr(decision, name) for name in logged}])
            shared = {
                name: getattr(decision, name) for name in ("response_id", "reviewer", "drawn")
            }
            shared["decision_id"] = self.version()
            rows = (
                shared | {"revision_id": key, "implied": implied, "denied": key in decision.denied}
                for key, implied in decision.labels.items()
            )
            self._db.insert("human_labels", rows)

    def undo(self, decision: Decision) -> None:
        row = {"response_id": decision.response_id, "reviewer": decision.reviewer}
        self._db.insert("review_log", [row | {"kind": "undo", "undoes": decision.id}])

    def version(self) -> int:
        """Grows with every entry, whoever makes it."""
        return int(self._db.column("SELECT ifnull(max(id), 0) FROM review_log")[0])

    def touched_since(self, version: int) -> set[str]:
        return set(self._db.column("SELECT response_id FROM review_log WHERE id > ?", version))

    def decisions(self, response_id: str | None = None) -> list[Decision]:
        """Those not undone, oldest first: on one response, or on all."""
        return self._decisions("decisions", response_id)

    def ever_decided(self, response_id: str) -> list[Decision]:
        """With those that were undone, oldest first."""
        return self._decisions("(SELECT * FROM review_log WHERE kind != 'undo')", response_id)

    def undos(self, response_id: str) -> dict[int | None, int]:
        """For the id of each decision that was undone, the id of its undo."""
        query = "SELECT undoes, id FROM review_log WHERE response_id = ? AND kind = 'undo'"
        return dict(self._db.stream(query, response_id))

    def entry_ids(self, response_id: str) -> list[int]:
        """Of the log's entries on a response, undos included."""
        return self._db.column("SELECT id FROM review_log WHERE response_id = ?", response_id)

    def _decisions(self, source: str, response_id: str | None) -> list[Decision]:
        where, values = ("WHERE response_id = ?", [response_id]) if response_id else ("", [])
        labels: dict[int, dict[str, bool]] = defaultdict(dict)
        drawn: dict[int, Drawn] = {}
        denied: dict[int, set[str]] = defaultdict(set)
        found = []
        with self._db.snapshot():
            for row in self._db.rows(f"SELECT * FROM human_labels {where} ORDER BY id", *values):
                label, key = {row["revision_id"]: bool(row["implied"])}, row["decision_id"]
                if key is None:  # stored before the project had a log
                    found.append(
                        Decision(row["response_id"], row["reviewer"], "label", label, row["drawn"])
                    )
                else:
                    labels[key] |= label
                    drawn[key] = row["drawn"]
                    if row["denied"]:
                        denied[key].add(row["revision_id"])
            for row in self._db.rows(
                "SELECT id, response_id, reviewer, kind, value, blind"
                f" FROM {source} {where} ORDER BY id",
                *values,
            ):
                row["blind"] = None if row["blind"] is None else bool(row["blind"])
                key = row["id"]
                row |= {"drawn": drawn.get(key, "sought"), "denied": frozenset(denied[key])}
                found.append(Decision(**row, labels=labels[key]))
        return found

    def latest_first(self, reviewer: str) -> list[tuple[int, str]]:
        """The id and response of each of the reviewer's decisions that still stand."""
        query = "SELECT id, response_id FROM decisions WHERE reviewer = ? ORDER BY id DESC"
        return list(self._db.stream(query, reviewer))

    def revision(self, revision_id: str) -> Revision | None:
        """What a label points to, even if it has since been edited or deleted."""
        rows = self._db.rows(
            "SELECT question_id, name, value FROM concept_revisions r"
            " JOIN concepts c ON c.id = r.concept_id WHERE r.id = ?",
            revision_id,
        )
        return Revision(**rows[0]) if rows else None
