"""A read-only table over a list of records."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Generic, TypeVar

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtWidgets import QHeaderView, QTableView

from tellwhy.formatting import shorten
from tellwhy_gui.widgets.basics import tooltip

Record = TypeVar("Record")
Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
TOP = QModelIndex()
_ROW, _HEADER, _PADDING = 28, 32, 22


@dataclass(frozen=True)
class Column(Generic[Record]):
    """A column without a `width` shares the room that is left. It sorts by `key`, or its text."""

    title: str
    text: Callable[[Record], str]
    width: int | None = None
    tip: str = ""
    key: Callable[[Record], Any] | None = None


class _Records(QAbstractTableModel):
    def __init__(self, parent: QTableView, columns: Sequence[Column[Any]]) -> None:
        super().__init__(parent)
        self.columns = columns
        self.records: Sequence[Any] = []

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.records)

    def columnCount(self, parent: Index = TOP) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        column, record = self.columns[index.column()], self.records[index.row()]
        if role == Role.DisplayRole:
            return shorten(column.text(record), 300)
        if role == Role.ToolTipRole:
            return tooltip(shorten(column.text(record), 1000))
        return None

    def headerData(self, section: int, _: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if section < len(self.columns) and role in (Role.DisplayRole, Role.ToolTipRole):
            column = self.columns[section]
            return column.title if role == Role.DisplayRole else tooltip(column.tip)
        return None


class Table(QTableView):
    chosen = Signal(object)

    def __init__(self, name: str, *columns: Column[Any]) -> None:
        super().__init__()
        self._model = _Records(self, columns)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        self._size_columns()
        self.selectionModel().currentRowChanged.connect(self._row_changed)

    @property
    def records(self) -> Sequence[Any]:
        return self._model.records

    def allow_sorting(self) -> None:
        """A click on a heading sorts by it. Until then the records keep their order."""
        header = self.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSectionsClickable(True)
        header.sortIndicatorChanged.connect(self._sort)

    def _sort(self) -> None:
        row = self.currentIndex().row()
        chosen = self.records[row] if row >= 0 else None
        self.show_records(self.records)
        if row >= 0:
            self.mark(self.records.index(chosen))
            self.scrollToTop()

    def show_records(self, records: Sequence[Any]) -> None:
        header = self.horizontalHeader()
        if header.isSortIndicatorShown() and (at := header.sortIndicatorSection()) >= 0:
            column = self._model.columns[at]
            downwards = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            records = sorted(records, key=column.key or column.text, reverse=downwards)
        self._model.beginResetModel()
        self._model.records = records
        self._model.endResetModel()

    def show_text(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[str]],
        *,
        stretch: Collection[int],
        hidden: Collection[int] = (),
    ) -> None:
        """For a table whose columns change. Those that do not `stretch` fit their text."""
        measure = self.fontMetrics().horizontalAdvance
        widths = (max(map(measure, cells)) + _PADDING for cells in zip(header, *rows, strict=True))
        self._model.columns = [
            Column(title, itemgetter(at), None if at in stretch else width)
            for at, (title, width) in enumerate(zip(header, widths, strict=True))
        ]
        self.show_records(rows)
        self._size_columns()
        for at in range(len(header)):
            self.setColumnHidden(at, at in hidden)

    def _size_columns(self) -> None:
        header, mode = self.horizontalHeader(), QHeaderView.ResizeMode
        for at, column in enumerate(self._model.columns):
            header.setSectionResizeMode(at, mode.Interactive if column.width else mode.Stretch)
            if column.width:
                header.resizeSection(at, column.width)

    def fit_rows(self, most: int) -> None:
        """Be as high as the rows need, and scroll past `most` of them."""
        self.setFixedHeight(_ROW * min(len(self.records), most) + _HEADER)

    def mark(self, row: int) -> None:
        """Select a row without announcing it."""
        self.blockSignals(True)
        self.selectRow(row)
        self.blockSignals(False)

    def _row_changed(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self.records[index.row()])
