"""Opening the window: the one place where the command line touches the Qt application."""

import sys
from contextlib import suppress
from pathlib import Path

import click

from tellwhy.cli.common import PATH
from tellwhy.display import why_no_window
from tellwhy.errors import Damaged, TellwhyError


@click.command("open")
@click.argument("path", metavar="[PROJECT]", type=PATH, required=False)
def open_window(path: Path | None = None) -> None:
    """Open the window."""
    if path:
        from tellwhy.project import Project

        with suppress(Damaged):  # the window offers to recover it
            Project(path).close()
    launch(path)


def names_a_project(argument: str) -> bool:
    return argument.endswith(".tellwhy") or Path(argument).is_file()


def launch(path: Path | None, *, demo: bool = False) -> None:
    if reason := why_no_window():
        raise TellwhyError(f"{reason} `tellwhy --help` lists the commands for a terminal.")
    from tellwhy_gui.app import run

    sys.exit(run(path, demo=demo))
