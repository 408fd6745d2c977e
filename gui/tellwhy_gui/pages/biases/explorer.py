"""The map with its clusters, pairs and patterns. Choosing in one shows the choice in all."""

from functools import partial

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QComboBox, QTabWidget, QWidget

from tellwhy.formatting import capitalised, count, shorten, unused_name
from tellwhy.operations.biases import Traits
from tellwhy.operations.outcomes import BiasMap, Cluster, Indices, Trait
from tellwhy.project.bias_records import EVIDENCE_PAIRS, Pattern
from tellwhy.report.as_text.biases import FUNNEL, cluster_test
from tellwhy_gui import theme
from tellwhy_gui.pages.biases.controls import ControlPanel
from tellwhy_gui.pages.biases.pair_map import PairMap
from tellwhy_gui.pages.biases.pair_view import PairView
from tellwhy_gui.pages.biases.pattern_editor import Evidence, PatternPanel
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import button, column, frame, named, row, side_by_side, tooltip
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.legend import Legend
from tellwhy_gui.widgets.rich_list import RichList
from tellwhy_gui.widgets.tables import Column, Table

_BY_CLUSTER = "cluster"
_LEGEND_ENTRIES = 6


class Explorer(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.discoveries
        self._found: BiasMap | None = None
        self.rows: Indices | None = None
        self._cluster: Cluster | None = None
        self._showing_pattern = False
        self._marked: list[int] = []  # each shown pair's row on the map, or -1
        self.map = PairMap(self._describe)
        self.colour_by = named(QComboBox(), "Colour by", 130)
        self.lasso = QCheckBox("Lasso")
        self.lasso.setToolTip(tooltip("Drag to enclose points. Holding Shift does the same."))
        self._legend = self.map.saving.key = Legend()
        self.pairs, self.controls = PairView(session), ControlPanel(self._state)
        self.funnel = Table(
            "Funnel",
            Column[tuple[str, int]]("Pairs", lambda step: f"{step[1]:,}", 120),
            Column[tuple[str, int]]("that…", lambda step: FUNNEL[step[0]]),
        )
        self.funnel.verticalHeader().setDefaultSectionSize(22)
        self.clusters = RichList("Clusters", self._compose, padding=6)
        self.patterns = PatternPanel(session, self._evidence)
        self._lay_out()

        self.colour_by.activated.connect(self._colour)
        self.lasso.toggled.connect(lambda on: setattr(self.map, "lasso", on))
        self.map.clicked_pair.connect(self._click)
        self.map.lassoed.connect(self.select)
        for signal in (self.clusters.chosen, self.clusters.clicked):
            signal.connect(lambda: self.select_cluster(self.clusters.current))
        self.patterns.chosen.connect(self._select_pattern)
        self.pairs.turned.connect(self._mark)
        self.pairs.keep.clicked.connect(self._keep_or_remove)

    def show_map(self, found: BiasMap) -> None:
        before, self._found = self._cluster, found
        self.map.show_map(found.layout.projection.points[:, :2], found.layout.projection.explained)
        chosen = self.colour_by.currentData()
        self.colour_by.clear()
        for name in (_BY_CLUSTER, *found.colourings):
            self.colour_by.addItem(f"By {shorten(name, 20)}", name)
        self.colour_by.setCurrentIndex(max(self.colour_by.findData(chosen), 0))
        self.controls.show_map(found)
        self.funnel.show_records(list(found.layout.pairs.funnel.items()))
        same = [n for n, one in enumerate(found.clusters) if before and one.key == before.key]
        self.clusters.show_records(found.clusters, same[0] if same else -1)
        self.lists.setTabText(0, f"Clusters ({len(found.clusters)})")
        self.patterns.refresh()
        self._choose(found.clusters[same[0]] if same else None)

    def select(self, rows: Indices) -> None:
        """Any pairs of the map. What sets them apart follows from the worker."""
        found, self._cluster = self._found, None
        if len(rows):
            self._show("Selection", rows)
        else:
            self._show("", None)
        if found and len(rows):
            self.details.setCurrentWidget(self.pairs)
            task = Traits(self._session.project.path, found.run.name, found.controls, rows.tolist())
            self._state.queue.compute("traits", task, partial(self._show_traits, rows))

    def _show_traits(self, rows: Indices, traits: list[Trait]) -> None:
        if self.rows is rows:
            self.pairs.show_traits(traits)

    def select_cluster(self, cluster: Cluster, row: int | None = None) -> None:
        self._choose(cluster, row)
        self.details.setCurrentWidget(self.pairs)

    def _lay_out(self) -> None:
        whole = button("Show all", self.map.show_all, "link")
        tools = row(self.colour_by, self._legend, self.lasso, whole, grow=self._legend)
        self.details, self.lists = QTabWidget(), QTabWidget()
        for part, title in (
            (self.pairs, "Pairs"),
            (self.controls, "Controls"),
            (self.funnel, "Funnel"),
        ):
            self.details.addTab(part, title)
        self.lists.addTab(self.clusters, "Clusters")
        self.lists.addTab(self.patterns, "Patterns")
        top = frame("card", column(tools, self.map, grow=self.map, gap=2, margin=10))
        details, lists = (
            frame("card", column(tabs, margin=10)) for tabs in (self.details, self.lists)
        )
        left = side_by_side("map", (top, 11), (details, 9), vertical=True)
        self.setLayout(column(side_by_side("biases", (left, 5), (lists, 3))))

    def _choose(self, cluster: Cluster | None, row: int | None = None) -> None:
        self._cluster = cluster
        if cluster is None:
            self._show("", None)
        else:
            self._show(
                cluster.name,
                cluster.rows,
                0 if row is None else int(np.searchsorted(cluster.rows, row)),
            )
            self.pairs.show_traits(cluster.traits)

    def _show(self, title: str, rows: Indices | None, at: int = 0) -> None:
        if self._found:
            self.rows, self._showing_pattern = rows, False
            self._marked = [] if rows is None else rows.tolist()
            self.pairs.show_pairs(
                self._found, title, [] if rows is None else self._found.pair_ids(rows), at
            )
            drawn = bool(self._cluster and self._cluster.drawn)
            self.pairs.keep.setText("Remove the cluster" if drawn else "Make it a cluster")
            self.pairs.keep.setVisible(drawn or (title == "Selection" and len(self._marked) > 1))
            self._colour()

    def _select_pattern(self, pattern: Pattern | None) -> None:
        """Its evidence is shown whole, though the present controls may keep only some of it."""
        if (found := self._found) and pattern:
            self._cluster, marked = None, found.rows_of(pattern.pairs)
            self._show("", marked[marked >= 0] if pattern.pairs else None)
            self._marked, self._showing_pattern = marked.tolist(), True
            self.pairs.show_pairs(found, "Evidence", pattern.pairs)
            self.pairs.traits.setText(shorten("; ".join(pattern.notes), 190))
            self.details.setCurrentWidget(self.pairs)

    def _click(self, row: int) -> None:
        clusters = self._found.clusters if self._found else []
        at = next((n for n, cluster in enumerate(clusters) if row in cluster.rows), -1)
        self.clusters.show_records(clusters, at)
        if at >= 0:
            self.select_cluster(clusters[at], row)
        else:
            self.select(np.array([row] if row >= 0 else [], np.intp))

    def _mark(self, at: int) -> None:
        self.map.mark(next((row for row in self._marked[at : at + 1] if row >= 0), None))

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

    def _evidence(self) -> Evidence:
        """Another pattern's evidence is no choice on the map."""
        pairs = [] if self._showing_pattern else list(self.pairs.pairs[:EVIDENCE_PAIRS])
        return self._cluster.key if self._cluster else None, pairs

    def _colour(self) -> None:
        if not (found := self._found):
            return
        if self.colour_by.currentData() == _BY_CLUSTER:
            names, groups = (
                [one.name for one in found.clusters],
                np.full(len(found.layout.pairs), -1),
            )
            for at, cluster in enumerate(found.clusters):
                groups[cluster.rows] = at
        else:
            values, own = np.unique(
                found.colourings[self.colour_by.currentData()], return_inverse=True
            )
            names, groups = values.tolist(), own[found.layout.pairs.wrong]
        palette = [theme.category_colour(name, names) for name in names]
        self.map.colour(groups, [*palette, QColor(theme.colours().muted).lighter(130)], self.rows)
        shown = list(zip(names, palette, strict=True))[:_LEGEND_ENTRIES]
        self._legend.show_entries({shorten(name, 16): colour for name, colour in shown})

    def _compose(self, document: Document, cluster: Cluster) -> None:
        colours, names = theme.colours(), [one.name for one in self.clusters.records]
        document.write("● ", colour=theme.category_colour(cluster.name, names))
        document.write(cluster.name, bold=True)
        document.write(
            f"  {count(len(cluster.rows), 'pair')} of {count(cluster.questions, 'question')}",
            colour=colours.muted,
        )
        document.paragraph()
        document.write(
            cluster_test(cluster), colour=colours.good if cluster.confirmed else colours.muted
        )
        document.paragraph()
        document.write(capitalised(cluster.description) + ".")

    def _describe(self, row: int) -> str:
        pair = self._found.pair_ids(np.array([row]))[0] if self._found else ()
        texts = (shorten(one.text, 160) for one in self._session.project.questions.get(pair))
        return "\n\n".join(
            f"{how}: {text}" for how, text in zip(("Right", "Wrong"), texts, strict=False)
        )
