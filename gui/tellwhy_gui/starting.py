"""Starting an operation from a page, and telling the user what stands in its way."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtWidgets import QWidget

from tellwhy.errors import TellwhyError
from tellwhy.formatting import file_size
from tellwhy.jobs.events import Failed, Finished, Outcome, Result
from tellwhy.jobs.serving import Task
from tellwhy.operations.audit import RunOperation
from tellwhy.operations.model_work import Check, Checked, Work
from tellwhy.operations.queue import Enqueue, QueueState
from tellwhy_gui.job import Job
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import confirm, inform
from tellwhy_gui.widgets.notices import Banner


def check_then(
    parent: QWidget,
    session: Session,
    operation: Work,
    error: Banner,
    then: Callable[[Work], None],
    job: Job | None = None,
) -> None:
    """`then` gets the operation with its plan, once the user has agreed to any download."""
    checking = job or session.model_job

    def checked(outcome: Outcome[Checked[Work]]) -> None:
        if isinstance(outcome, Failed):
            error.say(outcome.for_window, outcome.details)
        elif checking.cancelling:  # a check is too short to notice that for itself
            return
        elif isinstance(outcome, Finished) and may_download(parent, outcome.result.downloads):
            then(outcome.result.operation)

    if checking.running:
        raise TellwhyError("Another job is running. Wait for it, or cancel it.")
    error.say("")
    checking.start(Check(operation), checked)


def enqueue(
    parent: QWidget,
    session: Session,
    operation: RunOperation[Any],
    error: Banner,
    then: Callable[[], None],
) -> None:
    """In the worker for files, so that it can be done while a model is at work."""

    def stored(outcome: Outcome[QueueState]) -> None:
        if isinstance(outcome, Failed):
            error.say(outcome.for_window, outcome.details)
        elif isinstance(outcome, Finished):
            session.queued.emit()
            session.notify_data_changed()
            then()

    def store(checked: RunOperation[Any]) -> None:
        session.file_job.start(Enqueue(checked), stored)

    check_then(parent, session, operation, error, store, session.file_job)


def start_on_file(
    parent: QWidget,
    session: Session,
    operation: Task[Result],
    title: str,
    then: Callable[[Result], None],
) -> None:
    """For an import or an export. `title` heads the message if it fails."""
    if session.file_job.running:
        inform(parent, title, "Another file is being imported or exported. Wait for it.")
    else:
        session.file_job.start(operation, or_inform(parent, title, then))


def or_inform(
    parent: QWidget, title: str, then: Callable[[Result], None]
) -> Callable[[Outcome[Result]], None]:
    def ended(outcome: Outcome[Result]) -> None:
        if isinstance(outcome, Finished):
            then(outcome.result)
        elif isinstance(outcome, Failed):
            inform(parent, title, outcome.for_window)

    return ended


def may_download(parent: QWidget, sizes: Mapping[str, int]) -> bool:
    listed = "\n".join(f"{name}: {file_size(size)}" for name, size in sizes.items())
    text = f"These models are not on this machine yet:\n\n{listed}"
    return not listed or confirm(parent, "Download from Hugging Face?", text, "Download")
