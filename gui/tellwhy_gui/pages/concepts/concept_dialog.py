"""Adding a concept, or changing one."""

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from tellwhy.faithfulness.curation.concepts import add_concept, change_concept
from tellwhy.faithfulness.curation.history import Receipt
from tellwhy.project import Project
from tellwhy.project.records import Concept, Question
from tellwhy_gui.pages.concepts.curator import Curator
from tellwhy_gui.pages.concepts.edit_dialog import EditDialog
from tellwhy_gui.widgets.basics import STRETCH, button, column, frame, label, named, row

_WORDS_TIP = (
    "Its words in the question, wherever they stand. Two or more phrases are the same fact about "
    "different people, and a replacement swaps them."
)


class ConceptDialog(EditDialog):
    def __init__(
        self,
        parent: QWidget,
        curator: Curator,
        question: Question,
        concept: Concept | None = None,
        words: str = "",
    ) -> None:
        title, verb = ("Edit the concept", "Save") if concept else ("Add a concept", "Add")
        super().__init__(parent, curator, title, verb)
        self._question, self._concept = question, concept
        self.name = QLineEdit(placeholderText="Such as: the applicant's age")
        self.category = QComboBox(editable=True)
        self.category.addItems(curator.project.concepts.categories(question.dataset))
        self.category.setEditText((concept and concept.category) or "")
        if entry := self.category.lineEdit():
            entry.setPlaceholderText("Left to the auxiliary, if empty")
        self.value = QLineEdit(placeholderText="The words themselves, if empty")
        if concept:
            self.name.setText(concept.name)
            self.value.setText("" if concept.value == " / ".join(concept.quotes) else concept.value)
        self._first_value = self.value.text()
        self.words: list[QLineEdit] = []
        self._phrases = column()
        self._another = button(
            "Another person's words", lambda: self._add_words("").setFocus(), "link"
        )
        self.add_field("Name", self.name)
        self.add_field("Category", self.category, "Effects are pooled by category.")
        self.add_field(
            "Words",
            frame("", column(self._phrases, row(self._another, STRETCH), gap=2)),
            _WORDS_TIP,
        )
        self.add_field("Value", self.value, "What the judge is told that the concept's value is.")
        hint = "A new name or category redoes nothing. New words or a new value are judged again."
        hints = [label(hint, "small", wrap=True)] if concept else []
        self.lay_out(self.form, *hints, STRETCH)
        for quote in (concept and concept.quotes) or [words]:
            self._add_words(quote)
        self.resize(560, 400)

        for field in (self.name, self.value):
            field.textChanged.connect(self.changed)
        self.name.selectAll()

    def edit(self, project: Project, author: str) -> Receipt:
        name, quotes = self.name.text(), [field.text() for field in self.words]
        value, category = self.value.text(), self.category.currentText()
        if self._concept is None:
            return add_concept(
                project, author, self._question.id, name, quotes, value=value, category=category
            )
        # Only what was changed here, so that what a model or a colleague stored meanwhile stays.
        old = self._concept
        return change_concept(
            project,
            author,
            old,
            name=None if name == old.name else name,
            category=None if category == (old.category or "") else category,
            value=None if value == self._first_value else value,
            quotes=None if tuple(filter(None, quotes)) == old.quotes else quotes,
        )

    def _add_words(self, quote: str) -> QLineEdit:
        field = named(QLineEdit(quote, placeholderText="Exactly as in the question"), "Words")
        field.textChanged.connect(self.changed)
        self._phrases.addWidget(field)
        self.setTabOrder(self.words[-1] if self.words else self.category, field)
        self.words.append(field)
        return field
