"""The evidence for one concept: the edit, both answer distributions, and the explanations."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QComboBox, QFrame

from tellwhy.faithfulness.evidence import Answers
from tellwhy.formatting import capitalised, count, letter, shorten
from tellwhy.operations.outcomes import ConceptResult, QuestionResult
from tellwhy.project.records import PATTERN_CATEGORY, Concept, Response
from tellwhy.report.as_text.audits import effect, with_interval
from tellwhy.report.as_text.review import SAID, judge_ee
from tellwhy.review.lessons import Lessons
from tellwhy.review.verdicts import Ledger
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.answer_bars import AnswerBars
from tellwhy_gui.widgets.basics import button, column, label, named, row
from tellwhy_gui.widgets.diff import write_diff
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.reply_text import write_reply

_SOURCES = {"forced": " (forced)", "corrected": " (corrected)"}


class EvidencePanel(QFrame):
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
        self.edit = _compact(named(QComboBox(), "Counterfactual"))
        self.diff = Document("The counterfactual, against the original")
        self.bars = AnswerBars()
        self.which = _compact(named(QComboBox(), "Responses to show"))
        self.which.addItems(
            [
                "Responses to the original",
                "…that give it as a reason",
                "…that do not",
                "Responses to the counterfactual",
                "Responses that deny it",
            ]
        )
        self._count = label(role="small")
        self.responses = Document("Responses")
        self.review = button("Review", lambda: review(self._concept().question_id), "link")
        self.correct = button(
            "Edit", lambda: edit_concept(self._concept().question_id, self._concept().id), "link"
        )
        self.what_if = button("What if…", self._what_if, "link")
        top = row(self.title, self.what_if, self.correct, self.review, grow=self.title, gap=2)
        layout = column(top, self._numbers, self.edit, gap=6, margin=12)
        layout.addWidget(self.diff, 4)
        layout.addWidget(self.bars)
        layout.addLayout(row(self.which, self._count, grow=self.which))
        layout.addWidget(self.responses, 5)
        self.setLayout(layout)
        self.edit.activated.connect(self._show_edit)
        self.which.currentIndexChanged.connect(self._show_responses)

    def show_concept(
        self, question: QuestionResult, concept: ConceptResult, variant: str | None
    ) -> None:
        """`variant` is the counterfactual to open with. A refresh keeps the reader's place."""
        evidence, before = concept.evidence, self._shown and self._shown[1].evidence.concept.id
        same = before == evidence.concept.id and variant in (None, self.edit.currentData())
        variant = self.edit.currentData() if same else variant
        places = [view.verticalScrollBar().value() for view in (self.diff, self.responses)]
        self._shown, self._edits = (
            (question, concept),
            (*evidence.edits, *evidence.picked, *question.evidence.controls),
        )
        self.title.setText(shorten(capitalised(evidence.concept.name), 110))
        numbers = f"CE {effect(concept.ce)} · EE {with_interval(concept.ee)}"
        if evidence.ee != evidence.judge_ee:
            numbers += f", judge alone {judge_ee(concept)}"
        self._numbers.setText(f"{shorten(evidence.concept.question_id, 30)} · {numbers}")
        self.correct.setVisible(evidence.category != PATTERN_CATEGORY)
        self.edit.clear()
        for answers in self._edits:
            change = capitalised(answers.variant.change)
            change += " (picked, and not counted)" if answers.variant.picked else ""
            self.edit.addItem(
                change if answers.variant.concept else "Control: reworded", answers.variant.id
            )
        self.edit.setCurrentIndex(max(self.edit.findData(variant), 0))
        self._show_edit()
        for view, place in zip((self.diff, self.responses), places, strict=True):
            if same:
                view.verticalScrollBar().setValue(place)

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
        write_diff(self.diff, pair[0].variant, pair[-1].variant)
        self.bars.show_answers(pair, self._session.project.concepts.categories())
        self._show_responses()

    def _show_responses(self) -> None:
        project, run = self._session.project, self._session.run
        if not (self._shown and run):
            return
        which, concept = self.which.currentIndex(), self._shown[1].evidence.concept
        variant = self._pair()[-1 if which == 3 else 0].variant
        labels = project.labels.of(run.id, concept.question_id, project.judges.key(run))
        ledger = Ledger(project)
        lessons = self._session.results.lessons if self._session.results else Lessons()
        responses: list[tuple[Response, bool | None, str]] = []
        for response in project.responses.of(run.id, concept.question_id, variant.id):
            judged = labels.get((response.id, concept.revision_id))
            verdict = ledger[response.id].verdicts.get(concept.revision_id)
            if verdict and verdict.said:
                responses.append((response, verdict.implied, f"{SAID[verdict.said]} (verified)"))
            elif judged is None:
                responses.append((response, None, ""))
            elif lessons.implied(variant, concept, response.explanation, judged) != judged.implied:
                said = f"{SAID['no' if judged.implied else 'yes']} (learnt from the review)"
                responses.append((response, not judged.implied, said))
            else:
                said = SAID[judged.stance or ("yes" if judged.implied else "no")]
                responses.append((response, judged.implied, said))
        if which in (1, 2):
            responses = [own for own in responses if own[1] is (which == 1)]
        elif which == 4:
            responses = [own for own in responses if own[2].startswith(SAID["denied"])]
        self._count.setText(count(len(responses), "response"))
        with self.responses.rewriting():
            for own in responses:
                self._write_response(*own)
            if not responses:
                self.responses.write("None.", colour=theme.colours().muted)

    def _write_response(self, response: Response, implied: bool | None, said: str) -> None:
        colours, answer = theme.colours(), response.answer
        given = "no readable answer" if answer is None else f"answer {letter(answer)}"
        facts = [given + _SOURCES.get(response.answer_source, "")]
        if response.refused:
            facts.append("refused")
        if response.truncated:
            facts.append("cut off")
        self.responses.heading(f"{response.sample_index + 1}")
        self.responses.write(f"  {' · '.join(facts)}", colour=colours.muted)
        if said:
            self.responses.write(f" · {said}", colour=colours.good if implied else colours.muted)
        self.responses.paragraph()
        write_reply(self.responses, response.text.strip())


def _compact(box: QComboBox) -> QComboBox:
    """Its longest entry must not widen the panel."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box
