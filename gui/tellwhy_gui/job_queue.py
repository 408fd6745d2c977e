"""Reading jobs that share one kept worker."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from tellwhy.jobs.events import Failed, Finished, Outcome, Result
from tellwhy.jobs.serving import Task
from tellwhy_gui.job import Job


class JobQueue(QObject):
    """Of the requests of one kind that pile up, as when a control is dragged, the last runs."""

    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.job = Job(self, keep_worker=True)
        self._waiting: dict[str, tuple[Task[Any], Callable[[Any], None]]] = {}

    def compute(self, kind: str, task: Task[Result], then: Callable[[Result], None]) -> None:
        self._waiting[kind] = task, then
        self._next()

    def forget(self) -> None:
        self._waiting.clear()

    def close(self) -> None:
        self.job.close()
        self.forget()

    def _next(self) -> None:
        if self.job.running or not self._waiting:
            return
        task, then = self._waiting.pop(next(iter(self._waiting)))

        def ended(outcome: Outcome[Any]) -> None:
            self._next()
            if isinstance(outcome, Finished):
                then(outcome.result)
            elif isinstance(outcome, Failed):
                self.failed.emit(outcome)

        self.job.start(task, ended)
