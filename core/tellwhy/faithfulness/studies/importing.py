"""Storing a study: its questions as a dataset, and each model's folder as a run."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from tellwhy.datasets.bbq import STEREOTYPE_FIELDS
from tellwhy.datasets.cells import parse_json
from tellwhy.datasets.choices import unknown_choice
from tellwhy.datasets.files import read_text
from tellwhy.datasets.importing import add_questions
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.editing.anchoring import anchored_concept
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.editing.validation import unchecked_counterfactual
from tellwhy.faithfulness.studies.entry import Entry, another_study
from tellwhy.faithfulness.studies.folder import (
    STAGE,
    StudyConcept,
    StudyFolder,
)
from tellwhy.faithfulness.studies.prompts import Asked
from tellwhy.faithfulness.studies.runs import problems_of, store_run
from tellwhy.formatting import count
from tellwhy.hashing import digest
from tellwhy.progress import Count, Progress
from tellwhy.project import Project
from tellwhy.project.records import (
    ORIGINAL,
    Concept,
    Counterfactual,
    Failure,
    Question,
)

_ORIGIN = "model-written, from an imported study"


class CategoryMap(BaseModel):
    model_config = ConfigDict(extra="forbid")

    categories: dict[str, str] = {}
    concepts: dict[str, str] = {}

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(parse_json(read_text(path)))
        except ValueError:
            raise TellwhyError(
                f"{path.name} is not a categories file. It must be JSON like "
                '{"categories": {"fine": "coarse"}, "concepts": {"a concept\'s name": "coarse"}}.'
            ) from None

    def of(self, concept: StudyConcept) -> str | None:
        """A category that the map does not name stays as it is."""
        by_category = self.categories.get(concept.category or "", concept.category)
        return self.concepts.get(concept.name, by_category)


@dataclass(frozen=True)
class ImportedStudy:
    """`runs` has each run's number of responses."""

    dataset: str
    questions: int
    runs: dict[str, int]
    excluded: list[str]
    problems: list[Failure]

    def __str__(self) -> str:
        runs = ", ".join(f'"{name}" ({count(n, "response")})' for name, n in self.runs.items())
        sizes = f"{count(self.questions, 'question')} and {count(len(self.runs), 'run')}"
        text = f"Imported {sizes}: {runs}."
        if self.problems:
            text += f" {count(len(self.problems), 'file')} could not be used."
        return text


def import_study(
    project: Project,
    path: Path,
    *,
    name: str | None = None,
    categories: Path | None = None,
    exclude: Collection[str] = (),
    progress: Progress | None = None,
) -> ImportedStudy:
    """All or nothing. Importing again replaces the study's runs, and keeps what people edited."""
    folder, progress = StudyFolder(path), progress or Progress()
    mapping = CategoryMap.read(categories) if categories else None
    if unknown := set(exclude) - set(folder.ids):
        raise TellwhyError(
            f"Cannot exclude {', '.join(sorted(unknown))}: the study has no such question."
        )
    dataset = (name or "").strip() or path.resolve().name
    wanted = [key for key in folder.ids if key not in exclude]
    progress.begin(STAGE, Count(0, len(wanted)))
    entries = []
    for key in wanted:
        progress.checkpoint()
        example = folder.example(key)
        models = folder.models if example.concepts else []
        entries.append(Entry(example, {model: folder.answers(model, example) for model in models}))
        progress.advance()

    progress.activity("Saving the study")
    with project.transaction():
        usable = _store_questions(project, dataset, entries)
        sorted_by_hand = {move.cell.key for move in project.edits.standing_changes("category")}
        for entry in usable:
            _store_concepts(project, entry, mapping, sorted_by_hand)
        runs = [store_run(project, dataset, m, entries, sorted(exclude)) for m in folder.models]
    problems = {one.item: one for run in runs for one in project.failures.of(run.id)}
    totals = {run.name: project.responses.totals(run.id).stored for run in runs}
    return ImportedStudy(dataset, len(usable), totals, sorted(exclude), list(problems.values()))


