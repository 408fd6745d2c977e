"""`import-study`."""

from pathlib import Path

import click

from tellwhy.cli.common import PATH, json_option, note, print_json, project_argument, say
from tellwhy.cli.running import run_watched

_PROBLEMS_SHOWN = 50


@click.command("import-study")
@project_argument
@click.argument("folder", type=PATH)
@click.option(
    "--categories", metavar="FILE", type=PATH, help="Maps fine categories to coarse ones."
)
@click.option("--exclude", metavar="ID", multiple=True, help="Leave out this question.")
@click.option("--name", help="The dataset's name.  [default: the folder's]")
@json_option
def import_study(
    path: Path,
    folder: Path,
    categories: Path | None,
    exclude: tuple[str, ...],
    name: str | None,
    as_json: bool,
) -> None:
    """Import an output folder of the "Walk the Talk?" code, as a run for each model in it.

    FOLDER may also be a tar or zip archive of one.
    """
    from tellwhy.operations.data import ImportStudy
    from tellwhy.report.as_json.data import study_as_json

    study = run_watched(ImportStudy(path, folder, name, categories, exclude))
    for problem in study.problems[:_PROBLEMS_SHOWN]:
        note(problem.reason)
    if study.problems[_PROBLEMS_SHOWN:]:
        note("`tellwhy results` lists the rest.")
    if as_json:
        print_json(study_as_json(study))
    else:
        say(str(study))
