"""Counting the doubtful counterfactuals in short slices, so that the window stays quick."""

from PySide6.QtCore import QObject, QTimer, Signal

from tellwhy.faithfulness.curation.backlog import Backlog
from tellwhy.formatting import count
from tellwhy_gui.session import Session

FIRST_SLICE_SECONDS = 0.15
SLICE_SECONDS = 0.02
MOST_UNSEEN = 300  # questions to assess for the sidebar's sake alone


class Survey(QObject):
    state_changed = Signal(str)
    completed = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self.backlog: Backlog | None = None
        self._timer = QTimer(self, interval=10)
        self._timer.timeout.connect(self._go_on)
        session.project_changed.connect(self._start_over)

    def update(self, *, in_view: bool) -> None:
        self._timer.stop()
        if self.backlog and self._session.has_project:
            self.backlog.look_for_changes()
            if in_view or len(self.backlog.pending) <= MOST_UNSEEN:
                self.backlog.work(FIRST_SLICE_SECONDS if in_view else SLICE_SECONDS)
                if self.backlog.pending:
                    self._timer.start()
            self._report(self.backlog)

    def _start_over(self) -> None:
        self._timer.stop()
        self.backlog = Backlog(self._session.project)

    def _go_on(self) -> None:
        if not (self.backlog and self._session.has_project):
            self._timer.stop()
            return
        self.backlog.work(SLICE_SECONDS)
        if not self.backlog.pending:
            self._timer.stop()
            self._report(self.backlog)
            self.completed.emit()

    def _report(self, backlog: Backlog) -> None:
        if backlog.total and not backlog.pending:
            self.state_changed.emit(f"{backlog.total:,} to check")
        else:
            concepts = sum(self._session.project.concepts.counts().values())
            self.state_changed.emit(count(concepts, "concept") if concepts else "None yet")
