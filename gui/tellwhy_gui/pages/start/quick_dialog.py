"""The short way to a first result: choose a model, read how long it will take, and start."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from tellwhy.errors import TellwhyError
from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.operations.quick_start import Goal, MakeOffer, Offer, Suggest, Suggested
from tellwhy_gui.pages.start.goals import GOALS
from tellwhy_gui.session import Session
from tellwhy_gui.starting import check_then
from tellwhy_gui.widgets.basics import Bar, button, label
from tellwhy_gui.widgets.dialog import FormDialog
from tellwhy_gui.widgets.forms import form
from tellwhy_gui.widgets.model_field import recall_models, remember_models, subject_field

_TIME = "Time it on this machine"
_UNTIMED = (
    "The model is timed on a few questions first. You then read how many will be asked, and how "
    "long that takes, before anything starts."
)


class QuickDialog(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        session: Session,
        goal: Goal,
        dataset: str,
        start: Callable[[Any], None],
        set_up: Callable[[list[str]], None],
    ) -> None:
        """`start` gets the checked operation. `set_up` opens the whole form, with these rules."""
        super().__init__(parent, GOALS[goal].title, _TIME, self._go_on)
        self._session, self._dataset, self._start = session, dataset, start
        self._rules: list[str] | None = None
        self._offer: Offer | None = None
        self._busy = False
        self.model = subject_field()
        self.rules, self.offer = label(wrap=True), label(_UNTIMED, wrap=True)
        self.cautions, self._bar = label(role="caution", wrap=True), Bar()

        def leave() -> None:
            self.reject()
            set_up(self._rules or [])

        self.settings = button("All the settings…", leave, "link")
        self.other_actions = [self.settings]
        self._form = form(
            ("Questions", label(dataset), ""),
            ("Rules", self.rules, ""),
            ("Model", self.model, "subject"),
        )
        self.lay_out(GOALS[goal].about, self._form, self.offer, self._bar, self.cautions)
        self.resize(680, 0)
        recall_models(self)

        self.model.entry.textChanged.connect(lambda: self._show_offer(None))
        self.model.entry.textChanged.connect(lambda: self._rules is None or self.error.say(""))
        session.model_job.changed.connect(self._refresh)
        session.closing.connect(self.reject)
        self.finished.connect(lambda: session.reading_queue.forget("suggestion"))
        asking = Suggest(session.project.path, dataset, goal)
        session.reading_queue.compute("suggestion", asking, self._suggest, self._refuse)
        self._refresh()

    def reject(self) -> None:
        if self._busy:
            self._session.model_job.abandon()
        super().reject()

    def _suggest(self, suggested: Suggested) -> None:
        self._rules = suggested.rules
        self.rules.setText(", ".join(suggested.rules))
        self.model.entry.setText(self.model.name or suggested.model)
        self._refresh()
        self.confirm.setFocus()

    def _refuse(self, failure: Failed) -> None:
        self.error.say(failure.for_window, failure.details)

    def _go_on(self) -> None:
        session, model = self._session, self.model.name or ""
        try:
            if self._offer:
                check_then(self, session, self._offer.operation, self.error, self._begin)
            else:
                path, rules = session.project.path, self._rules or []
                asking = MakeOffer(path, self._dataset, model, rules, loader=session.loader)
                check_then(self, session, asking, self.error, self._time)
        except TellwhyError as error:
            self.error.say(error.in_window)
            return
        self._busy = True
        self._refresh()

    def _time(self, asking: MakeOffer) -> None:
        def timed(outcome: Outcome[Offer]) -> None:
            if isinstance(outcome, Finished):
                self._show_offer(outcome.result)
                self.confirm.setFocus()
            elif isinstance(outcome, Failed):
                self._refuse(outcome)

        self._busy = True
        self._session.model_job.start(asking, timed)

    def _begin(self, operation: Any) -> None:
        remember_models(self)
        self._busy = False
        self.accept()
        self._start(operation)

    def _show_offer(self, offer: Offer | None) -> None:
        self._offer = offer
        self._refresh()

    def _refresh(self) -> None:
        job, offer = self._session.model_job, self._offer
        self._busy &= job.running
        doing = f"{job.status.title}  {job.status.figures}" if self._busy else _UNTIMED
        self.offer.setText(offer.text if offer else doing)
        self.cautions.setText("\n".join(offer.cautions if offer else ()))
        self.cautions.setVisible(bool(self.cautions.text()))
        self._bar.setVisible(self._busy)
        self._bar.show_count(job.status.count)
        self._form.setRowVisible(self.rules, bool(self._rules))
        self.model.setEnabled(not self._busy)
        self.confirm.setText("Start" if offer else _TIME)
        self.confirm.setEnabled(
            self._rules is not None and bool(self.model.name) and not self._busy
        )
