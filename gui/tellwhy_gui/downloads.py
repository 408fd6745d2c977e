"""Asking before a model is downloaded."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtWidgets import QWidget

from tellwhy.formatting import file_size
from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.jobs.tasks import CheckModelsTask
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import confirm
from tellwhy_gui.widgets.notices import Banner


def with_models(
    parent: QWidget, session: Session, names: Sequence[str], error: Banner, then: Callable[[], None]
) -> None:
    """Go on once the models are known to exist, and the user has agreed to any download."""

    def checked(outcome: Outcome) -> None:
        if isinstance(outcome, Failed):
            error.say(outcome.message, outcome.details)
        elif isinstance(outcome, Finished) and may_download(parent, outcome.result):
            then()

    session.require_idle()
    session.model_job.start(CheckModelsTask(tuple(names), session.loader), checked)


def may_download(parent: QWidget, sizes: Mapping[str, int]) -> bool:
    listed = "\n".join(f"{name}: {file_size(size)}" for name, size in sizes.items())
    text = f"These models are not on this machine yet:\n\n{listed}"
    return not listed or confirm(parent, "Download from Hugging Face?", text, "Download")
