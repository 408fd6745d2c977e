"""One rule's result: the verdict, a plot by value, and the examples."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from tellwhy.formatting import shorten
from tellwhy.models.spec import short_name
from tellwhy.operations.outcomes import RuleResult, Tried
from tellwhy.operations.rules import TestedRules
from tellwhy.project.records import Place, Run
from tellwhy.project.variants import Variant
from tellwhy.report.as_text import experiments as experiment_sentences
from tellwhy.report.as_text import rules as rule_sentences
from tellwhy.report.as_text.responses import label_of
from tellwhy.review.labelled import Labeller
from tellwhy.settings.rules import Rule
from tellwhy_gui import theme
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.answer_bars import AnswerBars
from tellwhy_gui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    compact,
    label,
    named,
    row,
    showing_errors,
)
from tellwhy_gui.widgets.diff import append_changes
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.forest_plot import ForestPlot, coloured
from tellwhy_gui.widgets.legend import Legend
from tellwhy_gui.widgets.reply_text import write_reply
from tellwhy_gui.widgets.run_picker import offer_names
from tellwhy_gui.widgets.verdict import Verdict

_CHANGED = "The rule has been changed since this test."
_MOST_EXAMPLES = 200


class RuleOutcome(QWidget):
    resumed = Signal()

    def __init__(
        self, session: Session, fix: Callable[[Run], None], review: Callable[[Run], None]
    ) -> None:
        super().__init__()
        self._session = session
        self._tested: Sequence[TestedRules] = ()
        self._rule: Rule | None = None
        self._examples: list[Tried] = []
        self.tests = named(QComboBox(), "Test")
        self.tests.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.verdict, self.sentence = Verdict(framed=False), label(wrap=True)
        self.fixes = label(wrap=True)
        self.verdict.insert(self.sentence)
        self.review = button("Review the explanations", lambda: review(self.run), "link")
        self.fix = button("Audit with a fix…", lambda: fix(self.run), "link")
        self.resume = button("Resume the test", self._resume, "link")
        self.plot = ForestPlot(
            "The change by value", "Change in points, with its 90% interval", 100
        )
        self._legend = self.plot.saving.key = Legend()
        self.example = compact(named(QComboBox(), "Example"))
        self.bars, self.evidence = AnswerBars(), Document("The edit and its explanations")
        self.what_if = button("What if…", self._what_if, "link")

        links = row(self.tests, STRETCH, self.review, self.fix, self.resume)
        self.responses = button("Responses", self._browse, "link")
        picking = row(self.example, self.responses, self.what_if, grow=self.example)
        lower = row(gap=12)
        lower.addWidget(card(self.plot, self._legend, grow=self.plot), 4)
        lower.addWidget(card(picking, self.bars, self.evidence, grow=self.evidence), 5)
        upper = card(column(self.verdict, self.fixes, links, gap=2))
        self.setLayout(column(upper, lower, grow=lower, gap=12))
        self.tests.activated.connect(self._show_test)
        self.example.activated.connect(self._show_example)

    @property
    def run(self) -> Run:
        return self._tested[self.tests.currentIndex()].results.run

    def show_tests(self, rule: Rule, tested: Sequence[TestedRules], wanted: Run | None) -> None:
        """Opens on `wanted`, a test or its fix, or else on the newest."""
        self._rule, self._tested = rule, tested
        names = [wanted.name, wanted.settings.fix_of] if wanted else []
        offer_names(self.tests, [one.results.run.name for one in tested], names)
        self._show_test()

    def _show_test(self) -> None:
        assert self._rule
        test, name = self._tested[self.tests.currentIndex()], self._rule.name
        result = next(one for one in test.results.rules if one.rule.name == name)
        unlike = result.rule.model_copy(update={"picked_on": self._rule.picked_on}) != self._rule
        settings = test.results.run.settings
        subject = ", ".join([short_name(settings.model), *settings.conditions])
        basis = [rule_sentences.hint_line(result.hint)] if result.hint else []
        basis += [rule_sentences.rule_basis(result), subject]
        warnings = [*([_CHANGED] if unlike else []), *test.results.warnings]
        self.verdict.say(rule_sentences.rule_title(result), " · ".join(basis), warnings)
        self.sentence.setText(rule_sentences.rule_sentence(result))
        fixes = [
            experiment_sentences.change_sentence(change, f"Under the fix “{pair.after.run.name}”")
            for pair in test.fixes[-2:]
            for change in pair.changes
            if change.name == name
        ]
        self.fixes.setText("\n".join(fixes))
        self.fixes.setVisible(bool(fixes))
        self.review.setVisible(result.admitted is not None)
        unfinished = test.results.account.unfinished_stage is not None
        self.fix.setVisible(not unfinished)
        self.resume.setVisible(unfinished and not self._session.model_job.running)
        series = coloured(rule_sentences.value_series(result))
        self.plot.show_series(series)
        self._legend.show_entries({one.name: one.colour for one in series})
        self._list_examples(result)

    def _list_examples(self, result: RuleResult) -> None:
        """Those that flipped, and then the rest by how far they moved."""
        flipped = {id(one) for one in result.flipped}
        rest = (one for one in result.evidence.tried if id(one) not in flipped)
        moved = sorted(rest, key=lambda one: -abs(one.after - one.before).sum())
        self._examples = [*result.flipped, *moved][:_MOST_EXAMPLES]
        self.example.clear()
        for one in self._examples:
            mark = "Flipped" if id(one) in flipped else "Not flipped"
            self.example.addItem(shorten(f"{mark}: {one.question.id}, {one.numbers.value}", 80))
        self._show_example()

    def _chosen(self) -> Tried | None:
        return self._examples[self.example.currentIndex()] if self._examples else None

    def _show_example(self) -> None:
        chosen = self._chosen()
        self.what_if.setEnabled(chosen is not None)
        self.responses.setEnabled(chosen is not None)
        self.bars.show_answers([chosen.original, chosen.edit] if chosen else [], [])
        with self.evidence.rewriting():
            if chosen:
                append_changes(self.evidence, chosen.question, chosen.edit.variant, 200)
                self._write_explanations(chosen, chosen.edit.variant, "With the edit")
                self._write_explanations(chosen, chosen.original.variant, "Without it")

    def _write_explanations(self, example: Tried, variant: Variant, title: str) -> None:
        project, run, key = self._session.project, self.run, example.question.id
        assert example.edit.variant.concept
        concept, muted = example.edit.variant.concept, theme.colours().muted
        acted = project.acted.explanations(run.id, key)
        lessons = self._tested[self.tests.currentIndex()].results.lessons
        for one in Labeller(project, run, lessons).responses_to(variant):
            if concept.revision_id in acted.get(Place(key, variant.id, one.response.id), ()):
                answer = variant.choices[one.response.answer or 0]
                self.evidence.heading(f"{title}: {shorten(answer, 40)}")
                if own := one.label_of(concept):
                    self.evidence.write(f"  {label_of(own)}", colour=muted)
                self.evidence.paragraph()
                write_reply(self.evidence, one.response.text.strip())

    def _resume(self) -> None:
        with showing_errors(self, "Cannot resume the test"):
            self._session.start_audit(self.run.name, {})
            self.resumed.emit()

    def _browse(self) -> None:
        if (chosen := self._chosen()) and (concept := chosen.edit.variant.concept):
            self._session.browse_concept(self.run, concept, chosen.edit.variant.id)

    def _what_if(self) -> None:
        if chosen := self._chosen():
            self._session.what_if(chosen.question, chosen.edit.variant.in_original_order, self.run)
