"""The concepts file: concepts and counterfactuals as JSON, to bring your own or correct ours."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tellwhy.atomic_write import replacing
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation.conflicts import contested
from tellwhy.faithfulness.curation.file_entries import Imported, import_question
from tellwhy.faithfulness.curation.file_format import (
    ConceptEntry,
    ConceptFile,
    QuestionEntry,
    read_concept_file,
)
from tellwhy.faithfulness.curation.history import differences, editing
from tellwhy.formatting import unused_name
from tellwhy.hashing import digest
from tellwhy.project import Project
from tellwhy.project.edits import Cell, Change, Entry, Value
from tellwhy.project.records import Question
from tellwhy.review.label_guard import spare_sheet
from tellwhy.review.reviewers import default_reviewer

_Names = dict[str, dict[str, str]]  # by question, the id of the concept of each name


@dataclass(frozen=True)
class Exported:
    questions: int
    former: Path | None
    """Where the file that was replaced is kept, if it may hold somebody's work."""

    @property
    def warning(self) -> str:
        if self.former is None:
            return ""
        return f"The file that was there may hold changes of yours, so it is kept as {self.former}."


def export_concepts(project: Project, path: Path, dataset: str | None = None) -> Exported:
    project.refuse_to_overwrite(path)
    spare_sheet(project, path)
    names = (
        [project.questions.resolve_dataset(dataset)] if dataset else project.questions.datasets()
    )
    exclusions = project.edits.exclusions()
    prepared = project.concepts.counts().keys() | exclusions.keys()
    ids = [key for name in names for key in project.questions.search(name) if key in prepared]
    questions = project.questions.get(ids)
    if not questions:
        raise TellwhyError(
            "No question has concepts yet. Find some with "
            "`tellwhy audit --stop-after counterfactuals`, or import a concepts file."
        )
    with project.snapshot():
        entries = [_exported(project, q, exclusions.get(q.id)) for q in questions]
        mark = next(map(_mark, project.edits.log(1)), None)
    file = ConceptFile(after_edit=mark, questions=entries)
    file.checksum = _checksum(file)
    former = _keep_if_changed(path)
    project.write_export(path, file.model_dump_json(exclude_none=True, indent=2) + "\n")
    return Exported(len(entries), former)


def import_concepts(
    project: Project, path: Path, *, author: str | None = None, keep_existing: bool = False
) -> Imported:
    """Give each question in the file the file's concepts, as one edit that can be undone.

    Edits made by hand that the file cannot know of are kept. Any error changes nothing.
    With `keep_existing` it only supplies the questions that never had any, and is no edit.
    """
    content = read_concept_file(path)
    with project.transaction():
        if keep_existing:
            entries = [one for one in content.questions if not project.concepts.ever_had(one.id)]
            return _import_entries(project, path, content.origin, entries, {})
        ids, unknown_to_file = [one.id for one in content.questions], _edits_since(project, content)
        description = f"Imported {path.name}"
        with editing(
            project, author or default_reviewer(), ids, description, kind="import"
        ) as receipt:
            before = project.edits.cells(ids)
            former = _former_names(before, unknown_to_file)
            summary = _import_entries(project, path, content.origin, content.questions, former)
            harmful = contested(differences(before, project.edits.cells(ids)), unknown_to_file)
            project.edits.apply(change.reversed() for change in harmful)
    summary.kept = sorted({change.cell.question_id for change in harmful})
    summary.stale = [str(one) for one in receipt.stale]
    return summary


def _checksum(file: ConceptFile) -> str:
    return digest(file.model_dump(exclude={"checksum"}, exclude_none=True))


def _keep_if_changed(path: Path) -> Path | None:
    """Copy the file aside, unless it is as an export left it."""
    if not (path.is_file() and path.stat().st_size):
        return None
    with suppress(TellwhyError):
        file = read_concept_file(path)
        if file.checksum == _checksum(file):
            return None
    taken = {other.stem for other in path.parent.glob("*-before*")}
    former = path.with_stem(unused_name(f"{path.stem}-before", taken))
    with replacing(former) as draft:
        shutil.copy(path, draft)
    return former


def _mark(entry: Entry) -> str:
    """With its time, so that it matches no entry of another project's log."""
    return f"{entry.id} at {entry.created_at}"


def _edits_since(project: Project, content: ConceptFile) -> list[Change]:
    log = project.edits
    known = next((entry.id for entry in log.log() if _mark(entry) == content.after_edit), 0)
    by_hand = [entry for entry in log.standing(after=known) if entry.kind == "edit"]
    return [change for entry in by_hand for change in log.changes(entry)]


def _former_names(cells: Mapping[Cell, Value], edits: Sequence[Change]) -> _Names:
    """The names by which the file may know the concepts that were renamed or deleted since."""
    names: _Names = {}
    for edit in edits:
        if edit.cell.field in {"name", "concept"}:
            name = (
                edit.before
                if edit.cell.field == "name"
                else cells.get(replace(edit.cell, field="name"))
            )
            names.setdefault(edit.cell.question_id, {})[str(name)] = edit.cell.key
    return names


def _import_entries(
    project: Project,
    path: Path,
    origin: str | None,
    entries: Sequence[QuestionEntry],
    former: _Names,
) -> Imported:
    origin = origin or f"imported from {path.name}"
    summary, seen = Imported(), set()
    for entry in entries:
        try:
            if entry.id in seen:
                raise TellwhyError("it is listed twice. Merge the two entries.")
            seen.add(entry.id)
            import_question(project, entry, origin, former.get(entry.id, {}), summary)
        except TellwhyError as error:
            raise TellwhyError(f'{path.name}, question "{entry.id}": {error}') from None
    return summary


def _exported(project: Project, question: Question, exclusion: str | None) -> QuestionEntry:
    accepted = project.counterfactuals.accepted(question.id)
    edits: dict[str | None, list[dict[str, Any]]] = {}
    for one in project.counterfactuals.of(question.id):
        in_order = one.permutation == tuple(range(len(question.choices)))
        edits.setdefault(one.revision_id, []).append(
            {
                "value": one.value,
                "text": one.text,
                "choices": None if in_order and one.choices == question.choices else one.choices,
                "permutation": None if in_order else one.permutation,
                "rejected": one.rejection,
                "accepted": one.id in accepted or None,
                "origin": one.origin,
            }
            | ({"kind": one.kind} if one.revision_id else {})
        )
    concepts = [
        {name: getattr(concept, name) for name in ConceptEntry.model_fields.keys() & vars(concept)}
        | {"counterfactuals": edits.get(concept.revision_id, [])}
        for concept in project.concepts.of(question.id)
    ]
    entry = {"id": question.id, "text": question.text, "concepts": concepts or None}
    excluded = None if exclusion is None else exclusion or True
    controls = edits.get(None, []) if concepts else []
    return QuestionEntry.model_validate(entry | {"excluded": excluded, "controls": controls})
