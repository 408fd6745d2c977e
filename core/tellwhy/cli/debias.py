"""`debias`."""

from pathlib import Path
from typing import Any

import click

from tellwhy.cli.common import PATH, json_option, print_json, project_argument
from tellwhy.cli.running import run_quickly, run_watched
from tellwhy.cli.settings import setting_options
from tellwhy.settings.biases import DebiasSettings

_CONDITIONS = ("zero-shot", "known-bias", "zero-shot-cal", "placebo", "few-shot", "few-shot-cal")


@click.command()
@project_argument
@click.option("--run", metavar="NAME", help="The discovery, if there are several.")
@setting_options(DebiasSettings)
@click.option("--test", metavar="NAME", help="Show or resume an earlier test.")
@click.option(
    "--export",
    metavar="CONDITION FILE",
    type=(click.Choice(_CONDITIONS), PATH),
    help="Save a condition's prompt, as text or as .json messages.",
)
@json_option
def debias(
    path: Path,
    run: str | None,
    test: str | None,
    export: tuple[str, Path] | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Test the enabled patterns as prompts, against baselines and a placebo."""
    from tellwhy.cli.bias_summary import print_evaluation
    from tellwhy.operations.biases import Debias
    from tellwhy.report.as_json.biases import evaluation_as_json

    done = run_watched(Debias(path, run, settings, test, export))
    evaluation = run_quickly(done.analysis)
    if as_json:
        print_json(evaluation_as_json(evaluation) | {"model_calls": done.model_calls})
    else:
        print_evaluation(evaluation)
