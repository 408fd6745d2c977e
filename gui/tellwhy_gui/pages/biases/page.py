"""The Biases page."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from tellwhy.errors import TellwhyError
from tellwhy.jobs.events import Failed
from tellwhy.operations.biases import Discover
from tellwhy.project.bias_records import Pair
from tellwhy_gui import theme
from tellwhy_gui.pages.biases.explorer import Explorer
from tellwhy_gui.pages.biases.pattern_editor import PatternPanel
from tellwhy_gui.pages.biases.setup_form import DiscoveryForm
from tellwhy_gui.pages.biases.shortcuts import ShortcutsView
from tellwhy_gui.session import Session
from tellwhy_gui.starting import check_then
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, named, row
from tellwhy_gui.widgets.dialog import FormDialog
from tellwhy_gui.widgets.model_field import auxiliary_field, remember_models
from tellwhy_gui.widgets.notices import Banner, EmptyState
from tellwhy_gui.widgets.run_picker import DiscoveryPicker


class BiasesPage(QWidget):
    def __init__(self, session: Session, go_to: Callable[[str], None]) -> None:
        super().__init__()
        self._session, self._state, self._go_to = session, session.discoveries, go_to
        self._setting_up, self._drawn = False, set[int]()
        self.empty, self.error = EmptyState(), Banner("error")
        self.form = DiscoveryForm(session, self._start)
        self.induce = button("Induce patterns…", self._ask_auxiliary)
        self.shortcuts, self.explorer = ShortcutsView(session), Explorer(session)
        self.patterns = PatternPanel(session, self.induce)
        self.tabs, self._content = named(QTabBar(drawBase=False), "Biases"), QStackedWidget()
        for title, part in (
            ("Shortcuts", self.shortcuts),
            ("Map", self.explorer),
            ("Patterns", self.patterns),
        ):
            self.tabs.addTab(title)
            self._content.addWidget(part)
        self.stack = QStackedWidget()
        for view in (self.empty, self.form, self._content):
            self.stack.addWidget(view)
        self._title, self._picker = label(role="title"), DiscoveryPicker(self._state)
        self._back = button("Back to the results", partial(self._set_up, False))
        self.new = button("New discovery", partial(self._set_up, True))
        self.resume = button("Resume", partial(self._continue, None), "primary")
        self.debias = button("Try them as prompts", lambda: go_to("Debias"), "primary")
        actions = self._back, self.new, self.resume, self.debias
        header = row(row(self._title, self._picker, self.tabs, gap=16), STRETCH, *actions)
        self.setLayout(
            column(header, self.error, self.stack, grow=self.stack, gap=10, margin=theme.MARGIN)
        )

        self.tabs.currentChanged.connect(self._draw_tab)
        self.shortcuts.map_wanted.connect(partial(self._on_the_map, self.explorer.show_shortcut))
        self.patterns.map_wanted.connect(partial(self._on_the_map, self.explorer.show_pattern))
        self.shortcuts.kept.connect(self._show_pattern)
        self.explorer.pattern_wanted.connect(self._describe_selection)
        session.project_changed.connect(lambda: self._open(self.shortcuts))
        session.project_changed.connect(partial(self._set_up, False))
        session.theme_changed.connect(self._show_map)
        self._state.changed.connect(self._request_map)
        self._state.map_changed.connect(self._show_map)
        self._state.failed.connect(self._show_failure)
        for signal in (
            session.data_changed,
            session.model_job.changed,
            self._state.patterns_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def showEvent(self, _: QShowEvent) -> None:
        self._request_map()
        self._show_map()

    def _open(self, part: QWidget) -> None:
        self.tabs.setCurrentIndex(self._content.indexOf(part))

    def _on_the_map(self, show: Callable[[Any], None], what: object) -> None:
        self._open(self.explorer)
        show(what)

    def _show_pattern(self, key: int) -> None:
        self._open(self.patterns)
        self.patterns.refresh(key)

    def _describe_selection(self, cluster: str | None, pairs: Sequence[Pair]) -> None:
        if self.patterns.add_one(cluster, pairs):
            self._open(self.patterns)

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
        self._drawn.clear()
        self._draw_tab()
        self._refresh()

    def _draw_tab(self) -> None:
        """Only the one in view, so that the map answers its controls quickly."""
        at = self.tabs.currentIndex()
        self._content.setCurrentIndex(at)
        if (found := self._state.found) and self.isVisible() and at not in self._drawn:
            self._drawn.add(at)
            (self.shortcuts, self.explorer, self.patterns)[at].show_map(found)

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
            self.empty.say("Finding shortcuts…", "No model is run for this.")
        else:
            self.empty.say("There is no result", "", "Try again", self._retry)
        self.stack.setCurrentWidget(view)
        mapped, waiting = view is self._content, bool(found and found.health.waiting)
        self._title.setText("New discovery" if view is self.form else "Biases")
        self._picker.setVisible(state.run is not None and view is not self.form)
        self._back.setVisible(view is self.form and state.run is not None)
        self.new.setVisible(state.run is not None and view is not self.form)
        self.tabs.setVisible(mapped)
        self.resume.setVisible(mapped and waiting)
        self.induce.setVisible(mapped and not waiting)
        self.debias.setVisible(mapped and not waiting and bool(state.patterns()))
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

    def set_up(self, dataset: str) -> None:
        self._setting_up = True
        self.form.dataset.setCurrentText(dataset)
        self._refresh()

    def start(self, planned: Discover) -> None:
        """A new discovery that has been checked."""
        self._setting_up = True
        self._discover(planned)
        self._go_to("Biases")

    def _discover(self, planned: Discover) -> None:
        def ended(outcome: object) -> None:
            stored = planned.run in self._state.names()
            self._setting_up &= isinstance(outcome, Failed) and not stored
            self._refresh()

        self._state.discover(planned, ended)

    def _run(self, name: str, settings: dict[str, object], auxiliary: str | None) -> None:
        session, is_new = self._session, name not in self._state.names()

        def start(planned: Discover) -> None:
            self._discover(planned)
            if is_new:
                remember_models(self.form)

        discovery = Discover(session.project.path, name, settings, auxiliary, loader=session.loader)
        check_then(self, session, discovery, self.error, start)

    def _ask_auxiliary(self) -> None:
        dialog, field = FormDialog(self, "Induce patterns", "Induce"), auxiliary_field()
        field.entry.setText((self._state.run and self._state.run.auxiliary) or "")
        dialog.lay_out(
            "The auxiliary names each cluster that it has not read yet. It then finds where each "
            "pattern applies, so that those which code cannot measure are tested too. Patterns "
            "that you have edited stay as they are.",
            field,
        )
        dialog.accepted.connect(lambda: self._continue(field.name or ""))
        dialog.open()
