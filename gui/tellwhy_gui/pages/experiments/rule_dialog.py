"""Writing a rule, with its edits in view."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from tellwhy.errors import TellwhyError
from tellwhy.experiments.rules import known_rules, with_corrections_of
from tellwhy.formatting import count
from tellwhy.operations.rules import ListedRule, ListRules
from tellwhy.report.as_text.rules import touches
from tellwhy.settings.rules import Rule, rule_from
from tellwhy_gui import theme
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import card, label, row
from tellwhy_gui.widgets.dialog import FormDialog
from tellwhy_gui.widgets.diff import append_changes
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.forms import form

_FORMS = {
    "find": "Replace a phrase",
    "column": "Replace a column's value",
    "swap": "Swap pairs of words",
    "insert": "Insert a sentence",
}
_VALUE_HINTS = {
    "find": "What to put in its place, one on each line. With none, it is removed.",
    "column": "What to put in its place, one on each line",
    "insert": "Optional: what {value} stands for, one on each line",
}
_MISSING = {
    "find": "Type a phrase to find.",
    "column": "These questions have no other columns.",
    "swap": "Type a pair of words.",
    "insert": "Type a sentence to insert.",
}
_KEPT = {"concept", "patterns", "picked_on"}
_TYPING_MILLISECONDS, _EDITS_SHOWN = 300, 20


class RuleDialog(FormDialog):
    saved = Signal(str)

    def __init__(
        self, parent: QWidget, session: Session, dataset: str, draft: Rule | None, new: bool
    ) -> None:
        """Unless it is `new`, it takes the place of `draft`."""
        super().__init__(parent, "New rule" if new else "Edit the rule", "Save", self._save)
        self._session, self._dataset, self._draft, self._new = session, dataset, draft, new
        self.name = QLineEdit(placeholderText="What it is about, such as: the applicant's city")
        self.kind, self.column, self.at = QComboBox(), QComboBox(), QComboBox()
        for key, title in _FORMS.items():
            self.kind.addItem(title, key)
        self.column.addItems(session.project.questions.columns(dataset))
        self.at.addItems(["end", "start"])
        self.phrases = _lines("Whole words, in any letter case. One phrase on each line.")
        self.pairs = _lines("One pair on each line, such as: landlord = landlady")
        self.sentence = _lines("{wrong} stands for a wrong option, and {value} for each value")
        self.values = _lines("")
        self.touches, self.edits = label(role="heading", wrap=True), Document("Its edits")
        self.dropped = label(role="caution", wrap=True)
        self._form = form(
            ("Name", self.name, "rule name"),
            ("Edit", self.kind, ""),
            ("Find", self.phrases, ""),
            ("Column", self.column, ""),
            ("Pairs", self.pairs, ""),
            ("Sentence", self.sentence, ""),
            ("At the", self.at, ""),
            ("Values", self.values, ""),
        )
        panes = row(gap=12)
        panes.addLayout(self._form, 1)
        panes.addWidget(card(self.touches, self.dropped, self.edits, grow=self.edits), 1)
        self.lay_out("A rule makes the same edit in every question that it fits.", panes)
        self.resize(960, 440)
        if draft:
            self._fill(draft)

        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._preview)
        for box in (self.phrases, self.pairs, self.sentence, self.values):
            box.textChanged.connect(self._changed)
        for choice in (self.kind, self.column, self.at):
            choice.currentIndexChanged.connect(self._changed)
        self.finished.connect(lambda: session.reading_queue.forget("draft"))
        session.closing.connect(self.reject)
        self._changed()
        (self.values if draft and not draft.values and draft.find else self.name).setFocus()

    def rule(self, name: str | None = None) -> Rule:
        kind = self.kind.currentData()
        pairs = [[word.strip() for word in line.split("=")] for line in _read(self.pairs)]
        if kind == "swap" and any(len(pair) != 2 for pair in pairs):
            raise TellwhyError("Write each pair as: one = the other")
        own: dict[str, dict[str, Any]] = {
            "find": {"find": _read(self.phrases)},
            "column": {"column": self.column.currentText()},
            "swap": {"swap": pairs},
            "insert": {"insert": self.sentence.toPlainText(), "at": self.at.currentText()},
        }
        if not own[kind][kind]:
            raise TellwhyError(_MISSING[kind])
        fields = self._draft.model_dump(include=_KEPT) if self._draft else {}
        if kind != "swap":
            fields["values"] = _read(self.values)
        elif self._draft and self._draft.swap:  # the names of its sides, from a file
            fields["values"] = self._draft.values
        rule = rule_from(fields | own[kind] | {"name": name or self.name.text()})
        return with_corrections_of(self._draft, rule) if self._draft else rule

    def _fill(self, rule: Rule) -> None:
        self.name.setText(rule.name)
        self.kind.setCurrentIndex(self.kind.findData(next(k for k in _FORMS if getattr(rule, k))))
        self.phrases.setPlainText("\n".join(rule.find))
        if rule.column and self.column.findText(rule.column) < 0:
            self.column.addItem(rule.column)
        self.column.setCurrentText(rule.column)
        self.pairs.setPlainText("\n".join(" = ".join(pair) for pair in rule.swap))
        self.sentence.setPlainText(rule.insert)
        self.at.setCurrentText(rule.at)
        self.values.setPlainText("\n".join(rule.values))

    def _changed(self) -> None:
        kind = self.kind.currentData()
        shown = {
            self.phrases: kind == "find",
            self.column: kind == "column",
            self.pairs: kind == "swap",
            self.sentence: kind == "insert",
            self.at: kind == "insert",
            self.values: kind != "swap",
        }
        for field, visible in shown.items():
            self._form.setRowVisible(field, visible)
        self.values.setPlaceholderText(_VALUE_HINTS.get(kind, ""))
        self.error.say("")
        self._typing.start()

    def _preview(self) -> None:
        try:
            listing = ListRules(self._session.project.path, self.rule("draft"), self._dataset)
        except TellwhyError as error:
            self.touches.setText(error.in_window)
            self.edits.clear()
            return
        self._session.reading_queue.compute(
            "draft", listing, self._show_preview, lambda failure: self.error.say(failure.for_window)
        )

    def _show_preview(self, listed: Sequence[ListedRule]) -> None:
        if preview := listed[0].preview:
            self.touches.setText(touches(preview).replace('Rule "draft"', "It"))
            lost = (
                len(self._draft.corrections) - len(preview.rule.corrections) if self._draft else 0
            )
            self.dropped.setText(f"This drops {count(lost, 'correction')} of its old edits.")
            self.dropped.setVisible(bool(lost))
            with self.edits.rewriting():
                for question, edit in preview.edits[:_EDITS_SHOWN]:
                    self.edits.paragraph(theme.PADDING)
                    why = f" · left out, as {edit.rejection}" if edit.rejection else ""
                    self.edits.write(f"{question.id}{why}", colour=theme.colours().muted)
                    append_changes(self.edits, question, edit.edited, 40)

    def _save(self) -> None:
        project, author = self._session.project, self._session.reviewer
        old = None if self._new or not self._draft else self._draft.name
        try:
            rule = self.rule()
            if rule.name != old and rule.name in known_rules(project):
                raise TellwhyError(f"There is a rule “{rule.name}” already. Choose another name.")
            with project.transaction():
                if old != rule.name and old in project.rules.all():
                    project.rules.retire(str(old), author)
                project.rules.put(rule, author)
        except TellwhyError as error:
            self.error.say(error.in_window)
            return
        self.accept()
        self.saved.emit(rule.name)


def _lines(hint: str) -> QPlainTextEdit:
    return QPlainTextEdit(placeholderText=hint, tabChangesFocus=True)


def _read(box: QPlainTextEdit) -> list[str]:
    return [line.strip() for line in box.toPlainText().splitlines() if line.strip()]
