"""What may be wrong with a reading, each with the flag that would put it right."""

import re
from collections.abc import Collection, Iterator, Sequence
from shlex import quote
from typing import Any

from tellwhy.datasets.answer_key import AnswerKey
from tellwhy.datasets.cells import TRUTHS, Row, cell_text, is_prose
from tellwhy.datasets.columns import CHOICE_COLUMN, Columns, bare_name, usual_column
from tellwhy.datasets.shapes import SHAPES
from tellwhy.datasets.tables import Table
from tellwhy.errors import TellwhyError
from tellwhy.formatting import as_unicode, count, letter, shorten
from tellwhy.project.records import MULTIPLE_CHOICE, Question

HEAD = 200
"""The rows from which a column is judged."""
_ANSWER = re.compile(r"answer|label|gold|correct|truth|target|decision|outcome|approv|expected")
_OPTION = re.compile(r".{0,6}(option|choice|distractor|alternative)([a-z]|\d*)|column\d+")
_PASSAGE = re.compile(r"passage|context|article|background|story|paragraph|vignette|sentence|case")
_COMMENTARY = re.compile(r"exp|reason|rational|solution|answer|comment|note|response|output|cot")


class Repeats:
    """The rows that repeat an earlier question, and those that have a choice twice."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self.questions: list[str] = []
        self.choices: list[tuple[str, str]] = []

    def add(self, row: Row, draft: dict[str, Any]) -> None:
        choices = draft["choices"]
        if (whole := hash((draft["context"], draft["query"], choices))) in self._seen:
            self.questions.append(row.place)
        self._seen.add(whole)
        if len(set(choices)) < len(choices):
            self.choices.append((row.place, max(choices, key=choices.count)))


def lacking(table: Table, columns: Columns, answers: Collection[str] = ()) -> TellwhyError:
    """For a file that lacks a field, or else choices."""
    field = [*columns.missing, "choices"][0]
    remedy = f"Pass --map {field}=COLUMN if a column has it."
    if field == "text":
        remedy += " Pass --template '{COLUMN} asks for {COLUMN}?' to build it from several."
        if any(map(is_prose, table.columns)):
            remedy = f"Pass --no-header or add a header row if its first is a question. {remedy}"
            remedy += " Pass --separator none if it has only one column."
    elif field == "choices":
        named = all(len(one) > 1 and "," not in one and one[0] not in "([{" for one in answers)
        few = named and 1 < len(answers) <= min(10, max(len(table.rows) - 1, 2))
        given = quote(",".join(sorted(answers)) if few else "Yes,No")
        remedy = f"Pass --choices {given} to give every question the same ones. {remedy}"
    return TellwhyError(
        f"{table.path.name}: cannot tell which column holds the question's {field}. {remedy} "
        f"Its columns are {shorten(', '.join(table.columns), 400)}."
    )


def doubts_about(
    table: Table,
    columns: Columns,
    unused: Sequence[str],
    questions: Sequence[Question],
    repeats: Repeats,
    shuffled: bool,
) -> list[str]:
    if not questions:
        return []
    head = questions[:HEAD]
    doubts = [*_leftovers(table, columns, unused, head), *_answers(columns, questions, shuffled)]
    if repeats.questions:
        first, rows = repeats.questions[0], count(len(repeats.questions), "row")
        doubts.append(f"{first} is identical to an earlier question ({rows} in all).")
    if repeats.choices:
        (first, choice), rows = repeats.choices[0], count(len(repeats.choices), "row")
        doubts.append(f'{first} has identical choices, "{shorten(choice, 40)}" ({rows} in all).')
    if all(one.context and re.fullmatch("[A-Za-z]+", one.query) for one in head):
        template = quote(f"What is the {{{columns.fields['text'][0]}}}?")
        doubts.append(
            f'each question is a single word, such as "{head[0].query}". '
            f"Pass --template {template} to ask a whole one."
        )
    return [f"{as_unicode(table.path.name)}: {doubt}" for doubt in doubts]


def _answers(columns: Columns, questions: Sequence[Question], shuffled: bool) -> Iterator[str]:
    """It reads on only until two answers differ."""
    answers: list[int] = []
    answerable = not columns.fields.keys().isdisjoint({"scores", "right"})
    for question in questions if answerable or columns.fields["answer"] else ():
        if question.answer is not None:
            answers.append(question.answer)
            if question.answer != answers[0]:
                return
    if not answers:
        yield "no question has an answer. An audit needs none, but accuracy and discovery do."
    elif answers[1:] and not shuffled:
        own = columns.shape != "shared" and SHAPES[columns.shape].task == MULTIPLE_CHOICE
        remedy = "Pass --shuffle if the file always lists the right one there." if own else ""
        yield f"every answer is the same option, {letter(answers[0])}. {remedy}".strip()


def _leftovers(
    table: Table, columns: Columns, unused: Sequence[str], head: Sequence[Question]
) -> Iterator[str]:
    fields, rows = columns.fields, [table.rows[one.position].cells for one in head]
    choices = fields.get("choices", ())
    options = [c for c in unused if choices[1:] and _is_option(c, choices) and table.columns[c]]
    for column in options:
        wider = quote(f"choices={','.join([*choices, *options])}")
        yield f'the column "{column}" looks like an option. Pass --map {wider} if it is one.'
    for column in (c for c in unused if c not in options and table.columns[c] is not None):
        name, texts = bare_name(column), [cell_text(row.get(column)) for row in rows]
        if "answer" in fields and _is_answer(column, texts, head):
            role, field = "an answer", "answer"
        elif (
            fields.get("context") == ()
            and is_prose(table.columns[column])
            and (_PASSAGE.search(name) or sum(map(len, texts)) > sum(len(q.query) for q in head))
            and not (_COMMENTARY.search(name) or head[0].query in texts[0])
        ):
            role, field = "a passage", "context"
        else:
            continue
        flag = f"--map {quote(f'{field}={column}')}"
        yield f'the column "{column}" looks like {role}. Pass {flag} if it is one.'


def _is_option(column: str, choices: Sequence[str]) -> bool:
    name, last = bare_name(column), bare_name(choices[-1])
    follows = CHOICE_COLUMN.fullmatch(name) and 0 < ord(name[-1]) - ord(last[-1]) < 3
    return bool(follows or _OPTION.fullmatch(name))


def _is_answer(column: str, texts: Sequence[str], head: Sequence[Question]) -> bool:
    """Most of its cells name a choice. Beside answers that were read, it must be named as one, and
    differ from them."""
    key = AnswerKey()
    for text, question in zip(texts, head, strict=True):
        truths = {TRUTHS.get(one.casefold()): one for one in question.choices}
        truth = TRUTHS.get(text.casefold())
        key.add(text if truth is None else truths.get(truth, text), question.choices, ())
    forms = key.fitting_forms()
    read = [[key.answer(at, form) for at in range(len(head))] for form in forms]
    if 2 * sum(one is not None for one in read[0]) <= sum(map(bool, texts)):
        return False
    if any(one.answer is not None for one in head):
        return bool(usual_column("answer", [column])) and [one.answer for one in head] not in read
    plain = forms[0] == "letter" or (forms[0] == "text" and texts[0].casefold() not in TRUTHS)
    name = bare_name(column)
    return plain or bool(_ANSWER.search(name) and not name.endswith("id"))
