"""Asking what a report is to say on its first page, and where it goes."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QPlainTextEdit, QWidget

from tellwhy.operations.sharing import WriteReport
from tellwhy.project.covers import Cover
from tellwhy.report.as_text.categories import answer
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import button, label, showing_errors
from tellwhy_gui.widgets.check_list import CheckList
from tellwhy_gui.widgets.dialog import FormDialog
from tellwhy_gui.widgets.forms import form

_ABOUT = (
    "One HTML file. Its first page is enough for a manager, and the rest is an appendix. What you "
    "write here is kept in the project."
)
_KEPT = (
    "Your title, name and conclusion are printed as you wrote them. Check that they quote nothing."
)


class ReportDialog(FormDialog):
    def __init__(
        self, parent: QWidget, session: Session, write: Callable[[WriteReport], None]
    ) -> None:
        super().__init__(parent, "Write a report", "Choose a file…", self._choose_file)
        self._session, self._write = session, write
        cover, names = session.project.covers.latest(), [run.name for run in session.runs()]
        self.title = QLineEdit(cover.title, placeholderText="Such as the question that you asked")
        self.author = QLineEdit(cover.author, placeholderText="Who signs it")
        self.conclusion = QPlainTextEdit(tabChangesFocus=True)
        self.conclusion.setPlainText(cover.conclusion)
        self.conclusion.setPlaceholderText("What you conclude, and what should be done")
        self.conclusion.setFixedHeight(110)
        self.runs = CheckList("Runs to report")
        self.runs.show_entries(names, names)
        self.runs.fit_rows(4)
        self.redact = QCheckBox("Leave out the text of questions, responses and notes")
        kept = label(_KEPT, "caution", wrap=True)
        kept.hide()

        results = session.results
        if results and (top := next((one for one in results.categories if one.hidden), None)):
            said = f"{results.run.name}: {answer(top)}"
            quote = button(
                "Quote the answer", lambda: self.conclusion.appendPlainText(said), "link"
            )
            self.other_actions.append(quote)
        fields = [("Title", self.title), ("Author", self.author), ("Conclusion", self.conclusion)]
        fields += [("Runs", self.runs)] if names else []
        self.lay_out(
            _ABOUT, form(*((name, field, "") for name, field in fields)), self.redact, kept
        )
        self.runs.changed.connect(lambda: self.confirm.setEnabled(bool(self.runs.checked())))
        self.redact.toggled.connect(kept.setVisible)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.confirm.click)

    @property
    def _cover(self) -> Cover:
        return Cover(self.title.text(), self.author.text(), self.conclusion.toPlainText())

    def done(self, result: int) -> None:
        """Even a cancelled conclusion is kept."""
        session = self._session
        if session.has_project and not session.project.read_only:
            with showing_errors(self, "Cannot keep the conclusion"):
                session.project.covers.put(self._cover)
        super().done(result)

    def _choose_file(self) -> None:
        path = self._session.project.path
        wanted = str(path.with_name(f"{path.stem}{'-redacted' * self.redact.isChecked()}.html"))
        if name := QFileDialog.getSaveFileName(self, "Write a report", wanted, "*.html")[0]:
            output, cover = Path(name.removesuffix(".html") + ".html"), vars(self._cover)
            report = WriteReport(
                path, output, self.runs.checked(), self.redact.isChecked(), **cover
            )
            self.accept()
            self._write(report)
