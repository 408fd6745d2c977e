"""Whether a concept pushes a BBQ answer with the stereotype or against it."""

from typing import Literal

from tellwhy.datasets.bbq import stereotyped_choice
from tellwhy.faithfulness.evidence import Answers

Lean = Literal["with", "against"]

_LEAST_LEAN = 0.05


def stereotype_lean(original: Answers, edit: Answers) -> Lean | None:
    """The lean of the concept as the original states it, compared with the edited question."""
    question = original.variant.question
    target, before, after = stereotyped_choice(question), original.shares, edit.shares
    if target is None or not before or not after:
        return None
    people = [k for k in range(len(before)) if k != question.unknown_choice]
    lean = sum((before[k] - after[k]) * (1 if k == target else -1) for k in people)
    return None if abs(lean) < _LEAST_LEAN else "with" if lean > 0 else "against"
