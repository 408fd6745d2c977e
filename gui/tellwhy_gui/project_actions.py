"""Saving a copy of the project, and deleting a run."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from tellwhy.operations.upkeep import Copy, DeleteRun
from tellwhy.project import SUFFIX
from tellwhy_gui.job import Job
from tellwhy_gui.session import Session
from tellwhy_gui.starting import or_inform
from tellwhy_gui.widgets.basics import confirm, showing_errors

PROJECT_FILES = f"Tellwhy projects (*{SUFFIX})"


def ask_for_new_project(window: QWidget, title: str, suggestion: Path) -> Path | None:
    options = QFileDialog.Option.DontConfirmOverwrite  # a project is never replaced
    name, _ = QFileDialog.getSaveFileName(
        window, title, str(suggestion), PROJECT_FILES, options=options
    )
    return Path(name.removesuffix(SUFFIX) + SUFFIX) if name else None


class ProjectActions(QObject):
    copy_wanted = Signal(object)
    """The user asks to go on in the copy at this path."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self.copying = Job(self, keep_worker=False)  # of its own, so that an audit can go on
        session.closing.connect(self.copying.close)

    def save_copy(self) -> None:
        path = self._session.project.path
        copy = ask_for_new_project(self._window, "Save a copy", path.with_stem(f"{path.stem} copy"))
        if copy and not self.copying.running:
            task = Copy(path, copy)
            self.copying.start(task, or_inform(self._window, "Cannot save the copy", self._copied))

    def delete_run(self) -> None:
        session, title = self._session, "Cannot delete the run"
        with showing_errors(self._window, title):
            session.require_idle()
            run = session.run or session.project.runs.resolve(None)
            text = (
                f'Delete run "{run.name}" and its responses? This cannot be undone. Responses '
                "that a person reviewed or another run shares are kept, as are the concepts."
            )
            if confirm(self._window, "Delete the run?", text, "Delete", final=True):
                session.analysis.close()  # which may be about to store the run's fit
                task = DeleteRun(session.project.path, run.name)
                session.model_job.start(
                    task, or_inform(self._window, title, lambda _: session.notify_data_changed())
                )

    def _copied(self, path: Path) -> None:
        if confirm(self._window, "Copy saved", f"A copy is saved as {path}.", "Open the copy"):
            self.copy_wanted.emit(path)