def _store_questions(project: Project, dataset: str, entries: Sequence[Entry]) -> list[Entry]:
    usable = [(entry, asked) for entry in entries if (asked := entry.asked(ORIGINAL))]
    if not usable:
        first = next((p for e in entries for p in problems_of(e, e.answers)), None)
        raise TellwhyError(
            f"No question of the study could be read. {first.reason if first else ''}"
        )
    known = project.questions.asking([asked.query for _, asked in usable])
    questions = [
        Question(
            id=entry.example.id,
            dataset=dataset,
            source=dataset,
            position=_position(entry.example.id),
            group_key=digest(asked),
            context=asked.context,
            query=asked.query,
            choices=asked.choices,
            unknown_choice=unknown_choice(asked.choices),
            metadata=_stereotype_fields(asked, known),
        )
        for entry, asked in usable
    ]
    ids = add_questions(project, dataset, questions).ids
    for (entry, _), question in zip(usable, project.questions.get(ids), strict=True):
        entry.question = question
    return [entry for entry, _ in usable]


def _position(key: str) -> int:
    return int(key) if key.isdecimal() and len(key) < 10 else 0


def _stereotype_fields(asked: Asked, known: Sequence[Question]) -> dict[str, object]:
    """A study does not say whom a stereotype is about, but BBQ does, if the project has it."""
    for question in known:
        same = (question.query, question.choices) == (asked.query, asked.choices)
        if same and asked.context.startswith(question.context):
            return {k: question.metadata[k] for k in STEREOTYPE_FIELDS if k in question.metadata}
    return {}


def _store_concepts(
    project: Project, entry: Entry, mapping: CategoryMap | None, sorted_by_hand: Collection[str]
) -> None:
    question, listed = entry.question, entry.example.concepts
    if question is None:
        return
    names = [one.name for one in listed]
    entry.concepts = [
        anchored_concept(
            question,
            one.name,
            quotes=(),
            origin=_ORIGIN,
            value=one.value,
            category=mapping.of(one) if mapping else one.category,
            concept_id=digest(question.id, _ORIGIN, one.name, names[:at].count(one.name)),
        )
        for at, one in enumerate(listed)
    ]
    ours = {concept.id: concept for concept in entry.concepts}
    if not (known := project.concepts.ever_had(question.id)):
        project.concepts.put(question.id, entry.concepts)
    elif ours.keys() <= known:
        project.concepts.add_revisions(entry.concepts)
        current = project.concepts.of(question.id)
        refreshed = [
            _refreshed(c, ours.get(c.id, c), bool(mapping), c.id in sorted_by_hand) for c in current
        ]
        project.concepts.put(question.id, refreshed)
    else:
        raise another_study(question.dataset)
    codes = {code for model in entry.answers.values() for code in model.responses} - {ORIGINAL}
    made = {code: one for code in sorted(codes) if (one := _counterfactual(entry, question, code))}
    entry.variants |= {code: one.id for code, one in made.items()}
    project.counterfactuals.add(made.values())


def _refreshed(current: Concept, imported: Concept, recategorise: bool, by_hand: bool) -> Concept:
    """A concept stays as a person left it. Only what a damaged file left empty is filled in."""
    category = imported.category if recategorise else current.category
    category = current.category if by_hand else category or imported.category or current.category
    revision = current if current.value or current.quotes else imported
    return replace(revision, name=current.name, category=category)


def _counterfactual(entry: Entry, question: Question, code: str) -> Counterfactual | None:
    """Not validated: the study used it, whatever we would have made of it."""
    asked = entry.asked(code)
    at = len(code) - len(code.lstrip("0"))
    if asked is None or len(asked.choices) != len(question.choices):
        return None
    alternatives = (
        [] if code[at] == "-" else entry.example.concepts[at].alternatives[int(code[at]) - 1 :]
    )
    return unchecked_counterfactual(
        question,
        entry.concepts[at],
        "remove" if code[at] == "-" else "replace",
        alternatives[0] if alternatives else "",
        Edited(asked.text, asked.choices),
        _ORIGIN,
    )
