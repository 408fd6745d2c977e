"""A key of coloured dots."""

import html
from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLabel


class Legend(QLabel):
    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.setProperty("role", "small")

    def show_entries(self, entries: Mapping[str, QColor]) -> None:
        dots = (
            f'<span style="color:{colour.name()}">●</span>&nbsp;{html.escape(name)}'
            for name, colour in entries.items()
        )
        self.setText(" &nbsp; ".join(dots))
