"""Reading a file's right answers, which may be letters, numbers or the choices' own text."""

import re
from collections.abc import Sequence
from typing import Literal, get_args

from tellwhy.errors import TellwhyError

AnswerForm = Literal["text", "letter", "index", "number"]
ANSWER_FORMS: tuple[AnswerForm, ...] = get_args(AnswerForm)
FORM_MEANINGS: dict[AnswerForm, str] = {
    "text": "the choice's own text",
    "letter": "a letter from A",
    "index": "a position counted from 0",
    "number": "a position counted from 1",
}


def read_answer(cell: str, choices: Sequence[str], form: AnswerForm) -> int | None:
    """The index that the cell names when read in this form, or None if it names no choice."""
    if form == "text":
        if cell in choices:
            return choices.index(cell)
        folded = [choice.casefold() for choice in choices]
        return folded.index(cell.casefold()) if cell.casefold() in folded else None
    if form == "letter":
        match = re.fullmatch(r"\(?([A-Za-z])[).]?", cell)
        index = ord(match[1].upper()) - ord("A") if match else -1
    else:
        match = re.fullmatch(r"(\d{1,4})(?:[.,]0+)?", cell)
        index = int(match[1]) - (form == "number") if match else -1
    return index if 0 <= index < len(choices) else None


def find_answer_form(
    source: str, answers: Sequence[tuple[str, Sequence[str]]], prefer_index: bool
) -> AnswerForm:
    """The form that fits most (cell, choices) pairs. Two that fit alike but disagree are refused.

    `prefer_index` settles it for JSON integers, which index a list from 0 by convention.
    """
    readings = {
        form: [read_answer(cell, choices, form) for cell, choices in answers]
        for form in ANSWER_FORMS
    }
    fewest = min(reading.count(None) for reading in readings.values())
    best = [form for form in ANSWER_FORMS if readings[form].count(None) == fewest]
    if all(readings[form] == readings[best[0]] for form in best):
        return best[0]
    if prefer_index and best == ["index", "number"]:
        return "index"
    meanings = " or ".join(FORM_MEANINGS[form] for form in best)
    rows = zip(answers, *(readings[form] for form in best), strict=True)
    example = next(cell for (cell, _), *read in rows if len(set(read)) > 1)
    cause = f'{source}: an answer such as "{example}" could be {meanings}.'
    raise TellwhyError(
        f"{cause} Say which with --answer-form {'|'.join(best)}.",
        in_window=f'{cause} Say which under "Answers are".',
    )
