"""`add`, `datasets` and `questions`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tellwhy.cli.common import (
    PATH,
    dataset_option,
    json_option,
    print_json,
    print_table,
    project_argument,
    say,
)
from tellwhy.cli.running import run_quickly
from tellwhy.datasets.answer_key import ANSWER_FORMS
from tellwhy.errors import TellwhyError
from tellwhy.formatting import count, letter

if TYPE_CHECKING:
    from tellwhy.operations.data import ReadFile
    from tellwhy.project.records import Question


@click.command()
@project_argument
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option("--name", help="Put all the files in one dataset of this name.")
@click.option(
    "--map",
    "mappings",
    metavar="FIELD=COLUMN",
    multiple=True,
    help="The column for text, context, choices (one, or A,B,C), answer, id, scores, right, wrong, "
    "premise, hypothesis, content, request, response_a, response_b, conversation_a or "
    "conversation_b. An empty COLUMN means none.",
)
@click.option("--choices", metavar="A,B", help="The same choices for every question, as Yes,No.")
@click.option(
    "--template", metavar="TEXT", help='Build each question from columns: "{name} asks. Approve?"'
)
@click.option("--label-order", metavar="A,B", help="What the answers 0, 1 and so on stand for.")
@click.option("--shuffle", is_flag=True, help="Put each question's choices in a seeded order.")
@click.option(
    "--answer-form",
    type=click.Choice(ANSWER_FORMS),
    help="How answers are written, if the file leaves it open. Index counts from 0, number from 1.",
)
@click.option("--part", metavar="NAME", help="Read only this sheet, split or list of the file.")
@click.option("--encoding", metavar="NAME", help="Such as cp1252, if it is detected wrongly.")
@click.option(
    "--separator", metavar="MARK", help="Such as ; or tab, or none for one column of a CSV file."
)
@click.option("--header/--no-header", default=None, help="Whether the first row names the columns.")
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
    from tellwhy.arguments import as_list
    from tellwhy.operations.data import AddQuestions, ReadingOptions

    if any("=" not in mapping for mapping in mappings):
        raise TellwhyError("Write --map as FIELD=COLUMN, for example --map text=prompt.")
    options |= {key: as_list(options[key]) for key in ("choices", "label_order")}
    reading = ReadingOptions(dict(mapping.split("=", 1) for mapping in mappings), **options)
    outcome = run_quickly(AddQuestions(path, files, reading, name, skip_invalid))
    if as_json:
        print_json(outcome.as_json())
        return
    for file in outcome.files:
        _print_reading(file)
    for one in outcome.datasets:
        known = f" {one.already_present:,} were already there." if one.already_present else ""
        say(f'Added {count(one.added, "question")} to "{one.dataset}".{known}')
    if outcome.skipped:
        say(f"Skipped {count(len(outcome.skipped), 'invalid row')}.")


def _print_reading(file: "ReadFile") -> None:
    say(f"{file.name} is read as:")
    rows = file.columns | ({"left over": ", ".join(file.unused)} if file.unused else {})
    for field, columns in rows.items():
        say(f"  {field:{max(map(len, rows))}}  {columns}")
    if file.first:
        say("\nIts first question, with * on the right answer if it has one:")
        _print_question(file.first)


def _print_question(question: "Question") -> None:
    say(f"[{question.id}]\n{question.text}")
    for index, choice in enumerate(question.choices):
        mark = "  *" if index == question.answer else ""
        say(f"  ({letter(index)}) {choice}{mark}")
    say()


@click.command()
@project_argument
@click.option(
    "--delete",
    metavar="NAME",
    help="Delete this dataset with its concepts, runs and discoveries, unless people worked on it.",
)
@click.option("--rename", metavar="OLD NEW", nargs=2, help="Give a dataset another name.")
@json_option
def datasets(path: Path, delete: str | None, rename: tuple[str, str] | None, as_json: bool) -> None:
    """List a project's datasets, or delete or rename one."""
    from tellwhy.operations.data import ChangeDatasets

    outcome = run_quickly(ChangeDatasets(path, delete, rename))
    if as_json:
        print_json(outcome.as_json())
    elif outcome.deleted:
        say(f'Deleted dataset "{delete}", with {outcome.deleted.contents}.')
    elif rename:
        say(f'Renamed dataset "{rename[0]}" to "{outcome.renamed}".')
    elif outcome.datasets:
        print_table(
            ["Dataset", "Questions", "Runs", "Discoveries", "Protected work"],
            (
                [
                    one.dataset,
                    f"{one.questions:,}",
                    ", ".join(one.runs),
                    ", ".join(one.discoveries),
                    one.protected_work,
                ]
                for one in outcome.datasets
            ),
        )
    else:
        say("The project has no questions. Add some with `tellwhy add`.")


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
        _print_question(question)
