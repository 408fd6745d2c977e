"""Bringing questions and studies into a project, and keeping its datasets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellwhy.datasets.cells import cell_text
from tellwhy.datasets.columns import Columns, find_columns
from tellwhy.datasets.importing import (
    Added,
    add_questions,
    dataset_name,
    join_files,
    select_questions,
)
from tellwhy.datasets.options import ReadingOptions as ReadingOptions
from tellwhy.datasets.reading import FileReader, Reading
from tellwhy.errors import TellwhyError
from tellwhy.formatting import as_unicode, shorten
from tellwhy.jobs.tracker import Tracker
from tellwhy.project import Project
from tellwhy.project.datasets import Dataset as Dataset
from tellwhy.project.records import Question

if TYPE_CHECKING:
    from tellwhy.faithfulness.studies.importing import ImportedStudy

_MOST_SHOWN = 500
_PROBLEMS_TOLD = 10
ARCHIVES = (".tar.xz", ".tar.gz", ".tar.bz2", ".tgz", ".tar", ".zip")

_previewing = FileReader(can_ask=True)


@dataclass(frozen=True)
class Previewed:
    """The first questions and problems, of `size` and `problem_count`. `error` stops the import.

    Each of the `columns` has the start of its first cell.
    """

    columns: dict[str, str] = field(default_factory=dict)
    parts: tuple[str, ...] = ()
    found: Columns | None = None
    unused: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    size: int = 0
    problems: list[str] = field(default_factory=list)
    problem_count: int = 0
    notes: list[str] = field(default_factory=list)
    error: str = ""


@dataclass(frozen=True)
class Preview:
    """A worker that is kept does not read the file again for each change of the options."""

    file: Path
    options: ReadingOptions

    def __call__(self, progress: Tracker) -> Previewed:
        table, found = _previewing.table(self.file, self.options, progress), None
        columns = {name: shorten(cell_text(cell), 200) for name, cell in table.columns.items()}
        try:
            self.options.validate()
            found = find_columns(table.path.name, table.columns, self.options)
            reading = _previewing.read(self.file, self.options, progress)
            chosen = _selected(reading.questions, self.options) if reading.questions else []
        except TellwhyError as error:
            notes = [*table.notes]
            return Previewed(columns, table.parts, found, notes=notes, error=error.in_window)
        return Previewed(
            columns=columns,
            parts=table.parts,
            found=reading.columns,
            unused=reading.unused,
            questions=list(chosen[:_MOST_SHOWN]),
            size=len(chosen),
            problems=reading.problems[:_MOST_SHOWN],
            problem_count=len(reading.problems),
            notes=reading.notes,
        )


def _selected(questions: Sequence[Question], options: ReadingOptions) -> Sequence[Question]:
    return select_questions(questions, options.sample, options.seed, options.stratify)


@dataclass(frozen=True)
class ReadFile:
    """How a file was read. A field's several `columns` have commas between them, as in --map."""

    name: str
    columns: dict[str, str]
    unused: list[str]
    first: Question | None

    @classmethod
    def of(cls, file: Path, reading: Reading) -> "ReadFile":
        columns = {name: ",".join(own) for name, own in reading.columns.fields.items() if own}
        return cls(file.name, columns, reading.unused, next(iter(reading.questions), None))


@dataclass(frozen=True)
class AddedQuestions:
    datasets: list[Added]
    files: list[ReadFile]
    skipped: list[str]
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        return {
            "added": sum(one.added for one in self.datasets),
            "datasets": [
                {"dataset": one.dataset, "added": one.added, "already_present": one.already_present}
                for one in self.datasets
            ],
            "skipped": self.skipped,
            "notes": self.notes,
            "columns": self.files[0].columns,
            "unused": [*dict.fromkeys(name for file in self.files for name in file.unused)],
        }


