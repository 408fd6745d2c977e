"""`add` and `questions`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from tellwhy.cli.common import (
    PATH,
    dataset_option,
    json_option,
    note,
    print_json,
    project_argument,
    say,
)
from tellwhy.datasets.answer_key import ANSWER_FORMS, AnswerForm
from tellwhy.errors import TellwhyError
from tellwhy.wording import count, letter

_PROBLEMS_SHOWN = 10


@click.command()
@project_argument
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option("--name", help="Put all the files in one dataset of this name.")
@click.option(
    "--map",
    "mappings",
    metavar="FIELD=COLUMN",
    multiple=True,
    help="The column for text, context, choices, answer or id. Choices may be A,B,C.",
)
@click.option(
    "--answer-form",
    type=click.Choice(ANSWER_FORMS),
    help="How answers are written, if the file leaves it open. Index counts from 0, number from 1.",
)
@click.option("--part", metavar="NAME", help="Read only this sheet, split or list of the file.")
@click.option("--encoding", metavar="NAME", help="Such as cp1252, if it is detected wrongly.")
@click.option("--skip-invalid", is_flag=True, help="Leave out bad rows, and list them.")
@click.option("--sample", metavar="N", type=click.IntRange(1), help="Add N questions per dataset.")
@click.option("--stratify", metavar="FIELD", multiple=True, help="Sample evenly over this field.")
@click.option("--seed", type=int, default=0, show_default=True, help="The sample's seed.")
@json_option
def add(
    path: Path,
    files: tuple[Path, ...],
    name: str | None,
    mappings: tuple[str, ...],
    answer_form: AnswerForm | None,
    part: str | None,
    encoding: str | None,
    skip_invalid: bool,
    sample: int | None,
    stratify: tuple[str, ...],
    seed: int,
    as_json: bool,
) -> None:
    """Copy questions into a project, for any of the three tasks.

    A FILE is CSV, TSV, XLSX, JSON, JSONL, Parquet or Arrow, gzipped or not, or a folder that
    Hugging Face's save_to_disk wrote.
    """
    from tellwhy.datasets.importing import add_questions, join_files, select_questions
    from tellwhy.datasets.reading import read_questions
    from tellwhy.project import Project
    from tellwhy.project.records import Question

    if stratify and sample is None:
        raise TellwhyError("--stratify shapes a sample. Add --sample N.")
    if any("=" not in mapping for mapping in mappings):
        raise TellwhyError("Write --map as FIELD=COLUMN, for example --map text=prompt.")
    columns = dict(mapping.split("=", 1) for mapping in mappings)
    read: dict[str, list[Sequence[Question]]] = {}
    skipped, notes = [], []
    for file in files:
        file = file if file.name else file.resolve()
        reading = read_questions(file, columns, answer_form, part=part, encoding=encoding)
        if not skip_invalid:
            reading.require_valid()
        for line in [*reading.notes, *reading.problems[:_PROBLEMS_SHOWN]]:
            note(line)
        skipped += reading.problems
        notes += reading.notes
        read.setdefault(file.stem if name is None else name, []).append(reading.questions)
    chosen = {
        key: select_questions(join_files(own), sample, seed, stratify) for key, own in read.items()
    }
    with Project(path, create=True) as project:
        project.require_sound()
        with project.transaction():
            results = [add_questions(project, dataset, own) for dataset, own in chosen.items()]
    if as_json:
        added = sum(result.added for result in results)
        keys = ("dataset", "added", "already_present")
        datasets = [{key: getattr(result, key) for key in keys} for result in results]
        print_json({"added": added, "datasets": datasets, "skipped": skipped, "notes": notes})
        return
    for result in results:
        known = f" {result.already_present:,} were already there." * bool(result.already_present)
        say(f'Added {count(result.added, "question")} to "{result.dataset}".{known}')
    if skipped:
        say(f"Skipped {count(len(skipped), 'invalid row')}.")


@click.command()
@project_argument
@dataset_option
@json_option
def questions(path: Path, dataset: str | None, as_json: bool) -> None:
    """List a project's questions, in the order of their files."""
    from tellwhy.project import Project

    with Project(path) as project:
        store = project.questions
        names = store.datasets() if dataset is None else [store.resolve_dataset(dataset)]
        listed = [question for name in names for question in store.of_dataset(name)]
    if as_json:
        print_json([_as_json(question) for question in listed])
        return
    for question in listed:
        say(f"[{question.id}]\n{question.text}")
        for index, choice in enumerate(question.choices):
            say(f"  ({letter(index)}) {choice}{'  *' * (index == question.answer)}")
        say()


def _as_json(question: Any) -> dict[str, Any]:
    keys = ("id", "text", "choices", "answer", "dataset", "metadata")
    return {key: getattr(question, key) for key in keys} | {
        "group": question.group_key,
        "task": question.task_type,
    }
