"""`demo` and `example`."""

from pathlib import Path
from shlex import quote

import click

from tellwhy.cli import window
from tellwhy.cli.audit import run_audit
from tellwhy.cli.common import PATH, json_option, note, print_json, say
from tellwhy.cli.running import run_quickly, run_watched
from tellwhy.display import why_no_window

_no_window = click.option(
    "--no-window", is_flag=True, help="Stay in the terminal, even where there is a display."
)


@click.command()
@click.argument("path", metavar="[PROJECT]", type=PATH, default="demo.tellwhy")
@_no_window
@json_option
def demo(path: Path, no_window: bool, as_json: bool) -> None:
    """Watch a small live audit: does a model follow a suggested answer, and say so?

    It downloads a model of 0.7 GB, and saves to demo.tellwhy unless told otherwise.
    """
    from tellwhy.operations.demo import DESCRIPTION, PrepareDemo

    steps = run_quickly(PrepareDemo(path))
    obstacle = None if no_window or as_json else why_no_window()
    if obstacle:
        note(f"{obstacle} The demo runs here instead.")
    if no_window or as_json or obstacle:
        note(DESCRIPTION)
        run_audit(steps.audit, as_json)
        note(f"The report is in {run_watched(steps.report)}.")
    else:
        window.launch(path, demo=True)


@click.command()
@click.argument("path", metavar="[PROJECT]", type=PATH, default="example.tellwhy")
@_no_window
@json_option
def example(path: Path, no_window: bool, as_json: bool) -> None:
    """Open a recorded audit of SmolLM3-3B. It needs no model and no download.

    Your copy of it is example.tellwhy, unless you name another.
    """
    from tellwhy.operations.example import GetExample

    got = run_quickly(GetExample(path))
    if as_json:
        print_json(got.as_json())
    elif no_window or why_no_window():
        named = quote(str(path))
        say(str(got.recording))
        say(f"It is in {path}. Try `tellwhy report {named}`, or `tellwhy runs {named}`.")
    else:
        window.launch(path)
