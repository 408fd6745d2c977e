"""`discover`."""

from pathlib import Path
from typing import Any

import click

from tellwhy.cli.common import dataset_option, json_option, print_json, project_argument


@click.command()
@project_argument
@click.option("--model", metavar="MODEL", help="The subject: the model to probe.")
@click.option(
    "--auxiliary", metavar="MODEL", help="Names the patterns.  [default: measured features do]"
)
@click.option("--run", metavar="NAME", help="The discovery to start or resume.")
@dataset_option
@click.option("--questions", metavar="N", type=int, help="The most to probe.  [default: 20000]")
@click.option("--hold-out", metavar="SHARE", type=float, help="Kept for `debias`.  [default: 0.25]")
@click.option(
    "--answer-with",
    type=click.Choice(["letter", "text"]),
    help="How the subject names an option. Text suits models below 1B.  [default: letter]",
)
@click.option("--seed", type=int, help="For holding out and sampling.  [default: 0]")
@click.option("--tau", type=float, help="The least cosine of a pair.")
@click.option("--tau-p", type=float, help="The most probability that an error gave the answer.")
@click.option("--mu", type=float, help="How alike two elements must be to enter a bias vector.")
@click.option("--eps", type=float, help="DBSCAN's radius.")
@click.option("--min-samples", metavar="N", type=int, help="DBSCAN's least neighbours.")
@click.option("--partners", metavar="N", type=int, help="The most pairs a question is in.")
@click.option("--components", metavar="N", type=int, help="Principal components to cluster in.")
@click.option("--drop", metavar="N", type=int, help="Strongest directions to take out first.")
@click.option("--raw-cosine", is_flag=True, default=None, help="Do not centre the hidden states.")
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
    from tellwhy.project.bias_records import Controls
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
