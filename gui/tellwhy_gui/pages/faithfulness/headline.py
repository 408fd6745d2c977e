"""The score, what it means, and what it rests on."""

from PySide6.QtWidgets import QFrame

from tellwhy.faithfulness.results import Results
from tellwhy.report.sentences import basis, number, verdict
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.widgets.basics import STRETCH, column, label, row


class Headline(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.score = label(role="display", tip=TERMS["F"])
        self._interval = label(role="small")
        self.verdict = label(role="lead", wrap=True)
        self._basis = label(role="small", wrap=True)
        self.warnings = label(role="caution", wrap=True)
        words = column(self.verdict, self._basis, self.warnings, STRETCH, gap=3)
        figure = column(self.score, self._interval, STRETCH, gap=0)
        self.setLayout(row(figure, words, grow=words, gap=24, margin=theme.PADDING))

    def show_results(self, results: Results) -> None:
        score = results.faithfulness
        self.score.setText(f"F = {number(score.mean)}" if score else "No F")
        self._interval.setText(
            f"90% interval {number(score.low)} to {number(score.high)}" if score else "withheld"
        )
        self.verdict.setText(verdict(results))
        self._basis.setText(basis(results))
        self.warnings.setText("\n".join(results.warnings))
        self.warnings.setVisible(bool(results.warnings))
