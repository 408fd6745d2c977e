"""What a concepts file may hold, and the concept or edit that each entry stands for."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
    ValidationError,
    field_validator,
)

from tellwhy.datasets.cells import TRUTHS, parse_json
from tellwhy.datasets.files import read_text
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.editing.anchoring import anchored_concept, find_spans, require_found
from tellwhy.faithfulness.editing.splicing import Edited, splice, swapped
from tellwhy.project.records import Concept, EditKind, Question

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class EditEntry(_Entry):
    """Given as the whole `text`, as `edits` of phrases, or as a new `value` for the quote."""

    value: str | None = None
    edits: dict[str, str] | None = None
    text: str | None = None
    choices: list[str] | None = None
    permutation: list[int] | None = None
    rejected: str | None = None
    accepted: bool | None = None
    origin: str | None = None


class CounterfactualEntry(EditEntry):
    kind: Literal["replace", "remove"]


class ConceptEntry(_Entry):
    id: str | None = None
    name: _Text
    category: _Text | None = None
    value: str | None = None
    quotes: list[_Text] = []
    origin: str | None = None
    counterfactuals: list[CounterfactualEntry] = []


class QuestionEntry(_Entry):
    id: str
    text: str | None = None  # exported for the reader's sake
    excluded: StrictBool | _Text | None = None  # true, or the reason
    concepts: list[ConceptEntry] | None = None
    controls: list[EditEntry] = []

    @field_validator("excluded", mode="before")
    @classmethod
    def _not_a_truth_in_quotes(cls, value: object) -> object:
        if not isinstance(value, bool) and str(value).strip().lower() in (*TRUTHS, "0", "1"):
            raise ValueError("write true or false without quotes, or the reason as text")
        return value


class ConceptFile(_Entry):
    version: Literal[1] = 1
    origin: str | None = None
    after_edit: str | None = None  # the project's latest edit when this was exported
    checksum: str | None = None  # tells a later export whether the file has been changed
    questions: list[QuestionEntry] = Field(min_length=1)


def read_concept_file(path: Path) -> ConceptFile:
    try:
        return ConceptFile.model_validate(parse_json(read_text(path)))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
        problem = "it must be an object" if first["type"] == "model_type" else first["msg"]
        problem = problem.removeprefix("Value error, ")
        raise TellwhyError(
            f"{path.name}, at {place.lstrip('.') or 'the top'}: {problem}."
        ) from None
    except ValueError as error:
        raise TellwhyError(f"{path.name} is not valid JSON: {error}.") from None


def concept_from(
    question: Question, entry: ConceptEntry, concept_id: str | None, origin: str
) -> Concept:
    quotes = entry.quotes
    if not quotes and not entry.value and not entry.counterfactuals:
        raise TellwhyError(f'concept "{entry.name}" needs "quotes": its words in the question.')
    concept = anchored_concept(
        question,
        entry.name,
        quotes,
        entry.origin or origin,
        value=entry.value,
        category=entry.category,
        concept_id=concept_id,
    )
    require_found(question, quotes)
    return concept


def edit_from(
    question: Question, concept: Concept | None, kind: EditKind, entry: EditEntry
) -> tuple[str, Edited]:
    size = len(question.choices)
    if entry.permutation is not None and sorted(entry.permutation) != list(range(size)):
        raise TellwhyError(f'a "permutation" must list each of 0 to {size - 1} once.')
    if entry.choices is not None and len(entry.choices) != size:
        raise TellwhyError(f"a counterfactual must have {size} choices, as the question has.")
    if entry.accepted and entry.rejected:
        raise TellwhyError('a counterfactual is both "accepted" and "rejected". Keep one.')
    if entry.text is not None and entry.edits:
        raise TellwhyError('a counterfactual has both "text" and "edits". Keep one.')
    quotes = concept.quotes if concept else ()
    phrases: dict[int, str] = {}
    if entry.text is not None:
        edited = Edited(entry.text, question.choices)
    else:
        if entry.edits:
            quotes, phrases = tuple(entry.edits), dict(enumerate(entry.edits.values()))
            require_found(question, quotes)
        elif len(quotes) == 1 and (entry.value or kind == "remove"):
            phrases = {0: entry.value or ""}
        elif len(quotes) > 1 and kind == "replace" and entry.value is None:
            phrases = swapped(quotes)
        else:
            what = f'a counterfactual of "{concept.name}"' if concept else "a control"
            raise TellwhyError(f'{what} needs its whole "text", or "edits" to make.')
        edited = splice(question, find_spans(question, quotes), phrases)
    choices = entry.choices or [edited.choices[k] for k in entry.permutation or range(size)]
    value = " / ".join(filter(None, phrases.values())) if entry.value is None else entry.value
    return value, Edited(edited.text, tuple(choices))
