"""The list of pages, grouped by the work, each with its state."""

import tomllib
from collections.abc import Mapping, Sequence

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

_STATE, _GROUP = Role.UserRole, Role.UserRole + 1
_ROW, _HEADING = 46, 24
_OUTLINES = tomllib.loads((theme.LOGO.parent / "pages.toml").read_text("utf-8"))
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path d="{}" stroke="{}" '
    'fill="none" stroke-width="1.7" stroke-linecap="round" stroke-linejoin="round"/></svg>'
)


class Sidebar(QFrame):
    def __init__(self, groups: Mapping[str, Sequence[str]]) -> None:
        super().__init__()
        self.setProperty("role", "sidebar")
        self.setFixedWidth(190)
        self.pages = named(QListWidget(), "Pages")
        self.pages.setItemDelegate(_Entry(self))
        self.pages.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._items: dict[str, QListWidgetItem] = {}
        for group, titles in groups.items():
            self._items |= {title: QListWidgetItem(title, self.pages) for title in titles}
            self._items[titles[0]].setData(_GROUP, group)
        logo = label()
        logo.setPixmap(QIcon(str(theme.LOGO)).pixmap(26, 26))
        name = label("Tellwhy", "lead")
        self.setLayout(
            column(row(logo, name, grow=name, margin=6), self.pages, gap=0, margin=theme.GAP)
        )

    def mark(self, title: str) -> None:
        """Without announcing it."""
        with QSignalBlocker(self.pages):
            self.pages.setCurrentItem(self._items[title])

    def set_state(self, title: str, state: str) -> None:
        self._items[title].setData(_STATE, state)

    def state(self, title: str) -> str:
        return str(self._items[title].data(_STATE))


class _Entry(QStyledItemDelegate):
    """A group's first page has its heading above it, so that no row is without a page."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, _ROW + (_HEADING if index.data(_GROUP) else 0))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, area = theme.colours(), option.rect
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = option.font
        if group := index.data(_GROUP):
            font.setPixelSize(11)
            font.setBold(True)
            painter.setFont(font)
            painter.setPen(QColor(colours.muted))
            painter.drawText(area.left() + 11, area.top() + 18, group.upper())
            area = area.adjusted(0, _HEADING, 0, 0)
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.selection if selected else colours.hover))
            painter.drawRoundedRect(area, 6, 6)
        icon = _ICON.format(_OUTLINES[index.data()], colours.accent if selected else colours.muted)
        place = QRectF(area.left() + 11, area.top() + 12, 22, 22)
        QSvgRenderer(icon.encode()).render(painter, place)
        for text, colour, size, baseline in (
            (index.data(), colours.text, 13, 20),
            (index.data(_STATE) or "", colours.muted, 12, 36),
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
