"""The questions, the chosen one's concepts and their counterfactuals, kept in step."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tellwhy.faithfulness.curation.doubts import Assessed, assess
from tellwhy_gui.pages.concepts.concept_panel import EVERYTHING, ConceptPanel
from tellwhy_gui.pages.concepts.counterfactual_panel import CounterfactualPanel
from tellwhy_gui.pages.concepts.curator import Curator
from tellwhy_gui.pages.concepts.question_list import QuestionList
from tellwhy_gui.widgets.basics import column, side_by_side


class Panes(QWidget):
    all_checked = Signal()

    def __init__(self, curator: Curator) -> None:
        super().__init__()
        self._session = curator.session
        self._assessed: list[Assessed] = []
        self.questions = QuestionList()
        self.concepts = ConceptPanel(curator)
        self.counterfactuals = CounterfactualPanel(curator)
        shares = (self.questions, 21), (self.concepts, 37), (self.counterfactuals, 42)
        self.setLayout(column(side_by_side("concepts", *shares)))

        self.questions.chosen.connect(self.show_question)
        self.concepts.scope_changed.connect(self._show_scope)
        self.concepts.text.selectionChanged.connect(self._text_selected)
        self.counterfactuals.list.chosen.connect(self._counterfactual_chosen)
        self.counterfactuals.next_wanted.connect(self._next_question)

    def _text_selected(self) -> None:
        self.questions.in_use |= self.concepts.text.textCursor().hasSelection()

    def _counterfactual_chosen(self) -> None:
        self.questions.in_use = True
        self._emphasise()

    def _emphasise(self) -> None:
        current = self.counterfactuals.current
        self.concepts.emphasise(current.concept if current else None)

    def show_question(self) -> None:
        question = self.questions.current
        for panel in (self.concepts, self.counterfactuals):
            panel.setEnabled(question is not None)
        if question and self._session.has_project:
            self._assessed = assess(self._session.project, question)
            self.concepts.show_question(question, self._assessed)
            self._show_scope()

    def _show_scope(self) -> None:
        if question := self.questions.current:
            self.counterfactuals.show_counterfactuals(question, self.concepts.scope, self._assessed)
            self._emphasise()

    def _next_question(self) -> None:
        if question := self.questions.next_doubtful():
            self.questions.choose(question.id)
        else:
            self.concepts.choose(EVERYTHING)
            states = [one.state for one in self.counterfactuals.list.records]
            if "doubtful" in states:
                self.counterfactuals.list.choose(states.index("doubtful"))
            else:
                self.all_checked.emit()
