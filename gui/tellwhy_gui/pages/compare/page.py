"""The Compare page."""

from collections.abc import Callable, Sequence
from itertools import combinations

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from tellwhy.jobs.events import Failed
from tellwhy.operations.experiments import Compare
from tellwhy.operations.outcomes import Comparison
from tellwhy.project.records import Run
from tellwhy_gui import theme
from tellwhy_gui.pages.compare.differences import Differences
from tellwhy_gui.reporting import Reporting
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, button, column, frame, label, named, row
from tellwhy_gui.widgets.check_list import CheckList
from tellwhy_gui.widgets.notices import Banner, EmptyState


class ComparePage(QWidget):
    def __init__(
        self, session: Session, go_to: Callable[[str], None], reporting: Reporting
    ) -> None:
        super().__init__()
        self._session, self._go_to = session, go_to
        self._chosen: list[str] = []
        """The baseline comes first."""
        self.baseline, self.others = named(QComboBox(), "Baseline"), CheckList("Runs to compare")
        fields = label("Baseline", "small"), self.baseline, label("Compare with", "small")
        self._choice = frame("card", column(*fields, self.others, grow=self.others, margin=10))
        self._choice.setFixedWidth(210)
        self.empty, self.error, self.differences = (
            EmptyState(),
            Banner("error"),
            Differences(session),
        )
        self.stack = QStackedWidget()
        for view in (self.empty, self.differences):
            self.stack.addWidget(view)
        self.export = button("Export the tables…", reporting.ask_export)
        self.report = button("Write a report…", reporting.ask_report, "primary")
        header = row(label("Compare", "title"), STRETCH, self.export, self.report)
        body = row(self._choice, self.stack, grow=self.stack, gap=12)
        self.setLayout(column(header, self.error, body, grow=body, gap=10, margin=theme.MARGIN))

        self.baseline.textActivated.connect(self._choose_baseline)
        self.others.changed.connect(self._tick)
        session.project_changed.connect(self._start_over)
        session.data_changed.connect(self._list_runs)
        session.theme_changed.connect(self._redraw)
        session.reading_queue.failed.connect(self._show_failure)

    def show_runs(self, names: Sequence[str]) -> None:
        self._chosen = list(names)
        self._list_runs()
        self._go_to("Compare")

    def showEvent(self, _: QShowEvent) -> None:
        self._list_runs()

    def _start_over(self) -> None:
        self._chosen, self.differences.shown = [], None

    def _choose_baseline(self, name: str) -> None:
        self.show_runs(list(dict.fromkeys([name, *self._chosen])))

    def _tick(self) -> None:
        self._chosen = [self.baseline.currentText(), *self.others.checked()]
        self._request()

    def _list_runs(self) -> None:
        if not self.isVisible():
            return
        runs = self._session.runs()
        names = [run.name for run in runs]
        self._chosen = [name for name in self._chosen if name in names]
        if len(self._chosen) < 2:
            self._chosen = _likeliest_pair(runs)
        self.baseline.clear()
        self.baseline.addItems(names)
        self.baseline.setCurrentText("".join(self._chosen[:1]))
        self.others.show_entries([n for n in names if n not in self._chosen[:1]], self._chosen)
        self._choice.setVisible(len(names) > 1)
        for control in (self.export, self.report):
            control.setVisible(bool(runs or self._session.discoveries.run))
        self._request()

    def _request(self) -> None:
        session, shown = self._session, self.differences.shown
        self.error.say("")
        if len(self._chosen) > 1:
            task = Compare(session.project.path, tuple(self._chosen))
            session.reading_queue.compute("comparison", task, self._show)
            self.empty.say("Comparing…", "A run that has no estimate yet takes some seconds.")
        elif len(session.runs()) > 1:
            self.empty.say("Nothing is ticked", "Tick the runs to set against the baseline.")
        else:
            text = (
                "Audit another model, prompt or judge on the same questions, and see what differs."
            )
            self.empty.say(
                "A comparison needs two runs", text, "Go to Run", lambda: self._go_to("Run")
            )
        self.stack.setCurrentWidget(self.differences if self._is_wanted(shown) else self.empty)

    def _is_wanted(self, comparison: Comparison | None) -> bool:
        return bool(comparison and [one.run.name for one in comparison.results] == self._chosen)

    def _show(self, comparison: Comparison) -> None:
        if self._is_wanted(comparison):
            self.stack.setCurrentWidget(self.differences)
            self.differences.show_comparison(comparison)

    def _redraw(self) -> None:
        if shown := self.differences.shown:
            self._show(shown)

    def _show_failure(self, failure: Failed) -> None:
        if self.isVisible():
            self.error.say(failure.for_window, failure.details)
            self.empty.say("There is no comparison", "", "Try again", self._list_runs)
            self.stack.setCurrentWidget(self.empty)


def _likeliest_pair(runs: Sequence[Run]) -> list[str]:
    """The newest two that share questions, and audits before pattern tests."""

    def merit(pair: tuple[Run, Run]) -> tuple[bool, bool, int, int]:
        first, second = pair
        alike = first.concept_set == second.concept_set
        shared = alike and not set(first.question_ids).isdisjoint(second.question_ids)
        return shared, not second.is_test, second.id, first.id

    return [run.name for run in max(combinations(runs, 2), key=merit, default=())]
