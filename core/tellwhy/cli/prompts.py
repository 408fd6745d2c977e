"""`prompts`: seeing and overriding a project's prompt templates."""

from pathlib import Path

import click

from tellwhy.cli.common import PATH, json_option, print_json, project_argument, say
from tellwhy.errors import TellwhyError


@click.command()
@project_argument
@click.argument("name", required=False)
@click.option("--set", "file", metavar="FILE", type=PATH, help="Use this template for new runs.")
@click.option("--reset", is_flag=True, help="Go back to Tellwhy's own template.")
@json_option
def prompts(path: Path, name: str | None, file: Path | None, reset: bool, as_json: bool) -> None:
    """List the prompt templates, or show, set or reset the one called NAME."""
    from tellwhy.datasets.files import read_text
    from tellwhy.faithfulness.judging.template import override_template
    from tellwhy.models.templates import VARIABLES, current_templates
    from tellwhy.project import Project

    if name not in VARIABLES and (name or file or reset):
        raise TellwhyError(f"Name one of the prompts: {', '.join(VARIABLES)}.")
    if file and reset:
        raise TellwhyError("Pass --set or --reset, not both.")
    with Project(path) as project:
        if name and file:
            override_template(project, name, read_text(file))
        elif name and reset:
            project.overrides.remove(name)
        templates, overridden = current_templates(project), project.overrides.all()
    names = [name] if name else list(VARIABLES)
    if as_json:
        print_json(
            [{"name": n, "overridden": n in overridden, "template": templates[n]} for n in names]
        )
    elif name and not (file or reset):
        say(templates[name].rstrip())
    else:
        for one in names:
            say(f"{one:<18}{'overridden' if one in overridden else 'default'}")
