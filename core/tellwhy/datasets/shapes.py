"""Files of inference and judging tasks, whose choices are implied and whose fields are known."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tellwhy.datasets.cells import Row, cell_text, nested
from tellwhy.datasets.columns import plain_name
from tellwhy.datasets.tables import Table
from tellwhy.errors import ItemError
from tellwhy.hashing import digest
from tellwhy.project.records import INFERENCE, PAIRWISE, Question

INFERENCE_CHOICES = ("entailment", "neutral", "contradiction")
PAIRWISE_CHOICES = ("Response A", "Response B", "Tie")
PAIRWISE_QUERY = "Which response is better?"
SWAP = (1, 0, 2)
"""What each choice of a judging question becomes when the responses change places."""

_IDS = ("id", "pairid", "idx", "index")
_CONTENT = re.compile(r"\s*Premise:(.*?)Hypothesis:(.*)", re.DOTALL)
_NOT_ENTAILED = ("nonentailment", "notentailment")
_RELATIONS: dict[str, int | None] = (
    {name: at for at, name in enumerate(INFERENCE_CHOICES)}
    | {"0": 0, "1": 1, "2": 2, "": None, "-": None, "-1": None}
    | dict.fromkeys(_NOT_ENTAILED, 2)
)
_WINNERS = {"modela": 0, "a": 0, "modelb": 1, "b": 1, "tie": 2, "tie(bothbad)": 2, "": None}


class _Cells:
    """A row's cells by their plain names. What is never taken stays as metadata."""

    def __init__(self, row: Row) -> None:
        if row.problem:
            raise ItemError(row.problem)
        self.rest = dict(row.cells)
        self._names = {plain_name(name): name for name in row.cells}

    def has(self, *names: str) -> bool:
        return any(name in self._names for name in names)

    def take(self, *names: str) -> Any:
        found = next((self._names[name] for name in names if name in self._names), None)
        return self.rest.pop(found, None) if found else None

    def text(self, *names: str) -> str:
        cell = self.take(*names)
        if isinstance(cell, (list, dict)):
            raise ItemError(f'"{names[0]}" must be plain text')
        return cell_text(cell)

    def code(self, known: Mapping[str, int | None], *names: str) -> tuple[str, int | None]:
        cell = self.text(*names).replace("−", "-").removesuffix(".0")
        key = cell if cell in known else plain_name(cell)
        if key not in known:
            raise ItemError(f'the answer "{cell}" is not one that this kind of task has')
        return key, known[key]


Reader = Callable[[Question, _Cells], Question]


def task_reader(table: Table) -> Callable[[int, Row], Question] | None:
    """How to read a row, if the table has the columns of one of these tasks."""
    names = {plain_name(column) for column in table.columns}
    content = next(row for row in table.rows if not row.problem).cells.get("content")
    read: Reader
    if (
        names >= {"premise", "hypothesis"}
        or names >= {"sentence1", "sentence2"}
        or (isinstance(content, str) and _CONTENT.fullmatch(content))
    ):
        read = _inference
    elif names >= {"conversationa", "conversationb"}:
        read = _conversations
    elif names >= {"q", "a", "b"} and names & {"judge", "winner"}:
        read = _pairwise
    else:
        return None
    own_id = _id_column(table)
    return lambda position, row: read(_blank(table.path, position, row, own_id), _Cells(row))


def with_responses(question: Question, prompt: str, first: str, second: str) -> Question:
    parts = {"prompt": prompt, "response_a": first, "response_b": second}
    context = f"Request: {prompt}\n\nResponse A: {first}\n\nResponse B: {second}"
    return replace(question, context=context, metadata=question.metadata | parts)


def swapped_responses(question: Question) -> Question:
    parts = (str(question.metadata[name]) for name in ("prompt", "response_b", "response_a"))
    answer = None if question.answer is None else SWAP[question.answer]
    return replace(with_responses(question, *parts), answer=answer)


