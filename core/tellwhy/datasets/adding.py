"""Reading files of questions as a user asks, the same for the command line and the window."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path

from tellwhy.datasets.answer_key import ANSWER_FORMS, AnswerForm
from tellwhy.datasets.columns import Columns, find_columns
from tellwhy.datasets.importing import select_questions
from tellwhy.datasets.reading import Reading, questions_from
from tellwhy.datasets.tables import Table, read_table
from tellwhy.errors import TellwhyError
from tellwhy.progress import Progress
from tellwhy.project.records import Question
from tellwhy.settings.declaring import AT_MOST, Limit

SAMPLE = AT_MOST
SAMPLE_SEED = Limit(-(2**128), 2**128)  # it is only hashed, so it need not fit in 64 bits


@dataclass(frozen=True)
class ReadingOptions:
    mapping: Mapping[str, str] = field(default_factory=dict)
    answer_form: AnswerForm | None = None
    part: str | None = None
    encoding: str | None = None
    sample: int | None = None
    stratify: Sequence[str] = ()
    seed: int = 0

    def validate(self) -> None:
        sample, seed = self.sample, self.seed
        if sample is not None and not (isinstance(sample, Integral) and SAMPLE.allows(sample)):
            raise SAMPLE.error("sample")
        if isinstance(seed, int | float) and not SAMPLE_SEED.allows(seed):
            raise SAMPLE_SEED.error("seed")
        if self.stratify and sample is None:
            raise TellwhyError("--stratify shapes a sample. Add --sample N.")
        if self.answer_form not in (None, *ANSWER_FORMS):
            raise TellwhyError(f"--answer-form is one of {', '.join(ANSWER_FORMS)}.")

    def columns_of(self, table: Table) -> Columns:
        return find_columns(table.path.name, table.columns, self.mapping)

    def select(self, questions: Sequence[Question]) -> Sequence[Question]:
        return select_questions(questions, self.sample, self.seed, self.stratify)


class FileReader:
    """It keeps the last file, so that other options for it cost only what they change.

    One that `can_ask` leaves it to the user whether integers count from 0 or from 1.
    """

    def __init__(self, *, can_ask: bool) -> None:
        self._can_ask = can_ask
        self._tables: dict[object, Table] = {}
        self._readings: dict[object, Reading] = {}

    def table(self, file: Path, options: ReadingOptions, progress: Progress) -> Table:
        if (key := (file, options.part, options.encoding)) not in self._tables:
            self._tables.clear()
            self._readings.clear()
            self._tables[key] = read_table(
                file, part=options.part, encoding=options.encoding, progress=progress
            )
        return self._tables[key]

    def read(self, file: Path, options: ReadingOptions, progress: Progress) -> Reading:
        table = self.table(file, options, progress)
        columns, form = options.columns_of(table), options.answer_form
        if (columns, form) not in self._readings:
            self._readings.clear()
            self._readings[columns, form] = questions_from(
                table, columns, form, progress, self._can_ask
            )
        return self._readings[columns, form]
