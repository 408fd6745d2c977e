"""The Faithfulness page: a run's result, or its responses."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from tellwhy.settings.responses import ResponseFilters
from tellwhy_gui import theme
from tellwhy_gui.pages.faithfulness.next_steps import NextSteps
from tellwhy_gui.pages.faithfulness.result_view import ResultView
from tellwhy_gui.pages.responses.browser import ResponseBrowser
from tellwhy_gui.reporting import Reporting
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, button, column, frame, label, row, tooltip
from tellwhy_gui.widgets.notices import EmptyState
from tellwhy_gui.widgets.run_picker import RunPicker


class FaithfulnessPage(QWidget):
    def __init__(
        self,
        session: Session,
        reporting: Reporting,
        go_to: Callable[[str], None],
        review: Callable[[str | None], None],
        edit_concept: Callable[[str, str], None],
    ) -> None:
        super().__init__()
        self._session, self._go_to = session, go_to
        self.empty, self.next_steps = EmptyState(), NextSteps(session)
        self.result = ResultView(session, go_to, review, edit_concept)
        self.browser = ResponseBrowser(session, reporting)
        self.responses = button("Responses", session.browse)
        self.responses.setToolTip(tooltip("Search and read them all (Ctrl+F)"))

        self.stack, self._views = QStackedWidget(), QStackedWidget()
        self.stack.addWidget(self.empty)
        self.stack.addWidget(self.result)
        title = row(label("Faithfulness", "title"), RunPicker(session), gap=16)
        header = row(title, STRETCH, self.responses, self.next_steps)
        self._views.addWidget(frame("", column(header, self.stack, gap=8)))
        self._views.addWidget(self.browser)
        self.setLayout(column(self._views, margin=theme.PADDING))

        self.result.finding_chosen.connect(self.next_steps.choose)
        session.results_changed.connect(self._refresh)
        session.closing.connect(lambda: self.result.show_results(None))
        self._refresh()

    @property
    def browsing(self) -> bool:
        return self._views.currentWidget() is self.browser

    def show_responses(self, filters: ResponseFilters, beside: str) -> None:
        self._views.setCurrentWidget(self.browser)
        self.browser.show_responses(filters, beside)

    def leave_responses(self) -> None:
        self._views.setCurrentIndex(0)
        self.result.setFocus()

    def undo(self) -> None:
        if self.result.isVisible():
            self.result.triage.undo()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        if not event.spontaneous():
            self.result.setFocus()

    def _refresh(self) -> None:
        if not self.isVisible():  # or each new estimate would hold up the Review page
            return
        session, results = self._session, self._session.results
        run = session.run if results and results.has_estimates else None
        self.next_steps.offer_for(run)
        self.responses.setVisible(session.run is not None)
        if results and run and not session.results_error:
            if self.stack.currentWidget() is not self.result:
                self.stack.setCurrentWidget(self.result)
                if not self.browsing:
                    self.result.setFocus()
            self.result.show_results(results)
            return
        self.result.show_results(None)
        self.stack.setCurrentWidget(self.empty)
        if error := session.results_error:
            self.empty.say("No estimate", error.message, "Try again", session.refresh_results)
        elif (chosen := session.run) and chosen.settings.rules:
            text, show = "It has a verdict for each rule, and no F.", self.next_steps.verdict_wanted
            self.empty.say("A test of rules", text, "See the verdicts", lambda: show.emit(chosen))
        elif session.run and session.analysis.running:
            self.empty.say("Estimating…", "The first fit takes some seconds. It is then stored.")
        else:
            text = "Results appear here once the subject has answered some counterfactuals."
            self.empty.say("No result yet", text, "Go to Run", lambda: self._go_to("Run"))