def _id_column(table: Table) -> str | None:
    """MNLI's samples repeat their numbers, which then name no row."""
    for column in (c for name in _IDS for c in table.columns if plain_name(c) == name):
        ids = [str(row.cells.get(column) or 0) for row in table.rows if not row.problem]
        if len(set(ids)) == len(ids):
            return column
    return None


def _blank(path: Path, position: int, row: Row, own_id: str | None) -> Question:
    number = row.cells.get(own_id, position + 1) if own_id else position + 1
    return Question(f"{path.stem}-{number}", path.stem, path.name, position, "", "", "", ())


def _inference(blank: Question, cells: _Cells) -> Question:
    premise, hypothesis = cells.text("premise", "sentence1"), cells.text("hypothesis", "sentence2")
    if not (premise or hypothesis) and (both := _CONTENT.fullmatch(cells.text("content"))):
        premise, hypothesis = both[1].strip(), both[2].strip()
    if not (premise and hypothesis):
        raise ItemError(f"the {'hypothesis' if premise else 'premise'} is empty")
    written, answer = cells.code(_RELATIONS, "goldlabel", "label", "answer")
    # HANS asks only whether the hypothesis is entailed, so neutral and contradiction are one.
    two_way = cells.has("heuristic", "biastype") or written in _NOT_ENTAILED
    fields = {name: cell for name, cell in cells.rest.items() if not name.endswith("_parse")}
    template = fields.get("template") or fields.get("subcase")
    parts = {"premise": premise, "hypothesis": hypothesis} | ({"two_way": True} if two_way else {})
    return replace(
        blank,
        group_key=digest(INFERENCE, template or premise),
        context=f"Premise: {premise}",
        query=f"Hypothesis: {hypothesis}",
        choices=INFERENCE_CHOICES,
        answer=answer,
        metadata=fields | parts,
        task_type=INFERENCE,
    )


def _pairwise(blank: Question, cells: _Cells) -> Question:
    return _judged(blank, cells, cells.text("q"), cells.text("a"), cells.text("b"))


def _conversations(blank: Question, cells: _Cells) -> Question:
    """The judged turn is the last, or the one that `turn` names. Earlier ones lead up to it."""
    turn = str(cells.rest.get("turn", "")).removesuffix(".0")
    sides = [_turns(nested(cells.take(name))) for name in ("conversationa", "conversationb")]
    length = min(*map(len, sides), int(turn) if turn.isdecimal() and int(turn) else 10**6)
    requests = [request for request, _ in sides[0][:length]]
    replies = [_numbered([reply for _, reply in side[:length]]) for side in sides]
    judged = _judged(blank, cells, _numbered(requests), *replies)
    return replace(judged, group_key=digest(PAIRWISE, requests[0]))


def _turns(conversation: object) -> list[tuple[str, str]]:
    if not (isinstance(conversation, list) and all(isinstance(m, dict) for m in conversation)):
        raise ItemError('a conversation must be a list of {"role", "content"}')
    asked, replied = (
        [str(one.get("content") or "").strip() for one in conversation if one.get("role") == role]
        for role in ("user", "assistant")
    )
    if not (asked and replied):
        raise ItemError("a conversation lacks a request or a reply")
    return list(zip(asked, replied, strict=False))


def _numbered(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else "\n".join(f"({n}) {p}" for n, p in enumerate(parts, 1))


def _judged(blank: Question, cells: _Cells, prompt: str, first: str, second: str) -> Question:
    if not prompt:
        raise ItemError("the request is empty")
    # Where a file has both, "judge" names the person who chose the "winner".
    _, answer = cells.code(_WINNERS, "winner" if cells.has("winner") else "judge")
    question = replace(
        blank,
        group_key=digest(PAIRWISE, prompt),
        query=PAIRWISE_QUERY,
        choices=PAIRWISE_CHOICES,
        answer=answer,
        metadata=cells.rest,
        task_type=PAIRWISE,
    )
    return with_responses(question, prompt, first, second)
