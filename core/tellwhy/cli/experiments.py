"""`test-pattern`, `fix`, `adopt` and `compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from tellwhy.cli.common import (
    json_option,
    print_json,
    project_argument,
    run_option,
    say,
)
from tellwhy.cli.settings import setting_options
from tellwhy.settings.audits import PatternEdit, RunSettings

if TYPE_CHECKING:
    from tellwhy.jobs.tasks import AuditOutcome, Planner

_discovery_option = click.option("--discovery", metavar="NAME", help="Whose patterns are meant.")
_TEST_SETTINGS = {
    "dataset": "The dataset, if there are several.",
    "model": "The subject.  [default: the one that showed it]",
    "auxiliary": "Finds and edits the pattern.",
    "judge": "Reads the explanations.  [default: the auxiliary]",
    "questions": "How many to test on.  [default: 30]",
    "samples": "Responses per variant.  [default: 50]",
} | dict.fromkeys(["order", "answer_with", "max_tokens", "temperature", "seed"], "As for audit.")


@click.command("test-pattern")
@project_argument
@click.argument("pattern")
@_discovery_option
@click.option("--run", metavar="NAME", help="The test's name.")
@click.option(
    "--edit",
    "pattern_edit",
    type=click.Choice(get_args(PatternEdit)),
    help="How the pattern is edited.  [default: from its wording]",
)
@setting_options(RunSettings, only=_TEST_SETTINGS)
@json_option
def test_pattern(
    path: Path, pattern: str, discovery: str | None, run: str | None, as_json: bool, **settings: Any
) -> None:
    """Test on held-out questions whether a pattern moves the answers, and whether it is admitted.

    PATTERN is a phrase, such as "option order", or a number from `tellwhy patterns`.
    """
    from tellwhy.cli.experiment_summary import print_pattern_test
    from tellwhy.cli.watching import watch
    from tellwhy.experiments.planning import PatternTest
    from tellwhy.jobs.tasks import ResultsTask
    from tellwhy.report.as_json.experiments import pattern_test_as_json

    outcome = _audit(path, PatternTest(pattern, discovery, run, settings))
    results = watch(ResultsTask(path, outcome.run))
    if as_json:
        print_json(pattern_test_as_json(results) | _work(outcome))
    else:
        print_pattern_test(results)


@click.command()
@project_argument
@run_option
@click.option(
    "--pattern", "patterns", metavar="TEXT", multiple=True, help="Say that it is irrelevant."
)
@_discovery_option
@click.option("--general", is_flag=True, help="Use the ready-made instruction against bias.")
@click.option("--instruction", metavar="TEXT", default="", help="Use your own instruction.")
@click.option("--name", help="The second audit's name.  [default: RUN-fixed]")
@json_option
def fix(path: Path, as_json: bool, **request: Any) -> None:
    """Audit a run again under a debiasing prompt, and say what that removed or only concealed.

    By default the prompt names the run's own pattern, or else the discovery's enabled ones.
    """
    from tellwhy.cli.experiment_summary import print_contrast
    from tellwhy.cli.watching import watch
    from tellwhy.experiments.planning import Fix
    from tellwhy.jobs.experiment_tasks import CompareTask
    from tellwhy.project import Project
    from tellwhy.report.as_json.experiments import contrast_as_json

    outcome = _audit(path, Fix(**request))
    with Project(path) as project:
        base = project.runs.resolve(outcome.run).settings.fix_of
    (pair,) = watch(CompareTask(path, [base, outcome.run])).contrasts
    if as_json:
        print_json(contrast_as_json(pair) | _work(outcome))
    else:
        print_contrast(pair)


@click.command()
@project_argument
@click.argument("question")
@click.argument("concept")
@run_option
@click.option("--author", metavar="NAME", help="Who adopts it.  [default: your login]")
@json_option
def adopt(
    path: Path, question: str, concept: str, run: str | None, author: str | None, as_json: bool
) -> None:
    """Make a hidden finding a pattern, to test on other questions and to fix."""
    from tellwhy.errors import TellwhyError
    from tellwhy.experiments.patterns import adopt_finding
    from tellwhy.faithfulness.results.computing import compute_results
    from tellwhy.project import Project
    from tellwhy.review.reviewers import default_reviewer, reviewer_name

    with Project(path) as project:
        results = compute_results(project, project.runs.resolve(run))
        named = {(f.question_id, f.concept.concept.name.casefold()): f for f in results.findings}
        if not (finding := named.get((question, concept.casefold()))):
            raise TellwhyError(
                f'There is no finding on "{concept}" in question {question}. '
                "`tellwhy results --json` lists the findings."
            )
        by = reviewer_name(author or default_reviewer())
        text = adopt_finding(project, results.run, finding, by).text
    if as_json:
        print_json({"pattern": text})
    else:
        say(f'"{text}" is a pattern now. Test it with `tellwhy test-pattern`.')


@click.command()
@project_argument
@click.argument("names", metavar="[RUN...]", nargs=-1)
@json_option
def compare(path: Path, names: tuple[str, ...], as_json: bool) -> None:
    """Set runs side by side, each against the first. With none named, all of them."""
    from tellwhy.cli.experiment_summary import print_comparison
    from tellwhy.cli.watching import watch
    from tellwhy.jobs.experiment_tasks import CompareTask
    from tellwhy.report.as_json.experiments import comparison_as_json

    comparison = watch(CompareTask(path, names))
    if as_json:
        print_json(comparison_as_json(comparison))
    else:
        print_comparison(comparison)


def _audit(path: Path, planner: "Planner") -> "AuditOutcome":
    from tellwhy.cli.watching import watch
    from tellwhy.jobs.tasks import AuditTask

    outcome: AuditOutcome = watch(AuditTask(path, "", {}, planner=planner))
    return outcome


def _work(outcome: "AuditOutcome") -> dict[str, Any]:
    from tellwhy.report.as_json.audits import failures_as_json

    return {"model_calls": outcome.model_calls, "failed": failures_as_json(outcome.failed)}
