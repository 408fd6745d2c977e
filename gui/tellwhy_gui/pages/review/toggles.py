"""The numbered rows that digits switch: an explanation's concepts, or a response's choices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractListModel, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import tooltip
from tellwhy_gui.widgets.tables import TOP, Index, Role

DIGITS = "1234567890"
_LINE, _INSET, _CAP, _PILL = 17, 7, 24, 96
_ROOMY_ROWS = 6  # up to so many, a long text gets a second line
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Toggle:
    """`aside` is what others said. It stands out if they `differ` from the row's state."""

    title: str
    detail: str
    on: bool
    state: str
    colour: QColor | None = None
    aside: str = ""
    differs: bool = False
    warns: bool = False


class _Toggles(QAbstractListModel):
    rows: Sequence[Toggle] = ()

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role == Role.ToolTipRole:
            return tooltip("\n".join(filter(None, (row.title, row.detail, row.aside))))
        return f"{row.title}: {row.state}" if role == Role.DisplayRole else None


class ToggleList(QListView):
    """The digits belong to the ten rows around the cursor, so any number of rows has keys."""

    def __init__(self) -> None:
        super().__init__()
        self.at = 0
        self._model = _Toggles(self)
        self.setModel(self._model)
        self.setItemDelegate(_Entry(self))
        self.setAccessibleName("Concepts")
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setWordWrap(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    @property
    def rows(self) -> Sequence[Toggle]:
        return self._model.rows

    def show_rows(self, rows: Sequence[Toggle]) -> None:
        place = self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()
        self.doItemsLayout()
        self.verticalScrollBar().setValue(place)
        self.move_to(self.at)

    def move_to(self, row: int) -> None:
        self.at = max(min(row, len(self.rows) - 1), 0)
        self.setCurrentIndex(self._model.index(self.at))
        self.viewport().update()

    def turn(self, blocks: int) -> None:
        """Give the digits to the next ten rows, or the ten before, and bring those into view."""
        count = max(-(-len(self.rows) // len(DIGITS)), 1)
        self.move_to((self.at // len(DIGITS) + blocks) % count * len(DIGITS))
        self.scrollTo(self.currentIndex(), QListView.ScrollHint.PositionAtTop)

    def row_of(self, digit: str) -> int | None:
        row = self.at // len(DIGITS) * len(DIGITS) + DIGITS.index(digit)
        return row if row < len(self.rows) else None

    def digit_of(self, row: int) -> str:
        in_block = row // len(DIGITS) == self.at // len(DIGITS)
        return DIGITS[row % len(DIGITS)] if in_block else ""


class _Entry(QStyledItemDelegate):
    def __init__(self, view: ToggleList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        lines = len(self._lines(option, self._view.rows[index.row()]))
        return QSize(100, max(lines * _LINE, _CAP) + 2 * _INSET)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, colours = self._view.rows[index.row()], theme.colours()
        area = option.rect.adjusted(_INSET, _INSET, -_INSET, -_INSET)
        top = area.center().y() - _CAP // 2 + 1
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if index.row() == self._view.at:
            _box(painter, option.rect, colours.window, colours.window, "", "")
        cap = QRect(area.left(), top, _CAP, _CAP)
        digit = self._view.digit_of(index.row())
        _box(
            painter,
            cap,
            colours.card,
            colours.muted if digit else colours.border,
            digit,
            colours.text,
        )
        pill = QRect(cap.right() + 7, top, _PILL, _CAP)
        if row.on:
            _box(painter, pill, colours.accent, colours.accent, row.state, colours.on_accent)
        elif row.warns:
            _box(painter, pill, colours.warning, colours.warning, row.state, colours.card)
        elif row.state:
            _box(painter, pill, colours.card, colours.border, row.state, colours.muted)
        self._paint_lines(painter, option, row, area.adjusted(_CAP + _PILL + 16, 0, 0, 0))
        painter.restore()

    def _lines(self, option: QStyleOptionViewItem, row: Toggle) -> list[tuple[str, str, int]]:
        """Each with its colour and size."""
        colours, font, lines = theme.colours(), option.font, []
        width = self._view.width() - _CAP - _PILL - 2 * _INSET - 44
        for text, colour, size in (
            (row.title, colours.text, 13),
            (row.detail, colours.muted, 12),
            (row.aside, colours.warning if row.differs else colours.good, 12),
        ):
            font.setPixelSize(size)
            most = 2 if len(self._view.rows) <= _ROOMY_ROWS else 1
            lines += [(line, colour, size) for line in _fit(text, QFontMetrics(font), width, most)]
        return lines

    def _paint_lines(
        self, painter: QPainter, option: QStyleOptionViewItem, row: Toggle, area: QRect
    ) -> None:
        lines, font = self._lines(option, row), option.font
        top = area.center().y() - len(lines) * _LINE // 2 + 1
        if row.colour:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(row.colour)
            painter.drawRoundedRect(area.left(), top + 2, 3, len(lines) * _LINE - 4, 1, 1)
        for at, (text, colour, size) in enumerate(lines):
            font.setPixelSize(size)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            painter.drawText(
                QRect(area.left() + 10, top + at * _LINE, area.width(), _LINE), _LEFT, text
            )


def _fit(text: str, metrics: QFontMetrics, width: int, most: int) -> list[str]:
    text = " ".join(text.split())
    line = metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)
    if line == text or most == 1:
        return [line] if line else []
    first = line[:-1].rpartition(" ")[0] or line[:-1]
    return [first, *_fit(text[len(first) :], metrics, width, most - 1)]


def _box(painter: QPainter, area: QRect, ground: str, edge: str, text: str, ink: str) -> None:
    font = painter.font()
    font.setPixelSize(12)
    painter.setFont(font)
    painter.setPen(QColor(edge))
    painter.setBrush(QColor(ground))
    painter.drawRoundedRect(area.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
    painter.setPen(QColor(ink))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
