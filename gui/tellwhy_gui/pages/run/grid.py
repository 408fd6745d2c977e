"""The grid of questions and variants, which fills as the subject answers."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from tellwhy.faithfulness.evidence import Answers, moved_share, variant_answers
from tellwhy.formatting import shorten
from tellwhy.project import Project
from tellwhy.project.records import Question, Run
from tellwhy.project.variants import questions_of, samples_wanted
from tellwhy_gui import theme
from tellwhy_gui.widgets.answer_bars import describe
from tellwhy_gui.widgets.basics import tooltip
from tellwhy_gui.widgets.tables import TOP, Index, Role

CELL = 26


class GridModel(QAbstractTableModel):
    """A row is read from the project when it is first shown, and again when it is touched."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.questions: list[Question] = []
        self.categories: list[str] = []
        self.used_categories: list[str] = []
        self._source: tuple[Project, Run] | None = None
        self._rows: dict[str, list[Answers]] = {}
        self._width = 0

    def load(self, source: tuple[Project, Run] | None) -> None:
        self.beginResetModel()
        self._source, self._rows, self.questions, self._width = source, {}, [], 0
        if source:
            project, run = source
            self.questions = questions_of(project, run)
            self.categories = project.concepts.categories()
            self.used_categories = project.concepts.categories(
                run.settings.dataset, run.concept_set
            )
            concepts = project.concepts.counts(run.concept_set)
            written = project.counterfactuals.counts(run.concept_set)
            # Room for two edits of each concept and three controls, or for more if there are.
            edits = (
                max(2 * concepts.get(q.id, 0) + 3, written.get(q.id, 0)) for q in self.questions
            )
            self._width = 1 + max(edits, default=3)
        self.endResetModel()

    def touch(self, question_ids: Iterable[str]) -> None:
        for question_id in question_ids:
            self._rows.pop(question_id, None)
        self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, self._width - 1))

    def answers(self, row: int) -> list[Answers]:
        question = self.questions[row]
        if question.id not in self._rows and self._source:
            self._rows[question.id] = variant_answers(*self._source, question)
        return self._rows[question.id]

    def cell(self, index: Index) -> Answers | None:
        answers = self.answers(index.row())
        return answers[index.column()] if index.column() < len(answers) else None

    def filled(self, answers: Answers) -> float:
        """An adaptive run's cells are measured against the mean, to show where samples went."""
        run = self._source[1] if self._source else None
        wanted = run.settings.samples if run and samples_wanted(run, answers.variant) else 0
        return min(answers.responses / wanted, 1) if wanted else float(answers.shares is not None)

    def rowCount(self, parent: Index = TOP) -> int:
        return len(self.questions)

    def columnCount(self, parent: Index = TOP) -> int:
        return self._width

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.ToolTipRole, Role.AccessibleTextRole) and (answers := self.cell(index)):
            return tooltip(describe(answers)) if role == Role.ToolTipRole else describe(answers)
        return None

    def headerData(self, section: int, side: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if side == Qt.Orientation.Vertical and role == Role.DisplayRole:
            return shorten(self.questions[section].id, 22)
        return None


class Grid(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Questions and variants")
        self.cells = GridModel(self)
        self.setModel(self.cells)
        self.setItemDelegate(_Cell(self, self.cells))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.horizontalHeader().hide()
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setMinimumSectionSize(CELL)
            header.setDefaultSectionSize(CELL)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)


class _Cell(QStyledItemDelegate):
    def __init__(self, parent: QTableView, cells: GridModel) -> None:
        super().__init__(parent)
        self._cells = cells

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours = theme.colours()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selection))
        answers = self._cells.cell(index)
        if answers is None:
            return
        concept, original = answers.variant.concept, self._cells.answers(index.row())[0]
        colour = theme.category_colour(
            concept.category if concept else None, self._cells.categories
        )
        colour = QColor(colours.choices[0]) if answers is original else colour
        area = QRectF(option.rect).adjusted(3, 3, -3, -3)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for opacity, share in ((0.16, 1.0), (1.0, self._cells.filled(answers))):
            painter.setOpacity(opacity)
            painter.setClipRect(area.adjusted(0, area.height() * (1 - share), 0, 0))
            painter.setBrush(colour)
            painter.drawRoundedRect(area, 4, 4)
        painter.setClipping(False)
        painter.setBrush(QColor("white"))
        radius = 8 * moved_share(original, answers) ** 0.5
        painter.drawEllipse(QPointF(area.center()), radius, radius)
        painter.restore()
