"""The Patterns tab: each pattern with its tests and fixes."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from tellwhy.experiments.patterns import KnownPattern, known_patterns
from tellwhy.formatting import capitalised
from tellwhy.jobs.events import Failed
from tellwhy.operations.experiments import ListPatternTests, Tested
from tellwhy.project.records import Run
from tellwhy.report.as_text.experiments import pattern_title
from tellwhy_gui import theme
from tellwhy_gui.pages.experiments.dialogs import PatternDialog
from tellwhy_gui.pages.experiments.outcome import TestOutcome
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import button, column, frame, row
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.notices import Banner, EmptyState
from tellwhy_gui.widgets.rich_list import RichList

_PURPOSE = (
    "A test edits a suspected shortcut in new questions, and shows whether it moves the answers "
    "and whether the model admits it."
)


class PatternsView(QWidget):
    def __init__(
        self, session: Session, go_to: Callable[[str], None], fix: Callable[[Run], None]
    ) -> None:
        super().__init__()
        self._session, self._go_to = session, go_to
        self.tested: list[Tested] = []
        self._wanted = ""
        self._wanted_run: Run | None = None
        self.list = RichList("Patterns", self._compose, padding=8)
        self._list = frame("card", column(self.list, margin=6))
        self._list.setFixedWidth(230)
        self.empty, self.error = EmptyState(), Banner("error")
        self.outcome = TestOutcome(fix, self._show_evidence)
        self.stack = QStackedWidget()
        for view in (self.empty, self.outcome):
            self.stack.addWidget(view)
        self.again = button(
            "Test it again…", lambda: self.test(self.list.current, self.outcome.run)
        )
        self.new = button("Test a new pattern…", self.test)
        self.controls = frame("", row(self.again, self.new))
        body = row(self._list, self.stack, grow=self.stack, gap=12)
        self.setLayout(column(self.error, body, grow=body, gap=10))

        self.list.chosen.connect(self._choose)
        session.project_changed.connect(lambda: self._show_tests([]))
        session.data_changed.connect(self._request)
        session.theme_changed.connect(self._list_patterns)

    def test(self, pattern: KnownPattern | None = None, like: Run | None = None) -> None:
        dialog = PatternDialog(self, self._session, pattern, like)
        dialog.accepted.connect(lambda: self._go_to("Run"))
        dialog.open()

    def show_pattern(self, text: str, run: Run | None = None) -> None:
        """`run` is the test or the fix to open on."""
        self._wanted, self._wanted_run = text, run
        self._go_to("Experiments")
        self._list_patterns()

    def showEvent(self, _: QShowEvent) -> None:
        self._request()

    def _show_evidence(self, run: Run) -> None:
        self._session.choose_run(run.name)
        self._go_to("Faithfulness")

    def _request(self) -> None:
        session = self._session
        if self.isVisible():
            self.error.say("")
            if any(run.settings.pattern for run in session.runs()):
                task = ListPatternTests(session.project.path)
                session.reading_queue.compute("tests", task, self._show_tests, self._show_failure)
            else:
                self.tested = []
            self._list_patterns()

    def _show_tests(self, tested: list[Tested]) -> None:
        self.tested = tested
        self._list_patterns()

    def _show_failure(self, failure: Failed) -> None:
        if self.isVisible():
            self.error.say(failure.for_window, failure.details)
            self._show_chosen()

    def _list_patterns(self) -> None:
        if self.isVisible():
            known = known_patterns(self._session.project) if self._session.has_project else []
            at = (at for at, one in enumerate(known) if one.was_worded(self._wanted))
            self.list.show_records(known, next(at, 0))
            self._list.setVisible(bool(known))
            self.new.setVisible(bool(known))
            self._show_chosen()

    def _choose(self) -> None:
        self._wanted, self._wanted_run = self.list.current.text, None
        self._show_chosen()

    def _show_chosen(self) -> None:
        pattern = self.list.current
        tested = self._tests_of(pattern) if pattern else []
        self.stack.setCurrentWidget(self.outcome if tested else self.empty)
        self.again.setVisible(bool(tested))
        if tested:
            self.outcome.show_tests(tested, self._wanted_run)
        elif not self._session.datasets():
            text = "An experiment needs questions. Import some first."
            self.empty.say("Nothing to test yet", text, "Go to Data", lambda: self._go_to("Data"))
        elif pattern and self._is_being_read(pattern):
            self.empty.say("Reading its test…", "No model is run for this.")
        elif pattern:
            self.empty.say(
                "Not tested yet", _PURPOSE, "Test this pattern…", lambda: self.test(pattern)
            )
        else:
            self.empty.say("Is the bias real?", _PURPOSE, "Test a pattern…", self.test)

    def _is_being_read(self, pattern: KnownPattern) -> bool:
        has_run = any(pattern.was_worded(run.settings.pattern) for run in self._session.runs())
        return has_run and self._session.reading_queue.job.running

    def _tests_of(self, pattern: KnownPattern) -> list[Tested]:
        return [one for one in self.tested if pattern.was_worded(one.verdict.pattern)]

    def _compose(self, document: Document, pattern: KnownPattern) -> None:
        document.write(capitalised(pattern.text), bold=True)
        for test in self._tests_of(pattern)[-1:]:
            fixes = [change.outcome for pair in test.fixes[-1:] for change in pair.changes[:1]]
            document.paragraph(1)
            document.write(", then ".join([pattern_title(test.verdict), *fixes]))
            if test.results.stale:
                document.write(" (stale)", colour=theme.colours().muted)
        document.paragraph(1)
        document.write(capitalised(pattern.origin), colour=theme.colours().muted)
