"""The list of pages, each with its state."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter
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

_STATE, _ICON = Role.UserRole, Role.UserRole + 1


class Sidebar(QFrame):
    def __init__(self, icons: dict[str, str]) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setFixedWidth(190)
        self.pages = named(QListWidget(), "Pages")
        self.pages.setItemDelegate(_Entry(self))
        self.pages.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._items = {title: QListWidgetItem(title, self.pages) for title in icons}
        for title, icon in icons.items():
            self._items[title].setData(_ICON, icon)
        logo = label()
        logo.setPixmap(QIcon(str(theme.LOGO)).pixmap(26, 26))
        name = label("Tellwhy", "lead")
        self.setLayout(column(row(logo, name, grow=name, margin=10), self.pages, margin=theme.GAP))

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
        icon = theme.icon(index.data(_ICON), colours.accent if selected else colours.muted)
        icon.paint(painter, area.left() + 11, area.top() + 14, 22, 22)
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
