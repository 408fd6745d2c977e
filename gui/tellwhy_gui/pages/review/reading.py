"""The question and the explanation under review."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from tellwhy.formatting import shorten
from tellwhy.review.explanations import Item
from tellwhy.review.supporting_sentence import SupportingSentence
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import STRETCH, column, label, row
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.marked_question import MarkedQuestion
from tellwhy_gui.widgets.reply_text import Mark, write_reply

_SOURCES = {"forced": "forced", "corrected": "corrected"}
_QUESTION_SHARE = 0.3
_CAPTIONS = 130  # pixels


class Reading(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.where = label(role="small")
        self.question = MarkedQuestion()
        self.heading = label(role="heading")
        self.facts = label(role="small")
        self.flag = label(role="caution")
        self.explanation = Document("Explanation")
        self.explanation.setProperty("role", "reading")
        self.support = label(role="small", wrap=True)
        for document in (self.question, self.explanation):
            document.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            document.document().documentLayout().documentSizeChanged.connect(self._fit_question)
        rule = QFrame()
        rule.setProperty("role", "rule")
        title = row(self.heading, self.facts, STRETCH, self.flag)
        # The explanation comes first, so that it stands level with the toggles.
        parts = title, self.explanation, self.support, rule, self.where, self.question
        self.setLayout(column(*parts, grow=self.explanation, margin=theme.PADDING))

    def show_question(self, item: Item, categories: Sequence[str]) -> None:
        variant = item.variant
        edit = f" · with {variant.description}" if variant.counterfactual else ""
        sample = item.response.sample_index
        self.where.setText(shorten(f"Question {variant.question.id} · sample {sample}{edit}", 90))
        shown = replace(variant.question, context="", query=variant.text, choices=variant.choices)
        marked = () if variant.counterfactual else item.concepts  # spans lie in the original
        with self.question.rewriting():
            answered = replace(shown, answer=item.response.answer)
            self.question.write_question(answered, marked, categories, answer_mark="← its answer")
        self._fit_question()

    def show_text(
        self,
        item: Item,
        whole: bool,
        marks: Sequence[Mark] = (),
        support: SupportingSentence | None = None,
        sought: int | None = 0,
    ) -> None:
        """The explanation, or the `whole` response, which is where an answer would stand.

        It scrolls to the character at `sought`. Without one, it stays where it is.
        """
        response = item.response
        text = response.text.strip() if whole else response.explanation
        self.heading.setText("Response" if whole else "Explanation")
        source = response.answer_source
        facts = [
            "no readable answer" if response.answer is None else "",
            f"answer {_SOURCES[source]}" if source in _SOURCES else "",
            "cut off" if response.truncated else "",
        ]
        self.facts.setText(" · ".join(filter(None, facts)))
        self.flag.setText("⚑ Flagged" if item.entry.flagged else "")
        place = self.explanation.verticalScrollBar().value()
        with self.explanation.rewriting():
            position = write_reply(self.explanation, text, marks, sought or 0)
            if not text:
                self.explanation.write("The response is empty.", colour=theme.colours().muted)
        self.explanation.scroll_to(position)
        if sought is None:
            self.explanation.verticalScrollBar().setValue(place)
        self.support.setVisible(support is not None)
        self.support.setText(
            "Shaded: the sentence that the judge's label of this concept rests on."
            if support and support.from_judge
            else "The judge named no sentence. Shaded: the one with most of this concept's words."
        )

    def turn_page(self, direction: int) -> None:
        bar = self.explanation.verticalScrollBar()
        bar.setValue(bar.value() + direction * bar.pageStep() * 2 // 3)

    def resizeEvent(self, _: object) -> None:
        self._fit_question()

    def _fit_question(self) -> None:
        """Whichever of the two is short leaves its room to the other."""
        needed, text = (
            int(d.document().size().height()) + 4 for d in (self.question, self.explanation)
        )
        room = max(int(self.height() * _QUESTION_SHARE), self.height() - _CAPTIONS - text)
        self.question.setFixedHeight(min(needed, room))
