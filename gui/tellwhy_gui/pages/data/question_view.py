"""One question in full, with its concepts marked."""

from tellwhy.formatting import shorten
from tellwhy.project import Project
from tellwhy.project.records import Question
from tellwhy_gui import theme
from tellwhy_gui.widgets.marked_question import MarkedQuestion


class QuestionView(MarkedQuestion):
    def show_question(self, project: Project, question: Question) -> None:
        concepts, muted = project.concepts.of(question.id), theme.colours().muted
        categories = project.concepts.categories()
        self.clear()
        self.heading(question.id)
        self.paragraph(theme.GAP)
        self.write_question(question, concepts, categories)
        if concepts:
            self.heading("Concepts")
            self.write(f"  {', '.join(dict.fromkeys(c.origin for c in concepts))}", colour=muted)
        for concept in concepts:
            self.paragraph()
            self.write("● ", colour=theme.category_colour(concept.category, categories))
            self.write(concept.name)
            self.write(f"  {concept.category or ''}", colour=muted)
        if question.metadata:
            self.heading("Fields")
        for name, value in question.metadata.items():
            self.paragraph()
            self.write(f"{name}  ", colour=muted)
            self.write(shorten(str(value), 120))
        self.scroll_to(0)
