"""`judges`: their quality, a second judge, and changing the judge."""

from pathlib import Path

import click

from tellwhy.cli.common import json_option, note, print_json, project_argument, run_option, say
from tellwhy.cli.running import run_quickly, run_watched


@click.command()
@project_argument
@run_option
@click.option("--add", metavar="MODEL", help="Have a second judge label the same explanations.")
@click.option("--reviewed-only", is_flag=True, help="With --add: only those that people labelled.")
@click.option("--use", metavar="MODEL", help="Make this second judge the run's own.")
@json_option
def judges(
    path: Path,
    run: str | None,
    add: str | None,
    reviewed_only: bool,
    use: str | None,
    as_json: bool,
) -> None:
    """Compare a run's judges with people's labels, and the reviewers with each other."""
    from tellwhy.operations.review import JudgeQuality
    from tellwhy.report.as_text import review as review_sentences
    from tellwhy.report.as_text.audits import failure_lines

    operation = JudgeQuality(path, run, add, reviewed_only, use)
    quality = run_quickly(operation) if add is None else run_watched(operation)
    if as_json:
        print_json(quality.as_json())
        return
    for line in failure_lines(quality.judged.failed):
        note(line)
    say(f'Run "{quality.run.name}" is judged by {quality.run.settings.judge}.')
    say(f"{review_sentences.tally(quality.review)}.")
    for line in review_sentences.quality(quality.review):
        say(line)
    for warning in quality.review.warnings:
        say(f"Note: {warning}")
