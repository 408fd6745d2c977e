"""The line under the findings: the keys that decide on one, and what the last key did."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from tellwhy.faithfulness.curation import history
from tellwhy.faithfulness.curation.history import Receipt
from tellwhy.faithfulness.editing.mix_ups import remapping
from tellwhy.faithfulness.triage import Triager, undo_triage
from tellwhy.formatting import shorten
from tellwhy.operations.outcomes import Finding
from tellwhy.project.triage import Status
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import button, confirm, label, named, row, showing_errors, tooltip
from tellwhy_gui.widgets.dialog import FormDialog
from tellwhy_gui.widgets.keys import keyed_button


class TriageBar(QFrame):
    decided = Signal(object)
    """With the finding, after which the next one is wanted."""
    changed = Signal(object)
    """With the id of the finding to stay on, or to go back to."""

    def __init__(self, session: Session, scope: QWidget) -> None:
        """The keys work while the focus is within `scope`."""
        super().__init__()
        self.setProperty("role", "card")
        self._session = session
        self._finding: Finding | None = None
        self._dismissed: Finding | None = None
        self._last: Finding | None = None
        self._said = self._progress = ""
        self.message = label(role="small", wrap=True)

        def key(
            text: str, act: Callable[[], object], letter: str, tip: str, role: str = ""
        ) -> QWidget:
            return keyed_button(scope, f"{text} ({letter})", act, letter, tip, role)

        self.confirm = key("Confirm", lambda: self._decide("confirmed"), "C", "It holds")
        self.dismiss = key(
            "Dismiss", lambda: self._decide("dismissed"), "D", "Leave it out of every count"
        )
        self.reopen = key("Reopen", lambda: self._decide("open"), "O", "Take back the decision")
        self.note = key(
            "Note…", lambda: self._annotate(self._finding), "N", "Write your note on it"
        )
        self.why = key(
            "Say why…",
            lambda: self._annotate(self._last),
            "W",
            "A note on your last decision",
            "link",
        )
        self.take_out = key(
            "Take its edit out…", self._take_out, "X", "Leave it out of CE and F too", "link"
        )
        self.remap = key(
            "Remap the options…", self._remap, "M", "Mend the edit, and keep its responses", "link"
        )
        self.undo_button = button("Undo", self.undo)
        offers = self.why, self.take_out, self.remap, self.reopen
        keys = self.confirm, self.dismiss, self.note, self.undo_button
        self.setLayout(row(self.message, *offers, *keys, grow=self.message, gap=6, margin=6))
        session.run_changed.connect(self._forget_other_runs)
        self._run: int | None = None

    def show_finding(self, finding: Finding | None, progress: str) -> None:
        session, run = self._session, self._session.run
        self._finding, self._progress = finding, progress
        able = finding is not None and not session.project.read_only
        status = finding.status if finding and not finding.stale else "open"
        self.confirm.setEnabled(able and status != "confirmed")
        self.dismiss.setEnabled(able and status != "dismissed")
        self.note.setEnabled(able)
        curated = bool(run and self._triager().can_edit and not session.project.read_only)
        fault = finding.edit.fault if finding else None
        for action, offered in (
            (self.why, self._last is not None),
            (self.reopen, able and finding is not None and finding.status != "open"),
            (self.take_out, curated and self._to_take_out() is not None),
            (self.remap, curated and bool(fault and fault.remapped)),
        ):
            action.setEnabled(offered)
            action.setVisible(offered)
        last = session.project.triage.to_undo(session.reviewer, run.name) if run else None
        self.undo_button.setEnabled(last is not None and not session.project.read_only)
        self.undo_button.setToolTip(
            tooltip(f"Your last step (Ctrl+Z): {last.claim}" if last else "")
        )
        self.message.setText(self._said or progress)

    def move_on(self) -> None:
        """The user has chosen something else, so the last step's offer ends."""
        self._said, self._dismissed, self._last = "", None, None

    def undo(self) -> None:
        session = self._session
        if session.run and self.undo_button.isEnabled():
            with showing_errors(self, "Cannot undo"):
                step = undo_triage(session.project, session.reviewer, session.run.name)
                self._tell(f"Undone, in question {shorten(step.question_id, 24)}.", bool(step.edit))
                self.changed.emit(step.finding)

    def _forget_other_runs(self) -> None:
        run = self._session.run
        if self._run != (run and run.id):
            self.move_on()
        self._run = run.id if run else None

    def _triager(self) -> Triager:
        assert self._session.run, "the bar is on screen only while a run is"
        return Triager(self._session.project, self._session.run, self._session.reviewer)

    def _to_take_out(self) -> Finding | None:
        chosen = self._finding
        return self._dismissed or (chosen if chosen and chosen.status == "dismissed" else None)

    def _tell(self, text: str, edited: bool = False, dismissed: Finding | None = None) -> None:
        self._said, self._dismissed, self._last = text, dismissed, None
        if edited:
            self._session.notify_data_changed()
        else:
            self._session.notify_reviewed()

    def _decide(self, status: Status) -> None:
        if finding := self._finding:
            with showing_errors(self, "Cannot store the decision"):
                self._triager().decide(finding, status)
                text = f"The finding in question {shorten(finding.question_id, 24)} is {status}"
                text += "." if status == "open" else f" by {shorten(self._session.reviewer, 20)}."
                if status == "dismissed":
                    self._tell(f"{text} Its edit still counts in F.", dismissed=finding)
                else:
                    self._tell(text)
                if status == "open":
                    self.changed.emit(finding.id)
                else:
                    self._last = finding
                    self.decided.emit(finding)

    def _annotate(self, finding: Finding | None) -> None:
        if finding is None or (chosen := self._finding) is None:
            return
        triager, who = self._triager(), self._session.reviewer
        before = next((one.note for one in finding.triage.notes if one.author == who), None) or ""
        field = named(QLineEdit(before), "Note")

        def save() -> None:
            with showing_errors(dialog, "Cannot store the note"):
                if field.text().strip() != before:
                    triager.decide(finding, None, field.text())
                    self._tell("The note is saved.", dismissed=self._dismissed)
                dialog.accept()
                self.changed.emit(chosen.id)

        dialog = FormDialog(self, f"Note by {who}", "Save", save)
        dialog.lay_out(shorten(f"Question {finding.question_id}: {finding.claim}", 400), field)
        dialog.open()

    def _take_out(self) -> None:
        if finding := self._to_take_out():
            text = (
                f"Question {finding.question_id}, with {finding.edit.variant.description}, will no "
                "longer count in CE or F, in any run."
            )
            self._mend(finding, self._triager().take_out, "Take the edit out?", text, "Take it out")

    def _remap(self) -> None:
        finding = self._finding
        edit, fault = (
            (finding.edit.variant.counterfactual, finding.edit.fault) if finding else (None, None)
        )
        if finding and edit and fault and fault.remapped:
            text = (
                f"{fault.reason} This counts {remapping(edit, fault.remapped)}. Every run keeps "
                "its responses, and CE and F are fitted again."
            )
            self._mend(finding, self._triager().remap, "Remap the options?", text, "Remap")

    def _mend(
        self, finding: Finding, mend: Callable[[Finding], Receipt], title: str, text: str, verb: str
    ) -> None:
        with showing_errors(self, "Cannot change the edit"):
            rehearsed = history.preview(self._session.project, lambda: mend(finding))
            details = f"\n\n{rehearsed.consequences}" if rehearsed.stale else ""
            if confirm(self, title, text + details, verb):
                self._tell(f"{mend(finding).description}.", edited=True)
