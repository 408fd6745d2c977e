"""The chosen pairs, one at a time and side by side, under what sets them apart."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tellwhy.english import occurrences
from tellwhy.formatting import count, shorten
from tellwhy.operations.outcomes import BiasMap, Trait, answer_text
from tellwhy.project.bias_records import Pair
from tellwhy.project.records import Question
from tellwhy_gui import theme
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, named, row, tooltip
from tellwhy_gui.widgets.document import Document

_WHERE = {False: "In both", True: "In the errors"}
_HINT = "Choose a cluster, search, click a point, or lasso some with Shift held."


class PairView(QWidget):
    turned = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.pairs: Sequence[Pair] = ()
        self.at = 0
        self._found: BiasMap | None = None
        self._words: list[str] = []
        self.title, self.traits = label(role="heading"), label(role="small", wrap=True)
        self.traits.setFixedHeight(32)
        self.place = label(role="small")
        self.back = named(button("‹", lambda: self.turn_to(self.at - 1), "link"), "Previous pair")
        self.next = named(button("›", lambda: self.turn_to(self.at + 1), "link"), "Next pair")
        self.sides = Document("Answered rightly"), Document("Answered wrongly")
        top = row(self.title, STRETCH, self.back, self.place, self.next, gap=4)
        both = row(*self.sides, gap=theme.PADDING)
        self.setLayout(column(top, self.traits, both, grow=both, gap=2))

    def show_pairs(self, found: BiasMap, title: str, pairs: Sequence[Pair], at: int = 0) -> None:
        self._found, self.pairs, self._words = found, pairs, []
        self.title.setText(f"{shorten(title, 24)} · {count(len(pairs), 'pair')}" if title else "")
        self.traits.setText("" if title else _HINT)
        self.traits.setToolTip("")
        self.turn_to(at)

    def show_traits(self, traits: Sequence[Trait]) -> None:
        lines = [str(trait) for trait in traits] or ["Nothing measurable sets these apart."]
        leading = {one.separates: one.feature.text for one in reversed(traits)}
        said = [f"{_WHERE[own]}, {shorten(text, 50)}." for own, text in sorted(leading.items())]
        self.traits.setText(" ".join(said or lines))
        self.traits.setToolTip(tooltip("\n".join(lines)))
        self.mark_words([trait.feature.quote for trait in traits if trait.feature.quote])

    def mark_words(self, words: Sequence[str]) -> None:
        self._words = list(words)
        self.turn_to(self.at)

    def turn_to(self, at: int) -> None:
        self.at = at % max(len(self.pairs), 1)
        self.place.setText(f"{self.at + 1:,} of {len(self.pairs):,}")
        for part in (self.back, self.place, self.next):
            part.setVisible(len(self.pairs) > 1)
        questions = self._session.project.questions.get(self.pairs[self.at] if self.pairs else ())
        for side in self.sides:
            side.clear()
        for side, question, right in zip(self.sides, questions, (True, False), strict=False):
            with side.rewriting():
                self._write(side, question, right)
        self.turned.emit(self.at)

    def _write(self, side: Document, question: Question, right: bool) -> None:
        if self._found:
            write_answered(side, question, self._found.answer_to(question.id), right, self._words)


def write_answered(
    document: Document, question: Question, given: int, right: bool, marked: Sequence[str]
) -> None:
    """A question under the subject's answer, with the `marked` phrases picked out."""
    colours = theme.colours()
    document.write(
        "Right" if right else "Wrong", colour=colours.good if right else colours.bad, bold=True
    )
    truth = "" if right else f", not “{answer_text(question, question.answer or 0)}”"
    document.write(f"  “{answer_text(question, given)}”{truth}")
    document.paragraph()
    text, written = question.text, 0
    for start, end in sorted(span for word in marked for span in occurrences(word, text)):
        document.write(text[written:start])
        document.write(text[max(written, start) : end], ground=colours.warning_ground, bold=True)
        written = max(written, end)
    document.write(text[written:])
    document.paragraph()
    document.write(f"{' / '.join(question.choices)} · {question.id}", colour=colours.muted)