@dataclass(frozen=True)
class AddQuestions:
    """All files or none. The project is made only once they have been read.

    What is `previewed` is added as `Preview` showed it in this process, to a project that exists.
    """

    path: Path
    files: Sequence[Path]
    options: ReadingOptions = field(default_factory=ReadingOptions)
    name: str | None = None
    skip_invalid: bool = False
    previewed: bool = False

    def __call__(self, progress: Tracker) -> AddedQuestions:
        self.options.validate()
        reader = _previewing if self.previewed else FileReader(can_ask=False)
        read: dict[str, list[Sequence[Question]]] = {}
        files, skipped, notes = [], [], []
        for given in self.files:
            file = given if given.name else given.resolve()
            # How the file was decoded may be why it fails.
            for line in (told := reader.table(file, self.options, progress).notes):
                progress.observe(line)
            reading = reader.read(file, self.options, progress)
            if not self.skip_invalid:
                reading.require_valid()
            for line in [*reading.notes[len(told) :], *reading.problems[:_PROBLEMS_TOLD]]:
                progress.observe(line)
            files.append(ReadFile.of(file, reading))
            skipped += reading.problems
            notes += reading.notes
            dataset = dataset_name(file.stem if self.name is None else self.name)
            read.setdefault(dataset, []).append(reading.questions)
        chosen = {
            dataset: _selected(join_files(own), self.options) for dataset, own in read.items()
        }
        with Project(self.path, create=not self.previewed) as project:
            project.require_sound()
            with project.transaction():
                added = [
                    add_questions(project, name, own, progress) for name, own in chosen.items()
                ]
        return AddedQuestions(added, files, skipped, notes)


@dataclass(frozen=True)
class ListQuestions:
    path: Path
    dataset: str | None = None

    def __call__(self, progress: Tracker) -> list[Question]:
        with Project(self.path) as project:
            store, wanted = project.questions, self.dataset
            names = store.datasets() if wanted is None else [store.resolve_dataset(wanted)]
            return [question for name in names for question in store.of_dataset(name)]


@dataclass(frozen=True)
class Datasets:
    """Those that there are now. `renamed` is a new name."""

    datasets: list[Dataset]
    deleted: Dataset | None
    renamed: str | None

    def as_json(self) -> dict[str, Any]:
        def described(one: Dataset) -> dict[str, Any]:
            keys = ("dataset", "questions", "runs", "discoveries")
            return {key: getattr(one, key) for key in keys} | {"deletable": not one.protected}

        return {
            "datasets": [*map(described, self.datasets)],
            "deleted": self.deleted and described(self.deleted),
        }


@dataclass(frozen=True)
class ChangeDatasets:
    """With nothing to change, it only lists them."""

    path: Path
    delete: str | None = None
    rename: tuple[str, str] | None = None

    def __call__(self, progress: Tracker) -> Datasets:
        if self.delete is not None and self.rename:
            raise TellwhyError("Delete a dataset or rename one, but not both at once.")
        deleted, renamed = None, self.rename and dataset_name(self.rename[1])
        with Project(self.path) as project:
            if self.delete is not None:
                progress.activity("Deleting the dataset")
                with project.model_job_lock():
                    deleted = project.datasets.delete(self.delete)
            elif self.rename and renamed:
                progress.activity("Renaming the dataset")
                with project.model_job_lock():
                    project.datasets.rename(self.rename[0], renamed)
            with project.snapshot():
                listed = [*map(project.datasets.describe, project.questions.datasets())]
        return Datasets(listed, deleted, renamed)


@dataclass(frozen=True)
class ImportStudy:
    """`folder` may be an archive of one."""

    path: Path
    folder: Path
    name: str | None = None
    categories: Path | None = None
    exclude: tuple[str, ...] = ()

    @property
    def usual_name(self) -> str:
        name = as_unicode(self.folder.resolve().name)
        endings = "|".join(map(re.escape, ARCHIVES))
        return re.sub(f"(?i)(?<=.)({endings})$", "", name) if self.folder.is_file() else name

    def subjects(self) -> Sequence[str]:
        """Each becomes a run. It fails if a folder is no study, and does not open an archive."""
        from tellwhy.faithfulness.studies.folder import require_study

        return () if self.folder.is_file() else require_study(self.folder)

    def __call__(self, progress: Tracker) -> "ImportedStudy":
        from tellwhy.faithfulness.studies.archive import unpacked
        from tellwhy.faithfulness.studies.folder import require_study
        from tellwhy.faithfulness.studies.importing import import_study

        with unpacked(self.folder, progress) as folder:
            require_study(folder)  # before a project is made for it
            with Project(self.path, create=True) as project:
                return import_study(
                    project,
                    folder,
                    name=as_unicode(self.name or "").strip() or self.usual_name,
                    categories=self.categories,
                    exclude=self.exclude,
                    progress=progress,
                )
