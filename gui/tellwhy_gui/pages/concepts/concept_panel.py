"""One question with its concepts: highlighted in the text, and listed below it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QInputDialog

from tellwhy.faithfulness.curation.concepts import (
    delete_concept,
    exclude_question,
    include_question,
)
from tellwhy.faithfulness.curation.doubts import Assessed
from tellwhy.faithfulness.editing.anchoring import located
from tellwhy.formatting import shorten
from tellwhy.project.records import Concept, Question
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.pages.concepts.concept_dialog import ConceptDialog
from tellwhy_gui.pages.concepts.curator import Curator
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, row
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.keys import keyed_button
from tellwhy_gui.widgets.marked_question import MarkedQuestion
from tellwhy_gui.widgets.notices import Banner
from tellwhy_gui.widgets.rich_list import RichList

EVERYTHING, CONTROLS = "everything", "controls"
_SELECTABLE = (
    Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
)


@dataclass(frozen=True)
class Scope:
    """Whose counterfactuals to show. `key` is a concept's id, EVERYTHING or CONTROLS."""

    key: str
    concept: Concept | None = None
    doubtful: int = 0

    def holds(self, one: Assessed) -> bool:
        return self.key in (EVERYTHING, one.concept.id if one.concept else CONTROLS)


class _QuestionText(MarkedQuestion):
    concept_clicked = Signal(str)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        cursor = self.textCursor()
        if not cursor.hasSelection() and (concept := self.concept_at(cursor.position())):
            self.concept_clicked.emit(concept.id)


class ConceptPanel(QFrame):
    scope_changed = Signal()

    def __init__(self, curator: Curator) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._curator = curator
        self._question: Question | None = None
        self._categories: Sequence[str] = []
        self._marked: list[Concept] = []
        self._emphasised: Concept | None = None
        self._written: object = None
        self._title = label(role="heading")
        self.text = _QuestionText()
        self.text.setTextInteractionFlags(_SELECTABLE)
        self.exclude = button("Exclude…", self._exclude, "link")
        self.what_if = button("What if…", self._what_if, "link")
        self.include = button("Include", self._include)
        self.excluded = Banner("warning", self.include)
        self.list = RichList("Concepts", self._compose, padding=4, wrap=False)
        self.add = keyed_button(
            self, "Add", self._add, "Ins", "Make a concept of the selected words"
        )
        self.edit = keyed_button(
            self, "Edit…", self._edit, "F2", "Rename, recategorise or reword it"
        )
        self.delete = keyed_button(self, "Delete", self._delete, "Del", "Delete the concept")
        self._hint = label(role="small")

        layout = column(
            row(self._title, STRETCH, self.what_if, self.exclude),
            self.excluded,
            margin=theme.PADDING,
        )
        layout.addWidget(self.text, 5)
        layout.addLayout(
            row(label("Concepts", "heading", tip=TERMS["concept"]), STRETCH, self._hint)
        )
        layout.addWidget(self.list, 4)
        layout.addLayout(row(self.add, STRETCH, self.edit, self.delete))
        self.setLayout(layout)

        self.text.selectionChanged.connect(self._show_selection)
        self.text.concept_clicked.connect(self.choose)
        self.list.chosen.connect(self._scope_chosen)
        self.list.activated.connect(self._edit)

    @property
    def scope(self) -> Scope:
        return self.list.current or Scope(EVERYTHING)

    def show_question(self, question: Question, assessed: Sequence[Assessed]) -> None:
        project = self._curator.project
        same = self._question is not None and self._question.id == question.id
        key = self.scope.key if same else EVERYTHING
        self._question, self._categories = question, project.concepts.categories()
        doubtful = Counter(a.concept and a.concept.id for a in assessed if a.state == "doubtful")
        concepts = [Scope(c.id, c, doubtful[c.id]) for c in project.concepts.of(question.id)]
        scopes = [Scope(EVERYTHING), *concepts, Scope(CONTROLS, None, doubtful[None])]
        edits = [one.counterfactual for one in assessed]
        self._marked = [located(question, s.concept, edits) for s in concepts if s.concept]
        at = next((at for at, scope in enumerate(scopes) if scope.key == key), 0)
        self.list.show_records(scopes if concepts else [], at)
        self._title.setText(f"Question {shorten(question.id, 26)}")
        reason = project.edits.exclusions().get(question.id)
        self.excluded.say("" if reason is None else f"Excluded from every run. {reason}")
        self.exclude.setVisible(reason is None)
        self._show_scope()

    def emphasise(self, concept: Concept | None) -> None:
        """Make a concept stand out in the text, unless one is chosen in the list."""
        self._emphasised = concept
        self._show_scope()

    def choose(self, key: str) -> None:
        self.list.choose(next((at for at, s in enumerate(self.list.records) if s.key == key), 0))

    def _what_if(self) -> None:
        if self._question:
            self._curator.session.what_if(self._question)

    def _scope_chosen(self) -> None:
        self._show_scope()
        self.scope_changed.emit()

    def _show_scope(self) -> None:
        wanted = self.scope.concept or self._emphasised
        chosen = next((one for one in self._marked if wanted and one.id == wanted.id), None)
        shown = self._question, self._marked, self._categories, chosen, theme.colours()
        if self._question and shown != self._written:  # or a refresh would drop the selection
            self._written = shown
            self.text.clear()
            self.text.write_question(self._question, self._marked, self._categories, chosen)
            self.text.scroll_to(self.text.chosen_position or 0)
        for action in (self.edit, self.delete):
            action.setEnabled(self.scope.concept is not None)
        self._show_selection()

    def _show_selection(self) -> None:
        words = self.text.selected_words()
        # A button would read a lone ampersand as the mark of a shortcut.
        self.add.setText(f"Add “{shorten(words, 16).replace('&', '&&')}”…" if words else "Add…")
        self._hint.setText("" if words else "Select words above to add one")

    def _compose(self, document: Document, scope: Scope) -> None:
        colours, concept = theme.colours(), scope.concept
        if concept:
            document.write("● ", colour=theme.category_colour(concept.category, self._categories))
        if scope.doubtful:
            document.write(
                f" {scope.doubtful} ", colour=colours.warning, ground=colours.warning_ground
            )
            document.write(" ")
        if concept:
            document.write(shorten(concept.name, 120))
            document.write(
                f"  {shorten(concept.category or 'no category', 40)}", colour=colours.muted
            )
        elif scope.key == CONTROLS:
            document.write("Controls")
            document.write("  the same facts in other words", colour=colours.muted)
        else:
            document.write("All")

    def _add(self) -> None:
        if self._question:
            words = self.text.selected_words()
            ConceptDialog(self, self._curator, self._question, words=words).open()

    def _edit(self) -> None:
        if self._question and self.scope.concept:
            ConceptDialog(self, self._curator, self._question, self.scope.concept).open()

    def _delete(self) -> None:
        if concept := self.scope.concept:
            self._curator.attempt(lambda project, author: delete_concept(project, author, concept))

    def _exclude(self) -> None:
        if question := self._question:
            text = (
                "No run will use it. Its responses and labels are kept.\nThe reason, if you like:"
            )
            reason, agreed = QInputDialog.getText(self, "Exclude the question", text)
            if agreed:
                self._curator.attempt(lambda p, who: exclude_question(p, who, question.id, reason))

    def _include(self) -> None:
        if question := self._question:
            self._curator.attempt(lambda p, who: include_question(p, who, question.id))
