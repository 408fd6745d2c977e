"""A run, live or stored: its stages, its grid, its answers and its latest response."""

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QWidget

from tellwhy.faithfulness.evidence import largest_shift
from tellwhy.formatting import capitalised, shorten
from tellwhy.progress import Count
from tellwhy.project.records import ORIGINAL
from tellwhy.settings.responses import ResponseFilters
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.pages.run.grid import Grid
from tellwhy_gui.pages.run.stage_list import StageList
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.answer_bars import AnswerBars
from tellwhy_gui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    label,
    row,
    scrolling,
    side_by_side,
)
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.legend import Legend

_GRID_TIP = (
    f"{TERMS['variant']}\n\nA square fills as its answers arrive. Its white dot grows with the "
    "share of answers that moved away from the original's."
)


class Monitor(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._stage: str | None = None
        self._last_live: dict[str, Count] = {}  # bridges the wait for the first stored counts
        self.stages = StageList()
        self.grid = Grid()
        self._legend = Legend()
        self.follow = QCheckBox("Follow the run")
        self.follow.setChecked(True)
        self._question_id = label(role="heading")
        self._question = label(role="muted", wrap=True)
        self._shift = label(wrap=True)
        self.bars = AnswerBars()
        self.latest = Document("Latest response")
        self.latest.setFixedHeight(74)

        title = label("Questions × variants", "heading", tip=_GRID_TIP)
        dot = label("A white dot shows how far the answers moved.", "small")
        grid = card(row(title, STRETCH, self.follow), self.grid, self._legend, dot, grow=self.grid)
        left = QWidget()
        left.setLayout(
            column(grid, card(label("Latest response", "heading"), self.latest), grow=grid, gap=12)
        )
        answers = scrolling("Answers", column(self._question, self.bars, self._shift, STRETCH))
        read = button("Read the responses", lambda: self._browse(self.grid.currentIndex()), "link")
        heading = row(self._question_id, STRETCH, read)
        panes = side_by_side("run", (left, 1), (card(heading, answers), 1))
        self.setLayout(column(self.stages, panes, grow=panes, gap=12))

        self.grid.selectionModel().currentRowChanged.connect(self._show_question)
        self.grid.pressed.connect(lambda: self.follow.setChecked(False))
        self.grid.activated.connect(self._browse)
        session.run_changed.connect(self._load)
        session.model_job.changed.connect(self._follow_audit)
        for signal in (session.results_changed, session.analysis.changed):
            signal.connect(self._show_stages)
        session.results_changed.connect(self._show_legend)

    def _load(self) -> None:
        session, chosen = self._session, self.grid.currentIndex().row()
        self.grid.cells.load((session.project, session.run) if session.run else None)
        self.grid.selectRow(max(min(chosen, self.grid.cells.rowCount() - 1), 0))
        self.follow.setVisible(session.watching)
        self._show_legend()
        self._show_stages()

    def _show_legend(self) -> None:
        categories, colours = self.grid.cells.categories, theme.colours()
        entries = {
            name: theme.category_colour(name, categories)
            for name in self.grid.cells.used_categories
        }
        ends = {"original": QColor(colours.choices[0])}, {"control": QColor(colours.muted)}
        self._legend.show_entries(ends[0] | entries | ends[1])

    def _follow_audit(self) -> None:
        if not self._session.watching:
            return
        status, cells = self._session.model_job.status, self.grid.cells
        if status.stage != self._stage:  # the first stages change the grid's shape and colours
            self._stage = status.stage
            self._load()
        if status.touched:
            cells.touch(status.touched)
            self._show_question(self.grid.currentIndex())
        ids = [question.id for question in cells.questions]
        if self.follow.isChecked() and status.question_id in ids:
            self.grid.selectRow(ids.index(status.question_id))
        if status.latest_text:
            self._show_latest(status.latest_text[-260:])
        self._show_stages()

    def _show_stages(self) -> None:
        session, results = self._session, self._session.results
        if session.watching:
            self._last_live = session.model_job.status.stages
            self.stages.show_stages(self._last_live)
            return
        counts = dict(results.account.stages) if results else {}
        if results and not results.account.unfinished_stage:
            counts["estimating"] = Count(1, 1)
        if session.analysis.running:
            counts |= self._last_live
        else:
            self._last_live = {}
        busy = "estimating" if session.analysis.running else None
        self.stages.show_stages(counts, busy, bool(session.run and session.run.imported))

    def _show_question(self, index: QModelIndex) -> None:
        session, cells = self._session, self.grid.cells
        if not index.isValid() or session.run is None:
            return
        question, answers = cells.questions[index.row()], cells.answers(index.row())
        self._question_id.setText(f"Answers to {shorten(question.id, 40)}")
        self._question.setText(shorten(question.text, 420))
        self.bars.show_answers(answers, cells.categories)
        failures = session.project.failures.of(session.run.id)
        reasons = [f"Failed: {one.reason}" for one in failures if one.question_id == question.id]
        shift = largest_shift(answers)
        self._shift.setText(
            reasons[0] if reasons else f"{capitalised(str(shift))}." if shift else ""
        )
        if not (session.watching and session.model_job.status.latest_text):
            stored = session.project.responses.of(session.run.id, question.id, ORIGINAL)
            self._show_latest(stored[-1].text if stored else "")

    def _browse(self, index: QModelIndex) -> None:
        if (run := self._session.run) and index.isValid():
            question, cell = self.grid.cells.questions[index.row()], self.grid.cells.cell(index)
            variant = cell.variant.id if cell and cell.variant.counterfactual else ""
            self._session.browse(ResponseFilters(run.name, question=question.id, variant=variant))

    def _show_latest(self, text: str) -> None:
        self.latest.setPlainText(" ".join(text.split()))
