"""Buttons that also answer to a single key."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPushButton, QWidget

from tellwhy_gui.widgets.basics import button, tooltip


def keyed_button(
    scope: QWidget, text: str, action: Callable[[], object], key: str, tip: str, role: str = ""
) -> QPushButton:
    """The key works while the focus is anywhere within `scope`."""
    widget = button(text, action, role)
    widget.setToolTip(tooltip(f"{tip} ({key})"))
    shortcut = QShortcut(QKeySequence(key), scope, widget.click)
    shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    return widget
