"""Making an edit, trying one out, and taking one back."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation.conflicts import contested, disturbs_results
from tellwhy.faithfulness.curation.staleness import Stale, in_words, stale_since, take_stock
from tellwhy.project import Project
from tellwhy.project.edits import NEVER_STORED, Cell, Change, Entry, EntryKind, Value


@dataclass
class Receipt:
    """What an edit did. `kept` counts the changes left out because someone has built on them."""

    description: str
    changes: list[Change] = field(default_factory=list)
    stale: list[Stale] = field(default_factory=list)
    kept: int = 0

    @property
    def consequences(self) -> str:
        kept = ["What has been changed since stays as it is."] if self.kept else []
        return " ".join(kept + in_words(self.stale)) or "Nothing becomes stale."

    def __str__(self) -> str:
        return f"{self.description}. {self.consequences}"


class _Rehearsed(Exception):
    """Rolls a preview back."""


@contextmanager
def editing(
    project: Project,
    author: str,
    question_ids: Collection[str],
    description: str = "",
    *,
    kind: EntryKind = "edit",
    may_stale: bool = True,
) -> Iterator[Receipt]:
    """Log all that the block changes in these questions as one edit, in one transaction."""
    receipt = Receipt(description)
    with project.transaction():
        stock = take_stock(project, question_ids if may_stale else ())
        before = project.edits.cells(question_ids)
        yield receipt
        receipt.changes = differences(before, project.edits.cells(question_ids))
        if receipt.changes:
            project.edits.record(author, kind, receipt.description, receipt.changes)
            receipt.stale = stale_since(project, stock)


def differences(before: dict[Cell, Value], after: dict[Cell, Value]) -> list[Change]:
    """A new record is one change, its coming into being, whatever else it holds."""
    changes = (
        Change(cell, before.get(cell, NEVER_STORED.get(cell.field, value)), value)
        for cell, value in after.items()
    )
    return [change for change in changes if change.before != change.after]


def preview(project: Project, edit: Callable[[], Receipt]) -> Receipt:
    """What an edit would do. Nothing is stored. Never call it inside a transaction."""
    with suppress(_Rehearsed), project.transaction():
        receipt = edit()
        raise _Rehearsed
    return receipt


def undo(project: Project, author: str, entry: Entry | None = None) -> Receipt:
    """Take back an edit of the author's own, by default the last."""
    with project.transaction():
        if (entry := entry or project.edits.to_undo(author)) is None:
            raise TellwhyError(f"{author} has no edit to undo.")
        changes = [change.reversed() for change in project.edits.changes(entry)]
        return _step(project, author, "undo", entry, changes, f"Undone: {entry.description}")


def redo(project: Project, author: str) -> Receipt:
    with project.transaction():
        if (entry := project.edits.to_redo(author)) is None:
            raise TellwhyError(f"{author} has no edit to redo.")
        # Only what the undo took back, which may be less than the edit did.
        undone = project.edits.changes(project.edits.last_step(entry))
        changes = [change.reversed() for change in undone]
        return _step(project, author, "redo", entry, changes, f"Redone: {entry.description}")


def _step(
    project: Project,
    author: str,
    kind: EntryKind,
    entry: Entry,
    changes: Sequence[Change],
    description: str,
) -> Receipt:
    log = project.edits
    others = [one for one in log.standing(after=entry.id) if one.author != author]
    blocked = contested(changes, [change for one in others for change in log.changes(one)])
    now = log.cells({change.cell.question_id for change in changes})
    needed = [change for change in changes if now.get(change.cell) != change.after]
    free = [c for c in needed if c not in blocked and now.get(c.cell) == c.before]
    stock = take_stock(project, {c.cell.question_id for c in free if disturbs_results(c)})
    log.apply(free)
    log.record(author, kind, description, free, entry.id)
    return Receipt(description, free, stale_since(project, stock), len(needed) - len(free))
