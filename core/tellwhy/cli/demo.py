"""`demo`."""

from pathlib import Path

import click

from tellwhy.cli import window
from tellwhy.cli.audit import run_audit
from tellwhy.cli.common import PATH, json_option, note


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
    from tellwhy.cli.watching import watch
    from tellwhy.faithfulness.starter import DEMO_RUN, DEMO_SETTINGS, add_starter, demo_request
    from tellwhy.jobs.experiment_tasks import ReportTask
    from tellwhy.jobs.tasks import AuditTask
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
            run_audit(AuditTask(project.path, DEMO_RUN, demo_request(project)), as_json)
            note(f"The report is in {watch(ReportTask(path, path.with_suffix('.html')))}.")
            return
    window.launch(path, demo=True)
