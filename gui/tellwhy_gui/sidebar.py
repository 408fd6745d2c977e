"""The list of pages, each with its state."""

import tomllib
from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import (
    QFrame,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import column, label, named, row
from tellwhy_gui.widgets.tables import Index, Role

_STATE = Role.UserRole
_OUTLINES = tomllib.loads((theme.LOGO.parent / "pages.toml").read_text("utf-8"))
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path d="{}" stroke="{}" '
    'fill="none" stroke-width="1.7" stroke-linecap="round" stroke-linejoin="round"/></svg>'
)


class Sidebar(QFrame):
    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setFixedWidth(190)
        self.pages = named(QListWidget(), "Pages")
        self.pages.setItemDelegate(_Entry(self))
        self.pages.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._items = {title: QListWidgetItem(title, self.pages) for title in titles}
        logo = label()
        logo.setPixmap(QIcon(str(theme.LOGO)).pixmap(26, 26))
        name = label("Tellwhy", "lead")
        self.setLayout(column(row(logo, name, grow=name, margin=10), self.pages, margin=theme.GAP))

    def mark(self, title: str) -> None:
        """Without announcing it."""
        with QSignalBlocker(self.pages):
            self.pages.setCurrentItem(self._items[title])

    def set_state(self, title: str, state: str) -> None:
        self._items[title].setData(_STATE, state)

    def state(self, title: str) -> str:
        return str(self._items[title].data(_STATE))


class _Entry(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 50)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, area = theme.colours(), option.rect
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.selection if selected else colours.hover))
            painter.drawRoundedRect(area, 6, 6)
        icon = _ICON.format(_OUTLINES[index.data()], colours.accent if selected else colours.muted)
        place = QRectF(area.left() + 11, area.top() + 14, 22, 22)
        QSvgRenderer(icon.encode()).render(painter, place)
        font = option.font
        for text, colour, size, baseline in (
            (index.data(), colours.text, 13, 22),
            (index.data(_STATE) or "", colours.muted, 12, 38),
        ):
            font.setPixelSize(size)
            font.setBold(size == 13 and selected)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            line = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, area.width() - 48
            )
            painter.drawText(area.left() + 44, area.top() + baseline, line)
        painter.restore()
