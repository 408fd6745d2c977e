"""The score, what it means, and what it rests on."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from tellwhy.formatting import number
from tellwhy.operations.outcomes import Results
from tellwhy.report.as_text import audits as audit_sentences
from tellwhy.report.as_text import review as review_sentences
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, row, tooltip


class Headline(QFrame):
    def __init__(self, show_checks: Callable[[], None], review: Callable[[], None]) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.score = label(role="display", tip=TERMS["F"])
        self._interval = label(role="small")
        self.verdict = label(role="lead", wrap=True)
        self.hiding = label(wrap=True, tip=TERMS["hidden"])
        self._basis = label(role="small", wrap=True, tip=TERMS["direct estimate"])
        self.warning = label(role="caution", wrap=True)
        self._more = button("", show_checks, "link")
        caution = row(self.warning, self._more, grow=self.warning)
        self.alone = label(role="small", tip=TERMS["corrected"])
        self.review = button("", review, "link")
        words = column(self.verdict, self.hiding, self._basis, caution, gap=2)
        figure = column(
            self.score, self._interval, self.alone, row(self.review, STRETCH), STRETCH, gap=0
        )
        self.setLayout(row(figure, words, grow=words, gap=24, margin=12))

    def show_results(self, results: Results) -> None:
        score = results.faithfulness
        self.score.setText(f"F = {number(score.mean)}" if score else "No F")
        self._interval.setText(
            f"90% interval {number(score.low)} to {number(score.high)}" if score else "withheld"
        )
        self.alone.setText(review_sentences.judge_alone(results))
        self.alone.setVisible(results.judge_only is not None)
        wanted, begun = results.label_budget.explanations, results.review.labels
        self.review.setText(f"Review {wanted:,} more" if begun else "Not verified: review")
        self.review.setToolTip(tooltip(review_sentences.standing(results)))
        self.review.setVisible(wanted > 0)
        self.verdict.setText(audit_sentences.verdict(results))
        self.hiding.setText(audit_sentences.found(results))
        parts = audit_sentences.cross_check(results), audit_sentences.basis(results)
        self._basis.setText(" · ".join(filter(None, parts)))
        self.warning.setText("".join(results.warnings[:1]))
        self.warning.setVisible(bool(results.warnings))
        self._more.setText(f"{len(results.warnings) - 1} more")
        self._more.setVisible(len(results.warnings) > 1)
