"""Running a job in a worker while its progress shows on standard error."""

import time
from typing import cast

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

from tellwhy.cli.common import note
from tellwhy.errors import TellwhyError
from tellwhy.formatting import printable
from tellwhy.jobs.events import Failed, Finished, Result, Status
from tellwhy.jobs.serving import Task
from tellwhy.jobs.worker import Worker

LOG_SECONDS = 10
INTERRUPTED = 130


def watch(task: Task[Result]) -> Result:
    """The task's result. A terminal gets a live bar, and a log gets a line now and then."""
    console = Console(stderr=True, highlight=False, markup=False, emoji=False)
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TextColumn("{task.fields[figures]}", markup=False),
    )
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    logged: tuple[str, float] = ("", 0.0)
    try:
        with Worker() as worker, bar:
            row = bar.add_task("Starting", total=None, figures="")
            worker.submit(task)
            while True:
                for event in worker.poll(timeout=0.2):
                    if isinstance(event, Finished):
                        return cast(Result, event.result)
                    if not isinstance(event, Status):
                        raise _error(event)
                    for sentence in event.observations:
                        console.print(printable(sentence), soft_wrap=True)
                    count = event.count
                    bar.update(row, description=event.title, figures=event.figures)
                    bar.update(row, completed=count.done / count.total if count else 0, total=1.001)
                    due = event.title != logged[0] or time.monotonic() > logged[1] + LOG_SECONDS
                    if due and not console.is_terminal and (event.activity or event.stage):
                        note(event.line)
                        logged = event.title, time.monotonic()
    except KeyboardInterrupt:
        note("Stopped. The same command resumes from what was stored.")
        raise click.exceptions.Exit(INTERRUPTED) from None


def _error(outcome: object) -> TellwhyError:
    return TellwhyError(
        outcome.message if isinstance(outcome, Failed) else "The job was cancelled."
    )
