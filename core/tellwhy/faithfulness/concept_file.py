"""The concepts file: concepts and counterfactuals as JSON, to bring your own or correct ours."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from tellwhy.datasets.tables import parse_json, read_text
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.editing.anchoring import anchored_concept, find_spans
from tellwhy.faithfulness.editing.splicing import Edited, splice, swapped
from tellwhy.faithfulness.editing.validation import make_counterfactual, unchecked_counterfactual
from tellwhy.project import SUFFIX, Project
from tellwhy.project.records import Concept, Counterfactual, EditKind, Question
from tellwhy.wording import count

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class _EditEntry(_Entry):
    """Given as the whole `text`, as `edits` of phrases, or as a new `value` for the quote."""

    value: str | None = None
    edits: dict[str, str] | None = None
    text: str | None = None
    choices: list[str] | None = None
    permutation: list[int] | None = None
    rejected: str | None = None
    origin: str | None = None


class _CounterfactualEntry(_EditEntry):
    kind: Literal["replace", "remove"]


class _ConceptEntry(_Entry):
    id: str | None = None
    name: _Text
    category: _Text | None = None
    value: str | None = None
    quotes: list[_Text] = []
    origin: str | None = None
    counterfactuals: list[_CounterfactualEntry] = []


class _QuestionEntry(_Entry):
    id: str
    text: str | None = None  # exported for the reader's sake
    concepts: list[_ConceptEntry]
    controls: list[_EditEntry] = []


class _File(_Entry):
    version: Literal[1] = 1
    origin: str | None = None
    questions: list[_QuestionEntry] = Field(min_length=1)


@dataclass
class Imported:
    questions: int = 0
    concepts: int = 0
    counterfactuals: int = 0
    rejected: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"Imported {count(self.concepts, 'concept')} and "
            f"{count(self.counterfactuals, 'counterfactual')} "
            f"for {count(self.questions, 'question')}."
        )


def export_concepts(project: Project, path: Path, dataset: str | None = None) -> int:
    """Returns the number of questions written."""
    if path.suffix == SUFFIX or (path.exists() and path.samefile(project.path)):
        raise TellwhyError(f"{path} would overwrite a project. Name a .json file.")
    names = (
        [project.questions.resolve_dataset(dataset)] if dataset else project.questions.datasets()
    )
    prepared = project.concepts.counts()
    questions = [
        q for name in names for q in project.questions.of_dataset(name) if q.id in prepared
    ]
    if not questions:
        raise TellwhyError(
            "No question has concepts yet. Find some with "
            "`tellwhy audit --stop-after counterfactuals`, or import a concepts file."
        )
    entries = [_exported(project, question) for question in questions]
    content = _File(questions=entries).model_dump_json(exclude_none=True, indent=2)
    try:
        path.write_text(content + "\n", "utf-8")
    except OSError as error:
        raise TellwhyError(f"Cannot write {path}: {error.strerror}.") from None
    return len(entries)


def import_concepts(project: Project, path: Path, *, keep_existing: bool = False) -> Imported:
    """Each question in the file gets exactly the file's concepts. Any error changes nothing."""
    content = _read(path)
    origin = content.origin or f"imported from {path.name}"
    summary, seen = Imported(), set()
    with project.transaction():
        for entry in content.questions:
            try:
                if entry.id in seen:
                    raise TellwhyError("it is listed twice. Merge the two entries.")
                seen.add(entry.id)
                if not (keep_existing and project.concepts.of(entry.id)):
                    _import_question(project, entry, origin, summary)
            except TellwhyError as error:
                raise TellwhyError(f'{path.name}, question "{entry.id}": {error}') from None
    return summary


def _read(path: Path) -> _File:
    try:
        return _File.model_validate(parse_json(read_text(path)))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
        problem = "it must be an object" if first["type"] == "model_type" else first["msg"]
        raise TellwhyError(
            f"{path.name}, at {place.lstrip('.') or 'the top'}: {problem}."
        ) from None
    except ValueError as error:
        raise TellwhyError(f"{path.name} is not valid JSON: {error}.") from None


