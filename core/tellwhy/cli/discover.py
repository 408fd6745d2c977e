"""`discover`."""

from pathlib import Path
from typing import Any

import click

from tellwhy.cli.common import json_option, print_json, project_argument
from tellwhy.cli.running import run_watched
from tellwhy.cli.settings import setting_options
from tellwhy.settings.biases import Controls, DiscoverySettings


@click.command()
@project_argument
@click.option("--run", metavar="NAME", help="The discovery to start or resume.")
@setting_options(DiscoverySettings)
@click.option(
    "--auxiliary",
    metavar="MODEL",
    help="Suggests more shortcuts, and finds where a sentence applies.",
)
@click.option("--describe", metavar="TEXT", multiple=True, help="Test a description of your own.")
@setting_options(Controls)
@click.option("--automatic", is_flag=True, help="Forget the controls that were set before.")
@click.option("--no-patterns", is_flag=True, help="Find shortcuts, but write no patterns.")
@click.option("--retry-failed", is_flag=True, help="Try the questions that failed again.")
@json_option
def discover(
    path: Path,
    run: str | None,
    auxiliary: str | None,
    describe: tuple[str, ...],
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
    from tellwhy.operations.biases import Discover

    controls = {name: settings.pop(name) for name in Controls.model_fields}
    operation = Discover(
        path,
        run,
        settings,
        auxiliary,
        controls={name: value for name, value in controls.items() if value is not None},
        automatic=automatic,
        induce=not no_patterns,
        retry_failed=retry_failed,
        describe=describe,
    )
    done = run_watched(operation)
    if as_json:
        print_json(done.as_json() | {"model_calls": done.model_calls})
    else:
        print_discovery(done)
