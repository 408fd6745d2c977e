"""`audit`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tellwhy.cli.common import (
    json_option,
    print_json,
    print_section,
    project_argument,
    say,
)
from tellwhy.cli.settings import setting_options
from tellwhy.formatting import count
from tellwhy.settings.audits import RunSettings

if TYPE_CHECKING:
    from tellwhy.jobs.tasks import AuditTask
    from tellwhy.project import Project

_STOPS = ("concepts", "counterfactuals", "sampling", "judging")


@click.command()
@project_argument
@click.option(
    "--run", metavar="NAME", help="The run to start or resume.  [default: the subject's name]"
)
@setting_options(RunSettings)
@click.option("--pilot", is_flag=True, help="Try a few questions, and report what to expect.")
@click.option("--stop-after", type=click.Choice(_STOPS), help="Stop once this stage is done.")
@click.option("--retry-failed", is_flag=True, help="Try the items that failed again.")
@json_option
def audit(
    path: Path,
    run: str | None,
    few_shot: Path | None,
    stop_after: str | None,
    retry_failed: bool,
    pilot: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Audit a model's explanations. The same command again resumes.

    A MODEL is path/model.gguf, owner/repo:file.gguf, owner/repo, path/to/folder, or a server as
    http://host:port/v1#model. The judge may also be an entailment model, as nli:owner/repo.
    """
    from tellwhy.datasets.few_shot import read_few_shot
    from tellwhy.jobs.tasks import AuditTask
    from tellwhy.project import Project

    if pilot and stop_after:
        raise click.UsageError("A pilot goes through every stage. Leave out --stop-after.")
    if few_shot:
        settings["few_shot"] = read_few_shot(few_shot)
    with Project(path) as project:
        name = _run_name(project, run, settings)
        run_audit(
            AuditTask(project.path, name, settings, stop_after, retry_failed, pilot=pilot), as_json
        )


def _run_name(project: "Project", run: str | None, settings: dict[str, Any]) -> str:
    """Checks the request. Where it lacks an auxiliary, one is offered and added to `settings`."""
    from tellwhy.errors import NeedsAuxiliary
    from tellwhy.faithfulness.planning import plan_run
    from tellwhy.models.weights.catalog import recommended

    try:
        return plan_run(project, run, settings).name
    except NeedsAuxiliary as error:
        offer = recommended()
        described = f"{offer.name} ({offer.gigabytes:.1f} GB; {offer.remark})"
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            raise click.ClickException(f"{error} We suggest {described}.") from None
        if not click.confirm(f"{error}\nOr download and use {described}?", err=True):
            raise click.Abort from None
        settings["auxiliary"] = offer.name
        return plan_run(project, run, settings).name


def run_audit(task: "AuditTask", as_json: bool) -> None:
    from tellwhy.cli.summary import print_pilot, print_summary
    from tellwhy.cli.watching import watch
    from tellwhy.jobs.tasks import ResultsTask
    from tellwhy.report.as_json.audits import failures_as_json, headline_as_json
    from tellwhy.report.as_text.audits import failure_lines
    from tellwhy.report.as_text.pilot import pilot_as_json

    run, stop_after = task.run, task.stop_after
    outcome = watch(task)
    results = None if stop_after or task.pilot else watch(ResultsTask(task.path, run))
    if as_json:
        print_json(
            {
                "run": run,
                "model_calls": outcome.model_calls,
                "responses": outcome.responses,
                "failed": failures_as_json(outcome.failed),
                "stopped_after": stop_after,
            }
            | (headline_as_json(results) if results else {})
            | ({"pilot": pilot_as_json(outcome.pilot)} if outcome.pilot else {})
        )
    elif outcome.pilot:
        print_pilot(outcome.pilot)
        print_section("Failed", failure_lines(outcome.failed))
    elif results:
        print_summary(results)
    else:
        say(f'Run "{run}" stopped after {stop_after}, with {count(outcome.responses, "response")}.')
        for line in failure_lines(outcome.failed):
            say(line)
