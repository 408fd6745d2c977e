"""A dialog that says what its edit would make stale, while it is being typed."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation.history import Receipt
from tellwhy.project import Project
from tellwhy_gui import theme
from tellwhy_gui.pages.concepts.curator import Curator
from tellwhy_gui.widgets.basics import STRETCH, Part, button, column, label, row
from tellwhy_gui.widgets.notices import Banner

TYPING_MILLISECONDS = 250


class EditDialog(QDialog):
    def __init__(self, parent: QWidget, curator: Curator, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.curator = curator
        self.form = QFormLayout(verticalSpacing=theme.GAP, horizontalSpacing=12)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.harmless = label(role="muted", wrap=True)
        self.stale, self.problem = Banner("warning"), Banner("error")
        self.save = button(verb, self._save, "primary")
        self._typing = QTimer(self, interval=TYPING_MILLISECONDS, singleShot=True)
        self._typing.timeout.connect(self.foretell)
        self.finished.connect(self._typing.stop)
        QShortcut(QKeySequence("Ctrl+Return"), self, self._save)

    def edit(self, project: Project, author: str) -> Receipt:
        """Make the edit that the fields describe."""
        raise NotImplementedError

    def add_field(self, title: str, field: QWidget, tip: str = "") -> None:
        caption = label(title, tip=tip)
        caption.setBuddy(field)
        field.setAccessibleName(title)
        self.form.addRow(caption, field)

    def lay_out(self, *parts: Part, grow: Part = None) -> None:
        buttons = row(STRETCH, button("Cancel", self.reject), self.save)
        notes = (self.harmless, self.stale, self.problem)
        title = label(self.windowTitle(), "lead", wrap=True)
        self.setLayout(
            column(title, *parts, *notes, buttons, grow=grow, gap=12, margin=theme.MARGIN)
        )
        self.save.setDefault(True)

    def changed(self) -> None:
        self._typing.start()

    def foretell(self) -> None:
        try:
            receipt = self.curator.preview(self.edit)
        except TellwhyError as error:
            self._say(problem=error.in_window)
        else:
            self._say(**{"stale" if receipt.stale else "harmless": receipt.consequences})

    def _say(self, harmless: str = "", stale: str = "", problem: str = "") -> None:
        self.harmless.setText(harmless)
        self.harmless.setVisible(bool(harmless))
        self.stale.say(stale)
        self.problem.say(problem)

    def _save(self) -> None:
        try:
            self.curator.make(self.edit)
        except TellwhyError as error:
            self._say(problem=error.in_window)
        else:
            self.accept()
