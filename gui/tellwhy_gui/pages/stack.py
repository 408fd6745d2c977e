"""The pages, and the ways that lead from one to another.

Making them all takes seconds, so the window appears with its first page and makes the rest after.
"""

from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from tellwhy.project.records import Run
from tellwhy.settings.responses import ResponseFilters
from tellwhy_gui import preferences
from tellwhy_gui.pages.start.page import StartPage
from tellwhy_gui.reporting import Reporting
from tellwhy_gui.session import Session

if TYPE_CHECKING:
    from tellwhy.operations.outcomes import Finding
    from tellwhy.operations.quick_start import Goal
    from tellwhy.settings.rules import Rule
    from tellwhy_gui.pages.biases.page import BiasesPage
    from tellwhy_gui.pages.compare.page import ComparePage
    from tellwhy_gui.pages.concepts.page import ConceptsPage
    from tellwhy_gui.pages.data.page import DataPage
    from tellwhy_gui.pages.debias.page import DebiasPage
    from tellwhy_gui.pages.experiments.page import ExperimentsPage
    from tellwhy_gui.pages.faithfulness.page import FaithfulnessPage
    from tellwhy_gui.pages.review.page import ReviewPage
    from tellwhy_gui.pages.run.page import RunPage

GROUPS = {
    "Prepare": ("Start", "Data", "Concepts"),
    "Explanations": ("Run", "Review", "Faithfulness"),
    "Biases": ("Biases", "Debias", "Experiments"),
    "Share": ("Compare",),
}
TITLES = tuple(title for titles in GROUPS.values() for title in titles)

_PAUSE_MILLISECONDS = 30
_ROOM = QSize(1060, 500)
Page = TypeVar("Page", bound=QWidget)


