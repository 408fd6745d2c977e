"""The window's frame: the sidebar, the pages and the job strip."""

from functools import partial
from pathlib import Path

import platformdirs
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow, QStackedWidget

from tellwhy.faithfulness.results import Results
from tellwhy.faithfulness.starter import DEMO_RUN, add_starter, demo_request
from tellwhy.models.loader import ModelLoader
from tellwhy.project import SUFFIX
from tellwhy.report.sentences import number
from tellwhy.wording import count
from tellwhy_gui import preferences, theme
from tellwhy_gui.job_strip import JobStrip
from tellwhy_gui.menus import add_menus
from tellwhy_gui.pages.concepts.page import ConceptsPage
from tellwhy_gui.pages.data.page import DataPage
from tellwhy_gui.pages.faithfulness.page import FaithfulnessPage
from tellwhy_gui.pages.review.page import ReviewPage
from tellwhy_gui.pages.run.page import RunPage
from tellwhy_gui.pages.start.page import StartPage
from tellwhy_gui.session import Session
from tellwhy_gui.sidebar import Sidebar
from tellwhy_gui.widgets.basics import column, confirm, frame, row, showing_errors

_ICONS = {
    "Start": "home-outline",
    "Data": "table",
    "Concepts": "marker",
    "Run": "play-circle-outline",
    "Review": "checkbox-marked-outline",
    "Faithfulness": "chart-scatter-plot",
}
_PROJECTS = f"Tellwhy projects (*{SUFFIX})"


