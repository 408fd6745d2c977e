"""The two ways in which a command runs an operation."""

from typing import TYPE_CHECKING, TypeVar

from tellwhy.cli.common import note

if TYPE_CHECKING:
    from tellwhy.jobs.serving import Task

Result = TypeVar("Result")


def run_quickly(operation: "Task[Result]") -> Result:
    """In this process and with no progress, for what needs no model."""
    from tellwhy.jobs.in_process import run_here

    return run_here(operation, quiet=True, tell=note)


def run_watched(operation: "Task[Result]") -> Result:
    """In a worker, with its progress on standard error."""
    from tellwhy.cli.watching import watch

    return watch(operation)
