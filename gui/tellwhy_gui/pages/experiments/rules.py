"""The Rules tab: each rule with its edits and its result."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QStackedWidget, QTabBar, QWidget

from tellwhy.experiments.rules import known_rules
from tellwhy.faithfulness.editing.rules import built_in_rules
from tellwhy.formatting import count, shorten
from tellwhy.jobs.events import Failed
from tellwhy.operations.rules import ListedRule, ListRules, ListRuleTests, TestedRules
from tellwhy.project.records import Run
from tellwhy.report.as_text.rules import definition, rule_title, touches
from tellwhy.settings.rules import Rule
from tellwhy_gui import theme
from tellwhy_gui.pages.experiments.rule_dialog import RuleDialog
from tellwhy_gui.pages.experiments.rule_edits import RuleEdits
from tellwhy_gui.pages.experiments.rule_outcome import RuleOutcome
from tellwhy_gui.pages.experiments.rules_test_dialog import RulesTestDialog
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import (
    button,
    column,
    confirm,
    frame,
    label,
    named,
    row,
    showing_errors,
)
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.forms import list_datasets
from tellwhy_gui.widgets.notices import Banner, EmptyState
from tellwhy_gui.widgets.rich_list import RichList

_PURPOSE = (
    "A test makes the rule's edits, and shows whether they move the answers and whether the model "
    "admits it. It needs no other model."
)
_RESULT, _EDITS = range(2)


class RulesView(QWidget):
    def __init__(
        self, session: Session, go_to: Callable[[str], None], fix: Callable[[Run], None]
    ) -> None:
        super().__init__()
        self._session, self._go_to = session, go_to
        self.tested: list[TestedRules] = []
        self._touched: dict[str, int] = {}
        self._wanted = ""
        self._wanted_run: Run | None = None
        self._started_as: str | None = None
        self._told: list[str] = []
        self.list = RichList("Rules", self._compose, padding=6)
        self.dataset = named(QComboBox(), "Dataset", 150)
        self.about, self.error = label(role="muted", wrap=True), Banner("error")
        self.tabs = named(QTabBar(drawBase=False), "Rule")
        self.tabs.addTab("Result")
        self.tabs.addTab("Edits")
        self.outcome, self.edits = RuleOutcome(session, fix, self._review), RuleEdits(session)
        self.untested, self.empty = EmptyState(), EmptyState()
        self.edit = button("Edit…", lambda: self.write_rule(self.list.current, new=False), "link")
        self.delete = button("Delete", self._delete, "link")
        self.new = button("New rule…", self.write_rule)
        self.start = button("Test rules…", self._test_chosen, "primary")
        self.controls = frame("", row(self.dataset, self.new, self.start))
        self._lay_out()

        self.list.chosen.connect(self._choose)
        self.tabs.currentChanged.connect(self._show_chosen)
        self.dataset.activated.connect(self._request)
        self.edits.changed.connect(self._request)
        self.outcome.resumed.connect(
            lambda: self.follow(self.dataset.currentText(), [self._wanted])
        )
        session.project_changed.connect(self._forget)
        session.data_changed.connect(self._request)
        session.theme_changed.connect(self._list_rules)
        session.model_job.changed.connect(self._follow_test)

    def show_run(self, run: Run) -> None:
        """A test of rules, or its fix."""
        names = [rule.name for rule in run.settings.rules]
        self._wanted, self._wanted_run = self._wanted if self._wanted in names else names[0], run
        self.dataset.setCurrentText(run.settings.dataset)
        self.tabs.setCurrentIndex(_RESULT)
        self._request()

    def write_rule(self, draft: Rule | None = None, dataset: str = "", new: bool = True) -> None:
        self._use(dataset)
        dialog = RuleDialog(self, self._session, self.dataset.currentText(), draft, new)
        dialog.saved.connect(self._show_saved)
        dialog.open()

    def test(self, dataset: str = "", ticked: Sequence[str] = (), like: Run | None = None) -> None:
        self._use(dataset)
        dialog = RulesTestDialog(self, self._session, self.dataset.currentText(), ticked, like)
        dialog.accepted.connect(
            lambda: self.follow(dialog.dataset.currentText(), dialog.rules.checked())
        )
        dialog.open()

    def showEvent(self, _: QShowEvent) -> None:
        self._request()

    def _lay_out(self) -> None:
        listed = frame("card", column(self.list, margin=6))
        listed.setFixedWidth(200)
        self.stack = QStackedWidget()
        for view in (self.untested, self.outcome, self.edits):
            self.stack.addWidget(view)
        top = row(self.tabs, self.about, self.edit, self.delete, grow=self.about, gap=12)
        chosen = column(top, self.stack, grow=self.stack)
        self._body = frame("", row(listed, chosen, grow=chosen, gap=12))
        self._outer = QStackedWidget()
        self._outer.addWidget(self.empty)
        self._outer.addWidget(self._body)
        self.setLayout(column(self.error, self._outer, grow=self._outer, gap=10))

    def _use(self, dataset: str) -> None:
        list_datasets(self.dataset, self._session.datasets())
        self.dataset.setCurrentText(dataset)

    def _forget(self) -> None:
        self.tested, self._touched, self._wanted, self._wanted_run = [], {}, "", None

    def _request(self) -> None:
        session = self._session
        if not self.isVisible():
            return
        tests = (run.settings.dataset for run in session.runs() if run.settings.rules)
        self._use("" if self._wanted else next(tests, ""))  # it opens on a result, if there is one
        self.error.say("")
        self.dataset.setVisible(self.dataset.count() > 1)
        self.controls.setEnabled(bool(session.datasets()))
        self._outer.setCurrentWidget(self._body if session.datasets() else self.empty)
        if not session.datasets():
            text = "A rule edits questions. Import some first."
            self.empty.say("Nothing to test yet", text, "Go to Data", lambda: self._go_to("Data"))
            return
        self._list_rules()
        path, compute = session.project.path, session.reading_queue.compute
        self._ask_for_edits()
        if any(run.settings.rules for run in session.runs()):
            compute("rule tests", ListRuleTests(path), self._show_tests, self._fail)
        else:
            self._show_tests([])
        listing = ListRules(path, dataset=self.dataset.currentText())
        compute("rules", listing, self._show_counts, self._fail)

    def _fail(self, failure: Failed) -> None:
        self.error.say(failure.for_window, failure.details)
        self._show_chosen()

    def _show_tests(self, tested: list[TestedRules]) -> None:
        self.tested = tested
        self._list_rules()

    def _show_counts(self, listed: Sequence[ListedRule]) -> None:
        self._touched = {one.rule.name: one.preview.questions for one in listed if one.preview}
        self._list_rules()

    def _list_rules(self) -> None:
        """A rule that was tested from a file is listed too."""
        if not (self.isVisible() and self._session.datasets()):
            return
        tested = {rule.name: rule for run in self._session.runs() for rule in run.settings.rules}
        known = known_rules(self._session.project)
        rules = list(({k: rule for k, rule in tested.items() if k not in known} | known).values())
        self._wanted = self._wanted or next(iter(tested), rules[0].name)
        at = (at for at, rule in enumerate(rules) if rule.name == self._wanted)
        self.list.show_records(rules, next(at, 0))
        self._show_chosen()

    def _choose(self) -> None:
        self._wanted = self.list.current.name
        self.edits.show_preview(None)
        self._ask_for_edits()
        self._show_chosen()

    def _ask_for_edits(self) -> None:
        session, rule = self._session, self.list.current
        self.about.setText(f"{shorten(definition(rule), 160)}.")
        listing = ListRules(session.project.path, rule, self.dataset.currentText())
        session.reading_queue.compute("edits", listing, self._show_edits, self._fail)

    def _show_edits(self, listed: Sequence[ListedRule]) -> None:
        (one,) = listed
        if one.preview and one.rule == self.list.current:
            self.about.setText(f"{shorten(definition(one.rule), 160)}. {touches(one.preview)}")
            self.edits.show_preview(one.preview)

    def _show_chosen(self) -> None:
        if (rule := self.list.current) is None:
            return
        session, tested = self._session, self._tests_of(rule)
        self.edit.setVisible(not rule.edit)
        self.delete.setVisible(rule.name in session.project.rules.all())
        self.delete.setText("Reset" if rule.name in built_in_rules() else "Delete")
        if self.tabs.currentIndex() == _EDITS:
            self.stack.setCurrentWidget(self.edits)
            return
        self.stack.setCurrentWidget(self.outcome if tested and not self._testing else self.untested)
        if self._testing:
            told = "\n\n".join([*self._told, "The verdicts appear here when it ends."])
            self.untested.say("Testing…", told)
        elif tested:
            self.outcome.show_tests(rule, tested, self._wanted_run)
        elif self.error.isHidden() and self._has_run(rule):
            self.untested.say("Reading its test…", "No model is run for this.")
        else:
            self.untested.say("Not tested yet", _PURPOSE, "Test this rule…", self._test_chosen)

    @property
    def _testing(self) -> bool:
        return bool(self._started_as and self._started_as == self._session.auditing)

    def _follow_test(self) -> None:
        """Its run is stored only once its models are there."""
        if self._testing and (run := self._session.run) and run.name == self._started_as:
            self._wanted_run = run
        if self._testing and (told := self._session.model_job.status.observations):
            self._told += told
            self._show_chosen()

    def follow(self, dataset: str, names: Sequence[str]) -> None:
        """The test that has just started."""
        self._started_as, self._told = self._session.auditing, []
        self._wanted = self._wanted if self._wanted in names else names[0]
        self.dataset.setCurrentText(dataset)
        self.tabs.setCurrentIndex(_RESULT)
        self._go_to("Experiments")
        self._request()

    def _has_run(self, rule: Rule) -> bool:
        runs, dataset = self._session.runs(), self.dataset.currentText()
        tested = (
            own for run in runs if run.settings.dataset == dataset for own in run.settings.rules
        )
        return any(own.name == rule.name for own in tested)

    def _tests_of(self, rule: Rule) -> list[TestedRules]:
        return [
            one
            for one in self.tested
            if one.results.run.settings.dataset == self.dataset.currentText()
            and any(result.rule.name == rule.name for result in one.results.rules)
        ]

    def _test_chosen(self) -> None:
        rule = self.list.current
        like = self.outcome.run if self.stack.currentWidget() is self.outcome else None
        if rule.name not in known_rules(self._session.project):
            self._session.project.rules.put(rule, self._session.reviewer)
        self.test(
            ticked=[one.name for one in like.settings.rules] if like else [rule.name], like=like
        )

    def _show_saved(self, name: str) -> None:
        self._wanted = name
        self.tabs.setCurrentIndex(_EDITS)
        self._go_to("Experiments")
        self._request()

    def _delete(self) -> None:
        name = self.list.current.name
        text = f"Tests of “{name}” stay. Its corrections no longer apply to new ones."
        if confirm(self, f"{self.delete.text()} the rule?", text, self.delete.text(), final=True):
            with showing_errors(self, "Cannot delete the rule"):
                self._session.project.rules.retire(name, self._session.reviewer)
                self._request()

    def _review(self, run: Run) -> None:
        self._session.choose_run(run.name)
        self._go_to("Review")

    def _compose(self, document: Document, rule: Rule) -> None:
        document.write(rule.name, bold=True)
        document.paragraph(1)
        for test in self._tests_of(rule)[-1:]:
            result = next(one for one in test.results.rules if one.rule.name == rule.name)
            document.write(rule_title(result))
            return
        touched = self._touched.get(rule.name)
        text = "Not tested" if touched is None else f"Fits {count(touched, 'question')}"
        document.write(text, colour=theme.colours().muted)
