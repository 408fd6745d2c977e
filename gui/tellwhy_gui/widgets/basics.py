"""Small building blocks. Every label is plain text, whatever a dataset or a model wrote."""

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from tellwhy.errors import TellwhyError
from tellwhy.progress import Count
from tellwhy_gui import theme

STRETCH = None
Part = QWidget | QLayout | None
Widget = TypeVar("Widget", bound=QWidget)


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so make it certain, with the text escaped."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def named(widget: Widget, name: str, least_width: int = 0) -> Widget:
    """Give a control that has no caption its name for screen readers."""
    widget.setAccessibleName(name)
    widget.setMinimumWidth(least_width)
    return widget


def compact(box: QComboBox) -> QComboBox:
    """Its longest entry must not widen the page."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box


def label(text: str = "", role: str = "", *, wrap: bool = False, tip: str = "") -> QLabel:
    widget = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setText(text)
    widget.setProperty("role", role)
    widget.setToolTip(tooltip(tip))
    return widget


def button(text: str, action: Callable[[], object] | None = None, role: str = "") -> QPushButton:
    widget = QPushButton(text, autoDefault=False)
    widget.setProperty("role", role)
    widget.setCursor(Qt.CursorShape.PointingHandCursor)
    if action:
        widget.clicked.connect(lambda: action())
    return widget


def row(*parts: Part, grow: Part = None, gap: int = theme.GAP, margin: int = 0) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, grow, gap, margin)


def column(*parts: Part, grow: Part = None, gap: int = theme.GAP, margin: int = 0) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, grow, gap, margin)


def frame(role: str, layout: QLayout) -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def card(*parts: Part, grow: Part = None) -> QFrame:
    return frame("card", column(*parts, grow=grow, margin=theme.PADDING))


def scrolling(name: str, layout: QLayout) -> QScrollArea:
    area = named(QScrollArea(widgetResizable=True), name)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(frame("content", layout))
    area.viewport().setAutoFillBackground(False)
    return area


def side_by_side(name: str, *parts: tuple[QWidget, int], vertical: bool = False) -> QSplitter:
    """Panes with a handle between them, each with its share. `name` is what remembers them."""
    splitter = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    splitter.setObjectName(name)
    splitter.setChildrenCollapsible(False)
    splitter.setHandleWidth(theme.GAP + 4)
    for widget, _ in parts:
        splitter.addWidget(widget)
    splitter.setSizes([share * 1000 for _, share in parts])
    return splitter


class Bar(QProgressBar):
    def __init__(self) -> None:
        super().__init__(textVisible=False)

    def show_count(self, count: Count | None) -> None:
        """Without a count, the bar only shows that something is happening."""
        self.setRange(0, 1000 if count else 0)
        if count:
            self.setValue(1000 * count.done // count.total if count.total else 0)


def confirm(parent: QWidget, title: str, text: str, verb: str, final: bool = False) -> bool:
    """Enter does not confirm what is `final`."""
    box = _message(parent, QMessageBox.Icon.Question, title, text)
    accept = box.addButton(verb, QMessageBox.ButtonRole.AcceptRole)
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    if final:
        box.setDefaultButton(cancel)
    box.exec()
    return box.clickedButton() is accept


def inform(parent: QWidget, title: str, text: str) -> None:
    _message(parent, QMessageBox.Icon.NoIcon, title, text).exec()


@contextmanager
def showing_errors(parent: QWidget, title: str) -> Iterator[None]:
    try:
        yield
    except TellwhyError as error:
        inform(parent, title, error.in_window)


def _message(parent: QWidget, icon: QMessageBox.Icon, title: str, text: str) -> QMessageBox:
    box = QMessageBox(icon, title, text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def _fill(
    layout: QBoxLayout, parts: tuple[Part, ...], grow: Part, gap: int, margin: int
) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout
