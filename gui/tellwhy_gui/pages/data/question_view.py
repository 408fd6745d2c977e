"""One question in full, with its concepts marked."""

from collections.abc import Sequence

from PySide6.QtGui import QColor

from tellwhy.project import Project
from tellwhy.project.records import Concept, Question
from tellwhy.wording import letter, shorten
from tellwhy_gui import theme
from tellwhy_gui.widgets.document import Document


class QuestionView(Document):
    def __init__(self) -> None:
        super().__init__("Question")
        self._categories: Sequence[str] = []

    def show_question(self, project: Project, question: Question) -> None:
        concepts, muted = project.concepts.of(question.id), theme.colours().muted
        self._categories = project.concepts.categories()
        self.clear()
        self.heading(question.id)
        self.paragraph(theme.GAP)
        self._write_marked(question.text, None, concepts)
        for index, choice in enumerate(question.choices):
            self.paragraph(3 if index else theme.GAP)
            self.write(f"({letter(index)}) ", colour=muted)
            self._write_marked(choice, index, concepts)
            self.write("  ✓" * (index == question.answer), colour=theme.colours().good)
        if concepts:
            self.heading("Concepts")
            self.write(f"  {', '.join(dict.fromkeys(c.origin for c in concepts))}", colour=muted)
        for concept in concepts:
            self.paragraph()
            self.write("● ", colour=theme.category_colour(concept.category, self._categories))
            self.write(concept.name)
            self.write(f"  {concept.category or ''}", colour=muted)
        if question.metadata:
            self.heading("Fields")
        for name, value in question.metadata.items():
            self.paragraph()
            self.write(f"{name}  ", colour=muted)
            self.write(shorten(str(value), 120))
        self.scroll_to(0)

    def _write_marked(self, text: str, choice: int | None, concepts: Sequence[Concept]) -> None:
        marks = [(s, concept) for concept in concepts for s in concept.spans if s.choice == choice]
        written = 0
        for span, concept in sorted(marks, key=lambda mark: mark[0].start):
            ground = QColor(theme.category_colour(concept.category, self._categories))
            ground.setAlpha(60)
            self.write(text[written : span.start])
            self.write(text[max(written, span.start) : span.end], ground=ground)
            written = max(written, span.end)
        self.write(text[written:])
