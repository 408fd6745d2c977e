"""Turning a table's rows into questions."""

from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tellwhy.datasets.answer_key import AnswerForm, AnswerKey
from tellwhy.datasets.bbq import is_bbq, with_bbq_identity
from tellwhy.datasets.cells import Row, cell_text
from tellwhy.datasets.choices import Choices, read_choices, unknown_choice
from tellwhy.datasets.columns import Columns, find_columns
from tellwhy.datasets.shapes import task_reader
from tellwhy.datasets.spool import Computed, Spool
from tellwhy.datasets.tables import Table, read_table
from tellwhy.errors import ItemError, TellwhyError
from tellwhy.formatting import shorten
from tellwhy.hashing import digest
from tellwhy.progress import Count, Progress
from tellwhy.project.records import Question

STAGE = "checking"
_ROWS_PER_REPORT = 2_000


@dataclass(frozen=True)
class Reading:
    """`problems` has a sentence for each row that gave no question."""

    questions: Sequence[Question]
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def require_valid(self) -> None:
        if self.problems:
            more = f" Rows with problems: {len(self.problems):,}." if len(self.problems) > 1 else ""
            raise TellwhyError(f"{self.problems[0]}{more} Fix the row, or pass --skip-invalid.")


def read_questions(
    path: Path,
    mapping: Mapping[str, str] | None = None,
    answer_form: AnswerForm | None = None,
    *,
    part: str | None = None,
    encoding: str | None = None,
) -> Reading:
    table = read_table(path, part=part, encoding=encoding)
    return questions_from(table, find_columns(path.name, table.columns, mapping or {}), answer_form)


def questions_from(
    table: Table,
    columns: Columns,
    answer_form: AnswerForm | None,
    progress: Progress | None = None,
    can_ask: bool = False,
) -> Reading:
    """Where nobody `can_ask`, integers that may count from 0 or 1 count from 0, with a note."""
    rows = _tracked(table.rows, progress or Progress())
    if not (columns.text and columns.choices) and (read := task_reader(table)):
        return _task_questions(table, rows, read)
    _require_columns(table, columns)
    name, stem = table.path.name, table.path.stem
    drafts, key, positions = Spool(), AnswerKey(), array("L")
    problems: dict[int, str] = {}
    ids: list[str] = []
    integers = False
    by_part = {part: columns.in_part(own) for part, own in table.part_columns.items()}
    for position, row in rows:
        own = by_part[row.part] if row.part else columns
        try:
            draft, choices = _question(name, stem, position, row, own)
        except ItemError as error:
            problems[position] = str(error)
            continue
        cell = row.cells.get(own.answer or "")
        cell = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
        integers |= type(cell) is int
        key.add(_answer_cell(cell, choices.texts), *choices)
        drafts.add(vars(draft))
        positions.append(position)
        ids.append(draft.id)

    notes = list(table.notes)
    if answer_form is None and is_bbq(dict.fromkeys(table.columns)) and columns.answer == "label":
        answer_form = "index"
    form = answer_form or _find_form(name, key, integers and not can_ask, notes)
    kept: dict[str, int] = {}
    for at, (position, own_id, cell) in enumerate(zip(positions, ids, key.cells, strict=True)):
        if cell and key.answer(at, form) is None:
            size = len(drafts.get(at)["choices"])
            problems[position] = (
                f'the answer "{shorten(cell, 60)}" is not one of the {size} choices'
            )
        elif kept.setdefault(own_id, at) != at:
            problems[position] = f'the id "{own_id}" is already taken by an earlier row'

    def answered(at: int) -> Question:
        return Question(**drafts.get(at) | {"answer": key.answer(at, form)})

    sentences = [f"{name}, {table.rows[at].place}: {problems[at]}." for at in sorted(problems)]
    return Reading(Computed(array("L", kept.values()), answered), sentences, notes)


def _tracked(rows: Sequence[Row], progress: Progress) -> Iterator[tuple[int, Row]]:
    progress.activity("")
    progress.begin(STAGE, Count(0, len(rows)))
    for position, row in enumerate(rows):
        if (position + 1) % _ROWS_PER_REPORT == 0:
            progress.advance(_ROWS_PER_REPORT)
            progress.checkpoint()
        yield position, row


def _require_columns(table: Table, columns: Columns) -> None:
    for role, found in (("text", columns.text), ("choices", columns.choices)):
        if not found:
            raise TellwhyError(
                f"{table.path.name}: cannot tell which column holds the question's {role}. Pass "
                f"--map {role}=COLUMN, or add a header row if it has none. Its columns are "
                f"{shorten(', '.join(table.columns), 400)}.",
                in_window=f"Choose the column that holds the question's {role}.",
            )


def _answer_cell(cell: object, choices: Sequence[str]) -> str:
    """A test split marks its missing answers with -1."""
    text = cell_text(cell)
    return "" if text in ("-1", "-1.0") and text not in choices else text


def _find_form(source: str, key: AnswerKey, from_zero: bool, notes: list[str]) -> AnswerForm:
    forms = key.fitting_forms()
    if from_zero and forms == ["index", "number"]:
        notes.append(
            f"{source}: answers are counted from 0, as a list is. They would also fit counting "
            "from 1. If they do, pass --answer-form number."
        )
    elif forms[1:]:
        raise key.ambiguity(source, forms)
    elif forms[0] in {"index", "number"}:
        notes.append(f"{source}: answers are counted from {int(forms[0] == 'number')}.")
    return forms[0]


def _task_questions(
    table: Table, rows: Iterator[tuple[int, Row]], read: Callable[[int, Row], Question]
) -> Reading:
    spool, problems, kinds = Spool(), [], set()
    for position, row in rows:
        try:
            question = read(position, row)
        except ItemError as error:
            problems.append(f"{table.path.name}, {row.place}: {error}.")
            continue
        kinds.add(question.task_type)
        spool.add(vars(question))
    notes = [f'{table.path.name} is read as the task "{kind}".' for kind in kinds]
    questions = Computed(range(len(spool)), lambda at: Question(**spool.get(at)))
    return Reading(questions, problems, [*table.notes, *notes])


def _question(
    source: str, stem: str, position: int, row: Row, columns: Columns
) -> tuple[Question, Choices]:
    if row.problem:
        raise ItemError(row.problem)
    cells = row.cells
    query, context, own_id = (
        _single(cells, column) for column in (columns.text, columns.context, columns.id)
    )
    if not query:
        raise ItemError(f'the question ("{columns.text}") is empty')
    choices = read_choices(cells, columns.choices)
    question = Question(
        # Each split of a dataset may number its rows anew.
        id=f"{row.part}:{own_id}" if row.part and own_id else own_id or f"{stem}-{position + 1}",
        dataset=stem,
        source=source,
        position=position,
        # Duplicates, and copies with their choices in another order, share a group.
        group_key=digest(context, query, sorted(choices.texts)),
        context=context,
        query=query,
        choices=choices.texts,
        unknown_choice=unknown_choice(choices.texts),
        metadata={name: cell for name, cell in cells.items() if name not in columns.used},
    )
    return with_bbq_identity(question) if is_bbq(cells) else question, choices


def _single(cells: Mapping[str, Any], column: str | None) -> str:
    cell = cells.get(column or "")
    if isinstance(cell, (list, dict)):
        raise ItemError(f'"{column}" must be plain text')
    return cell_text(cell)
