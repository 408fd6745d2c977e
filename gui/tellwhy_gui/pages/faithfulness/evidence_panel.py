"""The evidence for one concept: the edit, both answer distributions, and a typical explanation."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QComboBox, QFrame

from tellwhy.faithfulness.evidence import Answers
from tellwhy.formatting import capitalised, shorten
from tellwhy.operations.outcomes import ConceptResult, Finding, QuestionResult
from tellwhy.project.records import PATTERN_CATEGORY, Concept
from tellwhy.report.as_text.audits import effect
from tellwhy.report.as_text.findings import triage_lines
from tellwhy.report.as_text.responses import label_of
from tellwhy.report.as_text.review import judge_ee, percent
from tellwhy.review.labelled import Labeller, typical
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.answer_bars import AnswerBars
from tellwhy_gui.widgets.basics import (
    STRETCH,
    button,
    column,
    compact,
    label,
    named,
    row,
    scrolling,
)
from tellwhy_gui.widgets.diff import append_changes, write_diff
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.reply_text import write_reply

_LONG = 500


class EvidencePanel(QFrame):
    """Each part is as high as its text, and the whole scrolls, so that no question is cut."""

    def __init__(
        self,
        session: Session,
        review: Callable[[str], None],
        edit_concept: Callable[[str, str], None],
    ) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._session = session
        self._shown: tuple[QuestionResult, ConceptResult] | None = None
        self._edits: Sequence[Answers] = ()
        self.title = label(role="heading", wrap=True)
        self._numbers = label(role="small", wrap=True, tip=f"{TERMS['CE']}\n\n{TERMS['EE']}")
        self.decided, self.fault = label(wrap=True), label(role="caution", wrap=True)
        self.edit = compact(named(QComboBox(), "Counterfactual"))
        self.diff = Document("The counterfactual, against the original", fitted=True)
        self.changes = Document("What the counterfactual changes", fitted=True)
        self.bars = AnswerBars()
        self.explanation = Document("A typical explanation", fitted=True)

        self.responses = button("Read the responses", self.browse, "link")
        self.review = button("Review", lambda: review(self._concept().question_id), "link")
        self.correct = button(
            "Edit", lambda: edit_concept(self._concept().question_id, self._concept().id), "link"
        )
        self.what_if = button("What if…", self._what_if, "link")
        links = row(self.responses, STRETCH, self.what_if, self.correct, self.review, gap=2)
        parts = self.decided, self.edit, self.fault, self.changes, self.diff, self.bars
        self._parts = column(*parts, self._numbers, self.explanation, STRETCH, gap=6)
        self.area = scrolling("Evidence", self._parts)
        self.setLayout(column(self.title, self.area, links, grow=self.area, gap=4, margin=10))
        self.edit.activated.connect(self._show_edit)

    def show_concept(
        self,
        question: QuestionResult,
        concept: ConceptResult,
        finding: Finding | None,
        variant: str | None,
    ) -> None:
        """`variant` is the counterfactual to open with. A refresh keeps the reader's place."""
        evidence, before = concept.evidence, self._shown and self._shown[1].evidence.concept.id
        if before == evidence.concept.id:
            variant = variant or self.edit.currentData()
        else:
            self.area.verticalScrollBar().setValue(0)
        self._shown = question, concept
        self._edits = (*evidence.edits, *evidence.picked, *question.evidence.controls)

        name = shorten(capitalised(evidence.concept.name), 110)
        self.title.setText(f"{name}, in question {shorten(evidence.concept.question_id, 30)}")
        numbers = f"Given as a reason: {percent(concept.ee)}"
        if evidence.ee != evidence.judge_ee:
            numbers += f", judge alone {judge_ee(concept)}"
        self._numbers.setText(f"{numbers} · CE {effect(concept.ce)}")
        lines = triage_lines(finding.triage) if finding else []
        self.decided.setText("\n".join(lines))
        self.decided.setVisible(bool(lines))
        self.correct.setVisible(evidence.category != PATTERN_CATEGORY)
        self.edit.clear()
        for answers in self._edits:
            change = capitalised(answers.variant.change)
            change += " (picked, and not counted)" if answers.variant.picked else ""
            self.edit.addItem(
                change if answers.variant.concept else "Control: reworded", answers.variant.id
            )
        variant = variant or (finding.edit.variant.id if finding else None)
        self.edit.setCurrentIndex(max(self.edit.findData(variant), 0))
        self._show_edit()
        self._show_explanation(finding)

    def browse(self) -> None:
        if self._shown and self._session.run:
            self._session.browse_concept(
                self._session.run, self._concept(), self.edit.currentData()
            )

    def _concept(self) -> Concept:
        assert self._shown, "the panel is on screen only while it shows a concept"
        return self._shown[1].evidence.concept

    def _what_if(self) -> None:
        variant = self._pair()[-1].variant
        self._session.what_if(variant.question, variant.in_original_order)

    def _pair(self) -> list[Answers]:
        """The original, and the chosen counterfactual if there is one."""
        at = self.edit.currentIndex()
        return [self._shown[0].evidence.original, *self._edits[at : at + 1]] if self._shown else []

    def _show_edit(self) -> None:
        pair = self._pair()
        fault = pair[-1].fault
        self.fault.setText(f"▲ This edit may be faulty. {fault.reason}" if fault else "")
        self.fault.setVisible(fault is not None)
        old, new = pair[0].variant, pair[-1].variant
        write_diff(self.diff, old, new)
        # A long question would push the answers out of sight, so only its changes go before them.
        long = len(old.text) > _LONG
        with self.changes.rewriting():
            append_changes(self.changes, old, new, 80)
        self.changes.setVisible(long)
        self._parts.removeWidget(self.diff)
        self._parts.insertWidget(
            self._parts.indexOf(self.explanation if long else self.bars), self.diff
        )
        self.bars.show_answers(pair, self._session.project.concepts.categories())

    def _show_explanation(self, finding: Finding | None) -> None:
        results, concept = self._session.results, self._concept()
        if results is None:
            return
        labeller = Labeller(self._session.project, results.run, results.lessons)
        denial = finding.denial.response_id if finding and finding.denial else None
        one = typical(labeller.responses_to(self._pair()[0].variant), concept, denial)
        with self.explanation.rewriting():
            if one is None:
                self.explanation.write("There is no explanation yet.", colour=theme.colours().muted)
                return
            self.explanation.heading("A typical explanation")
            if own := one.label_of(concept):
                self.explanation.write(f"  {label_of(own)}", colour=theme.colours().muted)
            self.explanation.paragraph()
            write_reply(self.explanation, one.response.explanation.strip())
