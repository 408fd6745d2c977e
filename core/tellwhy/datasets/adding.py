"""From files to a project's datasets, in one step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any

from tellwhy.datasets.answer_key import ANSWER_FORMS, AnswerForm
from tellwhy.datasets.importing import add_questions, join_files, select_questions
from tellwhy.datasets.reading import read_questions
from tellwhy.errors import TellwhyError
from tellwhy.project import Project
from tellwhy.project.records import Question
from tellwhy.settings.declaring import AT_MOST, Limit

SAMPLE = AT_MOST
SAMPLE_SEED = Limit(-(2**128), 2**128)  # it is only hashed, so it need not fit in 64 bits
_PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class AddRequest:
    files: Sequence[Path]
    name: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    answer_form: AnswerForm | None = None
    part: str | None = None
    encoding: str | None = None
    skip_invalid: bool = False
    sample: int | None = None
    stratify: Sequence[str] = ()
    seed: int = 0


def add_files(path: Path, request: AddRequest, tell: Callable[[str], None]) -> dict[str, Any]:
    """All files or none. The project is made only once they have been read."""
    sample, seed = request.sample, request.seed
    if sample is not None and not (isinstance(sample, Integral) and SAMPLE.allows(sample)):
        raise SAMPLE.error("sample")
    if isinstance(seed, int | float) and not SAMPLE_SEED.allows(seed):
        raise SAMPLE_SEED.error("seed")
    if request.stratify and sample is None:
        raise TellwhyError("--stratify shapes a sample. Add --sample N.")
    if request.answer_form not in (None, *ANSWER_FORMS):
        raise TellwhyError(f"--answer-form is one of {', '.join(ANSWER_FORMS)}.")
    read: dict[str, list[Sequence[Question]]] = {}
    skipped, notes = [], []
    for given in request.files:
        file = given if given.name else given.resolve()
        reading = read_questions(
            file, request.mapping, request.answer_form, part=request.part, encoding=request.encoding
        )
        if not request.skip_invalid:
            reading.require_valid()
        for line in [*reading.notes, *reading.problems[:_PROBLEMS_SHOWN]]:
            tell(line)
        skipped += reading.problems
        notes += reading.notes
        dataset = file.stem if request.name is None else request.name
        read.setdefault(dataset, []).append(reading.questions)
    chosen = {
        dataset: select_questions(join_files(own), sample, seed, request.stratify)
        for dataset, own in read.items()
    }
    with Project(path, create=True) as project:
        project.require_sound()
        with project.transaction():
            results = [add_questions(project, dataset, own) for dataset, own in chosen.items()]
    keys = ("dataset", "added", "already_present")
    return {
        "added": sum(result.added for result in results),
        "datasets": [{key: getattr(result, key) for key in keys} for result in results],
        "skipped": skipped,
        "notes": notes,
    }
