"""A question's text and choices, to type in."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.formatting import letter
from tellwhy_gui.widgets.basics import column, label, named, row, scrolling
from tellwhy_gui.widgets.diff import Wording

_CHOICES_IN_VIEW, _CHOICE_HEIGHT = 4, 34


class WordingEditor(QWidget):
    changed = Signal()

    def __init__(self, wording: Wording) -> None:
        super().__init__()
        self._first = wording.text
        self.text = named(QPlainTextEdit(wording.text, tabChangesFocus=True), "Text")
        self.text.document().setModified(False)
        self.text.textChanged.connect(self.changed)
        self.choices, rows = [], column(gap=4)
        for index, choice in enumerate(wording.choices):
            field = named(QLineEdit(choice), f"Choice {letter(index)}")
            field.setCursorPosition(0)
            field.textChanged.connect(self.changed)
            self.choices.append(field)
            rows.addLayout(row(label(f"({letter(index)})", "muted"), field, grow=field))
        listed = scrolling("Choices", rows)
        listed.setFixedHeight(_CHOICE_HEIGHT * min(len(self.choices), _CHOICES_IN_VIEW))
        self.setLayout(column(self.text, listed, grow=self.text))
        self.setFocusProxy(self.text)

    def edited(self) -> Edited:
        # Qt's plain text has its no-break spaces changed, and its raw text has its own line breaks.
        document = self.text.document()
        typed = document.toRawText().replace("\u2029", "\n").replace("\u2028", "\n")
        text = typed if document.isModified() else self._first
        return Edited(text, tuple(field.text() for field in self.choices))
