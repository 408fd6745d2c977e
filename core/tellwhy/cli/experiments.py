"""`test-pattern`, `fix`, `adopt` and `compare`."""

from pathlib import Path
from typing import Any, get_args

import click

from tellwhy.cli.common import json_option, print_json, project_argument, run_option, say
from tellwhy.cli.running import run_quickly, run_watched
from tellwhy.cli.settings import setting_options
from tellwhy.settings.audits import PatternEdit, RunSettings

_discovery_option = click.option("--discovery", metavar="NAME", help="Whose patterns are meant.")
_TEST_SETTINGS = {
    "dataset": "The dataset, if there are several.",
    "model": "The subject.  [default: the one that showed it]",
    "auxiliary": "Finds and edits the pattern.",
    "judge": "Reads the explanations.  [default: the auxiliary, or else words]",
    "questions": "How many to test on.  [default: 30]",
    "samples": "Responses per variant.  [default: 50]",
} | dict.fromkeys(
    ["order", "answer_with", "max_tokens", "temperature", "seed", "system", "dtype"],
    "As for audit.",
)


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
@click.option("--rule", metavar="RULE", help="Edit it by this rule: a name, or a TOML file.")
@setting_options(RunSettings, only=_TEST_SETTINGS)
@json_option
def test_pattern(
    path: Path,
    pattern: str,
    discovery: str | None,
    run: str | None,
    rule: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Test on held-out questions whether a pattern moves the answers, and whether it is admitted.

    PATTERN is a phrase, such as "option order", or a number from `tellwhy patterns`.
    """
    from tellwhy.cli.experiment_summary import print_pattern_test
    from tellwhy.operations.experiments import TestPattern
    from tellwhy.report.as_json.experiments import pattern_test_as_json

    outcome = run_watched(TestPattern(path, pattern, discovery, run, settings, rule))
    results = run_watched(outcome.analysis)
    if as_json:
        print_json(pattern_test_as_json(results) | outcome.work_as_json())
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

    By default the prompt names the run's own pattern or rules, or else a discovery's patterns.
    """
    from tellwhy.cli.experiment_summary import print_contrast
    from tellwhy.operations.experiments import Fix
    from tellwhy.report.as_json.experiments import contrast_as_json

    outcome = run_watched(Fix(path, **request))
    pair = run_watched(outcome.analysis)
    if as_json:
        print_json(contrast_as_json(pair) | outcome.work_as_json())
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
    from tellwhy.operations.experiments import Adopt

    adopted = run_quickly(Adopt(path, question, concept, run, author))
    if as_json:
        print_json(vars(adopted))
    else:
        say(f'"{adopted.pattern}" is a pattern now. Test it with `tellwhy test-pattern`.')


@click.command()
@project_argument
@click.argument("names", metavar="[RUN...]", nargs=-1)
@json_option
def compare(path: Path, names: tuple[str, ...], as_json: bool) -> None:
    """Set runs side by side, each against the first. With none named, all of them."""
    from tellwhy.cli.experiment_summary import print_comparison
    from tellwhy.operations.experiments import Compare
    from tellwhy.report.as_json.experiments import comparison_as_json

    comparison = run_watched(Compare(path, names))
    if as_json:
        print_json(comparison_as_json(comparison))
    else:
        print_comparison(comparison)
