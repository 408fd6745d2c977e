"""`add` and `questions`."""

from pathlib import Path
from typing import Any

import click

from tellwhy.cli.common import PATH, dataset_option, json_option, print_json, project_argument, say
from tellwhy.cli.running import run_quickly
from tellwhy.datasets.answer_key import ANSWER_FORMS
from tellwhy.errors import TellwhyError
from tellwhy.formatting import count, letter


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
@click.option("--sample", metavar="N", type=int, help="Add N questions per dataset.")
@click.option("--stratify", metavar="FIELD", multiple=True, help="Sample evenly over this field.")
@click.option("--seed", type=int, default=0, show_default=True, help="The sample's seed.")
@json_option
def add(
    path: Path,
    files: tuple[Path, ...],
    name: str | None,
    mappings: tuple[str, ...],
    skip_invalid: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Copy questions into a project, for any of the three tasks.

    A FILE is CSV, TSV, XLSX, JSON, JSONL, Parquet or Arrow, gzipped or not, or a folder that
    Hugging Face's save_to_disk wrote.
    """
    from tellwhy.operations.data import AddQuestions, ReadingOptions

    if any("=" not in mapping for mapping in mappings):
        raise TellwhyError("Write --map as FIELD=COLUMN, for example --map text=prompt.")
    reading = ReadingOptions(dict(mapping.split("=", 1) for mapping in mappings), **options)
    outcome = run_quickly(AddQuestions(path, files, reading, name, skip_invalid))
    if as_json:
        print_json(outcome.as_json())
        return
    for one in outcome.datasets:
        known = f" {one.already_present:,} were already there." if one.already_present else ""
        say(f'Added {count(one.added, "question")} to "{one.dataset}".{known}')
    if outcome.skipped:
        say(f"Skipped {count(len(outcome.skipped), 'invalid row')}.")


@click.command()
@project_argument
@dataset_option
@json_option
def questions(path: Path, dataset: str | None, as_json: bool) -> None:
    """List a project's questions, in the order of their files."""
    from tellwhy.operations.data import ListQuestions
    from tellwhy.report.as_json.data import question_as_json

    listed = run_quickly(ListQuestions(path, dataset))
    if as_json:
        print_json([question_as_json(question) for question in listed])
        return
    for question in listed:
        say(f"[{question.id}]\n{question.text}")
        for index, choice in enumerate(question.choices):
            mark = "  *" if index == question.answer else ""
            say(f"  ({letter(index)}) {choice}{mark}")
        say()
