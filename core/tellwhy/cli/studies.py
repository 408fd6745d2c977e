"""`import-study`."""

from pathlib import Path

import click

from tellwhy.cli.common import PATH, json_option, note, print_json, project_argument, say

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
    """Import an output folder of the "Walk the Talk?" code, as a run for each model in it."""
    from tellwhy.cli.watching import watch
    from tellwhy.faithfulness.studies.folder import require_study
    from tellwhy.jobs.tasks import ImportStudyTask
    from tellwhy.project import Project
    from tellwhy.report.as_json.audits import failures_as_json

    require_study(folder)
    with Project(path, create=True) as project:
        study = watch(ImportStudyTask(project.path, folder, name, categories, exclude))
    for problem in study.problems[:_PROBLEMS_SHOWN]:
        note(problem.reason)
    if study.problems[_PROBLEMS_SHOWN:]:
        note("`tellwhy results` lists the rest.")
    if as_json:
        print_json(
            {
                "dataset": study.dataset,
                "questions": study.questions,
                "runs": [{"run": run, "responses": size} for run, size in study.runs.items()],
                "excluded": study.excluded,
                "failed": failures_as_json(study.problems),
            }
        )
    else:
        say(str(study))
