"""A form's fields for declared settings."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
)

from tellwhy.settings.declaring import BaseSettings
from tellwhy_gui import theme
from tellwhy_gui.widgets.forms import largest
from tellwhy_gui.widgets.model_field import ModelField

_PARAGRAPH_LINES = 3
_CHOICES: dict[str, dict[str | None, str]] = {
    "order": {
        "reason-first": "Reason first, as in the paper",
        "answer-first": "Answer first, which is faster",
    },
    "answer_with": {
        "letter": "The option's letter",
        "text": "The option's text, for models below 1B",
    },
    "dtype": {
        None: "Automatic",
        "float32": "float32",
        "bfloat16": "bfloat16, in half the memory",
    },
    "pattern_edit": {
        "auxiliary": "The auxiliary finds it and edits it",
        "order": "Exact: reorder the options",
        "length": "Exact: lengthen an option",
        "names": "Exact: change people's names",
        "rule": "The rule that is tied to it, or the word's removal",
    },
}


class SettingFields:
    """Each field starts at its setting's default and keeps to its limit. `values` reads all."""

    def __init__(self, settings: type[BaseSettings]) -> None:
        self._settings = settings
        self._readers: dict[str, Callable[[], object]] = {}

    def values(self) -> dict[str, Any]:
        return {name: read() for name, read in self._readers.items()}

    def read(self, name: str, reader: Callable[[], object]) -> None:
        """For a setting that the form shows in a way of its own."""
        self._readers[name] = reader

    def number(self, name: str) -> QSpinBox:
        limit = self._settings.limits()[name]
        box = QSpinBox(minimum=int(limit.least), maximum=largest(limit))
        if self._default(name) is None:  # which is then the step below the least
            box.setMinimum(unset := int(limit.least) - 1)
            box.setSpecialValueText("None")
            box.setValue(unset)
            self.read(name, lambda: None if box.value() == unset else box.value())
        else:
            box.setValue(self._default(name))
            self.read(name, box.value)
        return box

    def decimal(self, name: str, step: float) -> QDoubleSpinBox:
        limit = self._settings.limits()[name]
        box = QDoubleSpinBox(minimum=limit.least, maximum=largest(limit), singleStep=step)
        box.setValue(self._default(name))
        self.read(name, box.value)
        return box

    def switch(self, name: str, caption: str) -> QCheckBox:
        box = QCheckBox(caption)
        box.setChecked(self._default(name))
        self.read(name, box.isChecked)
        return box

    def text(self, name: str, hint: str) -> QLineEdit:
        line = QLineEdit(placeholderText=hint)
        self.read(name, lambda: line.text().strip())
        return line

    def paragraph(self, name: str, hint: str) -> QPlainTextEdit:
        """For text that is pasted, and keeps its lines."""
        box = QPlainTextEdit(placeholderText=hint, tabChangesFocus=True)
        box.setFixedHeight(_PARAGRAPH_LINES * box.fontMetrics().lineSpacing() + 2 * theme.GAP)
        self.read(name, lambda: box.toPlainText().strip())
        return box

    def choice(self, name: str) -> QComboBox:
        box = QComboBox()
        for value, title in _CHOICES[name].items():
            box.addItem(title, value)
        if None not in _CHOICES[name]:  # which leaves the choice to Tellwhy, and comes first
            box.setCurrentIndex(box.findData(self._default(name)))
        self.read(name, box.currentData)
        return box

    def dataset(self) -> QComboBox:
        box = QComboBox()
        self.read("dataset", box.currentText)
        return box

    def model(self, name: str, field: ModelField) -> ModelField:
        self.read(name, lambda: field.name)
        return field

    def _default(self, name: str) -> Any:
        return self._settings.model_fields[name].default
