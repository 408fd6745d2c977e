"""The patterns: rewording, merging, adding and disabling them, and the prompt that they make."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QItemSelectionModel, Signal
from PySide6.QtWidgets import QInputDialog, QLineEdit, QListView, QMenu, QWidget

from tellwhy.bias.debiasing.previews import preview_patterns
from tellwhy.experiments.patterns import KnownPattern
from tellwhy.formatting import shorten
from tellwhy.operations.biases import Reinduce
from tellwhy.operations.outcomes import BiasMap
from tellwhy.project.bias_records import Pair, Pattern
from tellwhy.report.as_text.biases import revision_line
from tellwhy.report.as_text.shortcuts import pattern_outcome
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.pages.biases.pair_view import PairView
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    label,
    row,
    showing_errors,
    side_by_side,
    tooltip,
)
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.rich_list import RichList


class PatternPanel(QWidget):
    test_wanted = Signal(object)
    map_wanted = Signal(object)

    def __init__(self, session: Session, induce: QWidget) -> None:
        super().__init__()
        self._session, self._state = session, session.discoveries
        self._with_retired = False
        self.list = RichList("Patterns", self._compose, padding=6)
        self.list.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.toggle = button("Disable", self._toggle)
        self.reword = button("Reword…", self._reword)
        self.add = button("Add…", self.add_one)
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
        self.none = label(
            "No pattern yet. Have an auxiliary induce some, or add your own.", "muted"
        )
        self.preview = Document("The prompt")
        self.evidence = PairView(session)
        self.on_map = button(
            "Show on the map", lambda: self.map_wanted.emit(self.list.current), "link"
        )
        actions = row(self.toggle, self.reword, self.add, self.test, STRETCH, self.more, gap=6)
        caption = label("The prompt, on a held-out question", "heading", tip=TERMS["CAL"])
        title = row(label("Patterns", "heading", tip=TERMS["pattern"]), STRETCH, induce)
        listed = card(title, self.none, self.list, actions, grow=self.list)
        shown = card(self.evidence, row(STRETCH, self.on_map), grow=self.evidence)
        prompt = card(caption, self.preview, grow=self.preview)
        right = side_by_side("evidence", (shown, 3), (prompt, 2), vertical=True)
        self.setLayout(column(side_by_side("patterns", (listed, 1), (right, 1))))
        self.list.chosen.connect(self._announce)
        self.list.clicked.connect(self._announce)
        self.list.doubleClicked.connect(self._reword)

    def show_map(self, _: BiasMap) -> None:
        self.refresh()

    def refresh(self, wanted: int | None = None) -> None:
        if not (run := self._state.run):
            return
        # A map may arrive at any moment, also while patterns are being chosen for a merge.
        selected = set() if wanted else {one.id for one in self._selected()}
        wanted = wanted or (self.list.current and self.list.current.id)
        listed = [one for one in self._state.patterns() if self._with_retired or not one.retired]
        if found := self._state.found:
            listed.sort(key=lambda one: not found.shortcuts.passed(one))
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
        self._announce()

    def add_one(self, cluster: str | None = None, pairs: Sequence[Pair] = ()) -> bool:
        """The `pairs` that suggested it become its evidence, so their families do not test it."""
        if (text := self._ask("Add a pattern", "")) is not None:
            self._edit(partial(self._state.editor().add, text, cluster, pairs))
        return text is not None

    def _compose(self, document: Document, pattern: Pattern) -> None:
        colours, found = theme.colours(), self._state.found
        document.write(
            "● " if pattern.enabled else "○ ",
            colour=colours.accent if pattern.enabled else colours.muted,
        )
        document.write(pattern.text, bold=pattern.enabled, struck=pattern.retired)
        facts = [
            "in the prompt" if pattern.enabled else "retired" if pattern.retired else "disabled",
            pattern_outcome(pattern, found.shortcuts) if found and not pattern.retired else "",
            re.sub(r"\S*/", "", pattern.credit),  # without a model's path
        ]
        document.paragraph(1)
        document.write(" · ".join(fact for fact in facts if fact), colour=colours.muted)

    def _selected(self) -> list[Pattern]:
        return [self.list.records[index.row()] for index in self.list.selectedIndexes()]

    def _announce(self) -> None:
        self._enable()
        pattern, found = self.list.current, self._state.found
        pairs = pattern.pairs if pattern else ()
        if found:
            self.evidence.show_pairs(found, "Evidence", pairs)
            notes = "; ".join(pattern.notes) if pattern else ""
            alone = "No pairs suggested it, so every family may test it." if pattern else ""
            self.evidence.traits.setText(shorten(notes, 130) if pairs else alone)
        self.on_map.setVisible(bool(pairs and found and found.health.mappable))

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
            self._state.refresh_map()  # which tests the new wording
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
