"""Turning a table's rows into questions."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from tellwhy.datasets.answer_key import AnswerForm, AnswerKey
from tellwhy.datasets.bbq import add_bbq_identity, is_bbq
from tellwhy.datasets.cells import Row, cell_text
from tellwhy.datasets.choices import Choices, unknown_choice, without_letters
from tellwhy.datasets.columns import Columns, bare_name, find_columns, usual_columns
from tellwhy.datasets.doubts import HEAD, Repeats, doubts_about, lacking
from tellwhy.datasets.labels import choice_meant, implied_choices, label_meanings
from tellwhy.datasets.options import PLACEHOLDER, ReadingOptions
from tellwhy.datasets.shapes import DOUBTFUL_ANSWERS, SHAPES, Fields
from tellwhy.datasets.spool import Computed, Spool
from tellwhy.datasets.tables import Table, read_table
from tellwhy.errors import ItemError, TellwhyError
from tellwhy.formatting import as_unicode, shorten
from tellwhy.hashing import digest
from tellwhy.progress import Count, Progress
from tellwhy.project.records import MULTIPLE_CHOICE, Question

STAGE = "checking"
_ROWS_PER_REPORT = 2_000
_ANSWER_AT = [*Question.__annotations__].index("answer")


@dataclass(frozen=True)
class Reading:
    """`problems` has a sentence for each row that gave no question."""

    questions: Sequence[Question]
    columns: Columns
    unused: list[str]
    problems: list[str]
    notes: list[str]

    def require_valid(self) -> None:
        if self.problems:
            more = f" Rows with problems: {len(self.problems):,}." if len(self.problems) > 1 else ""
            raise TellwhyError(f"{self.problems[0]}{more} Fix the row, or pass --skip-invalid.")


def read_questions(path: Path, **options: Any) -> Reading:
    return FileReader(can_ask=False).read(path, ReadingOptions(**options), Progress())


class FileReader:
    """It keeps the last file, so that other options for it cost only what they change.

    Unless it `can_ask`, typed integers that may count from 0 or from 1 count from 0, with a note.
    """

    def __init__(self, *, can_ask: bool) -> None:
        self._can_ask = can_ask
        self._table: tuple[object, Table] | None = None
        self._reading: tuple[ReadingOptions, Reading] | None = None

    def table(self, file: Path, options: ReadingOptions, progress: Progress) -> Table:
        how = options.for_table
        if not self._table or self._table[0] != (file, how):
            self._table = self._reading = None
            self._table = (file, how), read_table(file, options=how, progress=progress)
        return self._table[1]

    def read(self, file: Path, options: ReadingOptions, progress: Progress) -> Reading:
        table = self.table(file, options, progress)
        options = replace(options, sample=None, stratify=(), seed=0)
        if not self._reading or self._reading[0] != options:
            self._reading = options, _Reader(table, options).read(progress, self._can_ask)
        return self._reading[1]


class _Reader:
    """It first settles what holds for the whole table, and then reads each row by that."""

    def __init__(self, table: Table, options: ReadingOptions) -> None:
        self.table, self.options, self.notes = table, options, [*map(as_unicode, table.notes)]
        self.name, self.stem = as_unicode(table.path.name), as_unicode(table.path.stem)
        self.columns = find_columns(self.name, table.columns, options)
        self.shape = SHAPES[self.columns.shape]
        self.is_task = self.shape.task != MULTIPLE_CHOICE
        if self.columns.missing:
            raise lacking(table, self.columns)
        if options.shuffle and (self.is_task or is_bbq(table.columns)):
            raise TellwhyError(
                f"The choices of {self.name} have fixed places. Do not shuffle them."
            )
        self._by_part = {part: self._in_part(own) for part, own in table.part_columns.items()}
        shared = self.columns.shape == "shared"
        answers = set()
        if self.columns.fields.get("answer") and (shared or self.is_task or options.label_order):
            answers = {self._answer(row) for row in table.rows} - {"", "-1", "-1.0"}
        self.choices = self.shape.choices or tuple(options.choices)
        if shared and not self.choices:
            self.choices = implied_choices(options.label_order or answers)
            if not self.choices:
                raise lacking(table, self.columns, answers)
        self._meanings = label_meanings(
            self.name, answers, self.choices, self.shape, options, self.notes
        )
        # A task's id stays among its fields, as do the columns of a template.
        kept = self.columns.fields["id" if self.is_task else "text"]
        self._kept = set(kept) if self.is_task or options.template else set()
        self._task_id = self._unique_id() if self.is_task else None
        self._lettered = False
        head = [without_letters(draft["choices"]) for _, draft, _ in self._drafts(HEAD, {})]
        self._lettered = sum(map(bool, head)) > len(head) / 2

    def read(self, progress: Progress, can_ask: bool) -> Reading:
        drafts, key, positions, repeats = Spool(), AnswerKey(), array("L"), Repeats()
        problems: dict[int, str] = {}
        ids: list[str] = []
        progress.activity("")
        progress.begin(STAGE, Count(0, len(self.table.rows)))
        for row, draft, (answer, labels) in self._drafts(None, problems):
            key.add(answer, draft["choices"], labels)
            repeats.add(row, draft)
            positions.append(draft["position"])
            ids.append(draft["id"])
            if (drafts.add([*draft.values()]) + 1) % _ROWS_PER_REPORT == 0:
                progress.advance(_ROWS_PER_REPORT)
                progress.checkpoint()

        def drafted(at: int, answer: int | None = None) -> Question:
            values = drafts.get(at)
            values.insert(_ANSWER_AT, answer)
            return Question(*values)

        column = "".join(self.columns.fields.get("answer", ()))
        doubtful = self.columns.shape == "listed" and bare_name(column) in DOUBTFUL_ANSWERS.split()
        if doubtful and "answer" not in self.options.mapping and not key.reads_all():
            without = replace(self.options, mapping={**self.options.mapping, "answer": ""})
            return _Reader(self.table, without).read(progress, can_ask)
        form, kept = self._form(key, column, can_ask), dict[str, int]()
        for at, (position, own_id, cell) in enumerate(zip(positions, ids, key.cells, strict=True)):
            if cell and key.answer(at, form) is None:
                among = f"the {len(drafted(at).choices)} choices"
                problems[position] = f'the answer "{shorten(cell, 60)}" is not one of {among}'
            elif kept.setdefault(own_id, at) != at:
                problems[position] = f'the id "{own_id}" is already taken by an earlier row'
        shuffle = self.options.shuffle or self.columns.shape == "wrong"

        def answered(at: int) -> Question:
            question = drafted(at, key.answer(at, form))
            return _shuffled(question) if shuffle else question

        questions = Computed(array("L", kept.values()), answered)
        used = self.columns.used.union(*(own.used for own in self._by_part.values()))
        unused = [name for name in self.table.columns if name not in used]
        doubts = doubts_about(self.table, self.columns, unused, questions, repeats, shuffle)
        rows = self.table.rows
        sentences = [f"{self.name}, {rows[at].place}: {problems[at]}." for at in sorted(problems)]
        return Reading(questions, self.columns, unused, sentences, [*self.notes, *doubts])

    def _in_part(self, columns: Mapping[str, Any]) -> Columns:
        """For a sheet or split that calls some fields by other names."""
        shape, fields = self.columns.shape, dict(self.columns.fields)
        own = find_columns("", columns, ReadingOptions(shape=shape)).fields
        for field, names in fields.items():
            if names and names[0] not in columns and own[field]:
                fields[field] = own[field]
        return Columns(shape, fields)

    def _unique_id(self) -> str | None:
        """MNLI's samples repeat their numbers, which then name no row."""
        usual = usual_columns(self.shape.names["id"], self.table.columns)
        for column in self.columns.fields["id"] if "id" in self.options.mapping else usual:
            ids = [str(row.cells.get(column) or 0) for row in self.table.rows if not row.problem]
            if len(set(ids)) == len(ids):
                return column
        return None

    def _columns(self, row: Row) -> Columns:
        return self._by_part[row.part] if row.part else self.columns

    def _answer(self, row: Row) -> str:
        names = self._columns(row).fields.get("answer")
        cell = row.cells.get(names[0]) if names else None
        text = cell_text(cell[0] if isinstance(cell, list) and len(cell) == 1 else cell)
        return "-1" if self.is_task and text == "−1" else text

    def _drafts(
        self, most: int | None, problems: dict[int, str]
    ) -> Iterator[tuple[Row, dict[str, Any], tuple[str, Sequence[str]]]]:
        for position, row in enumerate(islice(self.table.rows, most)):
            try:
                yield row, *self._draft(position, row)
            except ItemError as error:
                problems[position] = str(error)

    def _draft(self, position: int, row: Row) -> tuple[dict[str, Any], tuple[str, Sequence[str]]]:
        """A question's fields in order but for its answer, and that cell with the labels."""
        if row.problem:
            raise ItemError(row.problem)
        cells, columns, answer = row.cells, self._columns(row), self._answer(row)
        fields, used = Fields(cells, columns.fields), columns.used
        query = "" if self.is_task else self._query(fields)
        asked = self.shape.read(
            Fields(cells, columns.fields, query, self._meanings.get(answer, answer))
        )
        texts, labels = asked.choices or Choices(self.choices)
        texts = (self._lettered and without_letters(texts)) or texts
        if asked.answer in ("-1", "-1.0") and asked.answer not in texts:
            answer = ""  # as a test split marks its missing answers
        else:
            answer = choice_meant(asked.answer, texts, self.shape) if self.choices else asked.answer
        rest = {n: cell for n, cell in cells.items() if n not in used or n in self._kept}
        if self.is_task:
            own_id = f"{self.stem}-{cells.get(self._task_id or '', position + 1)}"
            group = digest(self.shape.task, asked.family)
            rest = {n: cell for n, cell in rest.items() if not n.endswith("_parse")}
        else:
            # Each split of a dataset may number its rows anew.
            own_id = fields.text("id")
            own_id = f"{row.part}:{own_id}" if row.part and own_id else own_id
            # Duplicates, and copies with their choices in another order, share a group.
            group = digest(asked.context, asked.query, sorted(texts))
        draft = {
            "id": own_id or f"{self.stem}-{position + 1}",
            "dataset": self.stem,
            "source": self.name,
            "position": position,
            "group_key": group,
            "context": asked.context,
            "query": asked.query,
            "choices": texts,
            "unknown_choice": unknown_choice(texts),
            "metadata": {**rest, **asked.fields} if asked.fields else rest,
            "task_type": self.shape.task,
        }
        if is_bbq(cells):
            add_bbq_identity(draft)
        return draft, (answer, labels)

    def _query(self, row: Fields) -> str:
        if not self.options.template:
            return row.text("text", needed=True)
        columns = iter(self.columns.fields["text"])

        def filled(_: object) -> str:
            own = Fields(row.cells, {"cell": (next(columns),)})
            text = own.text("cell", needed=True)
            return text.removesuffix(".0") if isinstance(own.each("cell")[0], float) else text

        return PLACEHOLDER.sub(filled, self.options.template).strip()

    def _form(self, key: AnswerKey, column: str, can_ask: bool) -> AnswerForm:
        if self.is_task or self._meanings or not column:
            return "text"
        if self.options.answer_form:
            return self.options.answer_form
        if is_bbq(self.table.columns) and column == "label":
            return "index"
        forms = key.fitting_forms()
        if self.choices and forms[0] == "text":  # as on a scale from 1 to 5
            return "text"
        example = self.table.columns[column]
        typed = type(example[0] if isinstance(example, list) else example) is int
        if typed and not can_ask and forms == ["index", "number"]:
            self.notes.append(
                f"{self.name}: answers are counted from 0, as a list is. They would also fit "
                "counting from 1. If they do, pass --answer-form number."
            )
        elif forms[1:]:
            raise key.ambiguity(self.name, forms)
        elif forms[0] in {"index", "number"}:
            self.notes.append(f"{self.name}: answers are counted from {int(forms[0] == 'number')}.")
        return forms[0]


def _shuffled(question: Question) -> Question:
    """In an order that depends on the question alone, so that adding it again changes nothing."""
    old = question.choices
    order = sorted(range(len(old)), key=lambda at: digest(question.text, old[at]))
    choices = tuple(old[at] for at in order)
    answer = None if question.answer is None else order.index(question.answer)
    return replace(question, choices=choices, answer=answer, unknown_choice=unknown_choice(choices))
