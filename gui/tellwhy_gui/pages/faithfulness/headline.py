"""The run's answer in words, then its score and what that rests on."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from tellwhy.operations.outcomes import Results
from tellwhy.report.as_text import audits as audit_sentences
from tellwhy.report.as_text import categories as category_sentences
from tellwhy.report.as_text import review as review_sentences
from tellwhy.report.as_text.findings import decoys, set_aside
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, row, tooltip


class Headline(QFrame):
    def __init__(
        self,
        show_checks: Callable[[], None],
        review: Callable[[], None],
        go_to: Callable[[str], None],
    ) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._page = "Run"
        self.answer = label(role="lead", wrap=True, tip=TERMS["hidden"])
        self.details = label(wrap=True)
        self.warning = label(role="caution", wrap=True)
        self._more = button("", show_checks, "link")
        caution = row(self.warning, self._more, grow=self.warning)
        words = column(self.answer, self.details, caution, STRETCH, gap=2)

        self.verdict = label(role="small", wrap=True)
        self.score = label(role="heading", tip=TERMS["F"])
        self.alone = label(role="small", tip=TERMS["corrected"])
        self.review = button("", review, "link")
        self.remedy = button("", lambda: go_to(self._page))
        self.verdict.setFixedWidth(230)
        links = row(self.remedy, self.review, STRETCH, gap=2)
        figure = column(self.verdict, self.score, self.alone, links, STRETCH, gap=0)
        self.setLayout(row(words, figure, grow=words, gap=20, margin=10))

    def show_results(self, results: Results, category: str | None) -> None:
        """The answer is the `category`'s, or else that of the one most often hidden."""
        chosen = (
            one
            for one in results.categories
            if one.name == category or (one.hidden and not category)
        )
        shown = None if results.run.is_test else next(chosen, None)
        remedy = audit_sentences.remedy(results)
        if shown:
            self.answer.setText(category_sentences.how_often(shown))
            others = (
                [] if category else [c for c in results.categories if c.hidden and c is not shown]
            )
            details = [
                category_sentences.which_way(shown),
                category_sentences.caveat(shown),
                category_sentences.also_hidden(others),
                "" if category else decoys(results),
            ]
        else:
            self.answer.setText(audit_sentences.hiding(results))
            details = [set_aside(results)]
        score = results.faithfulness
        details += [] if score else [audit_sentences.verdict(results)]
        self.details.setText(" ".join(filter(None, details)))
        self.details.setVisible(bool(self.details.text()))
        self.warning.setText("".join(results.warnings[:1]))
        self.warning.setVisible(bool(results.warnings))
        self._more.setText(f"{len(results.warnings) - 1} more")
        self._more.setVisible(len(results.warnings) > 1)

        self.verdict.setText(audit_sentences.verdict(results) if score else "")
        self.verdict.setVisible(score is not None)
        self.score.setText(f"F = {audit_sentences.with_interval(score)}" if score else "No F")
        self.alone.setText(review_sentences.judge_alone(results))
        self.alone.setVisible(results.judge_only is not None)
        self.remedy.setVisible(remedy is not None)
        if remedy:
            self._page = remedy.page
            self.remedy.setText(f"Go to {remedy.page}")
        wanted, begun = results.label_budget.explanations, results.review.labels
        self.review.setText(f"Review {wanted:,} more" if begun else "Not verified: review")
        self.review.setToolTip(tooltip(review_sentences.standing(results)))
        self.review.setVisible(wanted > 0)
