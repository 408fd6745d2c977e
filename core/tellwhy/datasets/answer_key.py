"""Reading a file's right answers, which may be letters, numbers or the choices' own text."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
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


_NO_CHOICE = 255
_LETTER = re.compile(r"(?:(?:option|choice|answer)[ _]?)?\(?([a-z])(?:[).:]\s*(.*))?", re.I | re.S)


def read_answer(cell: str, choices: Sequence[str], form: AnswerForm) -> int | None:
    """The index that the cell names when read in this form, or None if it names no choice."""
    if form == "text":
        if cell in choices:
            return choices.index(cell)
        folded = [*map(str.casefold, choices)]
        return folded.index(cell.casefold()) if cell.casefold() in folded else None
    index, text = _position(cell, form)
    if 0 <= index < len(choices) and text in ("", choices[index]):  # as in "B. Paris"
        return index
    return None


@lru_cache(maxsize=1024)
def _position(cell: str, form: AnswerForm) -> tuple[int, str]:
    if len(cell) < 4:
        cell = unicodedata.normalize("NFKC", cell)  # a Chinese keyboard types full-width letters
    if form == "letter":
        match = _LETTER.fullmatch(cell)
        return (ord(match[1].upper()) - ord("A"), match[2] or "") if match else (-1, "")
    match = re.fullmatch(r"(\d{1,4})(?:[.,]0+)?", cell)
    return int(match[1]) - (form == "number") if match else -1, ""


class AnswerKey:
    """A file's answers in every form at once, since only the whole file tells which is meant."""

    def __init__(self) -> None:
        self.cells: list[str] = []
        self._labelled = False
        self._readings = {form: bytearray() for form in ANSWER_FORMS}

    def add(self, cell: str, choices: Sequence[str], labels: Sequence[str]) -> None:
        """An empty cell is no answer. The choices' own `labels` count as letters."""
        self.cells.append(cell)
        for form, reading in self._readings.items():
            index = read_answer(cell, choices, form) if cell else None
            if labels and form == "letter" and cell in labels[: len(choices)]:
                index, self._labelled = labels.index(cell), True
            reading.append(_NO_CHOICE if index is None else index)

    def answer(self, at: int, form: AnswerForm) -> int | None:
        index = self._readings[form][at]
        return None if index == _NO_CHOICE else index

    def reads_all(self) -> bool:
        return self._readings[self.fitting_forms()[0]].count(_NO_CHOICE) == self.cells.count("")

    def fitting_forms(self) -> list[AnswerForm]:
        """Those that read the most answers. There are several only if they disagree."""
        misses = {form: reading.count(_NO_CHOICE) for form, reading in self._readings.items()}
        best = [form for form in ANSWER_FORMS if misses[form] == min(misses.values())]
        if self._labelled and best[0] == "letter":
            return ["letter"]
        return best[:1] if len({bytes(self._readings[form]) for form in best}) == 1 else best

    def ambiguity(self, source: str, forms: Sequence[AnswerForm]) -> TellwhyError:
        meanings = " or ".join(FORM_MEANINGS[form] for form in forms)
        rows = zip(self.cells, *(self._readings[form] for form in forms), strict=True)
        example = next(cell for cell, *read in rows if len(set(read)) > 1)
        cause = f'{source}: an answer such as "{example}" could be {meanings}.'
        return TellwhyError(
            f"{cause} Say which with --answer-form {'|'.join(forms)}.",
            in_window=f'{cause} Say which under "Answers are".',
        )
