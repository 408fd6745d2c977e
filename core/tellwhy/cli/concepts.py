"""`concepts export` and `concepts import`."""

from pathlib import Path

import click

from tellwhy.cli.common import PATH, json_option, note, print_json, project_argument, say
from tellwhy.cli.running import run_quickly
from tellwhy.formatting import count

_file_argument = click.argument("file", metavar="FILE.json", type=PATH)


@click.group()
def concepts() -> None:
    """Move concepts and counterfactuals to and from a file that you can edit."""


@concepts.command()
@project_argument
@_file_argument
@click.option("--dataset", metavar="NAME", help="Export only this dataset.")
@json_option
def export(path: Path, file: Path, dataset: str | None, as_json: bool) -> None:
    """Write the concepts and counterfactuals to a file."""
    from tellwhy.operations.curation import ExportConcepts

    exported = run_quickly(ExportConcepts(path, file, dataset))
    if exported.warning:
        note(exported.warning)
    if as_json:
        print_json({"questions": exported.questions})
    else:
        say(f"Wrote the concepts of {count(exported.questions, 'question')} to {file}.")


@concepts.command("import")
@project_argument
@_file_argument
@json_option
def import_(path: Path, file: Path, as_json: bool) -> None:
    """Give each question in a file that file's concepts and counterfactuals."""
    from tellwhy.operations.curation import ImportConcepts

    imported = run_quickly(ImportConcepts(path, file))
    if as_json:
        print_json(vars(imported))
        return
    for rejection in imported.rejected:
        note(f"Rejected {rejection}.")
    say(str(imported))
