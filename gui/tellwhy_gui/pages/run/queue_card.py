"""The queue of runs, which it starts one after another."""

from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from tellwhy.formatting import count
from tellwhy.jobs.events import Failed, Outcome, Stopped
from tellwhy.operations.queue import EditQueue
from tellwhy.project.queue import Queued
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, row, showing_errors
from tellwhy_gui.widgets.tables import Column, Table


class QueueCard(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._session = session
        self._working = False
        self._current: str | None = None
        self._title = label(role="heading")
        self.table = Table(
            "Queue",
            Column[Queued]("Run", lambda one: one.run, 260),
            Column[Queued]("State", self._state),
        )
        self.remove = button("Take out", self._remove, "link")
        self.start = button("Run the queue", self._start, "primary")
        top = row(self._title, STRETCH, self.remove, self.start)
        self.setLayout(column(top, self.table, gap=4, margin=10))
        self.hide()

        session.project_changed.connect(self._stop)
        session.data_changed.connect(self._refresh)
        session.queued.connect(self._follow_on)
        session.audit_ended.connect(self._ended)
        session.model_job.changed.connect(self._follow_job)

    def _queued(self) -> list[Queued]:
        return self._session.project.queue.all() if self._session.has_project else []

    def _state(self, one: Queued) -> str:
        if one.run == self._session.auditing:
            return "Running"
        return f"Failed: {one.failure}" if one.failure else "Waiting"

    def _refresh(self) -> None:
        queued = self._queued()
        self.setVisible(bool(queued))
        self._title.setText(f"{count(len(queued), 'run')} in the queue")
        self.table.show_records(queued)
        self.table.fit_rows(3)
        self.table.mark(len(queued) - 1)
        self.start.setVisible(not self._working)

    def _start(self) -> None:
        with showing_errors(self, "Cannot run the queue"):
            EditQueue(self._session.project.path, retry=True).apply(self._session.project)
            self._working = True
            self._next()

    def _stop(self) -> None:
        self._working, self._current = False, None

    def _follow_on(self) -> None:
        """A run that is queued behind a job starts when that ends."""
        self._working |= self._session.model_job.running
        self._refresh()

    def _follow_job(self) -> None:
        if self._working and not self._session.model_job.running:
            QTimer.singleShot(0, self, self._next)  # once its outcome has been dealt with

    def _next(self) -> None:
        session = self._session
        if self._working and session.has_project and not session.model_job.running:
            self._current = next(iter(session.project.queue.waiting()), None)
            self._working = self._current is not None
            if self._current:
                session.start_audit(self._current, {})
        self._refresh()

    def _ended(self, outcome: Outcome[Any]) -> None:
        name, self._current, project = self._current, None, self._session.project
        if isinstance(outcome, Stopped) or (isinstance(outcome, Failed) and outcome.damaged):
            self._working = False
        elif name and isinstance(outcome, Failed):
            working, self._working = self._working, False  # in case that cannot be stored
            EditQueue(project.path, failed=(name, outcome.for_window)).apply(project)
            self._working = working
        self._refresh()

    def _remove(self) -> None:
        if (index := self.table.currentIndex()).isValid():
            with showing_errors(self, "Cannot take it out"):
                project = self._session.project
                EditQueue(project.path, self.table.records[index.row()].run).apply(project)
            self._refresh()
