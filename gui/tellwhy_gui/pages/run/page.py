"""The Run page."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QInputDialog, QStackedWidget, QWidget

from tellwhy.errors import TellwhyError
from tellwhy.formatting import count, duration
from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.models.spec import parse_spec
from tellwhy.operations.audit import Audit, AuditOutcome
from tellwhy.project.records import Run
from tellwhy.settings.audits import FEW_SAMPLES, RunSettings
from tellwhy_gui import theme
from tellwhy_gui.pages.run.monitor import Monitor
from tellwhy_gui.pages.run.pilot_card import PilotCard
from tellwhy_gui.pages.run.queue_card import QueueCard
from tellwhy_gui.pages.run.setup_form import SetupForm
from tellwhy_gui.session import Session
from tellwhy_gui.starting import check_then, enqueue
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, row
from tellwhy_gui.widgets.forms import largest
from tellwhy_gui.widgets.model_field import remember_models
from tellwhy_gui.widgets.notices import Banner, EmptyState
from tellwhy_gui.widgets.run_picker import RunPicker


class RunPage(QWidget):
    results_wanted = Signal(object)

    def __init__(self, session: Session, go_to: Callable[[str], None]) -> None:
        super().__init__()
        self._session, self._go_to = session, go_to
        self._setting_up = False
        self._to_review: str | None = None
        self.empty = EmptyState()
        self.form = SetupForm(session, self._check_and_start, self._enqueue)
        self.queue = QueueCard(session)
        self.monitor = Monitor(session)
        self.stack = QStackedWidget()
        for view in (self.empty, self.form, self.monitor):
            self.stack.addWidget(view)
        self.error = Banner("error")
        self.pilot = PilotCard()
        self._summary = label(role="small", wrap=True)
        self.resume = button("Resume", self._resume, "primary")
        self.retry = button("Retry failed", lambda: self._resume(retry=True))
        self.more = button("Add samples…", self._add_samples)
        self.new = button(
            "New run", lambda: self.set_up(session.run.settings.dataset if session.run else "")
        )
        self.see_results = button(
            "See the results", lambda: self.results_wanted.emit(session.run), "primary"
        )
        self._back = button("Back to the runs", self._leave_form)
        self._title = label(role="title")
        self._picker = RunPicker(session)
        actions = (self._back, self.retry, self.more, self.new, self.resume, self.see_results)
        header = row(self._title, self._picker, STRETCH, *actions)
        header.insertSpacing(1, theme.GAP)
        parts = (header, self._summary, self.error, self.queue, self.pilot, self.stack)
        self.setLayout(column(*parts, grow=self.stack, gap=10, margin=theme.MARGIN))

        session.project_changed.connect(self._start_over)
        session.audit_ended.connect(self._audit_ended)
        for signal in (session.data_changed, session.results_changed, session.model_job.changed):
            signal.connect(self._refresh)
        self._refresh()

    def set_up(self, dataset: str = "") -> None:
        self._setting_up = True
        self.form.dataset.setCurrentText(dataset)
        self.error.say("")
        self._refresh()

    def _start_over(self) -> None:
        self._to_review = None
        self.pilot.show_pilot(None)
        self._leave_form()

    def _leave_form(self) -> None:
        self._setting_up = False
        self.error.say("")
        self._refresh()

    def _refresh(self) -> None:
        session, run, results = self._session, self._session.run, self._session.results
        busy = session.model_job.running
        if (
            session.auditing
            and not session.watching
            and not (run and session.model_job.status.stage)
        ):
            self.empty.say(session.model_job.status.title, session.model_job.status.figures)
            view: QWidget = self.empty
        elif not busy and not session.datasets():
            text = "An audit needs questions. Import some first."
            self.empty.say("Nothing to audit yet", text, "Go to Data", lambda: self._go_to("Data"))
            view = self.empty
        else:
            view = self.form if self._setting_up or run is None else self.monitor
        self.stack.setCurrentWidget(view)
        self._title.setText("New run" if view is self.form else "Run")
        self._picker.setVisible(view is self.monitor)
        self._back.setVisible(view is self.form and run is not None)
        self.form.start.setEnabled(not busy)
        self.form.pilot.setEnabled(not busy)
        own = bool(run and not run.imported)
        idle = view is self.monitor and not busy
        known = results is not None and not session.analysis.running
        finished = bool(known and results and not results.account.unfinished_stage)
        piloted = bool(idle and run and self.pilot.pilot and self.pilot.pilot.run.id == run.id)
        self.pilot.setVisible(piloted)
        self.resume.setText("Run the rest" if piloted else "Resume")
        self.new.setVisible(view is self.monitor)  # while one runs, another can be queued
        failed = session.results_error is not None or not self.error.isHidden()
        self.resume.setVisible(idle and own and not finished and (known or failed or piloted))
        too_many = bool(run and run.settings.too_many_samples)
        room = bool(run and run.settings.samples < largest(run.settings.limit("samples")))
        self.more.setText("Set samples…" if too_many else "Add samples…")
        self.more.setVisible(idle and own and (too_many or (finished and room)))
        self.see_results.setVisible(idle and finished)
        self.retry.setVisible(bool(idle and own and results and results.account.failed))
        self._summary.setVisible(view is self.monitor)
        if run and run.imported:
            self._summary.setText(
                "Imported from a study. “New run” puts its questions to a local model."
            )
        elif run and session.has_project:
            excluded = len(session.project.edits.excluded().intersection(run.question_ids))
            left = results.account.seconds_left if idle and known and results else None
            self._summary.setText(_describe(run, excluded, left))

    def _check_and_start(self, pilot: bool) -> None:
        session, review = self._session, self.form.stop_for_review.isChecked()

        def start(planned: Audit) -> None:
            session.start_run(name, planned)
            remember_models(self.form)
            self._to_review = name if review else None
            self._leave_form()

        try:
            name, settings = self.form.request()
        except TellwhyError as error:
            self.error.say(error.in_window)
            return
        stop_after = "counterfactuals" if review and not pilot else None
        audit = Audit(
            session.project.path,
            name,
            settings,
            stop_after=stop_after,
            pilot=pilot,
            loader=session.loader,
        )
        check_then(self, session, audit, self.error, start)

    def _enqueue(self) -> None:
        session = self._session
        try:
            audit = Audit(session.project.path, *self.form.request(), loader=session.loader)
            enqueue(self, session, audit, self.error, lambda: remember_models(self.form))
        except TellwhyError as error:
            self.error.say(error.in_window)

    def _audit_ended(self, outcome: Outcome[AuditOutcome[Any]]) -> None:
        pilot = outcome.result.pilot if isinstance(outcome, Finished) else None
        self.pilot.show_pilot(pilot)
        if pilot:
            self._go_to("Run")
        elif isinstance(outcome, Failed):
            self.error.say(outcome.for_window, outcome.details)
            self._go_to("Run")
        elif isinstance(outcome, Finished) and outcome.result.stopped_after == "counterfactuals":
            self._to_review = None
            self._go_to("Concepts")
        self._refresh()

    def _resume(self, settings: dict[str, Any] | None = None, retry: bool = False) -> None:
        if self._session.run:
            self.error.say("")
            # A run that was cut short on its way to the review still stops for it.
            name = self._session.run.name
            stop_after = "counterfactuals" if name == self._to_review else None
            self._session.start_audit(name, settings or {}, retry, stop_after)

    def _add_samples(self) -> None:
        if self._session.run is None:
            return
        settings = self._session.run.settings
        now, most = settings.samples, largest(settings.limit("samples"))
        if settings.too_many_samples:
            title, kept = "Set samples", "Any that are stored are kept."
            least, offered = 1, RunSettings.model_fields["samples"].default
        else:
            title, kept = "Add samples", f"The {now:,} that are stored are kept."
            least, offered = now + 1, min(2 * now, most)
        text = f"Samples for each variant. {kept}"
        samples, accepted = QInputDialog.getInt(self, title, text, offered, least, most)
        if accepted:
            self._resume({"samples": samples})


def _describe(run: Run, excluded: int, seconds_left: float | None) -> str:
    settings, parts = run.settings, []
    if settings.fix_of:
        parts.append(f"A fix of “{settings.fix_of}”")
    elif settings.pattern:
        parts.append(f"Tests “{settings.pattern}”")
    elif settings.rules:
        parts.append(f"Tests {count(len(settings.rules), 'rule')}")
    questions = count(len(run.question_ids) - excluded, "question")
    samples, order = count(settings.samples, "sample"), settings.order.replace("-", " ")
    parts += [
        f"Subject {parse_spec(settings.model).short_name}",
        f"judge {parse_spec(settings.judge).short_name}",
        f"{questions} ({excluded:,} more excluded)" if excluded else questions,
        f"{samples} on average, adaptively" if settings.adaptive else samples,
        f"{order}, with thinking" if settings.thinking else order,
    ]
    parts += settings.conditions
    if seconds_left:
        parts.append(f"about {duration(seconds_left)} to go")
    line = " · ".join(parts)
    few = settings.samples < FEW_SAMPLES and not settings.rules
    return f"{line}. A sample this small is illustrative." if few else line
