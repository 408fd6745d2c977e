"""`results`."""

from pathlib import Path

import click

from tellwhy.cli.common import json_option, print_json, project_argument, run_option
from tellwhy.cli.running import run_quickly


@click.command()
@project_argument
@run_option
@json_option
def results(path: Path, run: str | None, as_json: bool) -> None:
    """Show a run's faithfulness, its findings, and each concept's CE and EE."""
    from tellwhy.cli.experiment_summary import print_pattern_test
    from tellwhy.cli.rules import print_rules_test
    from tellwhy.cli.summary import print_concepts, print_summary
    from tellwhy.operations.audit import ComputeResults
    from tellwhy.report.as_json.audits import results_as_json

    computed = run_quickly(ComputeResults(path, run))
    if as_json:
        print_json(results_as_json(computed))
    elif computed.rules:
        print_rules_test(computed)
    elif computed.run.settings.pattern:
        print_concepts(computed)
        print_pattern_test(computed)
    else:
        print_concepts(computed)
        print_summary(computed)
