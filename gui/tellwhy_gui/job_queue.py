"""Reading jobs that share one kept worker."""

from collections.abc import Callable
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from tellwhy.jobs.events import Failed, Finished, Outcome, Result
from tellwhy.jobs.serving import Task
from tellwhy_gui.job import POLL_MILLISECONDS, Job


class _Request(NamedTuple):
    kind: str
    task: Task[Any]
    then: Callable[[Any], None]
    otherwise: Callable[[Failed], None]


class JobQueue(QObject):
    """Of the requests of one kind that pile up, as when a control is dragged, the last runs."""

    failed = Signal(object)

    def __init__(self, parent: QObject, poll: int = POLL_MILLISECONDS) -> None:
        super().__init__(parent)
        self.job = Job(self, keep_worker=True, poll=poll)
        self._waiting: dict[str, _Request] = {}
        self._running: _Request | None = None

    def compute(
        self,
        kind: str,
        task: Task[Result],
        then: Callable[[Result], None],
        otherwise: Callable[[Failed], None] | None = None,
    ) -> None:
        """Without `otherwise`, a failure is signalled."""
        self._waiting[kind] = _Request(kind, task, then, otherwise or self.failed.emit)
        self._next()

    def forget(self, *kinds: str) -> None:
        """Those that wait, or of these kinds the one that runs too."""
        for kind in kinds or list(self._waiting):
            self._waiting.pop(kind, None)
        if self._running and self._running.kind in kinds:
            self._running = None

    def close(self) -> None:
        self.job.close()
        self.forget()

    def _next(self) -> None:
        if not self.job.running and self._waiting:
            self._running = self._waiting.pop(next(iter(self._waiting)))
            self.job.start(self._running.task, self._ended)

    def _ended(self, outcome: Outcome[Any]) -> None:
        request = self._running
        self._next()
        if request and isinstance(outcome, Finished):
            request.then(outcome.result)
        elif request and isinstance(outcome, Failed):
            request.otherwise(outcome)
