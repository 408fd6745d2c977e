"""Choosing a study to import."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout, QLineEdit, QWidget

from tellwhy.formatting import count
from tellwhy.operations.data import ImportStudy
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, row


class StudyDialog(QDialog):
    requested = Signal(object)

    def __init__(self, parent: QWidget, study: ImportStudy) -> None:
        models = study.subjects()  # before the dialog exists, since it may fail
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Import a study")
        self._study = study
        self.name = QLineEdit(study.usual_name)
        self.categories = QLineEdit(placeholderText="Optional: maps fine categories to coarse ones")
        self.exclude = QLineEdit(placeholderText="Optional: question ids, separated by commas")
        self.confirm = button("Import", self._request, "primary")
        self.confirm.setDefault(True)
        form = QFormLayout(verticalSpacing=theme.GAP, horizontalSpacing=12)
        form.addRow("Dataset name", self.name)
        choose = button("Choose…", self._choose_categories)
        form.addRow("Categories file", row(self.categories, choose, grow=self.categories))
        form.addRow("Leave out", self.exclude)
        runs = f"This becomes {count(len(models), 'run')}: {', '.join(models)}."
        found = label(runs if models else "Each model in the study becomes a run.", wrap=True)
        actions = row(STRETCH, button("Cancel", self.reject), self.confirm)
        self.setLayout(column(found, form, actions, gap=16, margin=16))
        self.setMinimumWidth(600)

    def _choose_categories(self) -> None:
        start = str(self._study.folder.parent)
        name, _ = QFileDialog.getOpenFileName(self, "Choose categories", start, "JSON (*.json)")
        if name:
            self.categories.setText(name)

    def _request(self) -> None:
        file = self.categories.text().strip()
        exclude = tuple(self.exclude.text().replace(",", " ").split())
        categories = Path(file) if file else None
        self.requested.emit(
            replace(self._study, name=self.name.text(), categories=categories, exclude=exclude)
        )
        self.accept()
