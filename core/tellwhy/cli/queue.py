"""`queue`, and the flag that puts a run in it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tellwhy.cli.common import json_option, print_json, project_argument, say
from tellwhy.cli.running import run_quickly, run_watched

if TYPE_CHECKING:
    from tellwhy.operations.audit import RunOperation
    from tellwhy.operations.queue import QueueState

queue_option = click.option("--queue", is_flag=True, help="Leave it for `tellwhy queue --start`.")


@click.command()
@project_argument
@click.option("--start", is_flag=True, help="Do them in turn. One that fails stops no other.")
@click.option("--remove", metavar="RUN", help="Take a run out of the queue.")
@json_option
def queue(path: Path, start: bool, remove: str | None, as_json: bool) -> None:
    """List the runs that wait, or do them. After an interruption, the same command goes on."""
    from tellwhy.operations.queue import EditQueue, WorkThrough

    state = run_quickly(EditQueue(path, remove))
    if start:
        state = WorkThrough(path).by(run_quickly, run_watched)
    _print(state, as_json)
    if start and state.queued:
        raise click.exceptions.Exit(1)


def enqueue(operation: "RunOperation[Any]", as_json: bool) -> None:
    from tellwhy.operations.queue import Enqueue

    _print(run_watched(Enqueue(operation)), as_json)


def _print(state: "QueueState", as_json: bool) -> None:
    if as_json:
        print_json(state.as_json())
        return
    for name in state.done:
        say(f'Run "{name}" is done. `tellwhy results --run` shows it.')
    for one in state.queued:
        say(f'Run "{one.run}" ' + (f"failed: {one.failure}" if one.failure else "waits."))
    if not (state.queued or state.done):
        say("The queue is empty. Add to it with --queue on `audit` or `test-rules`.")
