"""What the page's parts share: making edits in the user's name, and telling everyone."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation import history
from tellwhy.faithfulness.curation.history import Receipt
from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.operations.curation import Regenerate
from tellwhy.project import Project
from tellwhy.project.records import Counterfactual
from tellwhy_gui.session import Session

Edit = Callable[[Project, str], Receipt]
"""An edit, waiting for its project and its author."""

SETTLE_MILLISECONDS = 1200


class Curator(QObject):
    edited = Signal(object)
    refused = Signal(str, str)

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        # The edit itself is saved at once. The other pages, which refit, follow after a burst.
        self._settling = QTimer(self, interval=SETTLE_MILLISECONDS, singleShot=True)
        self._settling.timeout.connect(self._tell_the_others)
        session.project_changed.connect(self._settling.stop)

    @property
    def project(self) -> Project:
        return self.session.project

    def make(self, edit: Edit) -> None:
        """Raises what the edit does, for a dialog that can show it in place."""
        self._announce(edit(self.project, self.session.reviewer))

    def attempt(self, edit: Edit) -> bool:
        try:
            self.make(edit)
        except TellwhyError as error:
            self.refused.emit(error.in_window, "")
            return False
        return True

    def preview(self, edit: Edit) -> Receipt:
        return history.preview(self.project, lambda: edit(self.project, self.session.reviewer))

    def flush(self) -> None:
        if self._settling.isActive():
            self._settling.stop()
            self._tell_the_others()

    def regenerate(self, edit: Counterfactual) -> None:
        session = self.session
        try:
            session.require_idle()
        except TellwhyError as error:
            self.refused.emit(error.in_window, "")
            return
        run = session.run.name if session.run else None
        operation = Regenerate(
            self.project.path, run, session.reviewer, edit, loader=session.loader
        )
        session.model_job.start(operation, self._regenerated)

    def _regenerated(self, outcome: Outcome[Receipt]) -> None:
        if isinstance(outcome, Failed):
            self.refused.emit(outcome.for_window, outcome.details)
        elif isinstance(outcome, Finished):
            self._announce(outcome.result)

    def _announce(self, receipt: Receipt) -> None:
        self._settling.start()
        self.edited.emit(receipt)

    def _tell_the_others(self) -> None:
        if self.session.has_project:
            self.session.notify_data_changed()
