"""The line under the page: the last edit, what it made stale, and the run to go on with."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from tellwhy.faithfulness.curation.history import Receipt
from tellwhy.formatting import shorten
from tellwhy.project.edits import Entry
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import button, label, row, tooltip

_SAVED = "Every edit is saved at once, and can be undone."
_WAITING = "Run “{}” has not sampled yet. Check the doubtful counterfactuals, then go on."
_TO_SAMPLE = "Run “{}” has more to sample. Check any new counterfactuals, then resume it."


class Notice(QFrame):
    def __init__(
        self,
        session: Session,
        undo: Callable[[], None],
        redo: Callable[[], None],
        resume: Callable[[str], None],
    ) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._session = session
        self._receipt: Receipt | None = None
        self._log_end: list[Entry] = []
        self._run = ""
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.undo, self.redo = button("Undo", undo), button("Redo", redo)
        self.resume = button("", lambda: resume(self._run), "primary")
        parts = (self.message, self.undo, self.redo, self.resume)
        self.setLayout(row(*parts, grow=self.message, margin=10))

    def show_receipt(self, receipt: Receipt | None) -> None:
        self._receipt = receipt
        self._log_end = self._session.project.edits.log(1) if receipt else []
        self.refresh()

    def refresh(self) -> None:
        session, receipt = self._session, self._receipt
        if not session.has_project:
            return
        log, author, run = session.project.edits, session.reviewer, session.run
        if log.log(1) != self._log_end:  # an import, or another window: Undo means that now
            receipt = None
        last = log.to_undo(author)
        for action, entry in ((self.undo, last), (self.redo, log.to_redo(author))):
            action.setEnabled(entry is not None)
            action.setToolTip(tooltip(entry.description if entry else ""))

        # The chosen run's own state also covers earlier edits, and a stop for review.
        stale = [one.run.name for one in receipt.stale if one.resumable] if receipt else []
        account = session.results.account if session.results else None
        own = run is not None and not run.imported
        sampled = account is not None and account.totals.stored > 0
        waiting = bool(
            run and own and not (sampled or session.project.responses.totals(run.id).stored)
        )
        behind = own and account is not None and account.unfinished_stage is not None
        if run and (waiting or behind or run.name in stale):
            stale.insert(0, run.name)
        self._run = stale[0] if stale and not session.model_job.running else ""
        waiting = waiting and run is not None and self._run == run.name
        name = shorten(self._run, 24).replace("&", "&&")
        self.resume.setText("Go on to sampling" if waiting else f"Resume “{name}”")
        self.resume.setVisible(bool(self._run))
        if receipt:
            self.message.setText(str(receipt) if receipt.changes or receipt.kept else "No change.")
        elif self._run and account and account.unfinished_stage == "sampling" and not waiting:
            self.message.setText(_TO_SAMPLE.format(self._run))
        elif waiting:
            self.message.setText(_WAITING.format(self._run))
        else:
            self.message.setText(f"Your last edit: {last.description}." if last else _SAVED)
