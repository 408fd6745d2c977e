"""The patterns: rewording, merging, adding and disabling them, and the prompt that they make."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QItemSelectionModel, Signal
from PySide6.QtWidgets import QInputDialog, QLineEdit, QListView, QMenu, QWidget

from tellwhy.bias.debiasing.previews import preview_patterns
from tellwhy.experiments.patterns import KnownPattern
from tellwhy.formatting import count, shorten
from tellwhy.operations.biases import Reinduce
from tellwhy.project.bias_records import Pair, Pattern
from tellwhy.report.as_text.biases import revision_line
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, row, showing_errors, tooltip
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.rich_list import RichList

Evidence = tuple[str | None, list[Pair]]
"""A cluster's key, and pairs."""


class PatternPanel(QWidget):
    chosen = Signal(object)
    test_wanted = Signal(object)

    def __init__(self, session: Session, evidence: Callable[[], Evidence]) -> None:
        """`evidence` gives what is chosen on the map, which a new pattern is linked to."""
        super().__init__()
        self._session, self._state, self._evidence = session, session.discoveries, evidence
        self._with_retired = False
        self.list = RichList("Patterns", self._compose, padding=6)
        self.list.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.toggle = button("Disable", self._toggle)
        self.reword = button("Reword…", self._reword)
        self.add = button("Add…", self._add)
        self.test = button("Test…", self._test)
        self.test.setToolTip(tooltip("Test whether this pattern really moves the answers."))
        self.more = button("More…")
        self.more.setMenu(menu := QMenu(self))
        self.merge = menu.addAction("Merge the chosen patterns…", self._merge)
        self.reinduce = menu.addAction("Induce its cluster again", self._reinduce)
        self.history = menu.addMenu("History")
        retired = menu.addAction("Show merged and replaced patterns")
        retired.setCheckable(True)
        retired.toggled.connect(self._show_retired)
        menu.aboutToShow.connect(self._enable)
        self.none = label("No pattern yet. Induce some, or add your own.", "muted")
        self.preview = Document("The prompt")
        self.preview.setFixedHeight(118)
        actions = row(self.toggle, self.reword, self.add, self.test, STRETCH, self.more, gap=6)
        caption = label("The prompt, on a held-out question", "heading", tip=TERMS["CAL"])
        self.setLayout(column(self.none, self.list, actions, caption, self.preview, grow=self.list))
        self.list.chosen.connect(self._announce)
        self.list.clicked.connect(self._announce)
        self.list.doubleClicked.connect(self._reword)

    def refresh(self, wanted: int | None = None) -> None:
        if not (run := self._state.run):
            return
        # A map may arrive at any moment, also while patterns are being chosen for a merge.
        selected = set() if wanted else {one.id for one in self._selected()}
        wanted = wanted or (self.list.current and self.list.current.id)
        listed = [one for one in self._state.patterns() if self._with_retired or not one.retired]
        self.list.show_records(listed, next((n for n, p in enumerate(listed) if p.id == wanted), 0))
        for at in (n for n, one in enumerate(listed) if one.id in selected):
            self.list.selectionModel().select(
                self.list.model().index(at, 0), QItemSelectionModel.SelectionFlag.Select
            )
        self.none.setVisible(not listed)
        with self.preview.rewriting():
            self.preview.write(
                preview_patterns(self._session.project, run), colour=theme.colours().muted
            )
        self._enable()

    def _compose(self, document: Document, pattern: Pattern) -> None:
        colours, found = theme.colours(), self._state.found
        document.write(
            "● " if pattern.enabled else "○ ",
            colour=colours.accent if pattern.enabled else colours.muted,
        )
        document.write(pattern.text, bold=pattern.enabled, struck=pattern.retired)
        home = next(
            (c for c in (found.clusters if found else ()) if c.key == pattern.cluster), None
        )
        facts = [
            "in the prompt" if pattern.enabled else "retired" if pattern.retired else "disabled",
            home and (home.name if home.confirmed else f"{home.name}, not confirmed"),
            count(len(pattern.pairs), "pair"),
            re.sub(r"\S*/|,.*", "", pattern.origin),  # without a model's path
        ]
        document.paragraph(1)
        document.write(" · ".join(fact for fact in facts if fact), colour=colours.muted)

    def _selected(self) -> list[Pattern]:
        return [self.list.records[index.row()] for index in self.list.selectedIndexes()]

    def _announce(self) -> None:
        self._enable()
        self.chosen.emit(self.list.current)

    def _enable(self) -> None:
        pattern, found = self.list.current, self._state.found
        for control in (self.toggle, self.reword, self.test, self.history):
            control.setEnabled(pattern is not None)
        self.toggle.setText("Disable" if pattern and pattern.enabled else "Enable")
        self.merge.setEnabled(len(self._selected()) > 1)
        mapped = bool(pattern and found and any(c.key == pattern.cluster for c in found.clusters))
        self.reinduce.setEnabled(mapped and not self._session.model_job.running)
        self.history.clear()
        for number, revision in enumerate(pattern.history if pattern else (), 1):
            action = self.history.addAction(
                shorten(revision_line(revision), 110).replace("&", "&&")
            )
            action.triggered.connect(
                lambda _, n=number: self._edit(lambda: self._state.editor().restore(pattern.id, n))
            )

    def _edit(self, change: Callable[[], int | None]) -> None:
        with showing_errors(self, "Cannot change the pattern"):
            made = change()
            self._state.patterns_changed.emit()
            self.refresh(made)

    def _ask(self, title: str, text: str) -> str | None:
        prompt = "A short phrase. The prompt says that it is not related to the task."
        text, accepted = QInputDialog.getText(self, title, prompt, QLineEdit.EchoMode.Normal, text)
        return text if accepted else None

    def _toggle(self) -> None:
        enabled = not self.list.current.enabled
        for pattern in self._selected() or [self.list.current]:
            self._edit(partial(self._state.editor().set_enabled, pattern.id, enabled))

    def _reword(self) -> None:
        if (text := self._ask("Reword the pattern", self.list.current.text)) is not None:
            self._edit(partial(self._state.editor().reword, self.list.current.id, text))

    def _add(self) -> None:
        if (text := self._ask("Add a pattern", "")) is not None:
            self._edit(partial(self._state.editor().add, text, *self._evidence()))

    def _test(self) -> None:
        if run := self._state.run:
            self.test_wanted.emit(KnownPattern(self.list.current.text, run.name))

    def _merge(self) -> None:
        parts = self._selected()
        if (text := self._ask("Merge into one pattern", parts[0].text)) is not None:
            self._edit(partial(self._state.editor().merge, [one.id for one in parts], text))

    def _reinduce(self) -> None:
        if run := self._state.run:
            session = self._session
            path, cluster = session.project.path, self.list.current.cluster
            self._state.discover(Reinduce(path, run.name, cluster, loader=session.loader))

    def _show_retired(self, shown: bool) -> None:
        self._with_retired = shown
        self.refresh()
