"""A worker process, as Qt signals."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from tellwhy.jobs.events import Outcome, Result, Status
from tellwhy.jobs.serving import Task
from tellwhy.jobs.worker import Worker

POLL_MILLISECONDS = 50


class Job(QObject):
    """A timer polls the worker's pipe, so the window has no thread to outlive it."""

    changed = Signal()

    def __init__(
        self, parent: QObject, *, keep_worker: bool, poll: int = POLL_MILLISECONDS
    ) -> None:
        super().__init__(parent)
        self.status = Status()
        self.worker: Worker | None = None
        self._dismissed: Worker | None = None
        self.pausing = False
        self.cancelling = False
        self._keep_worker = keep_worker
        self._then: Callable[[Outcome[Any]], None] = lambda _: None
        self._timer = QTimer(self, interval=poll)
        self._timer.timeout.connect(self._poll)

    @property
    def running(self) -> bool:
        return self._timer.isActive()

    def start(self, task: Task[Result], then: Callable[[Outcome[Result]], None]) -> None:
        """`then` gets the outcome, unless the job is closed first."""
        self._then = then
        if self.worker is None or not self.worker.alive:
            self._dismiss()
            self.worker = Worker()
            self.worker.yield_the_cpu()
        self.status, self.pausing, self.cancelling = Status(), False, False
        self.worker.submit(task)
        self._timer.start()
        self.changed.emit()

    def toggle_pause(self) -> None:
        if self.worker and self.running:
            self.pausing = not self.pausing
            (self.worker.pause if self.pausing else self.worker.resume)()
            self._orders_changed()

    def cancel(self) -> None:
        if self.worker and self.running:
            self.pausing, self.cancelling = False, True
            self.worker.cancel()
            self._orders_changed()

    def abandon(self) -> None:
        """End it now, with no outcome."""
        self.close()
        self._orders_changed()

    def close(self) -> None:
        self._timer.stop()
        self._dismiss()
        if self._dismissed:
            self._dismissed.close()

    def _dismiss(self) -> None:
        """Without waiting for it. By the next time, it is long gone."""
        if self.worker:
            if self._dismissed:
                self._dismissed.close()
            self.worker.kill()
            self._dismissed, self.worker = self.worker, None

    def _orders_changed(self) -> None:
        self.status = self.status.without_news()
        self.changed.emit()

    def _poll(self) -> None:
        for event in self.worker.poll() if self.worker else []:
            if isinstance(event, Status):
                self.status = event
                self.changed.emit()
                continue
            self._timer.stop()
            if not self._keep_worker:
                self._dismiss()  # the surest way to give a model's memory back
            self._orders_changed()
            self._then(event)
