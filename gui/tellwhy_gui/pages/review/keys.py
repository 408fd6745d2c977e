"""The keys on screen. Each is a button too."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame

from tellwhy_gui.widgets.basics import label, row, tooltip


@dataclass(frozen=True)
class Command:
    cap: str
    title: str
    keys: tuple[Qt.Key, ...]
    act: Callable[[], None]
    tip: str = ""


class KeyHint(QFrame):
    def __init__(self, command: Command) -> None:
        super().__init__()
        self._act = command.act
        self.title = label(command.title, "small")
        self.setLayout(row(label(command.cap, "key"), self.title, gap=5))
        self.setToolTip(tooltip(command.tip))
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mousePressEvent(self, _: QMouseEvent) -> None:
        self._act()
