"""`debias`."""

from pathlib import Path
from typing import Any

import click

from tellwhy.cli.common import PATH, json_option, print_json, project_argument
from tellwhy.cli.settings import setting_options
from tellwhy.errors import TellwhyError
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
    from tellwhy.bias.debiasing.evaluation import evaluate
    from tellwhy.bias.debiasing.previews import export_prompt
    from tellwhy.bias.debiasing.running import plan_test
    from tellwhy.cli.bias_summary import print_evaluation
    from tellwhy.cli.watching import watch
    from tellwhy.jobs.bias_tasks import DebiasTask
    from tellwhy.project import Project
    from tellwhy.report.as_json.biases import evaluation_as_json

    if test is not None and any(value is not None for value in settings.values()):
        raise TellwhyError("A test keeps the settings that it started with. Pass them or --test.")
    with Project(path) as project:
        chosen = project.discoveries.resolve(run)
        if test is None:
            plan = plan_test(project, chosen, settings)
        else:
            plan = project.discoveries.resolve_test(chosen, test).plan
        if export:
            export_prompt(project, chosen, plan, *export)
        done = watch(DebiasTask(project.path, chosen.name, settings, test))
        evaluation = evaluate(project, chosen, project.discoveries.resolve_test(chosen, done.name))
    if as_json:
        print_json(evaluation_as_json(evaluation) | {"model_calls": done.model_calls})
    else:
        print_evaluation(evaluation)
