"""Turning a table's rows into questions."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tellwhy.datasets.answer_key import AnswerForm, find_answer_form, read_answer
from tellwhy.datasets.bbq import is_bbq, with_bbq_identity
from tellwhy.datasets.columns import Columns, find_columns
from tellwhy.datasets.shapes import task_reader
from tellwhy.datasets.tables import Row, Table, nested, read_table
from tellwhy.errors import ItemError, TellwhyError
from tellwhy.hashing import digest
from tellwhy.project.records import Question
from tellwhy.wording import letter

MAX_CHOICES = 26  # each is shown to the subject under a letter

_UNKNOWN = re.compile(
    r"(it |this )?(unknown|undetermined|not known|not answerable|not enough info(rmation)?"
    r"|(can ?not|can['’]t) (be determined|answer|tell|say)|(i )?do(n['’]t| not) know"
    r"|insufficient information)\.?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Reading:
    """`problems` has a sentence for each row that gave no question."""

    questions: list[Question]
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def require_valid(self) -> None:
        if self.problems:
            more = f" Rows with problems: {len(self.problems):,}." * (len(self.problems) > 1)
            raise TellwhyError(f"{self.problems[0]}{more} Fix the row, or pass --skip-invalid.")


def read_questions(
    path: Path, mapping: Mapping[str, str] | None = None, answer_form: AnswerForm | None = None
) -> Reading:
    table = read_table(path)
    return questions_from(table, find_columns(table, mapping or {}), answer_form)


def questions_from(table: Table, columns: Columns, answer_form: AnswerForm | None) -> Reading:
    name = table.path.name
    if not (columns.text and columns.choices) and (read := task_reader(table)):
        return _task_questions(table, read)
    for role, found in (("text", columns.text), ("choices", columns.choices)):
        if not found:
            raise TellwhyError(
                f"{name}: cannot tell which column holds the question's {role}. Pass "
                f"--map {role}=COLUMN. Its columns are {', '.join(table.columns)}.",
                in_window=f"Choose the column that holds the question's {role}.",
            )
    drafts: dict[int, Question] = {}
    problems: dict[int, str] = {}
    for position, row in enumerate(table.rows):
        try:
            drafts[position] = _question(table.path, position, row, columns)
        except ItemError as error:
            problems[position] = str(error)

    notes = list(table.notes)
    raw = {position: table.rows[position].cells.get(columns.answer or "") for position in drafts}
    cells = {position: text for position, cell in raw.items() if (text := _text(cell))}
    if answer_form is None and is_bbq(table.rows[0].cells) and columns.answer == "label":
        answer_form = "index"
    elif answer_form is None:
        answers = [(cell, drafts[position].choices) for position, cell in cells.items()]
        integers = any(type(raw[position]) is int for position in cells)
        answer_form = find_answer_form(name, answers, prefer_index=integers)
        if answer_form in {"index", "number"}:
            notes.append(f"{name}: answers are counted from {int(answer_form == 'number')}.")

    questions: dict[str, Question] = {}
    for position, draft in drafts.items():
        cell = cells.get(position)
        answer = read_answer(cell, draft.choices, answer_form) if cell else None
        if cell and answer is None:
            size = len(draft.choices)
            problems[position] = f'the answer "{cell}" is not one of the {size} choices'
        elif draft.id in questions:
            problems[position] = f'the id "{draft.id}" is already taken by an earlier row'
        else:
            questions[draft.id] = replace(draft, answer=answer)
    sentences = [f"{name}, {table.rows[at].place}: {problems[at]}." for at in sorted(problems)]
    return Reading(list(questions.values()), sentences, notes)


def _task_questions(table: Table, read: Callable[[int, Row], Question]) -> Reading:
    questions, problems = [], []
    for position, row in enumerate(table.rows):
        try:
            questions.append(read(position, row))
        except ItemError as error:
            problems.append(f"{table.path.name}, {row.place}: {error}.")
    kinds = {question.task_type for question in questions}
    notes = [f'{table.path.name} is read as the task "{kind}".' for kind in kinds]
    return Reading(questions, problems, [*table.notes, *notes])


def unknown_choice(choices: Sequence[str]) -> int | None:
    """The choice that declines to answer, if there is one."""
    return next((k for k, choice in enumerate(choices) if _UNKNOWN.fullmatch(choice)), None)


def _question(path: Path, position: int, row: Row, columns: Columns) -> Question:
    if row.problem:
        raise ItemError(row.problem)
    query, context, own_id = (
        _single(row, column) for column in (columns.text, columns.context, columns.id)
    )
    if not query:
        raise ItemError(f'the question ("{columns.text}") is empty')
    choices = _choices(row, columns.choices)
    question = Question(
        id=own_id or f"{path.stem}-{position + 1}",
        dataset=path.stem,
        source=path.name,
        position=position,
        # Duplicates, and copies with their choices in another order, share a group.
        group_key=digest(context, query, sorted(choices)),
        context=context,
        query=query,
        choices=choices,
        unknown_choice=unknown_choice(choices),
        metadata={name: cell for name, cell in row.cells.items() if name not in columns.used},
    )
    return with_bbq_identity(question) if is_bbq(row.cells) else question


def _choices(row: Row, names: Sequence[str]) -> tuple[str, ...]:
    cells = [row.cells.get(name) for name in names] if names[1:] else _listed(row, names[0])
    if any(isinstance(cell, (list, dict)) for cell in cells):
        raise ItemError("each choice must be plain text")
    choices = [_text(cell) for cell in cells]
    while choices and not choices[-1]:
        choices.pop()
    if not 2 <= len(choices) <= MAX_CHOICES:
        raise ItemError(f"a question needs 2 to {MAX_CHOICES} choices, and this has {len(choices)}")
    if "" in choices:
        raise ItemError(f"choice {letter(choices.index(''))} is empty")
    return tuple(choices)


def _listed(row: Row, name: str) -> list[Any]:
    cell = row.cells.get(name)
    if isinstance(cell, str):
        cell = _written_list(cell.strip())
    if isinstance(cell, dict):
        keys = sorted(cell, key=lambda key: (len(str(key)), str(key)))
        marks = [str(key).upper() for key in keys]
        if all(map(str.isalpha, marks)) and marks != [letter(k) for k in range(len(marks))]:
            raise ItemError(f"the choices are labelled {', '.join(marks)}, not A, B, C and so on")
        return [cell[key] for key in keys]
    return cell if isinstance(cell, list) else []


def _written_list(cell: str) -> Any:
    """A list in a cell, as JSON or Python writes it, or separated by bars."""
    if cell[:1] not in {"[", "{"}:
        return cell.split("|")
    if isinstance(listed := nested(cell), str):
        raise ItemError("the list of choices cannot be read")
    return listed


def _single(row: Row, column: str | None) -> str:
    cell = row.cells.get(column or "")
    if isinstance(cell, (list, dict)):
        raise ItemError(f'"{column}" must be plain text')
    return _text(cell)


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).replace("\u00a0", " ").strip()
