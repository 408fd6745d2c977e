"""`discover`."""

from pathlib import Path
from typing import Any

import click

from tellwhy.cli.common import json_option, print_json, project_argument
from tellwhy.cli.settings import setting_options
from tellwhy.settings.biases import Controls, DiscoverySettings


@click.command()
@project_argument
@click.option("--run", metavar="NAME", help="The discovery to start or resume.")
@setting_options(DiscoverySettings)
@click.option(
    "--auxiliary", metavar="MODEL", help="Names the patterns.  [default: measured features do]"
)
@setting_options(Controls)
@click.option("--automatic", is_flag=True, help="Forget the controls that were set before.")
@click.option("--no-patterns", is_flag=True, help="Stop once the clusters are found.")
@click.option("--retry-failed", is_flag=True, help="Try the questions that failed again.")
@json_option
def discover(
    path: Path,
    run: str | None,
    auxiliary: str | None,
    automatic: bool,
    no_patterns: bool,
    retry_failed: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Find the shortcuts behind a model's errors. The same command again resumes.

    The controls from --tau on are taken from the data unless given, and changing one needs no
    new probing.
    """
    from tellwhy.cli.bias_summary import print_discovery
    from tellwhy.cli.watching import watch
    from tellwhy.jobs.bias_tasks import DiscoverTask, MapTask
    from tellwhy.jobs.tracker import Tracker
    from tellwhy.project import Project
    from tellwhy.report.as_json.biases import discovery_as_json

    given = {
        name: value for name in Controls.model_fields if (value := settings.pop(name)) is not None
    }
    controls = (dict(Controls()) if automatic else {}) | given
    with Project(path) as project:
        done = watch(
            DiscoverTask(
                project.path, run, settings, auxiliary, controls, not no_patterns, retry_failed
            )
        )
        found = MapTask(project.path, done.name)(Tracker())
        patterns = project.patterns.of(found.run.id)
    if as_json:
        print_json(discovery_as_json(found, patterns) | {"model_calls": done.model_calls})
    else:
        print_discovery(found, patterns)
