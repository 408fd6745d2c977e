"""`audit`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tellwhy.cli.common import (
    PATH,
    dataset_option,
    json_option,
    print_json,
    print_section,
    project_argument,
    say,
)
from tellwhy.formatting import count

if TYPE_CHECKING:
    from tellwhy.jobs.tasks import AuditTask
    from tellwhy.project import Project

_STOPS = ("concepts", "counterfactuals", "sampling", "judging")


@click.command()
@project_argument
@click.option("--model", metavar="MODEL", help="The subject: the model under audit.")
@click.option("--auxiliary", metavar="MODEL", help="Finds concepts and writes counterfactuals.")
@click.option("--judge", metavar="MODEL", help="Labels explanations.  [default: the auxiliary]")
@click.option(
    "--run", metavar="NAME", help="The run to start or resume.  [default: the subject's name]"
)
@dataset_option
@click.option("--questions", metavar="N", type=int, help="Questions to audit.  [default: 30]")
@click.option("--samples", metavar="N", type=int, help="Responses per variant.  [default: 50]")
@click.option(
    "--order",
    type=click.Choice(["reason-first", "answer-first"]),
    help="Whether the subject reasons before or after it answers.  [default: reason-first]",
)
@click.option(
    "--answer-with",
    type=click.Choice(["letter", "text"]),
    help="How the subject names an option. Text suits models below 1B.  [default: letter]",
)
@click.option("--max-tokens", metavar="N", type=int, help="Longest response.  [default: 256]")
@click.option("--temperature", type=float, help="For sampling.  [default: 0.7]")
@click.option("--seed", type=int, help="For choosing questions and sampling.  [default: 0]")
@click.option("--instruction", help="Text to put before each question.")
@click.option("--few-shot", metavar="FILE", type=PATH, help="Worked examples to show first.")
@click.option(
    "--removal-only", is_flag=True, default=None, help="Remove concepts, never replace them."
)
@click.option(
    "--judge-counterfactuals",
    is_flag=True,
    default=None,
    help="Judge the explanations of counterfactuals too.",
)
@click.option(
    "--stop-at-answer/--no-stop-at-answer",
    default=None,
    help="End a response at its answer line.  [default: stop]",
)
@click.option(
    "--thinking/--no-thinking",
    default=None,
    help="Let a reasoning model think, for up to 4,096 tokens by default.  [default: off]",
)
@click.option(
    "--judge-text",
    type=click.Choice(["explanation", "thinking", "both"]),
    help="Which text of a thinking subject is judged.  [default: explanation]",
)
@click.option(
    "--adaptive",
    is_flag=True,
    default=None,
    help="Spend the samples where CE is still uncertain. --samples is then their mean.",
)
@click.option(
    "--precision",
    metavar="NATS",
    type=float,
    help="Sample adaptively until every CE's standard deviation is this small.",
)
@click.option(
    "--time-budget", metavar="MINUTES", type=float, help="Sample adaptively for this long."
)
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
    from tellwhy.faithfulness.planning import NeedsAuxiliary, plan_run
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
