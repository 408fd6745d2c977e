"""Importing a file: its columns, a sample, and a preview of what will be added."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from tellwhy.datasets.answer_key import FORM_MEANINGS
from tellwhy.datasets.columns import Columns, find_columns
from tellwhy.datasets.importing import add_questions, select_questions
from tellwhy.datasets.reading import Reading, questions_from
from tellwhy.datasets.tables import read_table
from tellwhy.errors import TellwhyError
from tellwhy.project import Project
from tellwhy.project.records import Question
from tellwhy.wording import count, letter
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import STRETCH, button, card, column, label, row
from tellwhy_gui.widgets.notices import Banner
from tellwhy_gui.widgets.tables import Column, Table

_FIELDS = {
    "text": "Question",
    "context": "Context",
    "choices": "Choices",
    "answer": "Answer",
    "id": "Id",
}


class ImportDialog(QDialog):
    imported = Signal(str)

    def __init__(self, parent: QWidget, project: Project, path: Path) -> None:
        self._table = read_table(path)  # before the dialog exists, since it may fail
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"Import {path.name}")
        self._project = project
        self._reading: Reading | None = None
        found = find_columns(self._table, {})
        self.name = QLineEdit(path.stem)
        self.columns = {field: self._column_box(field, found) for field in _FIELDS}
        self.answer_form = QComboBox()
        self.answer_form.addItem("detected from the file", None)
        for form, meaning in FORM_MEANINGS.items():
            self.answer_form.addItem(meaning, form)
        self.sample = QSpinBox(maximum=10**7)
        self.sample.setSpecialValueText("All questions")
        self.stratify = QComboBox()
        self.stratify.addItems(
            ["", *(c for c in self._table.columns if c not in found.used), "answer"]
        )
        self.seed = QSpinBox(maximum=10**9)
        self.skip = QCheckBox("Leave out the rows with problems")
        self.preview = Table(
            "Preview",
            Column[Question]("Id", lambda q: q.id, 120),
            Column[Question]("Question", lambda q: q.text),
            Column[Question]("Choices", lambda q: " · ".join(q.choices), 230),
            Column[Question]("Answer", lambda q: "–" if q.answer is None else letter(q.answer), 70),
        )
        self.problems = Banner("warning")
        self.error = Banner("error")
        self.confirm = button("Import", self._import, "primary")
        self._lay_out()

        for box in (*self.columns.values(), self.answer_form):
            box.currentTextChanged.connect(self._read)
        for signal in (self.sample.valueChanged, self.seed.valueChanged, self.skip.toggled):
            signal.connect(self._select)
        self.stratify.currentTextChanged.connect(self._select)
        self._read()

    def _column_box(self, field: str, found: Columns) -> QComboBox:
        box = QComboBox(editable=field == "choices")
        box.addItems(["", *self._table.columns])
        box.setCurrentText(
            ",".join(found.choices) if field == "choices" else getattr(found, field) or ""
        )
        return box

    def _lay_out(self) -> None:
        form = QFormLayout(verticalSpacing=theme.GAP, horizontalSpacing=12)
        form.addRow("Dataset name", self.name)
        form.addRow(label("Columns", "heading"))
        for field, title in _FIELDS.items():
            form.addRow(title, self.columns[field])
        form.addRow("Answers are", self.answer_form)
        form.addRow(label("Sample", "heading"))
        form.addRow("Size", self.sample)
        form.addRow("Evenly over", self.stratify)
        form.addRow("Seed", self.seed)
        settings = card(form, STRETCH)
        settings.setFixedWidth(330)
        preview = card(self.preview)
        body = row(settings, preview, grow=preview, gap=12)
        actions = row(self.skip, STRETCH, button("Cancel", self.reject), self.confirm)
        self.setLayout(
            column(body, self.problems, self.error, actions, grow=body, gap=12, margin=16)
        )
        self.confirm.setDefault(True)
        self.resize(1080, 580)

    def _read(self) -> None:
        self._reading = None
        try:
            mapping = {field: box.currentText() for field, box in self.columns.items()}
            columns = find_columns(self._table, mapping)
            self._reading = questions_from(self._table, columns, self.answer_form.currentData())
            self.error.say("")
        except TellwhyError as error:
            self.error.say(error.in_window)
        reading = self._reading or Reading([])
        more = [f"…and {len(reading.problems) - 3:,} more."] * (len(reading.problems) > 3)
        self.problems.say("\n".join([*reading.notes, *reading.problems[:3], *more]))
        self.skip.setVisible(bool(reading.problems))
        self._select()

    def _select(self) -> None:
        questions: list[Question] = []
        for control in (self.stratify, self.seed):
            control.setEnabled(self.sample.value() > 0)
        if self._reading and self._reading.questions:
            try:
                strata = list(filter(None, [self.stratify.currentText()]))
                size, seed = self.sample.value() or None, self.seed.value()
                questions = select_questions(self._reading.questions, size, seed, strata)
                self.error.say("")
            except TellwhyError as error:
                self.error.say(error.in_window)
        self.preview.show_records(questions)
        blocked = bool(self._reading and self._reading.problems and not self.skip.isChecked())
        self.confirm.setEnabled(bool(questions) and not blocked)
        self.confirm.setText(f"Import {count(len(questions), 'question')}")

    def _import(self) -> None:
        try:
            added = add_questions(self._project, self.name.text(), self.preview.records)
        except TellwhyError as error:
            self.error.say(error.in_window)
            return
        self.imported.emit(added.dataset)
        self.accept()
