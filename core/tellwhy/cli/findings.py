"""`findings`."""

from pathlib import Path
from typing import Any

import click

from tellwhy.cli.common import json_option, note, print_json, project_argument, run_option
from tellwhy.cli.running import run_quickly


def _ids(name: str, help: str) -> Any:
    return click.option(name, metavar="ID", multiple=True, help=help)


@click.command()
@project_argument
@run_option
@_ids("--confirm", "You have read this finding, and it holds.")
@_ids("--dismiss", "Leave it out of the counts, comparisons and the report's findings.")
@click.option("--take-out", is_flag=True, help="Also leave a dismissed one's edit out of CE and F.")
@_ids("--reopen", "Take back whatever was decided on it.")
@_ids("--annotate", "Give it the note, and decide nothing.")
@click.option("--note", metavar="TEXT", help="Your note on the findings that you name.")
@_ids("--remap", "Mend its faulty edit by remapping the options. The responses are kept.")
@click.option("--undo", is_flag=True, help="Take back your last step.")
@click.option("--category", metavar="NAME", help="List only this category's.")
@click.option(
    "--status", metavar="NAME", help="Only the open, confirmed, dismissed, doubtful or stale ones."
)
@click.option("--author", metavar="NAME", help="Who decides.  [default: your login]")
@json_option
def findings(path: Path, as_json: bool, **options: Any) -> None:
    """List a run's findings, and confirm, dismiss or annotate them."""
    from tellwhy.cli.summary import print_findings
    from tellwhy.operations.findings import TriageFindings

    found = run_quickly(TriageFindings(path, **options))
    if as_json:
        print_json(found.as_json())
        for line in found.done:
            note(line)
    else:
        print_findings(found)
