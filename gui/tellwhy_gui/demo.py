"""The demo: a live audit, then its findings and a report."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject

from tellwhy.jobs.events import Finished, Outcome
from tellwhy.jobs.in_process import run_here
from tellwhy.operations.audit import AuditOutcome
from tellwhy.operations.demo import PrepareDemo
from tellwhy_gui.reporting import Reporting
from tellwhy_gui.session import Session


class Demo(QObject):
    def __init__(self, session: Session, reporting: Reporting, ended: Callable[[], None]) -> None:
        preparing = PrepareDemo(session.project.path, session.loader)
        steps = run_here(preparing, quiet=True)  # before this exists, since it may fail
        super().__init__(session)
        self._session, self._reporting, self._steps, self._ended = session, reporting, steps, ended
        self._running = self._finished = False
        session.audit_ended.connect(self._finish)
        session.results_changed.connect(self._report)
        session.closing.connect(self._forget)

    def start(self) -> None:
        audit = self._steps.audit
        self._session.notify_data_changed()
        self._running = True
        self._session.start_run(str(audit.run), audit)

    def _forget(self) -> None:
        self._running = self._finished = False
        self.deleteLater()

    def _finish(self, outcome: Outcome[AuditOutcome[Any]]) -> None:
        """An audit that was cancelled goes on to the rest when it is resumed."""
        own = isinstance(outcome, Finished) and outcome.result.run == self._steps.audit.run
        if self._running and own:
            self._running, self._finished = False, True
            self._ended()

    def _report(self) -> None:
        """Once the fit is stored, so that it is not made twice."""
        if self._finished and not self._session.estimating:
            self._finished = False
            self._reporting.start(self._steps.report)
