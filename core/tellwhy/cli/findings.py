"""`findings`."""

from pathlib import Path
from typing import Any

import click

from tellwhy.cli.common import json_option, note, print_json, project_argument, run_option
from tellwhy.cli.running import run_quickly


@click.command()
@project_argument
@run_option
@click.option(
    "--confirm", metavar="ID", multiple=True, help="You have read this finding, and it holds."
)
@click.option(
    "--dismiss",
    metavar="ID",
    multiple=True,
    help="Leave it out of the counts, comparisons and the report's findings.",
)
@click.option("--take-out", is_flag=True, help="Also leave a dismissed one's edit out of CE and F.")
@click.option(
    "--reopen", metavar="ID", multiple=True, help="Take back the decision, and a taking out."
)
@click.option(
    "--annotate", metavar="ID", multiple=True, help="Give it the note, and decide nothing."
)
@click.option("--note", metavar="TEXT", help="Your note on the findings that you name.")
@click.option(
    "--remap",
    metavar="ID",
    multiple=True,
    help="Mend its faulty edit by remapping the options. The responses are kept.",
)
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
