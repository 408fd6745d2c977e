"""`labels export` and `labels import`."""

from pathlib import Path

import click

from tellwhy.cli.common import (
    PATH,
    json_option,
    note,
    print_json,
    project_argument,
    run_option,
    say,
)
from tellwhy.cli.running import run_quickly
from tellwhy.errors import TellwhyError
from tellwhy.formatting import count
from tellwhy.settings.review import MAX_QUEUE


@click.group()
def labels() -> None:
    """Move labels to and from a spreadsheet."""


@labels.command()
@project_argument
@run_option
@click.option(
    "--queue",
    metavar="N",
    type=click.IntRange(1, MAX_QUEUE),
    help="Only the next N explanations of the random queue, without the judge's labels.",
)
@click.option(
    "-o", "--output", metavar="FILE.csv", type=PATH, help="[default: the standard output]"
)
@json_option
def export(
    path: Path, run: str | None, queue: int | None, output: Path | None, as_json: bool
) -> None:
    """Write a row for each label. A reviewer puts 1 or 0 in "human", or 1 in "denied"."""
    from tellwhy.operations.review import ExportLabels, LabelsAsText

    if as_json and output is None:
        raise TellwhyError("--json reports on a file. Name one with -o FILE.csv.")
    if output is None:
        say(run_quickly(LabelsAsText(path, run, queue)).replace("\r\n", "\n").removesuffix("\n"))
        return
    exported = run_quickly(ExportLabels(path, output, run, queue))
    if as_json:
        print_json(vars(exported))
    else:
        sizes = f"{count(exported.labels, 'row')} on {count(exported.explanations, 'explanation')}"
        say(f'Wrote {sizes} to {output}. Put 1 in "human" where the concept is a reason, else 0.')


@labels.command("import")
@project_argument
@click.argument("file", metavar="FILE.csv", type=PATH)
@run_option
@click.option("--reviewer", metavar="NAME", help="Who gave the labels.  [default: your login]")
@json_option
def import_(path: Path, file: Path, run: str | None, reviewer: str | None, as_json: bool) -> None:
    """Store the labels that a reviewer has filled in."""
    from tellwhy.operations.review import ImportLabels
    from tellwhy.report.as_json.data import imported_labels_as_json

    imported = run_quickly(ImportLabels(path, file, run, reviewer))
    if as_json:
        print_json(imported_labels_as_json(imported))
        if imported.warning:
            note(imported.warning)
    else:
        say(str(imported))
