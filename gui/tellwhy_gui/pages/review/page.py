"""The Review page."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QMenu,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from tellwhy.formatting import count
from tellwhy.operations.outcomes import ExportedLabels, Finding, ImportedLabels
from tellwhy.operations.review import ExportLabels, ImportLabels
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.filters import RANDOM
from tellwhy.review.reviewers import reviewer_name
from tellwhy.settings.review import MAX_QUEUE
from tellwhy_gui import preferences, theme
from tellwhy_gui.pages.review.labelling import Labelling
from tellwhy_gui.pages.review.quality import Quality
from tellwhy_gui.session import Session
from tellwhy_gui.starting import start_on_file
from tellwhy_gui.widgets.basics import (
    STRETCH,
    button,
    column,
    inform,
    label,
    named,
    row,
)
from tellwhy_gui.widgets.notices import EmptyState
from tellwhy_gui.widgets.run_picker import RunPicker

_CSV = "Spreadsheets (*.csv)"


class ReviewPage(QWidget):
    def __init__(self, session: Session, go_to: Callable[[str], None]) -> None:
        super().__init__()
        self._session, self._go_to = session, go_to
        self.labelling = Labelling(session, go_to)
        self.quality = Quality(session, self.show_view)
        self.empty = EmptyState()
        self.stack = QStackedWidget()
        for view in (self.labelling, self.quality, self.empty):
            self.stack.addWidget(view)
        self.tabs = named(QTabBar(drawBase=False), "Review")
        self.tabs.addTab("Label")
        self.tabs.addTab("Judge quality")
        self.reviewer = named(QLineEdit(session.reviewer), "Reviewer")
        self.reviewer.setFixedWidth(120)
        self.files = button("Spreadsheet…")
        self.files.setMenu(menu := QMenu(self))
        menu.addAction("Export the next explanations, blind…").triggered.connect(self.export_queue)
        menu.addAction("Export every label…").triggered.connect(lambda: self._export(None))
        menu.addAction("Import a colleague's labels…").triggered.connect(self.import_file)
        who = label("Reviewer", "muted", tip="Your labels and edits are stored under this name.")
        left = row(label("Review", "title"), RunPicker(session), self.tabs, gap=16)
        header = row(left, STRETCH, who, self.reviewer, self.files)
        self.setLayout(column(header, self.stack, gap=10, margin=theme.MARGIN))

        self.tabs.currentChanged.connect(self._show_tab)
        self.reviewer.editingFinished.connect(self._rename)
        session.project_changed.connect(self.labelling.close_review)
        session.run_changed.connect(self._refresh)
        session.results_changed.connect(self._follow_audit)

    def show_view(self, title: str = RANDOM.title, question: str | None = None) -> None:
        self.tabs.setCurrentIndex(0)
        self.labelling.show_view(title, question)

    def verify(self, finding: Finding) -> None:
        self.tabs.setCurrentIndex(0)
        self.labelling.verify(finding)

    def undo(self) -> None:
        if self.stack.currentWidget() is self.labelling:
            self.labelling.bench.undo()

    def export_queue(self) -> None:
        results = self._session.results
        wanted = results.label_budget.explanations if results else 0
        text = "How many explanations from the random queue?"
        size, accepted = QInputDialog.getInt(self, "Export", text, wanted or 30, 1, MAX_QUEUE)
        if accepted:
            self._export(size)

    def import_file(self) -> None:
        name = QFileDialog.getOpenFileName(self, "Import labels", "", _CSV)[0]
        if not name:
            return
        reviewer, accepted = QInputDialog.getText(self, "Import labels", "Who gave these labels?")
        session = self._session
        if accepted and session.run:
            importing = ImportLabels(session.project.path, Path(name), session.run.name, reviewer)
            start_on_file(self, session, importing, "Cannot import the labels", self._imported)

    def showEvent(self, _: QShowEvent) -> None:
        self._refresh()
        self._show_tab()

    def _export(self, queue: int | None) -> None:
        name = QFileDialog.getSaveFileName(self, "Export labels", "labels.csv", _CSV)[0]
        session = self._session
        if name and session.run:
            exporting = ExportLabels(session.project.path, Path(name), session.run.name, queue)
            start_on_file(self, session, exporting, "Cannot export the labels", self._exported)

    def _imported(self, imported: ImportedLabels) -> None:
        self._session.notify_data_changed()
        inform(self, "Labels imported", str(imported))

    def _exported(self, exported: ExportedLabels) -> None:
        rows = count(exported.labels, "row")
        text = f"Wrote {rows}. A reviewer puts 1 or 0 in “human”, or 1 in “denied”."
        if self.labelling.isVisible():
            self.labelling.say(text)
        else:
            self._session.announced.emit(text)

    def _explanations(self) -> RunExplanations | None:
        session = self._session
        return RunExplanations(session.project, session.run) if session.run else None

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        explanations = self._explanations()
        ready = bool(explanations and explanations.has_responses())
        for part in (self.tabs, self.files):
            part.setVisible(ready)
        if explanations and ready:
            self.labelling.open(explanations, self._session.reviewer)
            self.stack.setCurrentIndex(self.tabs.currentIndex())
        else:
            self.labelling.close_review()
            text = "Once the subject has explained some answers, you check the judge's labels here."
            self.empty.say("Nothing to review yet", text, "Go to Run", lambda: self._go_to("Run"))
            self.stack.setCurrentWidget(self.empty)

    def _follow_audit(self) -> None:
        """A running audit adds explanations, and the queue reads those for itself."""
        reviewing = self.labelling.bench.reviewing
        if self._session.watching and (
            reviewing is None or reviewing.item is None or not reviewing.explanations.judge
        ):
            self._refresh()

    def _show_tab(self) -> None:
        if self.stack.currentWidget() is not self.empty:
            self.stack.setCurrentIndex(self.tabs.currentIndex())
            if self.stack.currentWidget() is self.labelling:
                self.labelling.take_keys()

    def _rename(self) -> None:
        name = reviewer_name(self.reviewer.text().strip() or self._session.reviewer)
        self.reviewer.setText(name)
        if name != self._session.reviewer:
            self._session.reviewer = name
            preferences.set_reviewer(name)
            self._refresh()
        elif self.reviewer.hasFocus():
            self._show_tab()
