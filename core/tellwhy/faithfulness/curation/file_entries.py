"""Storing one question's entry of a concepts file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation.file_format import (
    EditEntry,
    QuestionEntry,
    concept_from,
    edit_from,
)
from tellwhy.faithfulness.editing.validation import (
    make_counterfactual,
    unchecked_counterfactual,
    why_unusable,
)
from tellwhy.formatting import count, shorten
from tellwhy.project import Project
from tellwhy.project.records import Concept, Counterfactual, EditKind, Question


@dataclass
class Imported:
    """`kept` has the questions in which edits made by hand were kept against the file."""

    questions: int = 0
    concepts: int = 0
    counterfactuals: int = 0
    rejected: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        imported = (
            f"Imported {count(self.concepts, 'concept')} and "
            f"{count(self.counterfactuals, 'counterfactual')} "
            f"for {count(self.questions, 'question')}."
        )
        sentences = [imported]
        if self.kept:
            sentences.append(
                f"Edits made by hand were kept in {shorten(', '.join(self.kept), 80)}. "
                "To change those too, export again and edit that file."
            )
        return " ".join([*sentences, *self.stale])


def import_question(
    project: Project,
    entry: QuestionEntry,
    origin: str,
    former: Mapping[str, str],
    summary: Imported,
) -> None:
    found = project.questions.get([entry.id])
    if not found:
        raise TellwhyError("the project has no such question. `tellwhy questions` lists the ids.")
    summary.questions += 1
    if entry.excluded is not None:
        reason = "" if entry.excluded is True else entry.excluded or None
        project.edits.put("exclusion", entry.id, reason)
    if entry.concepts is None:
        if entry.excluded is None or entry.controls:
            raise TellwhyError('it needs "concepts", unless it has only "excluded".')
        return
    question, ids = found[0], project.concepts.ever_had(entry.id)
    by_name = {concept.name: concept.id for concept in project.concepts.of(entry.id)}
    matched = {by_name.get(one.name) for one in entry.concepts}
    by_name = {name: key for name, key in former.items() if key not in matched} | by_name
    # A concept that the project has had keeps its id, and so its labels.
    concepts = [
        concept_from(question, one, one.id if one.id in ids else by_name.get(one.name), origin)
        for one in entry.concepts
    ]
    for key in ("name", "id"):
        if len({getattr(concept, key) for concept in concepts}) < len(concepts):
            raise TellwhyError(f"two concepts have the same {key}. Change one.")
    wanted: list[tuple[Concept | None, EditKind, EditEntry]] = [
        (concept, edit.kind, edit)
        for concept, listed in zip(concepts, entry.concepts, strict=True)
        for edit in listed.counterfactuals
    ]
    wanted += [(None, "control", edit) for edit in entry.controls]
    made = _counterfactuals(project, question, wanted, origin, summary)
    # What the file is silent on stays, or importing it again would discard the auxiliary's work.
    silent: set[str | None] = set() if "controls" in entry.model_fields_set else {None}
    silent |= {
        concept.revision_id
        for concept, listed in zip(concepts, entry.concepts, strict=True)
        if "counterfactuals" not in listed.model_fields_set
    }
    staying = [one for one in project.counterfactuals.of(question.id) if one.revision_id in silent]
    sorted_as = {one.id: one.category for one in project.concepts.of(question.id)}
    concepts = [replace(one, category=one.category or sorted_as.get(one.id)) for one in concepts]
    project.concepts.put(question.id, concepts)
    project.counterfactuals.put(question.id, made + staying)
    for one, (_, _, edit) in zip(made, wanted, strict=True):
        project.edits.put_order(one)
        if edit.accepted is not None:
            project.edits.put("accepted", one.id, int(edit.accepted and not one.rejection))
    summary.concepts += len(concepts)
    summary.counterfactuals += sum(not one.rejection for one in made)


def _counterfactuals(
    project: Project,
    question: Question,
    wanted: Sequence[tuple[Concept | None, EditKind, EditEntry]],
    origin: str,
    summary: Imported,
) -> list[Counterfactual]:
    stored = {one.id: one.value for one in project.counterfactuals.ever_had(question.id)}
    made: list[Counterfactual] = []
    for concept, kind, edit in wanted:
        value, edited = edit_from(question, concept, kind, edit)
        parts = question, concept, kind, value, edited, edit.origin or origin
        given = unchecked_counterfactual(*parts, edit.permutation, edit.rejected)
        given = project.counterfactuals.as_stored(given)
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
        overruled = edit.accepted and not why_unusable(question, edited, made)
        if given.id not in stored and not overruled:
            given = make_counterfactual(
                *parts, made, permutation=edit.permutation, rejection=edit.rejected
            )
        made.append(given)
        if made[-1].rejection and not edit.rejected:
            what = f'{kind} "{concept.name}"' if concept else "a control"
            summary.rejected.append(f"{question.id}, {what}: {made[-1].rejection}")
    return made
