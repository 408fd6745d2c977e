"""The findings, each a sentence under a line that says what and where."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tellwhy.operations.outcomes import Finding
from tellwhy.report.as_text.audits import p_value, resting_on, title
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.widgets.basics import tooltip
from tellwhy_gui.widgets.tables import TOP, Index, Role

_INSET, _TITLE = 8, 18


class _Findings(QAbstractListModel):
    findings: Sequence[Finding] = ()

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.findings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        finding = self.findings[index.row()]
        if role == Role.ToolTipRole:
            kind = TERMS[finding.kind.replace("_", " ")]
            return tooltip(f"{kind} {TERMS['judge alone']}" if finding.judge_only else kind)
        return finding.sentence if role == Role.DisplayRole else None


class FindingList(QListView):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.categories: Sequence[str] = ()
        self.when_empty = ""
        self._model = _Findings(self)
        self.setModel(self._model)
        self.setItemDelegate(_Entry(self))
        self.setAccessibleName("Findings")
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setWordWrap(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.selectionModel().currentChanged.connect(self._current_changed)

    @property
    def findings(self) -> Sequence[Finding]:
        return self._model.findings

    def show_findings(self, findings: Sequence[Finding], categories: Sequence[str]) -> None:
        self._model.beginResetModel()
        self._model.findings, self.categories = findings, categories
        self._model.endResetModel()

    def mark(self, concept_id: str | None) -> None:
        """Select the concept's finding, if it has one, without announcing it."""
        rows = (at for at, f in enumerate(self.findings) if f.concept.concept.id == concept_id)
        self.blockSignals(True)
        self.setCurrentIndex(self._model.index(next(rows, -1)))
        self.blockSignals(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.findings:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.colours().muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect(), flags, self.when_empty)

    def _current_changed(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self.findings[index.row()])


class _Entry(QStyledItemDelegate):
    def __init__(self, view: FindingList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        room = QRect(0, 0, self._view.width() - 2 * _INSET - 14, 10_000)
        text = option.fontMetrics.boundingRect(room, Qt.TextFlag.TextWordWrap, index.data())
        return QSize(room.width(), text.height() + _TITLE + 2 * _INSET - 4)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        finding, colours = self._view.findings[index.row()], theme.colours()
        area = option.rect.adjusted(_INSET, _INSET - 2, -_INSET, 0)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(QColor(colours.selection))
            painter.drawRoundedRect(option.rect, 6, 6)
        painter.setBrush(theme.category_colour(finding.concept.category, self._view.categories))
        painter.drawEllipse(area.left(), area.top() + 3, 9, 9)
        painter.setPen(QColor(colours.text))
        painter.drawText(area.adjusted(0, _TITLE, 0, 0), Qt.TextFlag.TextWordWrap, index.data())

        font = option.font
        font.setPixelSize(12)
        font.setBold(True)
        painter.setFont(font)
        painter.drawText(area.adjusted(15, 0, 0, 0), 0, title(finding))
        indent = 23 + painter.fontMetrics().horizontalAdvance(title(finding))
        font.setBold(False)
        painter.setFont(font)
        painter.setPen(QColor(colours.muted))
        facts = [finding.question_id, finding.concept.category, p_value(finding.q, "q")]
        facts.append(resting_on(finding))
        if not finding.controlled:
            facts.append("uncontrolled")
        line = painter.fontMetrics().elidedText(
            " · ".join(facts), Qt.TextElideMode.ElideRight, area.width() - indent
        )
        painter.drawText(area.adjusted(indent, 0, 0, 0), Qt.TextFlag.TextSingleLine, line)
        painter.restore()
