"""How a file is to be read: its shape, its columns, its answers and a sample."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFrame,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from tellwhy.arguments import as_list
from tellwhy.datasets.answer_key import FORM_MEANINGS
from tellwhy.datasets.files import ENCODINGS
from tellwhy.datasets.options import SAMPLE, SAMPLE_SEED
from tellwhy.datasets.shapes import FIELDS, SEVERAL, SHAPES
from tellwhy.formatting import as_unicode
from tellwhy.operations.data import Previewed, ReadingOptions
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import STRETCH, button, column, named, row
from tellwhy_gui.widgets.forms import form, largest

_TITLES = {field: field.capitalize().replace("_a", " A").replace("_b", " B") for field in FIELDS}
_TITLES |= {"text": "Question", "right": "Right answer", "wrong": "Wrong answers"}
_FLAGS = {
    "choices": "Same choices",
    "template": "Template",
    "label-order": "Label order",
    "encoding": "Encoding",
    "part": "Sheet or split",
}
_SWITCHES = {
    "shuffle": "Tick “Shuffle the choices”",
    "header": "Set “First row” to “Column names”",
    "no-header": "Set “First row” to “A question”",
    "separator none": "Set “Separator” to “None”",
}
_SEPARATORS = {name: name.capitalize() for name in ("comma", "semicolon", "tab", "bar")}
_USUAL_CHOICES = ("", "Yes, No", "Approve, Decline", "1, 2, 3, 4, 5", "Low, Medium, High")


def in_form_words(text: str) -> str:
    """With the form's fields in the place of the flags that a message suggests."""

    def setting(found: re.Match[str]) -> str:
        flag, value = found[1], found[2].strip("'")
        field, _, columns = value.partition("=")
        title, value = (_TITLES[field], columns) if flag == "map" else (_FLAGS[flag], value)
        if (field, value) == ("choices", "COLUMN"):
            title = "Kind of file"
        return f"Choose “{title}”" if value in ("NAME", "COLUMN") else f"Set “{title}” to “{value}”"

    mapped = "|".join(f" '?{field}=" for field in FIELDS)
    flags = f"Pass --({'|'.join(_FLAGS)}|map(?={mapped})) ('[^']*'|\\S+)"
    for flag, words in _SWITCHES.items():
        text = text.replace(f"Pass --{flag} ", f"{words} ")
    return re.sub(flags, setting, text)


