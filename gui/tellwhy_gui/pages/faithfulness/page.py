"""The Faithfulness page."""

from collections.abc import Callable

from PySide6.QtWidgets import QStackedWidget, QWidget

from tellwhy.faithfulness.results import ConceptResult
from tellwhy.report.sentences import with_interval
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.pages.faithfulness.headline import Headline
from tellwhy_gui.pages.faithfulness.scatter import Scatter
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, card, column, frame, label, row, side_by_side
from tellwhy_gui.widgets.notices import EmptyState
from tellwhy_gui.widgets.run_picker import RunPicker
from tellwhy_gui.widgets.tables import Column, Table


class FaithfulnessPage(QWidget):
    def __init__(self, session: Session, go_to: Callable[[str], None]) -> None:
        super().__init__()
        self._session, self._go_to = session, go_to
        self.empty = EmptyState()
        self.headline = Headline()
        self.scatter = Scatter()
        self.concepts = Table(
            "Concepts",
            Column[ConceptResult]("Concept", lambda c: c.evidence.concept.name),
            Column[ConceptResult]("CE", lambda c: with_interval(c.ce), 150, TERMS["CE"]),
            Column[ConceptResult]("EE", lambda c: with_interval(c.ee), 150, TERMS["EE"]),
        )
        panes = side_by_side((card(self.scatter), 1), (card(self.concepts), 1))
        self._content = frame("", column(self.headline, panes, grow=panes, gap=12))
        self.stack = QStackedWidget()
        self.stack.addWidget(self.empty)
        self.stack.addWidget(self._content)
        header = row(label("Faithfulness", "title"), RunPicker(session), STRETCH, gap=16)
        self.setLayout(column(header, self.stack, gap=10, margin=theme.MARGIN))
        session.results_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session, results = self._session, self._session.results
        if results and results.has_estimates:
            self.stack.setCurrentWidget(self._content)
            self.headline.show_results(results)
            self.scatter.show_results(results, session.project.concepts.categories())
            self.concepts.show_records([c for q in results.questions for c in q.concepts])
            return
        self.stack.setCurrentWidget(self.empty)
        if error := session.results_error:
            self.empty.say("No estimate", error.message, "Try again", session.refresh_results)
        elif session.run and session.analysis.running:
            self.empty.say("Estimating…", "The first fit takes some seconds. It is then stored.")
        else:
            text = "Results appear here once the subject has answered some counterfactuals."
            self.empty.say("No result yet", text, "Go to Run", lambda: self._go_to("Run"))
