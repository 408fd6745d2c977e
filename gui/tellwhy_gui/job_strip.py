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
        self.pause = button("Pause", session.model_job.toggle_pause)
        self.cancel = button("Cancel", session.model_job.cancel)
        layout = row(self._bar, self.title, self.figures, STRETCH, self.pause, self.cancel, gap=12)
        layout.setContentsMargins(theme.MARGIN, 6, theme.MARGIN, 6)
        self.setLayout(layout)
        for job in (session.model_job, session.file_job, session.analysis):
            job.changed.connect(self._refresh)
        session.project_changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        session = self._session
        model_job, analysis = session.model_job, session.analysis
        job = next((job for job in (model_job, session.file_job) if job.running), analysis)
        # A stored fit is read in a moment, and that is not worth a flicker.
        self.setVisible(job is not analysis or (analysis.running and bool(analysis.status.stage)))
        if job.cancelling:
            self.title.setText("Cancelling…")
        elif job.pausing and not job.status.paused:
            self.title.setText("Pausing…")
        else:
            self.title.setText(job.status.title)
        self.figures.setText(job.status.figures)
        self._bar.show_count(job.status.count)
        self.pause.setText("Resume" if model_job.pausing else "Pause")
        for control in (self.pause, self.cancel):
            control.setVisible(model_job.running)
            control.setEnabled(not model_job.cancelling)
