"""Writing a counterfactual, or correcting one, beside its word diff."""

from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from tellwhy.faithfulness.curation.counterfactuals import (
    KIND_NAMES,
    describe,
    write_counterfactual,
)
from tellwhy.faithfulness.curation.history import Receipt
from tellwhy.faithfulness.editing.splicing import Edited, splice
from tellwhy.formatting import letter, shorten
from tellwhy.project import Project
from tellwhy.project.records import Concept, Counterfactual, EditKind, Question
from tellwhy_gui.pages.concepts.curator import Curator
from tellwhy_gui.pages.concepts.edit_dialog import EditDialog
from tellwhy_gui.widgets.basics import card, column, label, row, scrolling
from tellwhy_gui.widgets.diff import write_diff
from tellwhy_gui.widgets.document import Document

_CHOICE_TIP = "Each choice must stand for the same person or thing as in the original."


class CounterfactualDialog(EditDialog):
    """A new phrase is spliced into the text. The text can then be changed freely."""

    def __init__(
        self,
        parent: QWidget,
        curator: Curator,
        question: Question,
        concept: Concept | None,
        old: Counterfactual | None = None,
    ) -> None:
        new = f"a counterfactual of “{concept.name}”" if concept else "a control"
        title = f"Edit {describe(old.kind, concept)}" if old else f"Write {new}"
        super().__init__(parent, curator, title, "Save and accept")
        self._question, self._concept, self._old = question, concept, old
        self._order = old.permutation if old else range(len(question.choices))
        self.kind = QComboBox()
        kinds: list[EditKind] = ["replace", "remove"] if concept else ["control"]
        for kind in kinds:
            self.kind.addItem(KIND_NAMES[kind].title(), kind)
        self.kind.setCurrentIndex(kinds.index(old.kind) if old else 0)
        quotes = concept.quotes if concept else ()
        known = old.value.split(" / ") if old else []
        self.phrases = [
            QLineEdit(phrase, placeholderText="Nothing")
            for phrase in (known if len(known) == len(quotes) else quotes)
        ]
        self._set_text = (old or question).text
        self.text = QPlainTextEdit(self._set_text, tabChangesFocus=True)
        self.text.document().setModified(False)
        self.text.setMinimumHeight(120)
        self.choices = [QLineEdit(choice) for choice in (old or question).choices]
        self.diff = Document("What it changes")

        for quote, field in zip(quotes, self.phrases, strict=True):
            self.add_field(
                f"For “{shorten(quote, 18)}”", field, f"What stands in place of “{quote}”"
            )
            field.textEdited.connect(self._splice)
        self.add_field("Text", self.text)
        for index, field in enumerate(self.choices):
            self.add_field(f"Choice {letter(index)}", field, _CHOICE_TIP)
            field.setCursorPosition(0)
            field.textChanged.connect(self._show_diff)
        if concept:
            self.add_field("Kind", self.kind)
        panes = row(gap=12)
        panes.addWidget(scrolling("The counterfactual", column(self.form)), 3)
        panes.addWidget(card(label("What it changes", "heading"), self.diff), 2)
        self.lay_out(panes, grow=panes)
        self.resize(920, 540)

        self.text.textChanged.connect(self._show_diff)
        self.kind.currentIndexChanged.connect(self.changed)
        write_diff(self.diff, question, self._edited())
        (self.phrases[0] if self.phrases else self.text).setFocus()
        for field in self.phrases[:1]:
            field.selectAll()

    def edit(self, project: Project, author: str) -> Receipt:
        edited, old, value = self._edited(), self._old, None
        if self.phrases and edited == self._spliced():
            value = " / ".join(filter(None, (field.text().strip() for field in self.phrases)))
        elif old and edited == Edited(old.text, old.choices):
            value = old.value
        return write_counterfactual(
            project,
            author,
            question_id=self._question.id,
            concept=self._concept,
            kind=self.kind.currentData(),
            edited=edited,
            value=value,
            replacing=old,
        )

    def _edited(self) -> Edited:
        # Qt hands back line breaks and no-break spaces changed, so untouched text is not read.
        text = self.text.toPlainText() if self.text.document().isModified() else self._set_text
        return Edited(text, tuple(field.text() for field in self.choices))

    def _spliced(self) -> Edited:
        phrases = {index: field.text().strip() for index, field in enumerate(self.phrases)}
        edited = splice(self._question, self._concept.spans if self._concept else (), phrases)
        return Edited(edited.text, tuple(edited.choices[index] for index in self._order))

    def _splice(self) -> None:
        edited = self._spliced()
        self._set_text = edited.text
        self.text.setPlainText(edited.text)
        self.text.document().setModified(False)
        for field, choice in zip(self.choices, edited.choices, strict=True):
            field.setText(choice)

    def _show_diff(self) -> None:
        write_diff(self.diff, self._question, self._edited())
        self.changed()
