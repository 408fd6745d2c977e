"""Renaming and deleting the dataset that the Data page shows."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QInputDialog, QMenu, QPushButton

from tellwhy.operations.data import ChangeDatasets, Datasets
from tellwhy_gui.session import Session
from tellwhy_gui.starting import or_inform
from tellwhy_gui.widgets.basics import confirm, showing_errors


class DatasetMenu(QPushButton):
    renamed = Signal(str)

    def __init__(self, session: Session, chosen: Callable[[], str]) -> None:
        super().__init__("Edit")
        self.setAccessibleName("Rename or delete the dataset")
        self._session, self._chosen = session, chosen
        menu = QMenu(self)
        menu.addAction("Rename the dataset…", self.rename)
        menu.addAction("Delete the dataset…", self.delete)
        self.setMenu(menu)

    def rename(self) -> None:
        title, old = "Cannot rename the dataset", self._chosen()
        with showing_errors(self, title):
            self._session.require_idle()
            new, agreed = QInputDialog.getText(self, "Rename", "The dataset's new name", text=old)
            if agreed and new != old:
                self._start(ChangeDatasets(self._session.project.path, rename=(old, new)), title)

    def delete(self) -> None:
        title, project = "Cannot delete the dataset", self._session.project
        with showing_errors(self, title):
            self._session.require_idle()
            dataset = project.datasets.describe(self._chosen())
            dataset.require_deletable()
            text = f'Delete "{dataset.dataset}", with {dataset.contents}? This cannot be undone.'
            if confirm(self, "Delete the dataset?", text, "Delete", final=True):
                self._session.analysis.close()  # which may be reading one of its runs
                self._start(ChangeDatasets(project.path, delete=dataset.dataset), title)

    def _start(self, change: ChangeDatasets, title: str) -> None:
        self._session.model_job.start(change, or_inform(self, title, self._changed))

    def _changed(self, outcome: Datasets) -> None:
        self._session.reload()
        if outcome.renamed:
            self.renamed.emit(outcome.renamed)
