"""Copying questions into a project."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tellwhy.datasets.sampling import sample_questions
from tellwhy.errors import TellwhyError
from tellwhy.project import Project
from tellwhy.project.records import Question


@dataclass(frozen=True)
class Added:
    dataset: str
    added: int
    already_present: int
    ids: list[str]


def select_questions(
    questions: Sequence[Question], sample: int | None, seed: int, stratify: Sequence[str]
) -> list[Question]:
    """The questions of one dataset, from any number of files, with ids made distinct."""
    distinct: dict[str, Question] = {}
    for question in questions:
        if question.id in distinct and not _same(distinct[question.id], question):
            question = replace(question, id=f"{Path(question.source).stem}:{question.id}")
        if not _same(distinct.setdefault(question.id, question), question):
            raise TellwhyError(
                f'Two files named {question.source} both use the id "{question.id}". Rename one.'
            )
    if not distinct:
        raise TellwhyError("No row gave a valid question, so nothing was added.")
    listed = list(distinct.values())
    return listed if sample is None else sample_questions(listed, sample, seed, stratify)


def add_questions(project: Project, dataset: str, questions: Sequence[Question]) -> Added:
    """Add what the dataset lacks. An id in use elsewhere gets the dataset's name before it."""
    dataset = dataset.strip()
    if not dataset:
        raise TellwhyError("The dataset needs a name.")
    with project.transaction():
        own = {question.id: question for question in project.questions.of_dataset(dataset)}
        elsewhere = project.questions.ids() - own.keys()
        new, ids = [], []
        for question in questions:
            key = question.id
            while key in elsewhere:
                key = f"{dataset}:{key}"
            ids.append(key)
            if key not in own:
                new.append(replace(question, id=key, dataset=dataset))
            elif not _same(own[key], question):
                cause = f'Dataset "{dataset}" already has a different question with the id "{key}".'
                raise TellwhyError(
                    f"{cause} Add the file under another name with --name.",
                    in_window=f"{cause} Give the dataset another name.",
                )
        project.questions.add(new)
    return Added(dataset, len(new), len(questions) - len(new), ids)


def _same(first: Question, second: Question) -> bool:
    return all(
        getattr(first, part) == getattr(second, part) for part in ("text", "choices", "answer")
    )
