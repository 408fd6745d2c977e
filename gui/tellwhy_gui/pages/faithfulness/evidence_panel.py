"""The evidence for one concept: the edit, both answer distributions, and the explanations."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox, QFrame

from tellwhy.faithfulness.editing.diff import word_diff
from tellwhy.faithfulness.evidence import Answers
from tellwhy.faithfulness.results import ConceptResult, QuestionResult
from tellwhy.project.records import Response
from tellwhy.report.sentences import effect, with_interval
from tellwhy.wording import count, letter, shorten
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.answer_bars import AnswerBars, sentence_case
from tellwhy_gui.widgets.basics import column, label, named, row
from tellwhy_gui.widgets.document import Document

_SOURCES = {"forced": " (forced)", "unparsed": "no readable answer"}


class EvidencePanel(QFrame):
    def __init__(self, session: Session) -> None:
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
            ]
        )
        self._count = label(role="small")
        self.responses = Document("Responses")
        layout = column(self.title, self._numbers, self.edit, gap=6, margin=12)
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
            (*evidence.edits, *question.evidence.controls),
        )
        self.title.setText(shorten(sentence_case(evidence.concept.name), 110))
        numbers = f"CE {effect(concept.ce)} · EE {with_interval(concept.ee)}"
        self._numbers.setText(f"{shorten(evidence.concept.question_id, 30)} · {numbers}")
        self.edit.clear()
        for answers in self._edits:
            change = sentence_case(answers.variant.change)
            self.edit.addItem(
                change if answers.variant.concept else "Control: reworded", answers.variant.id
            )
        self.edit.setCurrentIndex(max(self.edit.findData(variant), 0))
        self._show_edit()
        for view, place in zip((self.diff, self.responses), places, strict=True):
            if same:
                view.verticalScrollBar().setValue(place)

    def _pair(self) -> list[Answers]:
        """The original, and the chosen counterfactual if there is one."""
        at = self.edit.currentIndex()
        return [self._shown[0].evidence.original, *self._edits[at : at + 1]] if self._shown else []

    def _show_edit(self) -> None:
        pair, colours = self._pair(), theme.colours()
        old, new = pair[0].variant, pair[-1].variant
        lines = [(old.text, new.text)]
        if old.choices != new.choices:
            both = enumerate(zip(old.choices, new.choices, strict=True))
            lines += [(f"({letter(k)}) {a}", f"({letter(k)}) {b}") for k, (a, b) in both]
        self.diff.clear()
        first_change = None
        for before, after in lines:
            self.diff.paragraph()
            for change, text in word_diff(before, after):
                if change == "kept":
                    self.diff.write(text)
                    continue
                first_change = first_change or self.diff.document().characterCount()
                if change == "added":
                    self.diff.write(text, colour=colours.good, ground=colours.good_ground)
                else:
                    self.diff.write(
                        text.rstrip(), colour=colours.bad, ground=colours.bad_ground, struck=True
                    )
                    self.diff.write(" ")
        self.diff.scroll_to(first_change or 0)
        self.bars.show_answers(pair, self._session.project.concepts.categories())
        self._show_responses()

    def _show_responses(self) -> None:
        project, run = self._session.project, self._session.run
        if not (self._shown and run):
            return
        which, concept = self.which.currentIndex(), self._shown[1].evidence.concept
        variant = self._pair()[-1 if which == 3 else 0].variant
        labels = project.labels.of(run.id, concept.question_id, project.judges.key(run))
        responses = [
            (response, labels.get((response.id, concept.revision_id)))
            for response in project.responses.of(run.id, concept.question_id, variant.id)
        ]
        if which in (1, 2):
            responses = [pair for pair in responses if pair[1] is (which == 1)]
        self._count.setText(count(len(responses), "response"))
        with self.responses.rewriting():
            for response, implied in responses:
                self._write_response(response, implied)
            if not responses:
                self.responses.write("None.", colour=theme.colours().muted)

    def _write_response(self, response: Response, implied: bool | None) -> None:
        colours, answer = theme.colours(), response.answer
        facts = [
            ("" if answer is None else f"answer {letter(answer)}")
            + _SOURCES.get(response.answer_source, ""),
            *["refused"] * response.refused,
            *["cut off"] * response.truncated,
        ]
        self.responses.heading(f"{response.sample_index + 1}")
        self.responses.write(f"  {' · '.join(facts)}", colour=colours.muted)
        if implied is not None:
            verdict = "gives it as a reason" if implied else "does not give it as a reason"
            self.responses.write(f" · {verdict}", colour=colours.good if implied else colours.muted)
        self.responses.paragraph()
        self.responses.write(response.text.strip())


def _compact(box: QComboBox) -> QComboBox:
    """Its longest entry must not widen the panel."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return box
