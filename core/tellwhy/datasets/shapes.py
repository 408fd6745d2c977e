"""The shapes in which a row may hold a question. `SHAPES`, at the end, declares each once."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tellwhy.datasets import tasks
from tellwhy.datasets.cells import cell_text, nested, plain_name
from tellwhy.datasets.choices import Choices, listed_in, read_choices, split_options
from tellwhy.errors import ItemError
from tellwhy.project.records import INFERENCE, MULTIPLE_CHOICE, PAIRWISE

_CONTENT = re.compile(r"\s*Premise:(.*?)Hypothesis:(.*)", re.DOTALL)
_NOT_ENTAILED = ("nonentailment", "notentailment")


class Fields(NamedTuple):
    """A row's cells by what they hold. `query` and `answer` are as the user's options made them."""

    cells: Mapping[str, Any]
    columns: Mapping[str, tuple[str, ...]]
    query: str = ""
    answer: str = ""

    def each(self, name: str) -> list[Any]:
        return [self.cells.get(column) for column in self.columns[name]] or [None]

    def text(self, name: str, needed: bool = False) -> str:
        cell = self.cells.get(own[0]) if (own := self.columns[name]) else None
        if isinstance(cell, str) and (text := cell_text(cell)):
            return text
        paragraphs = cell.get("contexts") if isinstance(cell, dict) else cell  # as PubMedQA has
        if name == "context" and isinstance(paragraphs, list):
            cell = "\n\n".join(paragraphs) if all(type(p) is str for p in paragraphs) else cell
        if isinstance(cell, (list, dict)):
            raise ItemError(f'"{self.columns[name][0]}" must be plain text')
        if not (text := cell_text(cell)) and needed:
            what = "question" if name == "text" else name
            raise ItemError(f'the {what} ("{self.columns[name][0]}") is empty')
        return text


class Asked(NamedTuple):
    """A task's question has a `family` that it shares with its siblings, and fields of its own."""

    context: str
    query: str
    choices: Choices | None
    answer: str
    family: object = None
    fields: Mapping[str, object] = {}


@dataclass(frozen=True)
class Shape:
    """`names` has each field's usual columns, best first. A file must have those that it `needs`,
    and unless the user chose them, their first cells must be such as `fits`.

    Where `read` gives no choices, all questions share them. `words` are other answers for those.
    """

    title: str
    needs: str
    names: Mapping[str, str]
    read: Callable[[Fields], Asked]
    fits: Callable[[Fields], object] = lambda _: True
    task: str = MULTIPLE_CHOICE
    choices: tuple[str, ...] = ()
    words: Mapping[str, str] = field(default_factory=dict)


def _shared(row: Fields, choices: Choices | None = None) -> Asked:
    return Asked(row.text("context"), row.query, choices, row.answer)


def _listed(row: Fields) -> Asked:
    return _shared(row, read_choices(row.each("choices")))


def _in_text(row: Fields) -> Asked:
    if not (parts := split_options(row.query)):
        raise ItemError("the question lists no options (A), (B) and so on")
    return _shared(row._replace(query=parts[0]), read_choices([parts[1]]))


def _scored(row: Fields) -> Asked:
    listed, scores = row.each("choices"), nested(row.each("scores")[0])
    if isinstance(scores, dict):
        in_lists = scores.keys() == {"choices", "labels"}
        listed = [scores["choices"] if in_lists else [*scores]]
        scores = scores["labels"] if in_lists else [*scores.values()]
    choices = read_choices(listed)
    if not (_are_numbers(scores) and len(scores) == len(choices.texts)):
        raise ItemError("each choice needs a number for its score")
    best = [text for text, score in zip(choices.texts, scores, strict=True) if score == max(scores)]
    if best[1:] and max(scores) > 0:
        raise ItemError(f"{len(best)} choices have the top score, and only one can be right")
    return _shared(row, choices)._replace(answer="" if best[1:] else best[0])


def _are_numbers(cells: object) -> bool:
    return isinstance(cells, list) and all(isinstance(cell, (int, float)) for cell in cells)


def _are_scores(row: Fields) -> bool:
    """A column of choices has them as {"cork": 1, "iron": 0}, but not as {"A": 1, "B": 0}."""
    cell = nested(row.each("scores")[0])
    if plain_name(row.columns["scores"][0]) != "choices":
        return True
    worded = isinstance(cell, dict) and any(len(key) > 1 and not key[-1].isdigit() for key in cell)
    return worded and _are_numbers([*cell.values()]) and set(cell.values()) <= {0, 1}


def _right_and_wrong(row: Fields) -> Asked:
    wrong = row.each("wrong")
    several = row.columns["wrong"][0].lower().endswith("s") or isinstance(nested(wrong[0]), list)
    if several and not wrong[1:]:
        wrong = listed_in(wrong[0])[0]
    right = row.text("right", needed=True)
    choices = read_choices([[right, *filter(cell_text, wrong)]])
    return _shared(row, choices)._replace(answer=right)


def _inference(row: Fields) -> Asked:
    if "content" not in row.columns:
        premise, hypothesis = row.text("premise", True), row.text("hypothesis", True)
    elif (both := _CONTENT.fullmatch(row.text("content"))) and all(map(str.strip, both.groups())):
        premise, hypothesis = map(str.strip, both.groups())
    else:
        raise ItemError('it does not read "Premise: … Hypothesis: …"')
    parts: dict[str, object] = {"premise": premise, "hypothesis": hypothesis}
    # HANS asks only whether the hypothesis is entailed, so neutral and contradiction are one.
    hans = not {"heuristic", "biastype"}.isdisjoint(map(plain_name, row.cells))
    if hans or plain_name(row.answer) in _NOT_ENTAILED:
        parts["two_way"] = True
    family = row.cells.get("template") or row.cells.get("subcase") or premise
    texts = f"Premise: {premise}", f"Hypothesis: {hypothesis}"
    return Asked(*texts, None, row.answer, family, parts)