class Pages(QStackedWidget):
    went_to = Signal(str)
    all_made = Signal()
    concepts_state_changed = Signal(str)

    def __init__(self, session: Session, reporting: Reporting, start: StartPage) -> None:
        super().__init__()
        self._session, self._reporting = session, reporting
        self.start = self._added(start)
        self._unmade = list(TITLES[1:])
        self._making = QTimer(self, interval=_PAUSE_MILLISECONDS)
        self._making.timeout.connect(self._make_next)
        self._title = self._before_browsing = "Start"
        session.responses_wanted.connect(self._browse)

    def minimumSizeHint(self) -> QSize:
        """A full page gives way to a banner, which would else push the window off the screen."""
        return super().minimumSizeHint().boundedTo(_ROOM)

    @property
    def made(self) -> bool:
        return not self._unmade

    def make_the_rest_soon(self) -> None:
        if self._unmade:
            self._making.start()

    def make_the_rest(self) -> None:
        """Pages learn of a project by signals, so all are made before one opens."""
        while self._unmade:
            self._make_next()

    def go_to(self, title: str) -> None:
        self._title = title
        self.setCurrentWidget(getattr(self, title.lower()))
        if title == "Faithfulness":
            self.faithfulness.leave_responses()
        self.went_to.emit(title)

    def find_responses(self) -> None:
        if (browser := self.faithfulness.browser).isVisible():
            browser.bar.search.setFocus()
            browser.bar.search.selectAll()
        else:
            self._session.browse()

    def _browse(self, filters: ResponseFilters, beside: str) -> None:
        if not self.faithfulness.browser.isVisible():
            self._before_browsing = self._title
        self.go_to("Faithfulness")
        self.faithfulness.show_responses(filters, beside)

    def review_question(self, question_id: str | None = None) -> None:
        self.go_to("Review")
        self.review.show_view(question=question_id)

    def verify(self, finding: "Finding") -> None:
        self.go_to("Review")
        self.review.verify(finding)

    def edit_concept(self, question_id: str, concept_id: str) -> None:
        self.go_to("Concepts")
        self.concepts.show_concept(question_id, concept_id)

    def set_up_run(self) -> None:
        self.run.set_up(self.data.dataset.currentText())
        self.go_to("Run")

    def quick_start(self, goal: "Goal", dataset: str) -> None:
        from tellwhy_gui.pages.start.quick_dialog import QuickDialog

        def set_up(rules: list[str]) -> None:
            if goal == "shortcuts":
                self.biases.set_up(dataset)
            else:
                self.experiments.test_rules(dataset, rules)
            self.go_to("Biases" if goal == "shortcuts" else "Experiments")

        start = self.biases.start if goal == "shortcuts" else self.experiments.start_test
        QuickDialog(self.window(), self._session, goal, dataset, start, set_up).open()

    def show_results(self, run: Run) -> None:
        """On the page that suits the kind of run."""
        if run.settings.pattern:
            self.experiments.show_pattern(run.settings.pattern, run)
        elif run.settings.rules and not run.settings.fix_of:
            self.experiments.show_rules(run)
        elif run.settings.fix_of:
            self.compare.show_runs([run.settings.fix_of, run.name])
        else:
            self.go_to("Faithfulness")

    def undo(self) -> None:
        if self.currentWidget() is self.concepts:
            self.concepts.undo()
        elif self.currentWidget() is self.review:
            self.review.undo()
        elif self.currentWidget() is self.faithfulness:
            self.faithfulness.undo()

    def redo(self) -> None:
        if self.currentWidget() is self.concepts:
            self.concepts.redo()

    @cached_property
    def data(self) -> "DataPage":
        from tellwhy_gui.pages.data.page import DataPage

        page = DataPage(self._session, self.go_to, self.set_up_run)
        page.rule_wanted.connect(lambda draft, dataset: self.experiments.write_rule(draft, dataset))
        page.rules_test_wanted.connect(lambda dataset: self.experiments.test_rules(dataset))
        return self._added(page)

    @cached_property
    def concepts(self) -> "ConceptsPage":
        from tellwhy_gui.pages.concepts.page import ConceptsPage

        page = ConceptsPage(self._session, self.go_to)
        page.state_changed.connect(self.concepts_state_changed)
        return self._added(page)

    @cached_property
    def run(self) -> "RunPage":
        from tellwhy_gui.pages.run.page import RunPage

        page = RunPage(self._session, self.go_to)
        page.results_wanted.connect(self.show_results)
        return self._added(page)

    @cached_property
    def review(self) -> "ReviewPage":
        from tellwhy_gui.pages.review.page import ReviewPage

        return self._added(ReviewPage(self._session, self.go_to))

    @cached_property
    def faithfulness(self) -> "FaithfulnessPage":
        from tellwhy_gui.pages.faithfulness.page import FaithfulnessPage

        page = FaithfulnessPage(
            self._session, self._reporting, self.go_to, self.review_question, self.edit_concept
        )
        page.browser.left.connect(lambda: self.go_to(self._before_browsing))
        page.next_steps.verifying_wanted.connect(self.verify)
        page.next_steps.fix_wanted.connect(lambda run: self.experiments.fix(run))
        page.next_steps.adopted.connect(lambda text: self.experiments.show_pattern(text))
        page.next_steps.verdict_wanted.connect(self.show_results)
        return self._added(page)

    @cached_property
    def biases(self) -> "BiasesPage":
        from tellwhy_gui.pages.biases.page import BiasesPage

        page = BiasesPage(self._session, self.go_to)
        for wanted in (page.patterns.test_wanted, page.shortcuts.test_wanted):
            wanted.connect(lambda pattern: self.experiments.test_pattern(pattern))
        page.shortcuts.rule_wanted.connect(self._write_rule)
        return self._added(page)

    def _write_rule(self, draft: "Rule", dataset: str) -> None:
        self.go_to("Experiments")
        self.experiments.write_rule(draft, dataset)

    @cached_property
    def debias(self) -> "DebiasPage":
        from tellwhy_gui.pages.debias.page import DebiasPage

        return self._added(DebiasPage(self._session, self.go_to))

    @cached_property
    def experiments(self) -> "ExperimentsPage":
        from tellwhy_gui.pages.experiments.page import ExperimentsPage

        return self._added(ExperimentsPage(self._session, self.go_to))

    @cached_property
    def compare(self) -> "ComparePage":
        from tellwhy_gui.pages.compare.page import ComparePage

        return self._added(ComparePage(self._session, self.go_to, self._reporting))

    def _added(self, page: Page) -> Page:
        self.addWidget(page)
        preferences.restore_panes(page)
        return page

    def _make_next(self) -> None:
        getattr(self, self._unmade.pop(0).lower())
        if not self._unmade:
            self._making.stop()
            self.all_made.emit()
