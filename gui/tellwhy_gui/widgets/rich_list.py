"""A list whose rows are a few lines of styled text, wrapped to its width."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFontMetricsF,
    QPainter,
    QPen,
    QTextCursor,
    QTextDocument,
    QTextOption,
)
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tellwhy_gui import theme
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.tables import TOP, Index, Role


class _Rows(QAbstractListModel):
    """A row's text is composed when it is first needed."""

    def __init__(self, parent: QListView, compose: Callable[[Document, Any], None]) -> None:
        super().__init__(parent)
        self.records: Sequence[Any] = []
        self.documents: dict[int, QTextDocument] = {}
        self._compose = compose
        self._reviewing = Document("")
        self._reviewing.setParent(parent)
        self._reviewing.hide()

    def document(self, row: int) -> QTextDocument:
        if row not in self.documents:
            self._reviewing.clear()
            self._compose(self._reviewing, self.records[row])
            self.documents[row] = self._reviewing.document().clone()
            self.documents[row].setTextWidth(-1)
        return self.documents[row]

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.records)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.AccessibleTextRole:
            return self.document(index.row()).toPlainText()
        return None


class RichList(QListView):
    chosen = Signal()

    def __init__(
        self,
        name: str,
        compose: Callable[[Document, Any], None],
        *,
        padding: int,
        wrap: bool = True,
    ) -> None:
        """Without `wrap`, all rows are as high as the first, and long lines are cut."""
        super().__init__()
        self._rows = _Rows(self, compose)
        self.setModel(self._rows)
        self.setItemDelegate(_Row(self, self._rows, padding))
        self.setAccessibleName(name)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWordWrap(wrap)
        self.setUniformItemSizes(not wrap)
        self.verticalScrollBar().setSingleStep(16)
        self.selectionModel().currentRowChanged.connect(self._row_changed)

    @property
    def records(self) -> Sequence[Any]:
        return self._rows.records

    @property
    def current(self) -> Any:
        index = self.currentIndex()
        return self.records[index.row()] if index.isValid() else None

    def text_of(self, row: int) -> str:
        return self._rows.document(row).toPlainText()

    def show_records(self, records: Sequence[Any], row: int = 0) -> None:
        """Select a row without announcing it."""
        scrolled = self.verticalScrollBar().value()
        self._rows.beginResetModel()
        self._rows.records, self._rows.documents = records, {}
        self._rows.endResetModel()
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)
        self.blockSignals(True)
        self.choose(min(row, len(records) - 1))
        self.blockSignals(False)

    def choose(self, row: int) -> None:
        self.setCurrentIndex(self._rows.index(row))

    def _row_changed(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit()


class _Row(QStyledItemDelegate):
    def __init__(self, view: QListView, rows: _Rows, padding: int) -> None:
        super().__init__(view)
        self._view, self._rows, self._padding = view, rows, padding
        self._width = 0

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        height = self._laid_out(index).size().height()
        return QSize(theme.GAP, int(height) + 2 * self._padding)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours = theme.colours()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            ground = QColor(colours.selection)
            ground.setAlpha(130)
            painter.setBrush(ground)
            painter.setPen(QPen(QColor(colours.accent if self._view.hasFocus() else ground)))
            painter.drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        painter.translate(option.rect.left() + theme.GAP, option.rect.top() + self._padding)
        context = QAbstractTextDocumentLayout.PaintContext()
        self._laid_out(index).documentLayout().draw(painter, context)
        painter.restore()

    def _laid_out(self, index: Index) -> QTextDocument:
        # Room for the scroll bar either way, so that its coming changes no row's height.
        width = self._view.contentsRect().width() - 3 * theme.GAP
        if width != self._width:
            self._width, self._rows.documents = width, {}
        document = self._rows.document(index.row())
        if document.textWidth() != width:
            document.setDefaultFont(self._view.font())
            document.setTextWidth(width)
            if not self._view.wordWrap():
                _cut_to_first_lines(document)
        return document


def _cut_to_first_lines(document: QTextDocument) -> None:
    anywhere = QTextOption()
    anywhere.setWrapMode(QTextOption.WrapMode.WrapAnywhere)
    document.setDefaultTextOption(anywhere)
    metrics = QFontMetricsF(document.defaultFont())
    room = document.textWidth() - metrics.horizontalAdvance("…") - 2
    document.size()  # lays it out
    for block in map(document.findBlockByNumber, range(document.blockCount())):
        if block.layout().lineCount() > 1:
            line = block.layout().lineAt(0)
            cursor = QTextCursor(block)
            cursor.setPosition(block.position() + line.xToCursor(room) - 1)
            cursor.movePosition(
                QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor
            )
            cursor.insertText("…")
