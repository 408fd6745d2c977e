"""The example: an audit, then a discovery with the same subject, and then a report on both."""

from typing import Any

from PySide6.QtCore import QObject

from tellwhy.jobs.events import Finished, Outcome
from tellwhy.jobs.in_process import run_here
from tellwhy.operations.audit import AuditOutcome
from tellwhy.operations.biases import Discovered
from tellwhy.operations.example import PrepareExample
from tellwhy_gui.reporting import Reporting
from tellwhy_gui.session import Session


class Example(QObject):
    def __init__(self, session: Session, reporting: Reporting) -> None:
        preparing = PrepareExample(session.project.path, session.loader, with_discovery=True)
        steps = run_here(preparing, quiet=True)  # before this exists, since it may fail
        super().__init__(session)
        self._session, self._reporting, self._steps = session, reporting, steps
        self._running = False
        session.audit_ended.connect(self._discover)
        session.closing.connect(self._forget)

    def start(self) -> None:
        audit = self._steps.audit
        self._session.notify_data_changed()
        self._running = True
        self._session.start_run(str(audit.run), audit)

    def _forget(self) -> None:
        self._running = False
        self.deleteLater()

    def _discover(self, outcome: Outcome[AuditOutcome[Any]]) -> None:
        """An audit that was cancelled goes on to the rest when it is resumed."""
        own = isinstance(outcome, Finished) and outcome.result.run == self._steps.audit.run
        if self._running and own:
            self._running = False
            self._session.discoveries.discover(self._steps.discovery, self._report)

    def _report(self, outcome: Outcome[Discovered]) -> None:
        if isinstance(outcome, Finished):
            self._reporting.start(self._steps.report)
