"""`demo`."""

from pathlib import Path

import click

from tellwhy.cli import window
from tellwhy.cli.audit import run_audit
from tellwhy.cli.common import PATH, json_option, note
from tellwhy.cli.running import run_quickly, run_watched
from tellwhy.display import why_no_window


@click.command()
@click.argument("path", metavar="[PROJECT]", type=PATH, default="demo.tellwhy")
@click.option(
    "--no-window", is_flag=True, help="Run in the terminal, even where there is a display."
)
@json_option
def demo(path: Path, no_window: bool, as_json: bool) -> None:
    """Watch a small live audit of the starter questions.

    It downloads a model of 0.7 GB, and saves to demo.tellwhy unless told otherwise.
    """
    from tellwhy.operations.example import DESCRIPTION, PrepareExample

    steps = run_quickly(PrepareExample(path))
    obstacle = None if no_window or as_json else why_no_window()
    if obstacle:
        note(f"{obstacle} The demo runs here instead.")
    if no_window or as_json or obstacle:
        note(DESCRIPTION)
        run_audit(steps.audit, as_json)
        note(f"The report is in {run_watched(steps.report)}.")
    else:
        window.launch(path, demo=True)
