"""The findings, each a sentence between a line that says what and where, and its caveats."""

from collections.abc import Collection, Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tellwhy.formatting import capitalised
from tellwhy.operations.outcomes import Finding
from tellwhy.report.as_text.audits import p_value
from tellwhy.report.as_text.findings import caveats, standing, title
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.widgets.basics import tooltip
from tellwhy_gui.widgets.tables import TOP, Index, Role

REFITTING = "Edit changed, refitting…"
_INSET, _TITLE = 8, 19
_WRAP = Qt.TextFlag.TextWordWrap


class _Findings(QAbstractListModel):
    findings: Sequence[Finding] = ()

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.findings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        finding = self.findings[index.row()]
        if role == Role.ToolTipRole:
            lines = [TERMS[finding.kind.replace("_", " ")], f"{p_value(finding.q, 'q')}."]
            return tooltip(" ".join([*lines, TERMS["judge alone"] if finding.judge_only else ""]))
        return finding.sentence if role == Role.DisplayRole else None


class FindingList(QListView):
    """The `outdated` ones, by id, are on an edit that has changed since they were made."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.categories: Sequence[str] = ()
        self.outdated: Collection[str] = ()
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

    def badge(self, finding: Finding) -> str:
        return REFITTING if finding.id in self.outdated else standing(finding)

    def show_findings(self, findings: Sequence[Finding], categories: Sequence[str]) -> None:
        scrolled = self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.findings, self.categories = findings, categories
        self._model.endResetModel()
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def mark(self, concept_id: str | None) -> None:
        """Select the concept's finding, if it has one, without announcing it."""
        rows = (at for at, f in enumerate(self.findings) if f.concept.concept.id == concept_id)
        self.blockSignals(True)
        self.setCurrentIndex(self._model.index(next(rows, -1)))
        self.blockSignals(False)

    def keyboardSearch(self, _: str) -> None:
        """Letters are the keys of triage, and must not also move the selection."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.findings:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.colours().muted))
                flags = Qt.AlignmentFlag.AlignCenter | _WRAP
                painter.drawText(self.viewport().rect(), flags, self.when_empty)

    def _current_changed(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self.findings[index.row()])


class _Entry(QStyledItemDelegate):
    def __init__(self, view: FindingList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        heights = self._heights(option, self._view.findings[index.row()])
        return QSize(self._width, sum(heights) + _TITLE + 2 * _INSET - 4)

    @property
    def _width(self) -> int:
        return self._view.width() - 2 * _INSET - 14

    def _heights(self, option: QStyleOptionViewItem, finding: Finding) -> list[int]:
        """Of its sentence and its caveats."""
        room = QRect(0, 0, self._width, 10_000)
        parts = (option.font, finding.sentence), (_small(option.font), _caveats(finding))
        return [QFontMetrics(font).boundingRect(room, _WRAP, text).height() for font, text in parts]

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        finding, colours = self._view.findings[index.row()], theme.colours()
        area = option.rect.adjusted(_INSET, _INSET - 2, 0, 0)
        area.setWidth(self._width)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(QColor(colours.selection))
            painter.drawRoundedRect(option.rect, 6, 6)
        painter.setBrush(theme.category_colour(finding.concept.category, self._view.categories))
        painter.drawEllipse(area.left(), area.top() + 3, 9, 9)

        counts = finding.counted and finding.id not in self._view.outdated
        painter.setFont(option.font)
        painter.setPen(QColor(colours.text if counts else colours.muted))
        painter.drawText(area.adjusted(0, _TITLE, 0, 0), _WRAP, finding.sentence)
        painter.setFont(_small(option.font))
        painter.setPen(QColor(colours.warning))
        below = _TITLE + self._heights(option, finding)[0]
        painter.drawText(area.adjusted(0, below, 0, 0), _WRAP, _caveats(finding))
        self._paint_title(painter, option.font, area.adjusted(15, 0, 0, 0), finding)
        painter.restore()

    def _paint_title(self, painter: QPainter, font: QFont, area: QRect, finding: Finding) -> None:
        colours, badge = theme.colours(), self._view.badge(finding)
        ink = {"Confirmed": colours.good, "Dismissed": colours.muted}.get(badge, colours.warning)
        facts = [f"question {finding.question_id}", finding.concept.category]
        facts += ["has a note"] if finding.triage.notes else []
        for text, colour, bold in (
            (badge, ink, True),
            (title(finding), colours.text, True),
            (" · ".join(facts), colours.muted, False),
        ):
            if text:
                painter.setFont(_small(font, bold))
                painter.setPen(QColor(colour))
                metrics = painter.fontMetrics()
                line = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width())
                painter.drawText(area, Qt.TextFlag.TextSingleLine, line)
                area = area.adjusted(metrics.horizontalAdvance(line) + 8, 0, 0, 0)


def _caveats(finding: Finding) -> str:
    return capitalised(" · ".join(caveats(finding)))


def _small(font: QFont, bold: bool = False) -> QFont:
    small = QFont(font)
    small.setPixelSize(12)
    small.setBold(bold)
    return small
