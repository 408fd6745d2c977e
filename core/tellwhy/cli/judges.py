"""`judges`: their quality, a second judge, and changing the judge."""

from pathlib import Path

import click

from tellwhy.cli.common import json_option, note, print_json, project_argument, run_option, say
from tellwhy.errors import TellwhyError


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
    from tellwhy.cli.watching import watch
    from tellwhy.faithfulness.judging.stage import use_judge
    from tellwhy.jobs.tasks import SecondJudgeTask
    from tellwhy.project import Project
    from tellwhy.report.as_json.audits import failures_as_json, review_as_json
    from tellwhy.report.as_text import review as review_sentences
    from tellwhy.report.as_text.audits import failure_lines
    from tellwhy.review.explanations import RunExplanations
    from tellwhy.review.quality import summarise_review, warnings_about_review

    if reviewed_only and add is None:
        raise TellwhyError("--reviewed-only limits a second judge. Name one with --add MODEL.")
    with Project(path) as project:
        chosen, calls, failed = project.runs.resolve(run), 0, []
        if add is not None:
            outcome = watch(SecondJudgeTask(project.path, chosen.name, add, reviewed_only))
            calls, failed = outcome.model_calls, outcome.failed
        if use is not None:
            with project.model_job_lock():
                chosen = use_judge(project, chosen, use)
        review = summarise_review(RunExplanations(project, chosen))
    if as_json:
        made = {"run": chosen.name, "model_calls": calls, "failed": failures_as_json(failed)}
        print_json(made | review_as_json(review))
        return
    for line in failure_lines(failed):
        note(line)
    say(f'Run "{chosen.name}" is judged by {chosen.settings.judge}.')
    say(f"{review_sentences.tally(review)}.")
    for line in review_sentences.quality(review):
        say(line)
    for warning in warnings_about_review(review):
        say(f"Note: {warning}")
