"""The map with its clusters, a search and a table of the selection, all linked."""

from collections.abc import Sequence
from functools import partial
from textwrap import fill

import numpy as np
from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QTabWidget, QWidget

from tellwhy.formatting import capitalised, count, shorten, unused_name
from tellwhy.operations.biases import SearchProbed, Traits
from tellwhy.operations.outcomes import BiasMap, Cluster, Indices, Shortcut, Trait
from tellwhy.project.bias_records import EVIDENCE_PAIRS, Pattern
from tellwhy.report.as_text.biases import NO_MAP, cluster_test
from tellwhy_gui import theme
from tellwhy_gui.pages.biases.controls import ControlPanel
from tellwhy_gui.pages.biases.pair_map import PairMap
from tellwhy_gui.pages.biases.pair_table import PairTable
from tellwhy_gui.pages.biases.pair_view import PairView
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import (
    STRETCH,
    button,
    column,
    frame,
    label,
    named,
    row,
    side_by_side,
    tooltip,
)
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.legend import Legend
from tellwhy_gui.widgets.rich_list import RichList

_BY_CLUSTER = "cluster"
_LEGEND_ENTRIES, _NAMED_CLUSTERS = 6, 8
_TYPING_MILLISECONDS = 250


class Explorer(QWidget):
    pattern_wanted = Signal(object, object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.discoveries
        self._found: BiasMap | None = None
        self.rows: Indices | None = None
        self._cluster: Cluster | None = None
        self.map = PairMap(self._describe)
        self.note, self._matches = label(role="caution", wrap=True), label(role="small")
        self.search = QLineEdit(placeholderText="Search the questions", clearButtonEnabled=True)
        self.colour_by = named(QComboBox(), "Colour by", 130)
        self.lasso = QCheckBox("Lasso")
        self.lasso.setToolTip(tooltip("Drag to enclose points. Holding Shift does the same."))
        self._legend = self.map.saving.key = Legend()
        self.pairs, self.controls = PairView(session), ControlPanel(self._state)
        self.clusters, self.table = RichList("Clusters", self._compose, padding=6), PairTable()
        self.keep = button("Make it a cluster", self._keep_or_remove, "link")
        self.add_pattern = button("Add a pattern for it…", self._add_pattern, "link")
        self._lay_out()

        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._search)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.colour_by.activated.connect(self._colour)
        self.lasso.toggled.connect(lambda on: setattr(self.map, "lasso", on))
        self.map.clicked_pair.connect(self._click)
        self.map.lassoed.connect(self._lassoed)
        for signal in (self.clusters.chosen, self.clusters.clicked):
            signal.connect(lambda: self.select_cluster(self.clusters.current))
        self.lists.currentChanged.connect(self._make_room)
        session.project_changed.connect(self._forget)
        self.table.chosen.connect(self._turn_to)
        self.pairs.turned.connect(self._mark)

    def _lay_out(self) -> None:
        whole = button("Show all", self.map.show_all, "link")
        tools = row(
            named(self.search, "Search"), self.colour_by, self.lasso, whole, grow=self.search
        )
        self.lists = QTabWidget()
        for part, title in (
            (self.clusters, "Clusters"),
            (self.table, "Selection"),
            (self.controls, "Advanced"),
        ):
            self.lists.addTab(part, title)
        drawn = column(
            tools, self._matches, self.note, self._legend, self.map, grow=self.map, gap=4, margin=10
        )
        actions = row(self.add_pattern, STRETCH, self.keep)
        lists = frame("card", column(self.lists, margin=10))
        self._pair = frame("card", column(self.pairs, actions, grow=self.pairs, gap=0, margin=10))
        right = side_by_side("selection", (lists, 1), (self._pair, 1), vertical=True)
        self.setLayout(column(side_by_side("pair map", (frame("card", drawn), 11), (right, 9))))

    def _make_room(self) -> None:
        self._pair.setVisible(self.lists.currentWidget() is not self.controls)

    def _forget(self) -> None:
        """Rows mean nothing in another project, though its discovery may have the same id."""
        self._forget_search()
        self._found = self.rows = self._cluster = None
        self.table.show_records([])

    def show_map(self, found: BiasMap) -> None:
        before, old, self._found = self._cluster, self._found, found
        same_pairs = old is not None and old.run.id == found.run.id and _same_pairs(old, found)
        self.map.show_map(found.layout.projection.points[:, :2], found.layout.projection.explained)
        note = "" if found.clusters else next(iter(found.diagnosis), "")
        self.note.setText(note if found.health.mappable else f"There is {NO_MAP}.")
        self.note.setVisible(bool(self.note.text()))
        chosen = self.colour_by.currentData()
        self.colour_by.clear()
        for name in (_BY_CLUSTER, *found.colourings):
            self.colour_by.addItem(f"By {shorten(name, 20)}", name)
        self.colour_by.setCurrentIndex(max(self.colour_by.findData(chosen), 0))
        self.controls.show_map(found)
        same = [n for n, one in enumerate(found.clusters) if before and one.key == before.key]
        self.clusters.show_records(found.clusters, same[0] if same else -1)
        self.lists.setTabText(0, f"Clusters ({len(found.clusters)})")
        if same:
            self.select_cluster(found.clusters[same[0]])
        elif same_pairs and self.rows is not None and not before:
            self.table.show_pairs(found, self.rows)
            self._colour()
        else:
            self._forget_search()
            self._show("", None)

    def select(self, rows: Indices, title: str = "Selection", marked: Sequence[str] = ()) -> None:
        """Any pairs of the map. What sets them apart follows from the worker."""
        found = self._found
        self.clusters.show_records(self.clusters.records, -1)
        self._show(title, rows)
        self.pairs.mark_words(marked)
        self.lists.setCurrentWidget(self.table)
        if found and len(rows):
            task = Traits(self._session.project.path, found.run.name, found.controls, rows.tolist())
            self._state.queue.compute("traits", task, partial(self._show_traits, rows, marked))

    def select_cluster(self, cluster: Cluster, row: int | None = None) -> None:
        self._forget_search()
        at = 0 if row is None else int(np.searchsorted(cluster.rows, row))
        self._show(cluster.name, cluster.rows, at, cluster)
        self.pairs.show_traits(cluster.traits)

    def show_shortcut(self, shortcut: Shortcut) -> None:
        if self._found:
            self._forget_search()
            self.select(self._found.pairs_with(shortcut.rows), "The shortcut", shortcut.quotes)

    def show_pattern(self, pattern: Pattern) -> None:
        """As much of its evidence as the present controls keep."""
        if self._found:
            self._forget_search()
            rows = self._found.rows_of(pattern.pairs)
            self.select(np.sort(rows[rows >= 0]), "Its evidence")

    def _show_traits(self, rows: Indices, marked: Sequence[str], traits: list[Trait]) -> None:
        if self.rows is rows:
            self.pairs.show_traits(traits)
            if marked:
                self.pairs.mark_words(marked)

    def _show(
        self, title: str, rows: Indices | None, at: int = 0, cluster: Cluster | None = None
    ) -> None:
        if found := self._found:
            self.rows, self._cluster = rows, cluster
            own = np.empty(0, np.intp) if rows is None else rows
            self.table.show_pairs(found, own)
            self.lists.setTabText(1, "Selection" if rows is None else f"Selection ({len(own):,})")
            self.pairs.show_pairs(found, title, found.pair_ids(own), at)
            drawn = bool(cluster and cluster.drawn)
            self.keep.setText("Remove the cluster" if drawn else "Make it a cluster")
            self.keep.setVisible(drawn or (cluster is None and len(own) > 1))
            self.add_pattern.setVisible(len(own) > 0)
            self._colour()

    def _search(self) -> None:
        def show(questions: Indices) -> None:
            if found := self._found:
                self.select(found.pairs_with(questions, either=True), f"“{text}”", text.split())
                self._matches.setText(
                    f"{count(len(questions), 'question')} found, {found.wrong[questions].sum():,} "
                    f"of them answered wrongly. The map has only those in a pair."
                )
                self._matches.show()

        if not (self._found and self._state.run):
            return
        if text := self.search.text().strip():
            task = SearchProbed(self._session.project.path, self._found.run.name, text)
            self._state.queue.compute("search", task, show)
        else:
            self._forget_search()
            self._show("", None)

    def _forget_search(self) -> None:
        self._typing.stop()
        self._state.queue.forget("search")
        self._matches.hide()
        with QSignalBlocker(self.search):
            self.search.clear()

    def _lassoed(self, rows: Indices) -> None:
        self._forget_search()
        self.select(rows)

    def _click(self, row: int) -> None:
        clusters = self._found.clusters if self._found else []
        if self.rows is not None and row in self.rows:
            self._turn_to(row)
            return
        at = next((n for n, cluster in enumerate(clusters) if row in cluster.rows), -1)
        self.clusters.show_records(clusters, at)
        if at >= 0:
            self.select_cluster(clusters[at], row)
        elif row >= 0:
            self._lassoed(np.array([row], np.intp))
        else:
            self._forget_search()
            self._show("", None)

    def _turn_to(self, row: int) -> None:
        if self.rows is not None:
            self.pairs.turn_to(int(np.searchsorted(self.rows, row)))

    def _mark(self, at: int) -> None:
        row = int(self.rows[at]) if self.rows is not None and at < len(self.rows) else None
        self.map.mark(row)
        if row is not None:
            self.table.mark(self.table.records.index(row))

    def _keep_or_remove(self) -> None:
        found, store = self._found, self._session.project.patterns
        if self._cluster and self._cluster.drawn:
            store.retire_drawn(self._cluster.drawn)
        elif found and self.rows is not None:
            drawn, pairs = store.drawn(found.run.id), found.pair_ids(self.rows)
            if all(set(one.pairs) != set(pairs) for one in drawn):  # as after a double click
                name = unused_name("Drawn", [one.name for one in drawn])
                store.draw(found.run.id, name, pairs, self._session.reviewer)
        self._state.refresh_map()

    def _add_pattern(self) -> None:
        if self._found and self.rows is not None:
            pairs = self._found.pair_ids(self._found.in_one_half(self.rows)[:EVIDENCE_PAIRS])
            self.pattern_wanted.emit(self._cluster.key if self._cluster else None, pairs)

    def _colour(self) -> None:
        if not (found := self._found):
            return
        every = [one.name for one in found.clusters]
        by_cluster = self.colour_by.currentData() == _BY_CLUSTER
        if by_cluster:
            names, groups = every, found.homes
        else:
            values, own = np.unique(
                found.colourings[self.colour_by.currentData()], return_inverse=True
            )
            names, groups = values.tolist(), own[found.layout.pairs.wrong]
        palette = [theme.category_colour(name, names) for name in names]
        grey = QColor(theme.colours().muted).lighter(130)
        self.map.colour(groups, [*palette, grey], self.rows)
        self.map.name_clusters(
            [
                (_caption(one), one.rows, palette[at] if by_cluster else grey)
                for at, one in enumerate(found.clusters)
                if len(one.rows) and (at < _NAMED_CLUSTERS or one.drawn or one is self._cluster)
            ]
        )
        shown = [] if by_cluster else list(zip(names, palette, strict=True))[:_LEGEND_ENTRIES]
        self._legend.show_entries({shorten(name, 16): colour for name, colour in shown})
        self._legend.setVisible(not by_cluster)

    def _compose(self, document: Document, cluster: Cluster) -> None:
        colours, names = theme.colours(), [one.name for one in self.clusters.records]
        document.write("● ", colour=theme.category_colour(cluster.name, names))
        document.write(cluster.name, bold=True)
        document.write(
            f"  {count(len(cluster.rows), 'pair')} of {count(cluster.questions, 'question')}",
            colour=colours.muted,
        )
        document.paragraph()
        document.write(capitalised(cluster.description) + ".")
        document.paragraph()
        document.write(
            cluster_test(cluster), colour=colours.good if cluster.confirmed else colours.muted
        )

    def _describe(self, row: int) -> str:
        pair = self._found.pair_ids(np.array([row]))[0] if self._found else ()
        texts = (shorten(one.text, 160) for one in self._session.project.questions.get(pair))
        return "\n\n".join(
            f"{how}: {text}" for how, text in zip(("Right", "Wrong"), texts, strict=False)
        )


def _same_pairs(old: BiasMap, new: BiasMap) -> bool:
    first, second = old.layout.pairs, new.layout.pairs
    return np.array_equal(first.wrong, second.wrong) and np.array_equal(first.right, second.right)


def _caption(cluster: Cluster) -> str:
    if not cluster.label:
        return cluster.name
    return fill(f"{cluster.name.removeprefix('Cluster ')}: {shorten(cluster.label, 110)}", 40)
