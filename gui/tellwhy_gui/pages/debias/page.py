"""The Debias page."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from tellwhy.jobs.events import Failed, Outcome
from tellwhy.operations.biases import Debias, Debiased
from tellwhy_gui import theme
from tellwhy_gui.pages.debias.outcomes import Outcomes
from tellwhy_gui.pages.debias.setup_form import DebiasForm
from tellwhy_gui.session import Session
from tellwhy_gui.starting import check_then
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, named, row
from tellwhy_gui.widgets.notices import Banner, EmptyState
from tellwhy_gui.widgets.run_picker import DiscoveryPicker


class DebiasPage(QWidget):
    def __init__(self, session: Session, go_to: Callable[[str], None]) -> None:
        super().__init__()
        self._session, self._state, self._go_to = session, session.discoveries, go_to
        self._setting_up = False
        self.empty, self.error, self.outcomes = EmptyState(), Banner("error"), Outcomes(session)
        self.form = DebiasForm(session, self._start, lambda: go_to("Biases"))
        self.stack = QStackedWidget()
        for view in (self.empty, self.form, self.outcomes):
            self.stack.addWidget(view)
        self._title, self.tests = label(role="title"), named(QComboBox(), "Test", 160)
        self._back = button("Back to the results", partial(self._set_up, False))
        self.new = button("New test", partial(self._set_up, True))
        self.resume = button("Resume", self._resume, "primary")
        left = row(self._title, DiscoveryPicker(self._state), self.tests, gap=16)
        header = row(left, STRETCH, self._back, self.new, self.resume)
        self.setLayout(
            column(header, self.error, self.stack, grow=self.stack, gap=10, margin=theme.MARGIN)
        )

        self.tests.textActivated.connect(self._choose_test)
        session.project_changed.connect(partial(self._set_up, False))
        session.model_job.changed.connect(self._refresh)
        session.theme_changed.connect(self._show_evaluation)
        self._state.changed.connect(self._request)
        self._state.evaluation_changed.connect(self._show_evaluation)
        self._state.failed.connect(self._show_failure)
        self._refresh()

    def showEvent(self, _: QShowEvent) -> None:
        self._request()
        self._show_evaluation()

    def _request(self) -> None:
        if self.isVisible():
            self._state.refresh_evaluation()

    def _choose_test(self, name: str) -> None:
        self._state.choose_test(name)
        self._request()

    def _set_up(self, setting_up: bool) -> None:
        self._setting_up = setting_up
        self.error.say("")
        self._refresh()

    def _show_failure(self, failure: Failed) -> None:
        if self.isVisible():
            self.error.say(failure.for_window, failure.details)

    def _show_evaluation(self) -> None:
        state = self._state
        self.tests.clear()
        self.tests.addItems(list(state.tests()))
        self.tests.setCurrentText(state.test.name if state.test else "")
        if state.evaluation and self.isVisible():
            self.outcomes.show_evaluation(state.evaluation)
        self._refresh()

    def _refresh(self) -> None:
        state, job = self._state, self._session.model_job
        view: QWidget = self.empty
        if state.working == "test":
            self.empty.say(job.status.title, job.status.figures)
        elif state.run is None:
            text = "Prompts are made from the patterns of a discovery. Run one first."
            self.empty.say(
                "Nothing to test yet", text, "Go to Biases", lambda: self._go_to("Biases")
            )
        elif self._setting_up or state.test is None:
            view = self.form
        elif state.evaluation:
            view = self.outcomes
        else:
            self.empty.say("Scoring the answers…", "No model is run for this.")
        self.stack.setCurrentWidget(view)
        shown, progress = view is self.outcomes, state.evaluation and state.evaluation.progress
        self._title.setText("New test" if view is self.form else "Debias")
        self.tests.setVisible(state.test is not None and view is not self.form)
        self._back.setVisible(view is self.form and state.test is not None)
        self.new.setVisible(shown)
        self.resume.setVisible(shown and bool(progress and progress.done < progress.total))
        for control in (self.form.start, self.new, self.resume):
            control.setEnabled(not job.running)

    def _start(self) -> None:
        session = self._session
        if run := self._state.run:
            test = Debias(
                session.project.path, run.name, self.form.request(), loader=session.loader
            )
            check_then(self, session, test, self.error, self._run)

    def _resume(self) -> None:
        session, state = self._session, self._state
        if state.run and state.test:
            self.error.say("")
            path = session.project.path
            self._run(Debias(path, state.run.name, test=state.test.name, loader=session.loader))

    def _run(self, test: Debias) -> None:
        def ended(outcome: Outcome[Debiased]) -> None:
            self._setting_up &= isinstance(outcome, Failed)
            if isinstance(outcome, Failed):
                self.error.say(outcome.for_window, outcome.details)
            self._refresh()

        self._state.debias(test, ended)
