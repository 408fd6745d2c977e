"""The Biases page."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from tellwhy.errors import TellwhyError
from tellwhy.jobs.events import Failed
from tellwhy.operations.biases import Discover
from tellwhy.report.as_text import biases as bias_sentences
from tellwhy_gui import theme
from tellwhy_gui.pages.biases.explorer import Explorer
from tellwhy_gui.pages.biases.setup_form import DiscoveryForm
from tellwhy_gui.session import Session
from tellwhy_gui.starting import check_then
from tellwhy_gui.widgets.basics import STRETCH, button, column, frame, label, row
from tellwhy_gui.widgets.dialog import FormDialog
from tellwhy_gui.widgets.model_field import auxiliary_field, remember_models
from tellwhy_gui.widgets.notices import Banner, EmptyState
from tellwhy_gui.widgets.run_picker import DiscoveryPicker
from tellwhy_gui.widgets.verdict import Verdict


class BiasesPage(QWidget):
    def __init__(self, session: Session, go_to: Callable[[str], None]) -> None:
        super().__init__()
        self._session, self._state, self._go_to = session, session.discoveries, go_to
        self._setting_up = False
        self.empty, self.error, self.verdict = EmptyState(), Banner("error"), Verdict()
        self.form = DiscoveryForm(session, self._start)
        self.explorer = Explorer(session)
        self._content = frame("", column(self.verdict, self.explorer, grow=self.explorer, gap=10))
        self.stack = QStackedWidget()
        for view in (self.empty, self.form, self._content):
            self.stack.addWidget(view)
        self._title, self._picker = label(role="title"), DiscoveryPicker(self._state)
        self._back = button("Back to the map", partial(self._set_up, False))
        self.new = button("New discovery", partial(self._set_up, True))
        self.induce = button("Induce patterns…", self._ask_auxiliary)
        self.resume = button("Resume", partial(self._continue, None), "primary")
        self.debias = button("Try them as prompts", lambda: go_to("Debias"), "primary")
        actions = self._back, self.new, self.induce, self.resume, self.debias
        header = row(row(self._title, self._picker, gap=16), STRETCH, *actions)
        self.setLayout(
            column(header, self.error, self.stack, grow=self.stack, gap=10, margin=theme.MARGIN)
        )

        session.project_changed.connect(partial(self._set_up, False))
        session.theme_changed.connect(self._show_map)
        self._state.changed.connect(self._request_map)
        self._state.map_changed.connect(self._show_map)
        self._state.failed.connect(self._show_failure)
        for signal in (session.data_changed, session.model_job.changed):
            signal.connect(self._refresh)
        self._refresh()

    def showEvent(self, _: QShowEvent) -> None:
        self._request_map()
        self._show_map()

    def _request_map(self) -> None:
        if self.isVisible():
            self._state.want_map()

    def _set_up(self, setting_up: bool) -> None:
        self._setting_up = setting_up
        self.error.say("")
        self._refresh()

    def _show_failure(self, failure: Failed) -> None:
        self.error.say(failure.for_window, failure.details)
        self._refresh()

    def _show_map(self) -> None:
        if (found := self._state.found) and self.isVisible():
            basis = bias_sentences.discovery_basis(found)
            self.verdict.say(bias_sentences.discovery_verdict(found), basis, found.advice)
            self.explorer.show_map(found)
        self._refresh()

    def _refresh(self) -> None:
        session, state = self._session, self._state
        busy, found = session.model_job.running, state.found
        view: QWidget = self.empty
        if state.working == "discovery" and (self._setting_up or not found):
            self.empty.say(session.model_job.status.title, session.model_job.status.figures)
        elif not session.datasets():
            text = "Discovery needs questions with their right answers. Import some first."
            self.empty.say(
                "Nothing to explore yet", text, "Go to Data", lambda: self._go_to("Data")
            )
        elif self._setting_up or state.run is None:
            view = self.form
        elif found:
            view = self._content
        elif self.error.isHidden():
            self.empty.say("Finding pairs and clusters…", "No model is run for this.")
        else:
            self.empty.say("There is no map", "", "Try again", self._retry)
        self.stack.setCurrentWidget(view)
        mapped, waiting = view is self._content, bool(found and found.health.waiting)
        self._title.setText("New discovery" if view is self.form else "Biases")
        self._picker.setVisible(state.run is not None and view is not self.form)
        self._back.setVisible(view is self.form and state.run is not None)
        self.new.setVisible(state.run is not None and view is not self.form)
        self.resume.setVisible(mapped and waiting)
        for control in (self.induce, self.debias):
            control.setVisible(mapped and not waiting)
        for control in (self.form.start, self.new, self.induce, self.resume):
            control.setEnabled(not busy)

    def _retry(self) -> None:
        self.error.say("")
        self._state.refresh_map()

    def _start(self) -> None:
        try:
            name, settings = self.form.request()
            if name in self._state.names():
                raise TellwhyError(
                    f'There is a discovery named "{name}" already. Choose another name.'
                )
            self._run(name, settings, self.form.auxiliary.name)
        except TellwhyError as error:
            self.error.say(error.in_window)

    def _continue(self, auxiliary: str | None) -> None:
        try:
            if self._state.run:
                self._run(self._state.run.name, {}, auxiliary)
        except TellwhyError as error:
            self.error.say(error.in_window)

    def _run(self, name: str, settings: dict[str, object], auxiliary: str | None) -> None:
        session, is_new = self._session, name not in self._state.names()

        def ended(outcome: object) -> None:
            self._setting_up &= isinstance(outcome, Failed) and name not in self._state.names()
            self._refresh()

        def start(planned: Discover) -> None:
            self._state.discover(planned, ended)
            if is_new:
                remember_models(self.form)

        discovery = Discover(session.project.path, name, settings, auxiliary, loader=session.loader)
        check_then(self, session, discovery, self.error, start)

    def _ask_auxiliary(self) -> None:
        dialog, field = FormDialog(self, "Induce patterns", "Induce"), auxiliary_field()
        field.entry.setText((self._state.run and self._state.run.auxiliary) or "")
        dialog.lay_out(
            "The auxiliary reads each cluster that it has not read yet. Patterns that you have "
            "edited stay as they are.",
            field,
        )
        dialog.accepted.connect(lambda: self._continue(field.name or ""))
        dialog.open()
