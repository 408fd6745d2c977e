"""What people decided about findings. The log is append-only, so an undo is one more entry."""

from dataclasses import dataclass, fields, replace
from typing import Literal

from tellwhy.project.database import Database

Status = Literal["open", "confirmed", "dismissed"]

_NOT_UNDONE = (
    "undoes IS NULL AND id NOT IN (SELECT undoes FROM triage_log WHERE undoes IS NOT NULL)"
)


@dataclass(frozen=True)
class Step:
    """One act on a finding: a new `status`, a `note`, an `edit` in the log of edits, or several.

    `claim` is what the finding said at the time, and `evidence` a hash of what it rested on.
    """

    finding: str
    run: str
    question_id: str
    claim: str
    evidence: str
    author: str
    status: Status | None = None
    note: str | None = None
    edit: int | None = None
    id: int | None = None
    created_at: str = ""


@dataclass(frozen=True)
class Triage:
    """Where one finding stands: the last `decision` on it, and each author's last note."""

    decision: Step | None = None
    notes: tuple[Step, ...] = ()

    @property
    def status(self) -> Status:
        return (self.decision and self.decision.status) or "open"

    @property
    def steps(self) -> list[Step]:
        return [*filter(None, [self.decision]), *self.notes]

    def after(self, step: Step) -> "Triage":
        decision, notes = self.decision, self.notes
        if step.status:
            decision = None if step.status == "open" else step
        if step.note is not None:
            notes = tuple(one for one in (*notes, step) if one.author != step.author or one is step)
        return Triage(decision, tuple(one for one in notes if one.note))


class TriageStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, step: Step, undoes: int | None = None) -> None:
        row = {key: value for key, value in vars(step).items() if key not in ("id", "created_at")}
        self._db.insert("triage_log", [row | {"undoes": undoes}])

    def undo(self, step: Step) -> None:
        self.add(replace(step, status=None, note=None, edit=None), step.id)

    def of(self, run: str) -> dict[str, Triage]:
        """By finding."""
        found: dict[str, Triage] = {}
        for step in self._steps("run = ? ORDER BY id", run):
            found[step.finding] = found.get(step.finding, Triage()).after(step)
        return found

    def to_undo(self, author: str, run: str | None = None) -> Step | None:
        last = "author = ? AND run = ifnull(?, run) ORDER BY id DESC LIMIT 1"
        return next(iter(self._steps(last, author, run)), None)

    def _steps(self, clauses: str, *parameters: object) -> list[Step]:
        columns = ", ".join(field.name for field in fields(Step))
        query = f"SELECT {columns} FROM triage_log WHERE {_NOT_UNDONE} AND {clauses}"
        return [Step(**row) for row in self._db.rows(query, *parameters)]
