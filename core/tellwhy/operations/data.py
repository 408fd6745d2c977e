"""Bringing questions and studies into a project."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellwhy.datasets.adding import FileReader
from tellwhy.datasets.adding import ReadingOptions as ReadingOptions
from tellwhy.datasets.columns import Columns
from tellwhy.datasets.importing import Added, add_questions, join_files
from tellwhy.errors import TellwhyError
from tellwhy.jobs.tracker import Tracker
from tellwhy.project import Project
from tellwhy.project.records import Question

if TYPE_CHECKING:
    from tellwhy.faithfulness.studies.importing import ImportedStudy

_MOST_SHOWN = 500
_PROBLEMS_TOLD = 10

_previewing = FileReader(can_ask=True)


@dataclass(frozen=True)
class Previewed:
    """The first questions and problems, of `size` and `problem_count`. `error` stops the import."""

    columns: list[str] = field(default_factory=list)
    parts: tuple[str, ...] = ()
    found: Columns | None = None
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
        try:
            found = self.options.columns_of(table)
            reading = _previewing.read(self.file, self.options, progress)
            chosen = self.options.select(reading.questions) if reading.questions else []
        except TellwhyError as error:
            notes = [*table.notes]
            return Previewed(table.columns, table.parts, found, notes=notes, error=error.in_window)
        return Previewed(
            columns=table.columns,
            parts=table.parts,
            found=found,
            questions=list(chosen[:_MOST_SHOWN]),
            size=len(chosen),
            problems=reading.problems[:_MOST_SHOWN],
            problem_count=len(reading.problems),
            notes=reading.notes,
        )


@dataclass(frozen=True)
class AddedQuestions:
    datasets: list[Added]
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
        skipped, notes = [], []
        for given in self.files:
            file = given if given.name else given.resolve()
            reading = reader.read(file, self.options, progress)
            if not self.skip_invalid:
                reading.require_valid()
            for line in [*reading.notes, *reading.problems[:_PROBLEMS_TOLD]]:
                progress.observe(line)
            skipped += reading.problems
            notes += reading.notes
            dataset = file.stem if self.name is None else self.name
            read.setdefault(dataset, []).append(reading.questions)
        chosen = {dataset: self.options.select(join_files(own)) for dataset, own in read.items()}
        with Project(self.path, create=not self.previewed) as project:
            project.require_sound()
            with project.transaction():
                added = [
                    add_questions(project, name, own, progress) for name, own in chosen.items()
                ]
        return AddedQuestions(added, skipped, notes)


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
class ImportStudy:
    path: Path
    folder: Path
    name: str | None = None
    categories: Path | None = None
    exclude: tuple[str, ...] = ()

    def subjects(self) -> Sequence[str]:
        """Each becomes a run. It fails if the folder is no study, and reads only its names."""
        from tellwhy.faithfulness.studies.folder import require_study

        return require_study(self.folder)

    def __call__(self, progress: Tracker) -> "ImportedStudy":
        from tellwhy.faithfulness.studies.importing import import_study

        self.subjects()  # before a project is made for it
        with Project(self.path, create=True) as project:
            return import_study(
                project,
                self.folder,
                name=self.name,
                categories=self.categories,
                exclude=self.exclude,
                progress=progress,
            )
