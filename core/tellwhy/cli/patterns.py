"""`patterns`."""

from pathlib import Path
from typing import Any

import click

from tellwhy.cli.common import json_option, print_json, project_argument, say
from tellwhy.cli.running import run_quickly, run_watched


@click.command()
@project_argument
@click.option("--run", metavar="NAME", help="The discovery, if there are several.")
@click.option("--add", metavar="TEXT", multiple=True, help="Add a pattern of your own.")
@click.option("--reword", metavar="ID TEXT", type=(int, str), multiple=True, help="Reword one.")
@click.option("--merge", metavar="ID,ID", help="Put one pattern in the place of several.")
@click.option("--enable", metavar="ID", type=int, multiple=True, help="Put it in the prompt.")
@click.option("--disable", metavar="ID", type=int, multiple=True, help="Leave it out.")
@click.option("--restore", metavar="ID N", type=(int, int), help="Go back to its revision N.")
@click.option("--reinduce", metavar="CLUSTER", help="Have this cluster read again.")
@click.option("--history", is_flag=True, help="List every revision, of retired patterns too.")
@click.option("--prompt", is_flag=True, help="Show the prompt that the enabled patterns make.")
@click.option("--author", metavar="NAME", help="Who edits.  [default: your login]")
@json_option
def patterns(path: Path, merge: str | None, prompt: bool, as_json: bool, **edits: Any) -> None:
    """List and edit a discovery's patterns."""
    from tellwhy.cli.bias_summary import print_patterns
    from tellwhy.operations.biases import EditPatterns

    merged = [] if merge is None else [part.strip() for part in merge.split(",")]
    operation = EditPatterns(path, merge=merged, **edits)
    listed = run_quickly(operation) if operation.reinduce is None else run_watched(operation)
    if as_json:
        print_json(listed.as_json())
    elif prompt:
        say(listed.prompt)
    else:
        print_patterns(listed.patterns, operation.history)
