"""A question with its concepts highlighted."""

from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.faithfulness.editing.anchoring import overlap, whole_words
from tellwhy.formatting import letter
from tellwhy.project.records import Concept, Question
from tellwhy_gui import theme
from tellwhy_gui.widgets.document import Document

# One character for one, so that a position in the document is a position in the question.
_AS_SHOWN = str.maketrans({"\n": "\u2028", "\u2029": "\u2028", "\r": "\u200b"})


@dataclass(frozen=True)
class _Part:
    """The text or a choice, and where it starts in the document."""

    start: int
    text: str
    choice: int | None

    def index(self, position: int) -> int:
        """Qt counts UTF-16 units, of which an emoji takes two. Python counts it once."""
        units = self.text.encode("utf-16-le")[: 2 * max(position - self.start, 0)]
        return len(units.decode("utf-16-le", errors="ignore"))


class MarkedQuestion(Document):
    def __init__(self) -> None:
        super().__init__("Question")
        self._parts: list[_Part] = []
        self._concepts: Sequence[Concept] = ()
        self.chosen_position: int | None = None

    def write_question(
        self,
        question: Question,
        concepts: Sequence[Concept],
        categories: Sequence[str],
        chosen: Concept | None = None,
        answer_mark: str = "✓",
    ) -> None:
        """Add the text and the choices. The `chosen` concept stands out from the others."""
        self._parts, self._concepts, self.chosen_position = [], concepts, None
        colours = theme.colours()
        self._write_part(question.text, None, categories, chosen)
        for index, choice in enumerate(question.choices):
            self.paragraph(3 if index else theme.GAP)
            self.write(f"({letter(index)}) ", colour=colours.muted)
            self._write_part(choice, index, categories, chosen)
            if index == question.answer:
                self.write(f"  {answer_mark}", colour=colours.good)

    def selected_words(self) -> str:
        """The selection as whole words, within the text or the one choice where it starts."""
        cursor = self.textCursor()
        for part in self._parts:
            start, end = part.index(cursor.selectionStart()), part.index(cursor.selectionEnd())
            if start < end:
                return whole_words(part.text, start, end)
        return ""

    def concept_at(self, position: int) -> Concept | None:
        for part in [part for part in self._parts if part.start <= position][-1:]:
            at = part.index(position)
            for concept in self._concepts:
                if any(s.choice == part.choice and s.start <= at <= s.end for s in concept.spans):
                    return concept
        return None

    def _position(self) -> int:
        return self.document().characterCount() - 1

    def _write_part(
        self, text: str, choice: int | None, categories: Sequence[str], chosen: Concept | None
    ) -> None:
        self._parts.append(_Part(self._position(), text, choice))
        marks = [(s, one) for one in self._concepts for s in one.spans if s.choice == choice]
        own = [span for span, concept in marks if concept == chosen]
        marks = [(s, one) for s, one in marks if one == chosen or not overlap([s], own)]
        text, written = text.translate(_AS_SHOWN), 0
        for span, concept in sorted(marks, key=lambda mark: mark[0].start):
            strength = 60 if chosen is None else 130 if concept == chosen else 44
            ground = theme.tint(theme.category_colour(concept.category, categories), strength)
            self.write(text[written : span.start])
            if concept == chosen and self.chosen_position is None:
                self.chosen_position = self._position()
            self.write(text[max(written, span.start) : span.end], ground=ground)
            written = max(written, span.end)
        self.write(text[written:])
