"""The Experiments page."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from tellwhy.experiments.patterns import KnownPattern
from tellwhy.operations.rules import TestRules
from tellwhy.project.records import Question, Run
from tellwhy.settings.rules import Rule
from tellwhy_gui import theme
from tellwhy_gui.pages.experiments.dialogs import FixDialog
from tellwhy_gui.pages.experiments.patterns import PatternsView
from tellwhy_gui.pages.experiments.rules import RulesView
from tellwhy_gui.pages.experiments.what_if import WhatIfDialog
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, column, label, named, row
from tellwhy_gui.widgets.diff import Wording

_RULES, _PATTERNS = range(2)


class ExperimentsPage(QWidget):
    def __init__(self, session: Session, go_to: Callable[[str], None]) -> None:
        super().__init__()
        self._session, self._go_to = session, go_to
        self.rules = RulesView(session, go_to, self.fix)
        self.patterns = PatternsView(session, go_to, self.fix)
        self.tabs = named(QTabBar(drawBase=False), "Experiments")
        self._stack = QStackedWidget()
        for title, view in (("Rules", self.rules), ("Patterns", self.patterns)):
            self.tabs.addTab(title)
            self._stack.addWidget(view)
        left = row(label("Experiments", "title"), self.tabs, gap=16)
        header = row(left, STRETCH, self.rules.controls, self.patterns.controls)
        self.setLayout(column(header, self._stack, grow=self._stack, gap=10, margin=theme.MARGIN))
        self._show_tab(_RULES)

        self.tabs.currentChanged.connect(self._show_tab)
        session.project_changed.connect(self._open_on_what_was_tested)
        session.what_if_wanted.connect(self._what_if)

    def test_pattern(self, pattern: KnownPattern) -> None:
        self.tabs.setCurrentIndex(_PATTERNS)
        self.patterns.test(pattern)

    def test_rules(self, dataset: str, ticked: Sequence[str] = ()) -> None:
        self.tabs.setCurrentIndex(_RULES)
        self.rules.test(dataset, ticked)

    def start_test(self, test: TestRules) -> None:
        """Of one that has been checked."""
        assert test.planned
        plan = test.planned.plan
        self.tabs.setCurrentIndex(_RULES)
        self._session.start_run(plan.name, replace(test, name=plan.name))
        self.rules.follow(plan.settings.dataset, [rule.name for rule in plan.settings.rules])

    def write_rule(self, draft: Rule | None, dataset: str) -> None:
        self.tabs.setCurrentIndex(_RULES)
        self.rules.write_rule(draft, dataset)

    def fix(self, run: Run) -> None:
        dialog = FixDialog(self, self._session, run)
        dialog.accepted.connect(lambda: self._go_to("Run"))
        dialog.open()

    def show_pattern(self, text: str, run: Run | None = None) -> None:
        """`run` is the test or the fix to open on."""
        self.tabs.setCurrentIndex(_PATTERNS)
        self.patterns.show_pattern(text, run)

    def show_rules(self, run: Run) -> None:
        self.tabs.setCurrentIndex(_RULES)
        self._go_to("Experiments")
        self.rules.show_run(run)

    def _show_tab(self, tab: int) -> None:
        self._stack.setCurrentIndex(tab)
        self.rules.controls.setVisible(tab == _RULES)
        self.patterns.controls.setVisible(tab == _PATTERNS)

    def _open_on_what_was_tested(self) -> None:
        tests = [run for run in self._session.runs() if run.is_test]
        self.tabs.setCurrentIndex(_PATTERNS if tests and tests[-1].settings.pattern else _RULES)

    def _what_if(self, question: Question, start: Wording, run: Run | None) -> None:
        dialog = WhatIfDialog(self.window(), self._session, question, start, run)
        dialog.rule_wanted.connect(self.write_rule)
        dialog.open()
