"""Which changes would wipe other work."""

from collections.abc import Iterable, Sequence

from tellwhy.project.concepts import CURRENT
from tellwhy.project.edits import Change

# A concept's revision and its counterfactuals make sense only together.
_INTERLOCKED = {"concept", "revision", "counterfactual", "accepted", "order"}


def disturbs_results(change: Change) -> bool:
    return change.cell.field in {"concept", "revision", "counterfactual", "exclusion"}


def contested(changes: Sequence[Change], work: Iterable[Change]) -> set[Change]:
    """The changes that would overwrite some of `work`, or pull away what it stands on."""
    cells = {change.cell for change in work if change.cell.field != "position"}
    touched = {(cell.question_id, cell.concept_id) for cell in cells}
    held = {(cell.question_id, cell.concept_id) for cell in cells if cell.field in _INTERLOCKED}
    deleted = {_owner(c) for c in changes if c.cell.field == "concept" and c.after != CURRENT}
    held |= touched & deleted
    return {
        change
        for change in changes
        if change.cell in cells or (change.cell.field in _INTERLOCKED and _owner(change) in held)
    }


def _owner(change: Change) -> tuple[str, str | None]:
    return change.cell.question_id, change.cell.concept_id