class MainWindow(QMainWindow):
    page_titles = tuple(_ICONS)

    def __init__(self, loader: ModelLoader | None = None) -> None:
        super().__init__()
        theme.apply(preferences.theme_mode())
        self.session = session = Session(self, loader or ModelLoader())
        self.start_page = StartPage(
            self.new_project, self.choose_project, self.try_example, self.open_project
        )
        self.data_page = DataPage(session, self.go_to, self.set_up_run)
        self.concepts_page = ConceptsPage(session, self.go_to)
        self.run_page = RunPage(session, self.go_to)
        self.review_page = ReviewPage(session, self.go_to)
        self.faithfulness_page = FaithfulnessPage(
            session, self.go_to, self.review, self.edit_concept
        )
        self.pages = QStackedWidget()
        for page in (
            self.start_page,
            self.data_page,
            self.concepts_page,
            self.run_page,
            self.review_page,
            self.faithfulness_page,
        ):
            self.pages.addWidget(page)
        self.sidebar = Sidebar(_ICONS)
        self.strip = JobStrip(session)
        work = column(self.pages, self.strip, grow=self.pages, gap=0)
        self.setCentralWidget(frame("", row(self.sidebar, work, grow=work, gap=0)))
        self._needing_project = add_menus(self)

        self.sidebar.pages.currentRowChanged.connect(self.pages.setCurrentIndex)
        for signal in (session.data_changed, session.results_changed, session.audit.changed):
            signal.connect(self._show_state)
        self.concepts_page.state_changed.connect(partial(self.sidebar.set_state, "Concepts"))
        self.setAcceptDrops(True)
        self.resize(1280, 720)
        self.go_to("Start")
        self._show_state()

    def go_to(self, title: str) -> None:
        self.sidebar.pages.setCurrentRow(self.page_titles.index(title))

    def review(self, question_id: str | None = None) -> None:
        self.go_to("Review")
        self.review_page.show_view(question=question_id)

    def edit_concept(self, question_id: str, concept_id: str) -> None:
        self.go_to("Concepts")
        self.concepts_page.show_concept(question_id, concept_id)

    def undo(self) -> None:
        if self.pages.currentWidget() is self.concepts_page:
            self.concepts_page.undo()
        elif self.pages.currentWidget() is self.review_page:
            self.review_page.undo()

    def redo(self) -> None:
        if self.pages.currentWidget() is self.concepts_page:
            self.concepts_page.redo()

    def set_up_run(self) -> None:
        self.run_page.set_up(self.data_page.dataset.currentText())
        self.go_to("Run")

    def set_theme(self, mode: str) -> None:
        preferences.set_theme_mode(mode)
        theme.apply(mode)
        self.session.results_changed.emit()  # the plots hold their colours

    def new_project(self, suggestion: Path | None = None) -> bool:
        name, _ = QFileDialog.getSaveFileName(
            self,
            "New project",
            str(suggestion or f"audit{SUFFIX}"),
            _PROJECTS,
            # A project that exists is opened, never replaced.
            options=QFileDialog.Option.DontConfirmOverwrite,
        )
        return bool(name) and self.open_project(
            Path(name.removesuffix(SUFFIX) + SUFFIX), create=True
        )

    def choose_project(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a project", "", _PROJECTS)[0]:
            self.open_project(Path(name))

    def open_project(self, path: Path, *, create: bool = False) -> bool:
        if not self._may_stop_job():
            return False
        with showing_errors(self, "Cannot open the project"):
            self.session.open(path, create=create)
            preferences.remember_project(self.session.project.path)
            self.start_page.refresh()
            self.go_to("Run" if self.session.run else "Data")
            return True
        return False

    def try_example(self, path: Path | None = None) -> None:
        path = (
            path or platformdirs.user_data_path("tellwhy", ensure_exists=True) / f"example{SUFFIX}"
        )
        if self.open_project(path, create=True):
            with showing_errors(self, "Cannot start the example"):
                add_starter(self.session.project)
                self.session.notify_data_changed()
                self.session.start_audit(DEMO_RUN, demo_request(self.session.project))
                self.go_to("Run")

    def open_file(self, path: Path) -> None:
        """A project is opened. Anything else is imported, into a new project if none is open."""
        if path.suffix == SUFFIX:
            self.open_project(path)
        elif self.session.has_project or self.new_project(path.with_name(path.stem + SUFFIX)):
            self.go_to("Data")
            (self.data_page.import_study if path.is_dir() else self.data_page.import_file)(path)

    def quit_now(self) -> None:
        self.session.close()
        QApplication.exit(0)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            self.open_file(Path(url.toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._may_stop_job())
        if event.isAccepted():
            self.session.close()

    def _may_stop_job(self) -> bool:
        text = "A job is running. All that it has stored is kept, and an audit can be resumed."
        return not self.session.audit.running or confirm(self, "Stop the job?", text, "Stop it")

    def _show_state(self) -> None:
        session, results = self.session, self.session.results
        name = session.project.path.stem if session.has_project else ""
        self.setWindowTitle(f"{name} – Tellwhy" if name else "Tellwhy")
        for action in self._needing_project:
            action.setEnabled(session.has_project)
        if not session.audit.running:
            questions, runs = sum(session.datasets().values()), len(session.runs())
            self.sidebar.set_state("Start", name or "No project")
            self.sidebar.set_state("Data", count(questions, "question") if questions else "Empty")
            self.sidebar.set_state("Run", count(runs, "run") if runs else "No run yet")
        else:
            self.sidebar.set_state("Run", session.audit.status.title)
        self.sidebar.set_state("Review", _review_state(results))
        if results and results.faithfulness:
            self.sidebar.set_state("Faithfulness", f"F = {number(results.faithfulness.mean)}")
        elif results and results.has_estimates:
            unfinished = results.account.unfinished_stage
            self.sidebar.set_state("Faithfulness", "No F yet" if unfinished else "F withheld")
        else:
            self.sidebar.set_state("Faithfulness", "No result yet")


def _review_state(results: Results | None) -> str:
    if results is None or not (results.worth.explanations or results.review.labels):
        return "Nothing yet"
    if results.review.disputed:
        return f"{results.review.disputed:,} to settle"
    wanted = results.worth.explanations
    return f"{wanted:,} to review" if wanted else f"{results.review.random:,} verified"
