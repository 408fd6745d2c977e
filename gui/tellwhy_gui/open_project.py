"""The open project, and who and what works on it. The rest of the window's state rests on it."""

from PySide6.QtCore import QObject

from tellwhy.errors import TellwhyError
from tellwhy.models.loader import ModelLoader
from tellwhy.project import Project
from tellwhy_gui import preferences
from tellwhy_gui.job import Job


class OpenProject(QObject):
    def __init__(self, parent: QObject, loader: ModelLoader) -> None:
        super().__init__(parent)
        self.loader = loader
        self.reviewer = preferences.reviewer()  # this window's, whatever another chooses later
        self.model_job = Job(self, keep_worker=False)
        self._project: Project | None = None

    @property
    def has_project(self) -> bool:
        return self._project is not None

    @property
    def project(self) -> Project:
        if self._project is None:
            raise TellwhyError("No project is open.")
        return self._project

    def require_idle(self) -> None:
        if self.model_job.running:
            raise TellwhyError("Another job is running. Wait for it, or cancel it.")