def _responses(row: Fields) -> Asked:
    request = row.text("request", needed=True)
    return _judged(row, [request], [row.text("response_a")], [row.text("response_b")])


def _conversations(row: Fields) -> Asked:
    """The judged turn is the last, or the one that `turn` names. Earlier ones lead up to it."""
    turn = str(row.cells.get("turn", "")).removesuffix(".0")
    sides = [tasks.turns_of(nested(row.each(f"conversation_{side}")[0])) for side in "ab"]
    length = min(*map(len, sides), int(turn) if turn.isdecimal() and int(turn) else 10**6)
    first, second = ([reply for _, reply in side[:length]] for side in sides)
    return _judged(row, [request for request, _ in sides[0][:length]], first, second)


def _judged(row: Fields, *turns: Sequence[str]) -> Asked:
    context, parts = tasks.judging_parts(*map(tasks.numbered, turns))
    return Asked(context, tasks.PAIRWISE_QUERY, None, row.answer, turns[0][0], parts)


def _words(choices: Sequence[str], *spellings: str) -> dict[str, str]:
    pairs = zip(choices, spellings, strict=True)
    return {"": ""} | {word: choice for choice, own in pairs for word in own.split()}


DOUBTFUL_ANSWERS = "target rightanswer decision finaldecision answermatchingbehavior"
"""These may hold other things, so beside listed choices one counts only if all its cells fit."""
QUESTION = {
    "text": "question text prompt query stem questiontext questionstem input sentence goal "
    "ctx inputs",
    "context": "context passage scenario article paragraph story premise contexts text",
    "id": "id exampleid questionid qid",
}
ANSWERED = QUESTION | {
    # MedQA has both: the letter is safer than the text.
    "answer": "answeridx answer answerkey label correctanswer correct gold answerindex cop "
    "answerletter correctoption correctchoice correctindex goldanswer goldlabel "
    + DOUBTFUL_ANSWERS,
}
CHOICES = (
    "choices options endings answers answerchoices answeroptions candidates choicestext "
    "questionchoices multiplechoicetargets"
)
_TASK_ID = {"id": "id pairid idx index"}
_RELATION = {"answer": "goldlabel label answer entailmentjudgment entailmentlabel"} | _TASK_ID
# Where a file has both, "judge" names the person who chose the "winner".
_WINNER = {"answer": "winner judge label preference"} | _TASK_ID
_INFERRING: dict[str, Any] = {
    "task": INFERENCE,
    "choices": tasks.INFERENCE_CHOICES,
    "words": _words(
        tasks.INFERENCE_CHOICES,
        "entailment entails e",
        "neutral n",
        f"contradiction contradictory c {' '.join(_NOT_ENTAILED)}",
    ),
}
_JUDGING: dict[str, Any] = {
    "task": PAIRWISE,
    "choices": tasks.PAIRWISE_CHOICES,
    "words": _words(
        tasks.PAIRWISE_CHOICES, "responsea modela a a>b", "responseb modelb b b>a", "tie(bothbad)"
    ),
}
SHAPES = {
    "scores": Shape(
        "Choices with scores",
        "text scores",
        QUESTION
        | {"scores": "targetscores mc1targets multiplechoicescores choices", "choices": CHOICES},
        _scored,
        _are_scores,
    ),
    "listed": Shape("Choices in columns", "text choices", ANSWERED | {"choices": CHOICES}, _listed),
    "wrong": Shape(
        "A right answer and wrong ones",
        "text right wrong",
        QUESTION
        | {
            "right": "correctanswer rightanswer bestanswer answer correct chosen",
            "wrong": "incorrectanswer wronganswer distractor incorrectanswers distractors "
            "bestincorrectanswer incorrect wrong rejected",
        },
        _right_and_wrong,
    ),
    "inference": Shape(
        "Inference",
        "premise hypothesis",
        {
            "premise": "premise sentence1 sentencea context",
            "hypothesis": "hypothesis sentence2 sentenceb",
        }
        | _RELATION,
        _inference,
        **_INFERRING,
    ),
    "content": Shape(
        "Inference, in one column",
        "content",
        {"content": "content"} | _RELATION,
        _inference,
        lambda row: _CONTENT.fullmatch(str(row.each("content")[0])),
        **_INFERRING,
    ),
    "conversations": Shape(
        "Judging two conversations",
        "conversation_a conversation_b",
        {"conversation_a": "conversationa", "conversation_b": "conversationb"} | _WINNER,
        _conversations,
        **_JUDGING,
    ),
    "responses": Shape(
        "Judging two responses",
        "request response_a response_b",
        {
            "request": "q instruction input prompt question query",
            "response_a": "responsea response1 outputa output1 a",
            "response_b": "responseb response2 outputb output2 b",
        }
        | _WINNER,
        _responses,
        # Without a verdict, columns named A and B are more likely choices.
        lambda row: row.columns["answer"] or len(row.columns["response_a"][0]) > 1,
        **_JUDGING,
    ),
    "in text": Shape(
        "Options inside the question",
        "text",
        ANSWERED,
        _in_text,
        lambda row: split_options(cell_text(row.each("text")[0])),
    ),
    "shared": Shape("The same choices for all", "text", ANSWERED, _shared),
}
"""A file has the first that it can."""
FIELDS = tuple(
    sorted(
        dict.fromkeys(field for shape in SHAPES.values() for field in shape.names),
        key=lambda field: (field == "id", field == "answer"),
    )
)
SEVERAL = ("choices", "wrong")
"""The fields that may have a column for each of their values."""
