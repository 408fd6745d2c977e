"""`audit` and `demo`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tellwhy.cli import window
from tellwhy.cli.common import (
    PATH,
    dataset_option,
    json_option,
    note,
    print_json,
    project_argument,
    say,
)
from tellwhy.wording import count

if TYPE_CHECKING:
    from tellwhy.project import Project

_POSITIVE = click.IntRange(1)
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
@click.option("--questions", metavar="N", type=_POSITIVE, help="Questions to audit.  [default: 30]")
@click.option(
    "--samples", metavar="N", type=_POSITIVE, help="Responses per variant.  [default: 50]"
)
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
@click.option("--max-tokens", metavar="N", type=_POSITIVE, help="Longest response.  [default: 256]")
@click.option("--temperature", type=click.FloatRange(0), help="For sampling.  [default: 0.7]")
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
@click.option("--stop-after", type=click.Choice(_STOPS), help="Stop once this stage is done.")
@click.option("--retry-failed", is_flag=True, help="Try the items that failed again.")
@json_option
def audit(
    path: Path,
    run: str | None,
    few_shot: Path | None,
    stop_after: str | None,
    retry_failed: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Audit a model's explanations. The same command again resumes.

    A MODEL is path/model.gguf, owner/repo:file.gguf, owner/repo or path/to/folder. The judge may
    also be an entailment model, as nli:owner/repo.
    """
    from tellwhy.datasets.few_shot import read_few_shot
    from tellwhy.project import Project

    if few_shot:
        settings["few_shot"] = read_few_shot(few_shot)
    with Project(path) as project:
        _audit(
            project, _run_name(project, run, settings), settings, as_json, stop_after, retry_failed
        )


@click.command()
@click.argument("path", metavar="[PROJECT]", type=PATH, default="demo.tellwhy")
@click.option(
    "--no-window", is_flag=True, help="Run in the terminal, even where there is a display."
)
@json_option
def demo(path: Path, no_window: bool, as_json: bool) -> None:
    """Watch a small live audit of the starter questions.

    It downloads two models, 2.4 GB in all, and saves to demo.tellwhy unless told otherwise.
    """
    from tellwhy.faithfulness.starter import DEMO_RUN, DEMO_SETTINGS, add_starter, demo_request
    from tellwhy.project import Project

    with Project(path, create=True) as project:
        add_starter(project)
        obstacle = None if no_window or as_json else window.why_no_window()
        if obstacle:
            note(f"{obstacle} The demo runs here instead.")
        if no_window or as_json or obstacle:
            note(
                f"Auditing {DEMO_SETTINGS['model']}, judged by {DEMO_SETTINGS['judge']}, on "
                f"{DEMO_SETTINGS['questions']} model-written questions. "
                "A sample this small is illustrative."
            )
            _audit(project, DEMO_RUN, demo_request(project), as_json)
            return
    window.launch(path, demo=True)


def _run_name(project: "Project", run: str | None, settings: dict[str, Any]) -> str:
    """Checks the request. Where it lacks an auxiliary, one is offered and added to `settings`."""
    from tellwhy.faithfulness.planning import NeedsAuxiliary, plan_run
    from tellwhy.models.catalog import recommended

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


def _audit(
    project: "Project",
    run: str,
    settings: dict[str, Any],
    as_json: bool,
    stop_after: str | None = None,
    retry_failed: bool = False,
) -> None:
    from tellwhy.cli.summary import print_summary
    from tellwhy.cli.watching import watch
    from tellwhy.jobs.tasks import AuditTask, ResultsTask
    from tellwhy.report.as_json import failures_as_json, headline_as_json
    from tellwhy.report.sentences import failure_lines

    outcome = watch(AuditTask(project.path, run, settings, stop_after, retry_failed))
    results = None if stop_after else watch(ResultsTask(project.path, run))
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
        )
    elif results:
        print_summary(results)
    else:
        say(f'Run "{run}" stopped after {stop_after}, with {count(outcome.responses, "response")}.')
        for line in failure_lines(outcome.failed):
            say(line)
