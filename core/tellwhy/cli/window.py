"""Opening the window: the one place where the command line touches the Qt application."""

import os
import sys
from pathlib import Path

import click

from tellwhy.cli.common import PATH
from tellwhy.errors import TellwhyError


@click.command("open")
@click.argument("path", metavar="[PROJECT]", type=PATH, required=False)
def open_window(path: Path | None = None) -> None:
    """Open the window."""
    if path:
        from tellwhy.project import Project

        Project(path).close()
    launch(path)


def names_a_project(argument: str) -> bool:
    return argument.endswith(".tellwhy") or Path(argument).is_file()


def has_display() -> bool:
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in {"darwin", "win32"} or any(map(os.environ.get, variables))


def launch(path: Path | None, *, demo: bool = False) -> None:
    if not has_display():
        raise TellwhyError(
            "There is no display to open the window on. `tellwhy --help` lists the commands "
            "that work in a terminal."
        )
    # A plain import statement, so that a frozen build's analysis finds the package.
    from tellwhy_gui.app import run

    sys.exit(run(path, demo=demo))
