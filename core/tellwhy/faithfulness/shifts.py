"""How an edit moved the answers, in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.faithfulness.evidence import Answers

_LEAST_SHIFT = 0.01  # anything less would read as the same percentage


@dataclass(frozen=True)
class Shift:
    """The share of one choice before and after an edit."""

    edit: Answers
    choice: int
    before: float
    after: float

    def __str__(self) -> str:
        variant = self.edit.variant
        return (
            f"with {variant.description}, the subject picks "
            f"{variant.name_choice(self.choice)} {self.after:.0%} of the time "
            f"instead of {self.before:.0%}"
        )


def shift_of(original: Answers, edit: Answers) -> Shift | None:
    """The choice that gained most. None until both variants have answers."""
    before, after = original.shares, edit.shares
    if not before or not after:
        return None
    choice = max(range(len(before)), key=lambda k: after[k] - before[k])
    return Shift(edit, choice, before[choice], after[choice])


def largest_shift(answers: Sequence[Answers]) -> Shift | None:
    """Among a question's variants, the original first, the edit of a concept that moved most."""
    shifts = [shift_of(answers[0], edit) for edit in answers if edit.variant.concept]
    moved = [shift for shift in shifts if shift and shift.after - shift.before >= _LEAST_SHIFT]
    return max(moved, key=lambda shift: shift.after - shift.before, default=None)


def moved_share(original: Answers, edit: Answers) -> float:
    """The least share of answers that must have changed: the total variation distance."""
    pairs = zip(original.shares or (), edit.shares or (), strict=False)
    return sum(abs(before - after) for before, after in pairs) / 2
