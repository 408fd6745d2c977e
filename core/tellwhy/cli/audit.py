"""`audit`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tellwhy.cli.common import json_option, print_json, print_section, project_argument, say
from tellwhy.cli.queue import enqueue, queue_option
from tellwhy.cli.running import run_watched
from tellwhy.cli.settings import setting_options
from tellwhy.errors import NeedsAuxiliary
from tellwhy.formatting import count
from tellwhy.settings.audits import STOPS, RunSettings

if TYPE_CHECKING:
    from tellwhy.operations.audit import Audit


@click.command()
@project_argument
@click.option(
    "--run",
    metavar="NAME",
    help="The run to start or resume.  [default: the only one, or else the subject's name]",
)
@setting_options(RunSettings)
@click.option("--pilot", is_flag=True, help="Try a few questions, and report what to expect.")
@click.option("--stop-after", type=click.Choice(STOPS), help="Stop once this stage is done.")
@click.option("--retry-failed", is_flag=True, help="Try the items that failed again.")
@queue_option
@json_option
def audit(
    path: Path,
    run: str | None,
    stop_after: str | None,
    retry_failed: bool,
    pilot: bool,
    queue: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Audit a model's explanations. The same command again resumes.

    A MODEL is path/model.gguf, owner/repo:file.gguf, owner/repo, path/to/folder, or a server as
    http://host:port/v1#model. The judge may also be words, which needs no model, or an entailment
    model, as nli:owner/repo.
    """
    from tellwhy.operations.audit import Audit

    if pilot and stop_after:
        raise click.UsageError("A pilot goes through every stage. Leave out --stop-after.")
    operation = Audit(
        path, run, settings, stop_after=stop_after, retry_failed=retry_failed, pilot=pilot
    )
    try:
        operation = operation.with_plan()
    except NeedsAuxiliary as error:
        operation = replace(operation, settings=settings | {"auxiliary": _offer_auxiliary(error)})
    (enqueue if queue else run_audit)(operation, as_json)


def _offer_auxiliary(error: NeedsAuxiliary) -> str:
    from tellwhy.models.weights.catalog import recommended

    offer = recommended()
    described = f"{offer.name} ({offer.gigabytes:.1f} GB; {offer.remark})"
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise click.ClickException(f"{error} We suggest {described}.") from None
    if not click.confirm(f"{error}\nOr download and use {described}?", err=True):
        raise click.Abort from None
    return offer.name


def run_audit(operation: "Audit", as_json: bool) -> None:
    from tellwhy.cli.rules import print_rules_test
    from tellwhy.cli.summary import print_pilot, print_summary
    from tellwhy.report.as_text.audits import failure_lines

    outcome = run_watched(operation)
    results = run_watched(outcome.analysis) if outcome.analysis else None
    if as_json:
        print_json(outcome.as_json(results))
    elif outcome.pilot:
        print_pilot(outcome.pilot)
        print_section("Failed", failure_lines(outcome.failed))
    elif results and results.rules:
        print_rules_test(results)
    elif results:
        print_summary(results)
    else:
        responses = count(outcome.responses, "response")
        say(f'Run "{outcome.run}" stopped after {outcome.stopped_after}, with {responses}.')
        for line in failure_lines(outcome.failed):
            say(line)
