"""One pattern's test: the verdict, and what each fix made of it."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from tellwhy.formatting import capitalised, shorten
from tellwhy.operations.experiments import Tested
from tellwhy.project.records import Run
from tellwhy.report.as_text import experiments as experiment_sentences
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.widgets.basics import STRETCH, button, card, column, frame, label, named, row
from tellwhy_gui.widgets.changes import ChangesView
from tellwhy_gui.widgets.forest_plot import ForestPlot, Series
from tellwhy_gui.widgets.notices import EmptyState
from tellwhy_gui.widgets.run_picker import offer_names
from tellwhy_gui.widgets.verdict import Verdict


class TestOutcome(QWidget):
    def __init__(self, fix: Callable[[Run], None], evidence: Callable[[Run], None]) -> None:
        super().__init__()
        self._tested: Sequence[Tested] = ()
        self._fix = lambda: fix(self.run)
        self.tests, self.fixes = named(QComboBox(), "Test"), named(QComboBox(), "Fix")
        self.verdict, self.fix_verdict = Verdict(framed=False), Verdict(framed=False)
        self.sentence = label(wrap=True, tip=TERMS["effect"])
        self.plot = ForestPlot("The pattern's effect", "Answers moved, in points", 100)
        self.plot.setFixedSize(310, 130)
        self.evidence = button("See the evidence", lambda: evidence(self.run), "link")
        self.another = button("Try another fix…", self._fix, "link")
        self.unfixed, self.changes = EmptyState(), ChangesView()
        self._instruction = label(role="muted", wrap=True)
        self._fixed = frame(
            "", column(self.fix_verdict, self._instruction, self.changes, grow=self.changes, gap=4)
        )
        self._stack = QStackedWidget()
        for view in (self.unfixed, self._fixed):
            self._stack.addWidget(view)
        self.verdict.insert(self.sentence)
        words = column(self.verdict, STRETCH)
        upper = card(
            row(
                label("Is it real, and is it admitted?", "small"),
                STRETCH,
                self.tests,
                self.evidence,
            ),
            row(words, self.plot, grow=words, gap=16),
        )
        title = row(label("Does a fix work?", "small"), STRETCH, self.fixes, self.another)
        lower = card(title, self._stack, grow=self._stack)
        self.setLayout(column(upper, lower, grow=lower, gap=12))
        for box, show in ((self.tests, self._show_test), (self.fixes, self._show_fix)):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.activated.connect(show)

    @property
    def run(self) -> Run:
        return self._test.results.run

    @property
    def _test(self) -> Tested:
        return self._tested[self.tests.currentIndex()]

    def show_tests(self, tested: Sequence[Tested], wanted: Run | None) -> None:
        """Opens on `wanted`, a test or a fix, or else on the newest."""
        self._tested = tested
        names = [wanted.name, wanted.settings.fix_of] if wanted else []
        offer_names(self.tests, [one.results.run.name for one in tested], names)
        self._show_test(names=names)

    def _show_test(self, _: int = 0, names: Sequence[str] = ()) -> None:
        test = self._test
        warnings = test.results.warnings
        self.verdict.say(
            experiment_sentences.pattern_title(test.verdict),
            experiment_sentences.pattern_basis(test.verdict),
            warnings,
        )
        self.sentence.setText(experiment_sentences.pattern_sentence(test.verdict))
        rows = experiment_sentences.effect_rows(test.verdict)
        self.plot.show_series([Series("", QColor(theme.colours().accent), rows)])
        offer_names(self.fixes, [pair.after.run.name for pair in test.fixes], names)
        self.another.setVisible(bool(test.fixes))
        self._stack.setCurrentWidget(self._fixed if test.fixes else self.unfixed)
        if test.fixes:
            self._show_fix()
        else:
            text = "A prompt can remove a bias, or only teach the model to stop mentioning it."
            self.unfixed.say("No fix audited yet", text, "Audit with this fix…", self._fix)

    def _show_fix(self) -> None:
        pair = self._test.fixes[self.fixes.currentIndex()]
        lines = "\n".join(experiment_sentences.contrast_lines(pair))
        self.fix_verdict.say(
            lines, capitalised(experiment_sentences.accuracy_line(pair.accuracy)), pair.warnings
        )
        self._instruction.setText(f"“{shorten(pair.after.run.settings.instruction, 200)}”")
        self.changes.show_changes(pair.changes)
