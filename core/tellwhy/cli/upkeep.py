"""`runs`, `copy`, `recover` and `doctor`."""

import platform
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tellwhy import __version__
from tellwhy.cli import window
from tellwhy.cli.common import PATH, json_option, print_json, print_table, project_argument, say
from tellwhy.errors import TellwhyError, recover_command
from tellwhy.formatting import count

if TYPE_CHECKING:
    from tellwhy.jobs.checkup import Check
    from tellwhy.project.backups.keeper import Coverage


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
    from tellwhy.project import Project

    with Project(path) as project:
        if delete is not None:
            with project.model_job_lock():
                project.runs.delete(project.runs.resolve(delete))
        listed = [
            {
                "run": run.name,
                "model": run.settings.model,
                "dataset": run.settings.dataset,
                "questions": len(run.question_ids),
                "responses": project.responses.totals(run.id).stored,
            }
            for run in project.runs.all()
        ]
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
    from tellwhy.project import Project

    with Project(path) as project:
        project.save_copy(target)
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
    from tellwhy.cli.watching import watch
    from tellwhy.jobs.file_tasks import RecoverTask
    from tellwhy.report.as_text.recovery import recovery_as_json, recovery_sentences

    recovery = watch(RecoverTask(path, output))
    if as_json:
        print_json(recovery_as_json(recovery))
    else:
        say("\n".join(recovery_sentences(recovery)))


@click.command()
@click.argument("path", metavar="[PROJECT]", type=PATH, required=False)
@json_option
def doctor(path: Path | None, as_json: bool) -> None:
    """Check the back ends, the devices, the window's libraries and a project. Changes nothing."""
    checks = [*_installation(), *(_project(path) if path else ())]
    healthy = all(check.state != "broken" for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": [*map(asdict, checks)]})
    else:
        print_table(["Check", "State", "Detail"], ([*vars(check).values()] for check in checks))
    sys.exit(not healthy)


def _installation() -> Iterator["Check"]:
    from functools import partial

    from tellwhy.cli.watching import watch
    from tellwhy.crash_log import log_path
    from tellwhy.jobs.checkup import PARTS, Check, check_part
    from tellwhy.models.weights.memory_needs import this_machine

    system = f"Python {platform.python_version()} on {platform.platform()}"
    yield Check("tellwhy", "ok", f"{__version__}, {system}")
    yield Check("devices", "ok", f"{platform.machine()} CPU. {this_machine()}")
    for name in PARTS:
        try:
            yield watch(partial(check_part, name))  # in a worker, since a bad build can crash
        except TellwhyError as error:
            yield Check(name, "broken", str(error).partition(". ")[0])
    missing, obstacle = window.missing_qt_library(), window.why_no_window()
    yield Check("qt", "absent" if missing else "ok", missing or "Its libraries load.")
    yield Check("window", "absent" if obstacle else "ok", obstacle or "It can open.")
    yield Check("log", "ok", str(log_path()))


def _project(path: Path) -> Iterator["Check"]:
    from tellwhy.jobs.checkup import Check
    from tellwhy.project.integrity import examine

    found = examine(path)
    for problem in found.problems:
        yield Check("project", "broken", problem)
    if found.damaged:
        remedy = f"{recover_command(path)} makes a sound project from it and its backups."
        yield Check("project", "broken", remedy)
    if not found.problems:
        held = (count(n, name.replace("_", " ")[:-1]) for name, n in found.counts.items())
        access = ", read-only" * found.read_only
        yield Check("project", "ok", f"Sound, format {found.format}{access}: {', '.join(held)}.")
        yield _backups(path, found.backups)


def _backups(path: Path, coverage: "Coverage | None") -> "Check":
    from tellwhy.jobs.checkup import Check
    from tellwhy.project.backups.folder import Folder

    if coverage and coverage.ahead:
        detail = (
            "They hold decisions that the project lacks, so it may be an older copy. "
            f"{recover_command(path)} gives them back."
        )
    elif coverage and coverage.decisions and coverage.output:
        return Check("backups", "ok", f"Up to date, in {Folder(path).path}.")
    elif coverage and coverage.damaged:
        detail = (
            "They are damaged or cut short, though the project is not. They are made anew when "
            "it is next changed, or in the window."
        )
    elif coverage and coverage.decisions:
        detail = (
            "They hold every decision, but not the latest questions or model output. The next "
            "job copies those, if the disk has room."
        )
    else:
        detail = "None are up to date. They are made when it is next changed, or in the window."
    return Check("backups", "absent", detail)
