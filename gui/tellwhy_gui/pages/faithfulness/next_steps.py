"""The buttons that lead from a result to its verification or an experiment."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tellwhy.experiments.patterns import adopt_finding
from tellwhy.operations.outcomes import Finding
from tellwhy.project.records import Run
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import button, row, showing_errors, tooltip


class NextSteps(QWidget):
    verifying_wanted = Signal(object)
    fix_wanted = Signal(object)
    verdict_wanted = Signal(object)
    adopted = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._finding: Finding | None = None
        self.verify = button(
            "Verify this finding", lambda: self.verifying_wanted.emit(self._finding)
        )
        self.verify.setToolTip(tooltip("Label its concept in three explanations drawn by lot."))
        self.adopt = button("Make it a pattern", self._adopt)
        self.adopt.setToolTip(tooltip("Keep a hidden finding as a pattern, to test and to fix."))
        self.fix = button("Audit with a fix…", lambda: self.fix_wanted.emit(session.run))
        self.verdict = button("See the verdict", lambda: self.verdict_wanted.emit(session.run))
        self.setLayout(row(self.verify, self.adopt, self.fix, self.verdict))

    def offer_for(self, run: Run | None) -> None:
        self.verify.setVisible(run is not None)
        self.adopt.setVisible(bool(run and not run.settings.pattern))
        self.fix.setVisible(bool(run and not run.imported))
        self.verdict.setVisible(bool(run and run.is_experiment))

    def choose(self, finding: Finding | None) -> None:
        self._finding = finding
        self.verify.setEnabled(finding is not None)
        self.adopt.setEnabled(bool(finding and finding.kind != "decoy"))

    def _adopt(self) -> None:
        session = self._session
        if session.run and self._finding:
            with showing_errors(self, "Cannot make it a pattern"):
                made = adopt_finding(session.project, session.run, self._finding, session.reviewer)
                session.discoveries.patterns_changed.emit()
                self.adopted.emit(made.text)
