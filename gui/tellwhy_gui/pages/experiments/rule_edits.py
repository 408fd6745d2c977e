"""A rule's edits, each of which can be corrected or excluded."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tellwhy.errors import TellwhyError
from tellwhy.experiments.rules import MOST_SHOWN, Preview, with_correction, without_correction
from tellwhy.faithfulness.editing.rules import EXCLUDED, RuleEdit
from tellwhy.formatting import capitalised, count
from tellwhy.project.records import Question
from tellwhy.settings.rules import Rule
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, button, card, label, row, showing_errors
from tellwhy_gui.widgets.dialog import FormDialog
from tellwhy_gui.widgets.diff import write_diff
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.tables import Column, Table
from tellwhy_gui.widgets.wording_editor import WordingEditor

Listed = tuple[Question, RuleEdit]


class RuleEdits(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._preview: Preview | None = None
        self.table = Table(
            "Edits",
            Column[Listed]("Question", lambda one: one[0].id),
            Column[Listed]("Value", lambda one: one[1].value),
            Column[Listed]("", lambda one: _state(one[1]), 90),
        )
        self.diff, self.why = Document("The edit"), label(role="caution", wrap=True)
        self._shown = label(role="small")
        self.correct = button("Correct…", self._correct)
        self.exclude = button("Exclude", self._exclude)
        self.restore = button("Restore", self._restore)
        self.what_if = button("What if…", self._what_if, "link")
        actions = row(self.correct, self.exclude, self.restore, STRETCH, self.what_if)
        layout = row(gap=12)
        layout.addWidget(card(self.table, self._shown, grow=self.table), 1)
        layout.addWidget(card(self.diff, self.why, actions, grow=self.diff), 1)
        self.setLayout(layout)
        self.table.chosen.connect(self._show_edit)

    def show_preview(self, preview: Preview | None) -> None:
        """The same rule keeps its place in the list."""
        same = preview and self._preview and preview.rule.name == self._preview.rule.name
        at = self.table.currentIndex().row() if same else 0
        self._preview, edits = preview, preview.edits if preview else []
        self.table.show_records(edits)
        self.table.mark(min(max(at, 0), len(edits) - 1))
        capped = len(edits) >= MOST_SHOWN
        self._shown.setText(f"{'The first ' if capped else ''}{count(len(edits), 'edit')}")
        self._show_edit()

    @property
    def _chosen(self) -> Listed | None:
        index = self.table.currentIndex()
        return self.table.records[index.row()] if index.isValid() else None

    def _show_edit(self) -> None:
        chosen = self._chosen
        for control in (self.correct, self.exclude, self.restore, self.what_if):
            control.setEnabled(chosen is not None)
        self.diff.clear()
        self.why.setText("")
        if chosen:
            question, edit = chosen
            write_diff(self.diff, question, edit.edited)
            self.why.setText(
                capitalised(f"left out, as {edit.rejection}.") if edit.rejection else ""
            )
            self.exclude.setEnabled(not edit.rejection)
            self.restore.setEnabled(edit.corrected or edit.rejection == EXCLUDED)

    def _rule(self) -> Rule:
        """As it is stored, which the list may not show yet."""
        assert self._preview
        rule = self._preview.rule
        return self._session.project.rules.all().get(rule.name, rule)

    def _put(self, rule: Rule) -> None:
        self._session.project.rules.put(rule, self._session.reviewer)
        self.changed.emit()

    def _exclude(self) -> None:
        if chosen := self._chosen:
            with showing_errors(self, "Cannot exclude the edit"):
                self._put(with_correction(self._rule(), *chosen, None))

    def _restore(self) -> None:
        if chosen := self._chosen:
            with showing_errors(self, "Cannot restore the edit"):
                self._put(without_correction(self._rule(), *chosen))

    def _correct(self) -> None:
        if not (chosen := self._chosen):
            return

        def save() -> None:
            try:
                self._put(with_correction(self._rule(), *chosen, editor.edited()))
                dialog.accept()
            except TellwhyError as error:
                dialog.error.say(error.in_window)

        dialog = FormDialog(self, "Correct the edit", "Save", save)
        editor = WordingEditor(chosen[1].edited)
        dialog.lay_out("Tests from now on ask this in the place of the rule's own edit.", editor)
        editor.setFocus()
        dialog.open()

    def _what_if(self) -> None:
        if chosen := self._chosen:
            question, edit = chosen
            self._session.what_if(question, None if edit.permutation else edit.edited)


def _state(edit: RuleEdit) -> str:
    if edit.rejection:
        return "Excluded" if edit.rejection == EXCLUDED else "Left out"
    return "Corrected" if edit.corrected else ""
