"""Telling the user something without a dialog."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, row


class Banner(QFrame):
    """A warning or an error, hidden while it has no text."""

    def __init__(self, role: str, *actions: QPushButton) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._details = ""
        self._copy = button(
            "Copy details", lambda: QGuiApplication.clipboard().setText(self._details)
        )
        self.setLayout(row(self.message, self._copy, *actions, grow=self.message, margin=10))
        self.hide()

    def say(self, text: str, details: str = "") -> None:
        self.message.setText(text)
        self._details = details
        self._copy.setVisible(bool(details))
        self.setVisible(bool(text))


class EmptyState(QWidget):
    """What an empty page shows: what to do next, and the button for it."""

    def __init__(self) -> None:
        super().__init__()
        self.title = label(role="title")
        self.text = label(role="muted", wrap=True)
        self.text.setFixedWidth(440)
        self._action: Callable[[], object] = lambda: None
        self.button = button("", lambda: self._action(), "primary")
        for text in (self.title, self.text):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        centred = (row(STRETCH, part, STRETCH) for part in (self.title, self.text, self.button))
        self.setLayout(column(STRETCH, *centred, STRETCH, gap=theme.PADDING))

    def say(
        self, title: str, text: str, verb: str = "", action: Callable[[], object] | None = None
    ) -> None:
        self.title.setText(title)
        self.text.setText(text)
        self.text.setMinimumHeight(self.text.heightForWidth(self.text.width()))
        self.button.setText(verb)
        self.button.setVisible(action is not None)
        self._action = action or self._action
