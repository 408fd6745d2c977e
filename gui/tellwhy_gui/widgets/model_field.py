"""Choosing a model: by name, from a suggestion, or from the disk."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu, QWidget

from tellwhy.models.catalog import Suggestion
from tellwhy_gui.widgets.basics import button, named, row


class ModelField(QWidget):
    def __init__(self, name: str, hint: str, suggestions: Sequence[Suggestion]) -> None:
        super().__init__()
        self.entry = named(QLineEdit(placeholderText=hint), name)
        menu = QMenu(self)
        for one in suggestions:
            action = menu.addAction(f"{one.name}\t{one.gigabytes:.1f} GB, {one.remark}")
            action.triggered.connect(lambda _, chosen=one.name: self.entry.setText(chosen))
        menu.addSeparator()
        menu.addAction("A GGUF file…").triggered.connect(self._choose_file)
        menu.addAction("A model folder…").triggered.connect(self._choose_folder)
        choose = button("Choose…")
        choose.setMenu(menu)
        self.setLayout(row(self.entry, choose, grow=self.entry))
        self.setFocusProxy(self.entry)

    @property
    def name(self) -> str | None:
        return self.entry.text().strip() or None

    def _choose_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Choose a model", "", "GGUF (*.gguf)")[0]:
            self.entry.setText(name)

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose a model's folder"):
            self.entry.setText(name)
