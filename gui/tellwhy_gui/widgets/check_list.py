"""A list of texts to tick."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from tellwhy_gui.widgets.basics import tooltip

_ROW = 26  # as in the style sheet


class CheckList(QListWidget):
    changed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("role", "ticks")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemChanged.connect(lambda _: self.changed.emit())

    def show_entries(self, texts: Sequence[str], ticked: Collection[str]) -> None:
        self.clear()
        for text in texts:
            item = QListWidgetItem(text)
            item.setToolTip(tooltip(text))
            item.setCheckState(Qt.CheckState.Checked if text in ticked else Qt.CheckState.Unchecked)
            self.addItem(item)

    def fit_rows(self, most: int) -> None:
        """Be as high as the rows need, and scroll past `most` of them."""
        self.setFixedHeight(_ROW * min(self.count(), most) + 4)

    def checked(self) -> list[str]:
        items = map(self.item, range(self.count()))
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]
