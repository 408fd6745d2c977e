"""The window's frame: the sidebar, the pages and the job strip."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs
from PySide6.QtCore import QEvent
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow

from tellwhy.crash_log import record
from tellwhy.errors import Damaged, TellwhyError
from tellwhy.models.loader import ModelLoader
from tellwhy.project import SUFFIX
from tellwhy.project.example import FIRST_RUN, recording_of, unpack_example
from tellwhy.report.as_text.audits import NEW_METHODS
from tellwhy_gui import preferences, theme
from tellwhy_gui.job_strip import JobStrip
from tellwhy_gui.menus import MenuTargets, add_menus
from tellwhy_gui.page_states import page_states
from tellwhy_gui.pages.stack import GROUPS, Pages
from tellwhy_gui.pages.start.goals import GOALS
from tellwhy_gui.pages.start.page import StartPage
from tellwhy_gui.project_actions import PROJECT_FILES, ProjectActions, ask_for_new_project
from tellwhy_gui.reporting import Reporting
from tellwhy_gui.safekeeping import Safekeeping
from tellwhy_gui.session import Session
from tellwhy_gui.sidebar import Sidebar
from tellwhy_gui.widgets.basics import button, column, confirm, frame, row, showing_errors
from tellwhy_gui.widgets.notices import Banner

if TYPE_CHECKING:
    from tellwhy.operations.quick_start import Goal


class MainWindow(QMainWindow):
    def __init__(self, loader: ModelLoader | None = None) -> None:
        super().__init__()
        theme.apply(preferences.theme_mode())
        self.session = session = Session(self, loader or ModelLoader())
        self.reporting = Reporting(self, session)
        start = StartPage(
            new=self.new_project,
            choose=self.choose_project,
            example=self.open_example,
            demo=self.run_demo,
            begin=self.begin,
            open_path=self.open_project,
        )
        self.pages, self.sidebar = Pages(session, self.reporting, start), Sidebar(GROUPS)
        self.go_to = self.pages.go_to
        self.strip = JobStrip(session)
        self.project_actions = ProjectActions(self, session)
        self.safekeeping = Safekeeping(self, session)
        self.fault = Banner("error", button("Dismiss", lambda: self.fault.say("")))
        self.read_only = Banner("warning", button("Save a copy…", self.project_actions.save_copy))
        self.done = Banner("done", button("Dismiss", lambda: self.done.say("")))
        self.new_methods = Banner("warning", button("Dismiss", lambda: self.new_methods.say("")))
        self.about = Banner("note", button("Dismiss", lambda: self.about.say("")))
        self.meanwhile = Banner("note", button("Explore the recorded example", self.open_example))
        self.beside: MainWindow | None = None
        banners = (
            self.about,
            self.meanwhile,
            self.fault,
            self.safekeeping.notice,
            self.read_only,
            self.new_methods,
            self.reporting.notice,
            self.done,
        )
        work = column(*banners, self.pages, self.strip, grow=self.pages, gap=0)
        self.setCentralWidget(frame("", row(self.sidebar, work, grow=work, gap=0)))
        targets = MenuTargets(
            session=session,
            pages=self.pages,
            reporting=self.reporting,
            project_actions=self.project_actions,
            safekeeping=self.safekeeping,
            new_project=self.new_project,
            choose_project=self.choose_project,
            open_project=self.open_project,
            set_theme=self.set_theme,
        )
        self._needing_project = add_menus(self, targets)

        self.sidebar.pages.currentTextChanged.connect(self.go_to)
        self.pages.went_to.connect(self.sidebar.mark)
        self.pages.concepts_state_changed.connect(partial(self.sidebar.set_state, "Concepts"))
        for signal in (session.data_changed, session.results_changed, session.model_job.changed):
            signal.connect(self._show_state)
        for signal in (session.discoveries.map_changed, session.discoveries.evaluation_changed):
            signal.connect(self._show_state)
        session.announced.connect(self.done.say)
        for banner in (self.done, self.new_methods, self.meanwhile):
            session.closing.connect(partial(banner.say, ""))
        session.audit_ended.connect(lambda: self.meanwhile.say(""))
        session.project_changed.connect(self._tell_of_new_methods)
        self.project_actions.copy_wanted.connect(self.open_project)
        self.safekeeping.recovered.connect(self.open_project)
        self.setAcceptDrops(True)
        # Qt does not know the size of the frame before the window is shown.
        room = self.screen().availableGeometry()
        self.resize(min(1280, room.width() - 16), min(720, room.height() - 40))
        preferences.restore_geometry(self)
        self.sidebar.set_state("Concepts", "None yet")  # until its page has counted them
        self.go_to("Start")
        self._show_state()

    def set_theme(self, mode: str) -> None:
        preferences.set_theme_mode(mode)
        theme.apply(mode)
        self.session.results_changed.emit()  # the plots hold their colours
        self.session.theme_changed.emit()

    def new_project(self, suggestion: Path | None = None) -> bool:
        """A project that exists is opened, never replaced."""
        path = ask_for_new_project(self, "New project", suggestion or Path(f"audit{SUFFIX}"))
        return path is not None and self.open_project(path, create=True)

    def choose_project(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a project", "", PROJECT_FILES)[0]:
            self.open_project(Path(name))

    def open_project(self, path: Path, *, create: bool = False) -> bool:
        if not self._may_stop_job():
            return False
        with showing_errors(self, "Cannot open the project"):
            if not self.pages.made:
                self.session.start_the_reader()
                self.pages.make_the_rest()
            try:
                self.session.open(path, create=create)
            except Damaged as error:
                self.safekeeping.offer(error)
                return False
            preferences.remember_project(self.session.project.path)
            self.pages.start.refresh()
            discovered = self.session.discoveries.run
            self.go_to("Run" if self.session.run else "Biases" if discovered else "Data")
            recording = recording_of(self.session.project)
            self.about.say(str(recording or ""))
            if recording:
                self.pages.show_results(self.session.project.runs.resolve(FIRST_RUN))
            return True
        return False

    def open_example(self) -> None:
        """In a window of its own, if this one is at work."""
        path, window = _own_file("recorded-example"), self
        with showing_errors(self, "Cannot open the example"):
            if not path.exists():
                unpack_example(path)
            if self.session.model_job.running:
                if not (self.beside and self.beside.isVisible()):
                    self.beside = MainWindow(self.session.loader)
                window = self.beside
                window.show()
                window.activateWindow()
            window.open_project(path)

    def run_demo(self, path: Path | None = None) -> None:
        from tellwhy.operations.demo import DESCRIPTION
        from tellwhy_gui.demo import Demo

        if self.open_project(path or _own_file("demo"), create=True):
            with showing_errors(self, "Cannot start the demo"):
                Demo(self.session, self.reporting, partial(self.go_to, "Faithfulness")).start()
                self.meanwhile.say(DESCRIPTION)
                self.go_to("Run")

    def begin(self, goal: "Goal") -> None:
        """The project is made beside the file, or opened if it is there."""
        title = f"Choose a file of {GOALS[goal].needs}"
        if file := self.pages.data.ask_for_file(title):
            project = file.with_name(file.stem + SUFFIX)
            writable = project.exists() or os.access(file.parent, os.W_OK)
            if self.open_project(project, create=True) if writable else self.new_project():
                self.go_to("Data")
                self.pages.data.import_file(file, partial(self.pages.quick_start, goal))

    def open_file(self, path: Path) -> None:
        """A project is opened. Anything else is imported, into a new project if none is open."""
        if path.suffix == SUFFIX:
            self.open_project(path)
        elif self.session.has_project or self.new_project(path.with_name(path.stem + SUFFIX)):
            self.go_to("Data")
            self.pages.data.import_any(path)

    def show_fault(self, error: BaseException) -> None:
        """For whatever no page caught. A banner, since a fault may repeat with every paint."""
        if isinstance(error, Damaged):
            self.safekeeping.show_damage()
        elif isinstance(error, TellwhyError):
            self.fault.say(error.in_window)
        else:
            fault = record(error)
            self.fault.say(fault.message, fault.details)

    def quit_now(self) -> None:
        if self.beside:
            self.beside.quit_now()
        self._shut_down()
        QApplication.exit(0)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.session.catch_up()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            self.open_file(Path(url.toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._may_stop_job())
        if event.isAccepted():
            self._shut_down()

    def _shut_down(self) -> None:
        preferences.remember_layout(self)
        self.safekeeping.recovering.close()
        self.session.close()

    def _may_stop_job(self) -> bool:
        losses = []
        if self.session.model_job.running:
            losses.append("A job is running. An audit can be resumed from what it has stored.")
        if self.session.file_job.running:
            losses.append(
                "A file is being read or written. If you stop that midway, none of it is kept."
            )
        return not losses or confirm(self, "Stop the job?", "\n\n".join(losses), "Stop it")

    def _tell_of_new_methods(self) -> None:
        estimates = self.session.project.estimates
        if estimates.seen_by_older_methods():
            self.new_methods.say(NEW_METHODS)
            estimates.told_of_new_methods()

    def _show_state(self) -> None:
        name = self.session.project.path.stem if self.session.has_project else ""
        self.setWindowTitle(f"{name} – Tellwhy" if name else "Tellwhy")
        viewing = self.session.has_project and self.session.project.read_only
        self.read_only.say(
            "This project is read-only. To change it, work in a copy." if viewing else ""
        )
        for action in self._needing_project:
            action.setEnabled(self.session.has_project)
        for title, state in page_states(self.session).items():
            self.sidebar.set_state(title, state)


def _own_file(name: str) -> Path:
    return platformdirs.user_data_path("tellwhy", ensure_exists=True) / f"{name}{SUFFIX}"
