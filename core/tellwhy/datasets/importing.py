"""Copying questions into a project."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from shlex import quote

from tellwhy.datasets.sampling import sample_questions
from tellwhy.datasets.spool import Computed
from tellwhy.errors import TellwhyError
from tellwhy.formatting import as_unicode
from tellwhy.progress import Count, Progress, chunks
from tellwhy.project import Project
from tellwhy.project.records import Question

STAGE = "adding"
_AT_ONCE = 2_000


@dataclass(frozen=True)
class Added:
    dataset: str
    added: int
    already_present: int
    ids: list[str]


def join_files(files: Sequence[Sequence[Question]]) -> Sequence[Question]:
    """One dataset's questions from any number of files, with ids made distinct."""
    if len(files) == 1:
        return files[0]
    places: dict[str, tuple[int, int]] = {}

    def holds_other(key: str, question: Question) -> bool:
        return key in places and not _same(files[places[key][0]][places[key][1]], question)

    for file, questions in enumerate(files):
        for at, question in enumerate(questions):
            key = question.id
            if holds_other(key, question):
                key = f"{Path(question.source).stem}:{key}"
            if holds_other(key, question):
                raise TellwhyError(
                    f'Two files named {question.source} both use the id "{key}". Rename one.'
                )
            places.setdefault(key, (file, at))
    return Computed(
        list(places), lambda key: replace(files[places[key][0]][places[key][1]], id=key)
    )


def select_questions(
    questions: Sequence[Question], sample: int | None, seed: int, stratify: Sequence[str]
) -> Sequence[Question]:
    if not questions:
        raise TellwhyError("No row gave a valid question, so nothing was added.")
    return questions if sample is None else sample_questions(questions, sample, seed, stratify)


def add_questions(
    project: Project, dataset: str, questions: Sequence[Question], progress: Progress | None = None
) -> Added:
    """Add what the dataset lacks, all or nothing.

    An id in use elsewhere gets the dataset's name before it.
    """
    dataset, progress = dataset_name(dataset), progress or Progress()
    ids: list[str] = []
    added = 0
    progress.begin(STAGE, Count(0, len(questions)))
    with project.transaction():
        elsewhere = project.questions.ids(outside=dataset)
        prefixed = project.questions.prefixed_ids(dataset)
        for batch in chunks(questions, _AT_ONCE):
            progress.checkpoint()
            placed = [_placed(question, dataset, elsewhere, prefixed) for question in batch]
            own = {one.id: one for one in project.questions.get([one.id for one in placed])}
            for one in placed:
                if one.id in own and not _same(own[one.id], one):
                    raise _conflict(dataset, one.id)
            project.questions.add(new := [one for one in placed if one.id not in own])
            ids += [one.id for one in placed]
            added += len(new)
            progress.advance(len(batch))
    return Added(dataset, added, len(questions) - added, ids)


def dataset_name(given: str) -> str:
    if not (name := as_unicode(given).strip()):
        raise TellwhyError("The dataset needs a name.")
    return name


def _placed(
    question: Question, dataset: str, taken: set[str], prefixed: dict[tuple[str, int], str]
) -> Question:
    """It keeps the prefix that it got, even once a dataset is renamed or deleted."""
    stored = prefixed.get((question.source, question.position), "")
    key = stored if stored.endswith(f":{question.id}") else question.id
    while key in taken:
        key = f"{dataset}:{key}"
    in_place = (key, dataset) == (question.id, question.dataset)
    return question if in_place else replace(question, id=key, dataset=dataset)


def _conflict(dataset: str, key: str) -> TellwhyError:
    cause = f'Dataset "{dataset}" already has a different question with the id "{key}".'
    return TellwhyError(
        f"{cause} To read the file anew, first run `tellwhy datasets PROJECT --delete "
        f"{quote(dataset)}`. Or add it under another name with --name.",
        in_window=f"{cause} Give this one another name, or delete that one on the Data page.",
    )


def _same(first: Question, second: Question) -> bool:
    return all(
        getattr(first, part) == getattr(second, part) for part in ("text", "choices", "answer")
    )