class ImportForm(QFrame):
    """What the user has not chosen follows the latest preview."""

    changed = Signal()

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._offering = False
        self._mapping: dict[str, str] = {}
        self._shape: str | None = None
        self._known: list[str] = []
        self.name = QLineEdit(as_unicode(file.stem))
        self.part = _box("All that hold questions")
        self.encoding = _box("Detected from the file", ENCODINGS.items())
        self.separator = _box("Detected from the file", _SEPARATORS.items())
        self.separator.addItem("None: it has one column", "none")
        self.header = _box(
            "Detected from the file", [(True, "Column names"), (False, "A question")]
        )
        self.shape = QComboBox()
        for name, shape in SHAPES.items():
            self.shape.addItem(shape.title, name)
        self.columns = {field: QComboBox(editable=field in SEVERAL) for field in FIELDS}
        for field in SEVERAL:
            self.columns[field].setToolTip("One column, or several with commas between them")
        self.template = QPlainTextEdit(
            placeholderText="{name} asks for {amount}. Approve?", tabChangesFocus=True
        )
        self.template.setFixedHeight(6 * self.fontMetrics().lineSpacing())
        self.template.setToolTip("Builds each question from the columns that it names in braces")
        self._insert = named(button("+"), "Put a column into the template")
        self._insert.setMenu(QMenu(self))
        self._insert.setAutoDefault(False)
        self._templating = row(named(self.template, "Template"), self._insert, grow=self.template)
        self.choices = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.choices.addItems(_USUAL_CHOICES)
        self.choices.setToolTip("With commas between them, in the order in which they are shown")
        self.answer_form = _box("detected from the file", FORM_MEANINGS.items())
        self.label_order = QLineEdit(placeholderText="What 0, 1 and so on stand for")
        self.shuffle = QCheckBox("Shuffle the choices")
        self.sample = QSpinBox(maximum=largest(SAMPLE))
        self.sample.setSpecialValueText("All questions")
        self.stratify = QComboBox()
        self.seed = QSpinBox(maximum=largest(SAMPLE_SEED))
        self._lay_out(file)

        for box in (self.part, self.encoding, self.separator, self.header):
            box.currentIndexChanged.connect(lambda: self._start_over(None))
        self.shape.currentIndexChanged.connect(lambda: self._start_over(self.shape.currentData()))
        for field, box in self.columns.items():
            box.currentTextChanged.connect(partial(self._map, field))
        for box in (self.choices, self.answer_form, self.stratify):
            box.currentTextChanged.connect(self._announce)
        for signal in (self.template.textChanged, self.label_order.textChanged):
            signal.connect(self._announce)
        for signal in (self.sample.valueChanged, self.seed.valueChanged, self.shuffle.toggled):
            signal.connect(self._announce)
        self._announce()

    def _lay_out(self, file: Path) -> None:
        text, *others = ((_TITLES[field], box, "") for field, box in self.columns.items())
        self._rows = form(
            ("Dataset name", self.name, ""),
            (_FLAGS["part"], self.part, ""),
            (_FLAGS["encoding"], self.encoding, ""),
            ("Separator", self.separator, ""),
            ("First row", self.header, ""),
            ("Kind of file", self.shape, ""),
            text,
            (_FLAGS["template"], self._templating, ""),
            (_FLAGS["choices"], self.choices, ""),
            *others,
            ("Answers are", self.answer_form, ""),
            (_FLAGS["label-order"], self.label_order, ""),
            ("", self.shuffle, ""),
            ("Sample", self.sample, ""),
            ("Evenly over", self.stratify, ""),
            ("Seed", self.seed, ""),
        )
        endings = {suffix.lower() for suffix in file.suffixes}
        is_text = not (file.is_dir() or endings & {".xlsx", ".parquet", ".arrow"})
        self._rows.setRowVisible(self.part, False)
        self._rows.setRowVisible(self.encoding, is_text)
        self._rows.setRowVisible(self.separator, is_text and not endings & {".json", ".jsonl"})
        self._rows.setRowVisible(
            self.header, self._rows.isRowVisible(self.separator) or ".xlsx" in endings
        )
        self._show_rows_of("listed")
        self.setLayout(column(self._rows, STRETCH, margin=theme.PADDING))
        for box in self.findChildren(QComboBox):
            box.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )

    def options(self) -> ReadingOptions:
        """A field that the chosen kind of file hides keeps its text, but does not count."""
        sample, field = self.sample.value() or None, self.stratify.currentText()
        shared, is_task = (
            self._shape in (None, "shared"),
            bool(SHAPES[self._shape or "shared"].choices),
        )
        return ReadingOptions(
            mapping=dict(self._mapping),
            shape=self._shape,
            choices=as_list(self.choices.currentText()) if shared else (),
            template=None if is_task else self.template.toPlainText() or None,
            answer_form=self.answer_form.currentData(),
            label_order=as_list(self.label_order.text()) if shared or is_task else (),
            shuffle=self.shuffle.isChecked() and not is_task,
            part=self.part.currentData(),
            encoding=self.encoding.currentData(),
            separator=self.separator.currentData(),
            header=self.header.currentData(),
            sample=sample,
            stratify=(field,) if sample and field else (),
            seed=self.seed.value(),
        )

    def offer(self, preview: Previewed) -> None:
        """List the file's parts and columns, and show how they were read."""
        self._offering = True
        for part in preview.parts if self.part.count() == 1 else ():
            self.part.addItem(part, part)
        self._rows.setRowVisible(self.part, self.part.count() > 1)
        if preview.columns and [*preview.columns] != self._known:
            self._list_columns([*preview.columns])
        if found := preview.found:
            self.shape.setCurrentIndex(self.shape.findData(found.shape))
            for field, box in self.columns.items():
                if field not in self._mapping:
                    built = field == "text" and self.template.toPlainText()
                    box.setCurrentText("" if built else ",".join(found.fields.get(field, ())))
            self._show_rows_of(found.shape, unsettled="choices" in found.missing)
        self._offering = False

    def _list_columns(self, names: list[str]) -> None:
        self._known = names
        for box in (*self.columns.values(), self.stratify):
            box.clear()
            box.addItems(["", *names])
        if "answer" not in names:
            self.stratify.addItem("answer")
        menu = self._insert.menu()
        menu.clear()
        for name in names:
            menu.addAction(name.replace("&", "&&"), partial(self._put_in_template, name))

    def _put_in_template(self, name: str) -> None:
        self.template.insertPlainText(f"{{{name}}}")
        self.template.setFocus()

    def _show_rows_of(self, name: str, unsettled: bool = False) -> None:
        fields, is_task = SHAPES[name].names, bool(SHAPES[name].choices)
        shown: dict[QWidget, bool] = {box: field in fields for field, box in self.columns.items()}
        shown[self.choices] = name == "shared" or unsettled
        shown[self.answer_form] = "answer" in fields and not is_task
        shown[self.label_order] = is_task or name == "shared"
        shown[self.shuffle] = not is_task and name != "wrong"
        for widget, visible in shown.items():
            self._rows.setRowVisible(widget, visible)
        self._rows.setRowVisible(self._templating, not is_task)

    def _map(self, field: str, columns: str) -> None:
        if not self._offering:
            self._mapping[field] = columns
            self._announce()

    def _start_over(self, shape: str | None) -> None:
        if not self._offering:
            self._shape, self._mapping = shape, {}
            self._announce()

    def _announce(self) -> None:
        for control in (self.stratify, self.seed):
            control.setEnabled(self.sample.value() > 0)
        self.columns["text"].setEnabled(not self.template.toPlainText())
        if not self._offering:
            self.changed.emit()


def _box(default: str, others: Iterable[tuple[object, str]] = ()) -> QComboBox:
    box = QComboBox()
    box.addItem(default, None)
    for value, title in others:
        box.addItem(title, value)
    return box
