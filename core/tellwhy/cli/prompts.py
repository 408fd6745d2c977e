"""`prompts`: seeing and overriding a project's prompt templates."""

from pathlib import Path

import click

from tellwhy.cli.common import PATH, json_option, print_json, project_argument, say
from tellwhy.cli.running import run_quickly


@click.command()
@project_argument
@click.argument("name", required=False)
@click.option("--set", "file", metavar="FILE", type=PATH, help="Use this template for new runs.")
@click.option("--reset", is_flag=True, help="Go back to Tellwhy's own template.")
@json_option
def prompts(path: Path, name: str | None, file: Path | None, reset: bool, as_json: bool) -> None:
    """List the prompt templates, or show, set or reset the one called NAME."""
    from tellwhy.operations.audit import Prompts

    listed = run_quickly(Prompts(path, name, file, reset))
    if as_json:
        print_json([vars(one) for one in listed])
    elif name and not (file or reset):
        say(listed[0].template.rstrip())
    else:
        for one in listed:
            say(f"{one.name:<18}{'overridden' if one.overridden else 'default'}")
