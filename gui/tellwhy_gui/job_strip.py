"""The strip at the bottom, which shows the running job on every page."""

from PySide6.QtWidgets import QFrame

from tellwhy_gui import theme
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, Bar, button, label, row


class JobStrip(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "strip")
        self.title = label(role="heading")
        self.figures = label(role="muted")
        self._bar = Bar()
        self._bar.setFixedWidth(220)
        self.pause = button("Pause", session.audit.toggle_pause)
        self.cancel = button("Cancel", session.audit.cancel)
        layout = row(self._bar, self.title, self.figures, STRETCH, self.pause, self.cancel, gap=12)
        layout.setContentsMargins(theme.MARGIN, 6, theme.MARGIN, 6)
        self.setLayout(layout)
        for signal in (session.audit.changed, session.analysis.changed, session.project_changed):
            signal.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        audit, analysis = self._session.audit, self._session.analysis
        job = audit if audit.running else analysis
        # A stored fit is read in a moment, and that is not worth a flicker.
        self.setVisible(audit.running or (analysis.running and bool(analysis.status.stage)))
        waiting = (
            "Cancelling…" if job.cancelling else "Pausing…" * (job.pausing > job.status.paused)
        )
        self.title.setText(waiting or job.status.title)
        self.figures.setText(job.status.figures)
        self._bar.show_count(job.status.count)
        self.pause.setText("Resume" if audit.pausing else "Pause")
        for control in (self.pause, self.cancel):
            control.setVisible(audit.running)
            control.setEnabled(not audit.cancelling)