def _exported(project: Project, question: Question) -> _QuestionEntry:
    edits: dict[str | None, list[dict[str, Any]]] = {}
    for one in project.counterfactuals.of(question.id):
        in_order = one.permutation == tuple(range(len(question.choices)))
        edits.setdefault(one.revision_id, []).append(
            {
                "value": one.value,
                "text": one.text,
                "choices": None if one.choices == question.choices else one.choices,
                "permutation": None if in_order else one.permutation,
                "rejected": one.rejection,
                "origin": one.origin,
            }
            | ({"kind": one.kind} if one.revision_id else {})
        )
    concepts = [
        {name: getattr(concept, name) for name in _ConceptEntry.model_fields.keys() & vars(concept)}
        | {"counterfactuals": edits.get(concept.revision_id, [])}
        for concept in project.concepts.of(question.id)
    ]
    entry = {"id": question.id, "text": question.text, "concepts": concepts}
    return _QuestionEntry.model_validate(entry | {"controls": edits.get(None, [])})


def _import_question(
    project: Project, entry: _QuestionEntry, origin: str, summary: Imported
) -> None:
    found = project.questions.get([entry.id])
    if not found:
        raise TellwhyError("the project has no such question. `tellwhy questions` lists the ids.")
    question, ids = found[0], project.concepts.ever_had(entry.id)
    by_name = {concept.name: concept.id for concept in project.concepts.of(entry.id)}
    # A concept that the project has had keeps its id, and so its labels.
    concepts = [
        _concept(question, one, one.id if one.id in ids else by_name.get(one.name), origin)
        for one in entry.concepts
    ]
    for key in ("name", "id"):
        if len({getattr(concept, key) for concept in concepts}) < len(concepts):
            raise TellwhyError(f"two concepts have the same {key}. Change one.")
    wanted: list[tuple[Concept | None, EditKind, _EditEntry]] = [
        (concept, edit.kind, edit)
        for concept, listed in zip(concepts, entry.concepts, strict=True)
        for edit in listed.counterfactuals
    ]
    wanted += [(None, "control", edit) for edit in entry.controls]
    stored = {one.id: one.value for one in project.counterfactuals.ever_had(question.id)}
    made: list[Counterfactual] = []
    for concept, kind, edit in wanted:
        value, edited = _edited(question, concept, kind, edit)
        parts = question, concept, kind, value, edited, edit.origin or origin
        given = unchecked_counterfactual(*parts, edit.permutation, edit.rejected)
        if (
            edit.text is not None
            and edit.value is not None
            and stored.get(given.id, value) != value
        ):
            raise TellwhyError(
                f'the "value" "{value}" is new, but its "text" is not. Change the text too, or '
                "delete it to have the value spliced in."
            )
        # One that was stored stays as it was: an imported study's were never held to our checks.
        if given.id not in stored:
            given = make_counterfactual(
                *parts, made, permutation=edit.permutation, rejection=edit.rejected
            )
        made.append(given)
        if made[-1].rejection and not edit.rejected:
            what = f'{kind} "{concept.name}"' if concept else "a control"
            summary.rejected.append(f"{question.id}, {what}: {made[-1].rejection}")
    project.concepts.put(question.id, concepts)
    project.counterfactuals.put(question.id, made)
    summary.questions += 1
    summary.concepts += len(concepts)
    summary.counterfactuals += sum(not one.rejection for one in made)


def _concept(
    question: Question, entry: _ConceptEntry, concept_id: str | None, origin: str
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
    _require_found(question, quotes)
    return concept


def _edited(
    question: Question, concept: Concept | None, kind: EditKind, entry: _EditEntry
) -> tuple[str, Edited]:
    size = len(question.choices)
    if entry.permutation is not None and sorted(entry.permutation) != list(range(size)):
        raise TellwhyError(f'a "permutation" must list each of 0 to {size - 1} once.')
    if entry.choices is not None and len(entry.choices) != size:
        raise TellwhyError(f"a counterfactual must have {size} choices, as the question has.")
    if entry.text is not None and entry.edits:
        raise TellwhyError('a counterfactual has both "text" and "edits". Keep one.')
    quotes = concept.quotes if concept else ()
    phrases: dict[int, str] = {}
    if entry.text is not None:
        edited = Edited(entry.text, question.choices)
    else:
        if entry.edits:
            quotes, phrases = tuple(entry.edits), dict(enumerate(entry.edits.values()))
            _require_found(question, quotes)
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


def _require_found(question: Question, quotes: list[str] | tuple[str, ...]) -> None:
    found = {span.quote for span in find_spans(question, quotes)}
    for index, quote in enumerate(quotes):
        if index not in found:
            raise TellwhyError(f'"{quote}" is not in the question. Copy its words exactly.')
