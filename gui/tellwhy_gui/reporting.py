"""Writing the report and the exports from the window."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QWidget

from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.operations.responses import ListResponses
from tellwhy.operations.sharing import Export, WriteReport
from tellwhy_gui.job import Job
from tellwhy_gui.report_dialog import ReportDialog
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import button, confirm, inform
from tellwhy_gui.widgets.dialog import FormDialog
from tellwhy_gui.widgets.forms import form
from tellwhy_gui.widgets.notices import Banner


class Reporting(QObject):
    """It has a worker of its own, so that an audit can go on. `notice` follows it."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self.written = Path()
        self.job = Job(self, keep_worker=False)
        self._open = button("Open", self._open_written)
        self.notice = Banner("done", self._open, button("Dismiss", lambda: self.notice.say("")))
        session.closing.connect(self._stop)

    def ask_report(self) -> None:
        ReportDialog(self._window, self._session, self.start).open()

    def ask_export(self) -> None:
        kind, figures = QComboBox(), QCheckBox("Also the report's figures, as PNG and SVG")
        kind.addItems(["CSV", "JSONL", "Parquet"])

        def choose_folder() -> None:
            path = self._session.project.path
            if name := QFileDialog.getExistingDirectory(dialog, "Export into", str(path.parent)):
                folder = Path(name) / f"{path.stem}-export"
                text = f"The files that an earlier export left in {folder} will be replaced."
                if not folder.exists() or confirm(dialog, "Export again?", text, "Replace"):
                    dialog.accept()
                    format = kind.currentText().lower()
                    self.start(Export(path, folder, format, figures=figures.isChecked()))

        dialog = FormDialog(self._window, "Export the tables", "Choose a folder…", choose_folder)
        dialog.lay_out(
            "Every table in tidy form, a file for each, in a new folder inside the one you choose.",
            form(("Format", kind, ""), ("", figures, "")),
        )
        dialog.open()

    def start(self, operation: WriteReport | Export | ListResponses) -> None:
        assert operation.output
        if self.job.running:
            inform(self._window, "Still writing", f"Wait until {self.written.name} is written.")
            return
        self.written = operation.output
        self._open.hide()
        self.notice.say(f"Writing {self.written.name}…")
        self.job.start(operation, self._ended)

    def _ended(self, outcome: Outcome[object]) -> None:
        self._open.show()
        self.notice.say(f"Wrote {self.written}." if isinstance(outcome, Finished) else "")
        if isinstance(outcome, Failed):
            inform(self._window, f"Cannot write {self.written.name}", outcome.for_window)

    def _open_written(self) -> None:
        with _system_libraries():
            QDesktopServices.openUrl(QUrl.fromLocalFile(self.written))

    def _stop(self) -> None:
        self.job.close()
        self.notice.say("")


@contextmanager
def _system_libraries() -> Iterator[None]:
    """A frozen build puts its own libraries first, and a browser would inherit them."""
    ours = os.environ.get("LD_LIBRARY_PATH") if hasattr(sys, "frozen") else None
    if ours:
        os.environ["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH_ORIG", "")
    try:
        yield
    finally:
        if ours:
            os.environ["LD_LIBRARY_PATH"] = ours
