"""How a file is to be read: its columns, its answers and a sample."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QSpinBox

from tellwhy.datasets.adding import SAMPLE, SAMPLE_SEED
from tellwhy.datasets.answer_key import FORM_MEANINGS
from tellwhy.datasets.files import ENCODINGS
from tellwhy.operations.data import Previewed, ReadingOptions
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import STRETCH, column
from tellwhy_gui.widgets.forms import form, largest

_FIELDS = {
    "text": "Question",
    "context": "Context",
    "choices": "Choices",
    "answer": "Answer",
    "id": "Id",
}


class ImportForm(QFrame):
    changed = Signal()

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._known: list[str] | None = None
        self.name = QLineEdit(file.stem)
        self.part = _box("All that hold questions")
        self.encoding = _box("Detected from the file", ENCODINGS.items())
        self.columns = {field: QComboBox(editable=field == "choices") for field in _FIELDS}
        self.columns["choices"].setToolTip("One column, or several with commas between them")
        self.answer_form = _box("detected from the file", FORM_MEANINGS.items())
        self.sample = QSpinBox(maximum=largest(SAMPLE))
        self.sample.setSpecialValueText("All questions")
        self.stratify = QComboBox()
        self.seed = QSpinBox(maximum=largest(SAMPLE_SEED))
        self._rows = form(
            ("Dataset name", self.name, ""),
            ("Sheet or split", self.part, ""),
            ("Encoding", self.encoding, ""),
            *((title, self.columns[field], "") for field, title in _FIELDS.items()),
            ("Answers are", self.answer_form, ""),
            ("Sample", self.sample, ""),
            ("Evenly over", self.stratify, ""),
            ("Seed", self.seed, ""),
        )
        self._rows.setRowVisible(self.part, False)
        self.setLayout(column(self._rows, STRETCH, margin=theme.PADDING))
        for box in (self.part, self.encoding):
            box.currentIndexChanged.connect(self._start_over)
        for box in (*self.columns.values(), self.answer_form, self.stratify):
            box.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
            box.currentTextChanged.connect(self._announce)
        for spinner in (self.sample, self.seed):
            spinner.valueChanged.connect(self._announce)
        self._announce()

    def options(self) -> ReadingOptions:
        mapping = {field: box.currentText() for field, box in self.columns.items()}
        sample, field = self.sample.value() or None, self.stratify.currentText()
        return ReadingOptions(
            mapping={} if self._known is None else mapping,
            answer_form=self.answer_form.currentData(),
            part=self.part.currentData(),
            encoding=self.encoding.currentData(),
            sample=sample,
            stratify=(field,) if sample and field else (),
            seed=self.seed.value(),
        )

    def offer(self, preview: Previewed) -> None:
        """List the file's parts and columns, with those that were recognised chosen."""
        if self._known is not None or preview.found is None:
            return
        self._known, found = preview.columns, preview.found
        self.blockSignals(True)
        for part in preview.parts if self.part.count() == 1 else ():
            self.part.addItem(part, part)
        self._rows.setRowVisible(self.part, self.part.count() > 1)
        chosen = vars(found) | {"choices": ",".join(found.choices)}
        for field, box in self.columns.items():
            box.clear()
            box.addItems(["", *preview.columns])
            box.setCurrentText(chosen[field] or "")
        self.stratify.addItems(["", *(c for c in preview.columns if c not in found.used), "answer"])
        self.blockSignals(False)

    def _start_over(self) -> None:
        self._known = None
        self.stratify.clear()
        self._announce()

    def _announce(self) -> None:
        for control in (self.stratify, self.seed):
            control.setEnabled(self.sample.value() > 0)
        self.changed.emit()


def _box(default: str, others: Iterable[tuple[str, str]] = ()) -> QComboBox:
    box = QComboBox()
    box.addItem(default, None)
    for value, title in others:
        box.addItem(title, value)
    return box
