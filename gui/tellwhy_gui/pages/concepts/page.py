"""The Concepts page."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QComboBox, QStackedWidget, QWidget

from tellwhy.faithfulness.curation import history
from tellwhy.faithfulness.curation.history import Receipt
from tellwhy_gui import theme
from tellwhy_gui.pages.concepts.category_dialog import CategoryDialog
from tellwhy_gui.pages.concepts.concept_panel import EVERYTHING
from tellwhy_gui.pages.concepts.curator import Curator, Edit
from tellwhy_gui.pages.concepts.notice import Notice
from tellwhy_gui.pages.concepts.panes import Panes
from tellwhy_gui.pages.concepts.survey import Survey
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import (
    STRETCH,
    button,
    column,
    frame,
    label,
    named,
    row,
)
from tellwhy_gui.widgets.notices import Banner, EmptyState

FOLLOW_MILLISECONDS = 1500
_ALL_CHECKED = "Nothing doubtful is left among these questions."
_NO_CONCEPTS = (
    "A run's auxiliary finds each question's concepts and writes its counterfactuals. Tick “Stop "
    "for review” in the run's form to check them here before anything is sampled."
)


class ConceptsPage(QWidget):
    state_changed = Signal(str)

    def __init__(self, session: Session, go_to: Callable[[str], None]) -> None:
        super().__init__()
        self._session, self._go_to = session, go_to
        self._loaded: tuple[str, int] | None = None  # the dataset on show, and its size
        self._by_hand = False
        self._curator = curator = Curator(self, session)
        self._survey = Survey(self, session)
        self._following = QTimer(self, interval=FOLLOW_MILLISECONDS, singleShot=True)

        self.dataset = named(QComboBox(), "Dataset", 170)
        self.categories = button("Categories…", self._edit_categories)
        self._panes = panes = Panes(curator)
        self.questions, self.concepts = panes.questions, panes.concepts
        self.counterfactuals = panes.counterfactuals
        self.notice = Notice(session, self.undo, self.redo, self._resume)
        self.error = Banner("error", button("Dismiss", lambda: self.error.say("")))
        self.empty = EmptyState()
        self.by_hand = button("Or mark concepts by hand", self._start_by_hand, "link")
        if isinstance(layout := self.empty.layout(), QBoxLayout):
            layout.insertLayout(layout.count() - 1, row(STRETCH, self.by_hand, STRETCH))
        self._work = frame("", column(panes, self.error, self.notice, grow=panes, gap=10))
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._work)
        header = row(label("Concepts", "title"), self.dataset, STRETCH, self.categories)
        header.insertSpacing(1, theme.GAP)
        self.setLayout(column(header, self._stack, grow=self._stack, gap=12, margin=theme.MARGIN))

        self.dataset.activated.connect(self._refresh)
        panes.all_checked.connect(lambda: self.notice.message.setText(_ALL_CHECKED))
        curator.edited.connect(self._edited)
        curator.refused.connect(self.error.say)
        self._survey.state_changed.connect(self.state_changed)
        self._survey.completed.connect(self._sort_questions)
        self._following.timeout.connect(self._refresh)
        session.closing.connect(self.questions.forget)
        session.project_changed.connect(self._forget)
        session.data_changed.connect(self._refresh)
        session.model_job.changed.connect(self._follow_job)
        session.results_changed.connect(self._show_notice)

    def undo(self) -> None:
        self._step(history.undo, self.notice.undo)

    def redo(self) -> None:
        self._step(history.redo, self.notice.redo)

    def show_concept(self, question_id: str, concept_id: str | None = None) -> None:
        self._go_to("Concepts")
        for question in self._session.project.questions.get([question_id]):
            if question.dataset != self.dataset.currentText():
                self.dataset.setCurrentText(question.dataset)
                self._refresh()
            self.questions.choose(question_id)
            self.concepts.choose(concept_id or EVERYTHING)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._refresh()
            self._sort_questions()
            self.counterfactuals.list.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self._curator.flush()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._following.start(0)  # the lists hold their colours

    def _step(self, step: Edit, action: QWidget) -> None:
        if self._stack.currentWidget() is self._work and action.isEnabled():
            self._curator.attempt(step)

    def _forget(self) -> None:
        self._loaded, self._by_hand = None, False
        self.dataset.clear()
        self.questions.search.clear()
        self.error.say("")
        self.notice.show_receipt(None)

    def _refresh(self) -> None:
        session = self._session
        self._survey.update(in_view=self.isVisible())
        if not self.isVisible():
            return
        datasets = session.datasets()
        self._list_datasets(datasets)
        name = self.dataset.currentText()
        if datasets and self._loaded != (name, datasets[name]):
            self._loaded = name, datasets[name]
            self.questions.load(session.project.questions, name)
            self._list_questions(sort=True)
        else:
            self._list_questions(sort=False)
        begun = bool(datasets) and bool(
            self._by_hand or session.project.concepts.counts() or session.project.edits.log(1)
        )
        self._stack.setCurrentWidget(self._work if begun else self.empty)
        for control in (self.dataset, self.categories):
            control.setVisible(begun)
        self.by_hand.setVisible(bool(datasets))
        if begun:
            self._panes.show_question()
            self.notice.refresh()
        elif datasets:
            self.empty.say("No concepts yet", _NO_CONCEPTS, "Go to Run", lambda: self._go_to("Run"))
        else:
            page = "Data" if session.has_project else "Start"
            text = "Concepts are the facts that a question states. Import some questions first."
            self.empty.say("No questions yet", text, f"Go to {page}", lambda: self._go_to(page))

    def _list_datasets(self, datasets: dict[str, int]) -> None:
        if list(datasets) != [self.dataset.itemText(at) for at in range(self.dataset.count())]:
            runs = self._session.runs()
            run = self._session.run or (runs[-1] if runs else None)
            chosen = self.dataset.currentText() or (run.settings.dataset if run else "")
            self.dataset.clear()
            self.dataset.addItems(list(datasets))
            self.dataset.setCurrentText(chosen)

    def _list_questions(self, *, sort: bool) -> None:
        if self.isVisible() and self._survey.backlog and self._session.has_project:
            counts = self._session.project.concepts.counts()
            self.questions.refresh(self._survey.backlog, counts, sort=sort)

    def _sort_questions(self) -> None:
        if self.isVisible() and not QApplication.activeModalWidget():
            self._list_questions(sort=True)
            self._panes.show_question()

    def _show_notice(self) -> None:
        if self.isVisible():
            self.notice.refresh()

    def _edited(self, receipt: Receipt) -> None:
        self.error.say("")
        self.questions.in_use = True
        self._refresh()
        self.notice.show_receipt(receipt)
        cells = [change.cell for change in receipt.changes]
        if self.isVisible() and len({cell.question_id for cell in cells}) == 1:
            current = self.questions.current
            if current is None or current.id != cells[0].question_id:  # an undo, elsewhere
                self.show_concept(cells[0].question_id)

    def _follow_job(self) -> None:
        status, running = self._session.model_job.status, self._session.model_job.running
        writing = status.stage in ("concepts", "categories", "counterfactuals")
        if self.isVisible() and running and writing and not self._following.isActive():
            self._following.start(FOLLOW_MILLISECONDS)
        if not status.stage:  # a job has just started, so no run can be resumed
            self._show_notice()

    def _start_by_hand(self) -> None:
        self._by_hand = True
        self._refresh()

    def _edit_categories(self) -> None:
        CategoryDialog(self, self._curator, self.dataset.currentText()).open()

    def _resume(self, run: str) -> None:
        self._session.start_audit(run, {})
        self.notice.show_receipt(None)
        self._go_to("Run")
