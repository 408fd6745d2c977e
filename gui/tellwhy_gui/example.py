"""The example: an audit, then a discovery with the same subject, and then a report on both."""

from PySide6.QtCore import QObject

from tellwhy.bias.starter import EXAMPLE_RUN, add_scenes, example_request
from tellwhy.faithfulness.starter import DEMO_RUN, add_starter, demo_request
from tellwhy.jobs.bias_tasks import DiscoverTask
from tellwhy.jobs.events import Finished, Outcome
from tellwhy.jobs.experiment_tasks import ReportTask
from tellwhy_gui.reporting import Reporting
from tellwhy_gui.session import Session


class Example(QObject):
    def __init__(self, session: Session, reporting: Reporting) -> None:
        super().__init__(session)
        self._session, self._reporting = session, reporting
        self._running = False
        session.audit_ended.connect(self._discover)
        session.closing.connect(self._forget)

    def start(self) -> None:
        session = self._session
        add_starter(session.project)
        add_scenes(session.project)
        session.notify_data_changed()
        self._running = True
        session.start_audit(DEMO_RUN, demo_request(session.project))

    def _forget(self) -> None:
        self._running = False
        self.deleteLater()

    def _discover(self, outcome: Outcome) -> None:
        """An audit that was cancelled goes on to the rest when it is resumed."""
        session = self._session
        if self._running and isinstance(outcome, Finished) and outcome.result.run == DEMO_RUN:
            self._running = False
            path, settings = session.project.path, example_request(session.project)
            task = DiscoverTask(path, EXAMPLE_RUN, settings, loader=session.loader)
            session.discoveries.start(task, self._report)

    def _report(self, outcome: Outcome) -> None:
        if isinstance(outcome, Finished):
            path = self._session.project.path
            self._reporting.start(ReportTask(path, path.with_suffix(".html")))
