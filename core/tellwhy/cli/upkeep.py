"""`runs`, `copy`, `recover` and `doctor`."""

import sys
from pathlib import Path

import click

from tellwhy.cli.common import PATH, json_option, print_json, print_table, project_argument, say
from tellwhy.cli.running import run_quickly, run_watched


@click.command()
@project_argument
@click.option(
    "--delete",
    metavar="NAME",
    help="Delete this run. Responses that a person reviewed or another run shares are kept.",
)
@json_option
def runs(path: Path, delete: str | None, as_json: bool) -> None:
    """List a project's runs, or delete one."""
    from tellwhy.operations.upkeep import DeleteRun, ListRuns

    if delete is not None:
        run_quickly(DeleteRun(path, delete))
    listed = [vars(run) for run in run_quickly(ListRuns(path))]
    if as_json:
        print_json({"runs": listed, "deleted": delete})
    elif delete is not None:
        say(f'Deleted run "{delete}".')
    elif listed:
        print_table([*map(str.title, listed[0])], ([*map(str, row.values())] for row in listed))
    else:
        say("The project has no runs. Start one with `tellwhy audit`.")


@click.command()
@project_argument
@click.argument("target", metavar="COPY", type=PATH)
@json_option
def copy(path: Path, target: Path, as_json: bool) -> None:
    """Save a whole copy of a project, even while an audit writes to it."""
    from tellwhy.operations.upkeep import Copy

    run_quickly(Copy(path, target))
    print_json({"copy": str(target)}) if as_json else say(f"Saved a copy as {target}.")


@click.command()
@project_argument
@click.option(
    "-o",
    "--output",
    metavar="NEW",
    type=PATH,
    required=True,
    help="The new project, which must not exist.",
)
@json_option
def recover(path: Path, output: Path, as_json: bool) -> None:
    """Make a sound project from a damaged one and its backups, and say what was lost.

    The damaged file is left as it is. PROJECT may also be a folder of backups. The exit status is
    0 whenever a sound project was made, even if it lacks something.
    """
    from tellwhy.operations.upkeep import Recover
    from tellwhy.report.as_json.upkeep import recovery_as_json
    from tellwhy.report.as_text.recovery import recovery_sentences

    recovery = run_watched(Recover(path, output))
    if as_json:
        print_json(recovery_as_json(recovery))
    else:
        say("\n".join(recovery_sentences(recovery)))


@click.command()
@click.argument("path", metavar="[PROJECT]", type=PATH, required=False)
@json_option
def doctor(path: Path | None, as_json: bool) -> None:
    """Check the back ends, the devices, the window's libraries and a project. Changes nothing."""
    from tellwhy.operations.checkup import Doctor

    checkup = run_quickly(Doctor(path, apart=run_watched))
    if as_json:
        print_json(checkup.as_json())
    else:
        rows = ([check.name, check.state, check.detail] for check in checkup.checks)
        print_table(["Check", "State", "Detail"], rows)
    sys.exit(not checkup.ok)
