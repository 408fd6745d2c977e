"""`patterns`."""

from pathlib import Path

import click

from tellwhy.cli.common import json_option, print_json, project_argument, say
from tellwhy.errors import TellwhyError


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
def patterns(
    path: Path,
    run: str | None,
    add: tuple[str, ...],
    reword: tuple[tuple[int, str], ...],
    merge: str | None,
    enable: tuple[int, ...],
    disable: tuple[int, ...],
    restore: tuple[int, int] | None,
    reinduce: str | None,
    history: bool,
    prompt: bool,
    author: str | None,
    as_json: bool,
) -> None:
    """List and edit a discovery's patterns."""
    from tellwhy.bias.debiasing.previews import preview_patterns
    from tellwhy.bias.patterns import PatternEditor, pattern_number
    from tellwhy.cli.bias_summary import print_patterns
    from tellwhy.cli.watching import watch
    from tellwhy.jobs.bias_tasks import ReinduceTask
    from tellwhy.project import Project
    from tellwhy.report.as_json.biases import pattern_as_json
    from tellwhy.review.reviewers import default_reviewer, reviewer_name

    merged = [part.strip() for part in merge.split(",")] if merge is not None else []
    if not all(part.isdecimal() for part in merged):
        raise TellwhyError("Write --merge as ids with commas between them, such as 2,5.")
    with Project(path) as project:
        chosen = project.discoveries.resolve(run)
        editor = PatternEditor(project, chosen, reviewer_name(author or default_reviewer()))
        with project.transaction():
            for text in add:
                editor.add(text)
            for key, text in reword:
                editor.reword(key, text)
            if merged:
                editor.merge([pattern_number(part) for part in merged])
            for key in (*enable, *disable):
                editor.set_enabled(key, key not in disable)
            if restore:
                editor.restore(*restore)
        if reinduce is not None:
            watch(ReinduceTask(project.path, chosen.name, reinduce))
        listed = [one for one in project.patterns.of(chosen.id) if history or not one.retired]
        preview = preview_patterns(project, chosen)
    if as_json:
        print_json({"patterns": [pattern_as_json(one) for one in listed], "prompt": preview})
    elif prompt:
        say(preview)
    else:
        print_patterns(listed, history)
