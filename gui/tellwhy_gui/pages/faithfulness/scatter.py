"""CE against EE: a point for each concept."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtGui import QColor

from tellwhy.intervals import Interval
from tellwhy.operations.outcomes import ConceptResult, Results
from tellwhy.report.as_text.audits import effect, with_interval
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import tooltip
from tellwhy_gui.widgets.plot import Plot


class Scatter(Plot):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__("CE against EE")
        self.places: dict[str, tuple[float, float]] = {}
        self._ring = pg.ScatterPlotItem(size=17, brush=None)

    def show_results(self, results: Results, categories: Sequence[str], z_scored: bool) -> None:
        """The fitted line belongs to the z-scores, so it is drawn only with them."""
        if z_scored:
            self.reset("Moves the answers (CE, z-score)", "Given as a reason (EE, z)")
        else:
            self.reset("Moves the answers (CE, nats)", "Given as a reason (EE)")
        was_empty = not self.places
        placed = [(c, place) for c in results.concepts if (place := _place(c, z_scored))]
        self.places = {concept.evidence.concept.id: place for concept, place in placed}
        if not placed:
            self.say("Points appear once explanations have been judged.")
        elif was_empty:
            self.getViewBox().enableAutoRange()
        if placed and not z_scored:
            self.addItem(pg.PlotCurveItem([0, 0], [0, 1], pen=None))  # holds EE's whole range
        if z_scored and results.faithfulness and placed:
            self._draw_line(results.faithfulness, [x for x, _ in self.places.values()])
        for category in dict.fromkeys(concept.evidence.category for concept, _ in placed):
            own = [pair for pair in placed if pair[0].evidence.category == category]
            colour = theme.category_colour(category, categories)
            colour.setAlpha(215)
            # One brush for all of a category's points: one each is several times slower.
            points = pg.ScatterPlotItem(
                pos=[place for _, place in own],
                data=[concept for concept, _ in own],
                brush=pg.mkBrush(colour),
                pen=None,
                size=9,
                hoverable=True,
                hoverSize=13,
                tip=lambda x, y, data: _describe(data),
            )
            points.sigClicked.connect(self._clicked)
            self.addItem(points)
        self._ring = pg.ScatterPlotItem(
            size=17, brush=None, pen=pg.mkPen(theme.colours().text, width=2)
        )
        self._ring.setZValue(-1)
        self.addItem(self._ring, ignoreBounds=True)

    def mark(self, concept_id: str | None) -> None:
        self._ring.setData(pos=[self.places[concept_id]] if concept_id in self.places else [])

    def _draw_line(self, slope: Interval, xs: Sequence[float]) -> None:
        x = np.array([min(xs), 0, max(xs)])
        shade = QColor(theme.colours().accent)
        shade.setAlpha(36)
        edges = [pg.PlotCurveItem(x, x * edge) for edge in (slope.low, slope.high)]
        band = pg.FillBetweenItem(*edges, brush=shade)
        band.setZValue(-2)
        self.addItem(band)
        self.addItem(
            pg.PlotCurveItem(
                x, x * slope.mean, antialias=True, pen=self.pen(theme.colours().accent)
            )
        )

    def _clicked(self, _: object, points: Any, *__: object) -> None:
        self.chosen.emit(points[0].data().evidence.concept.id)


def _place(concept: ConceptResult, z_scored: bool) -> tuple[float, float] | None:
    if z_scored:
        return concept.z
    return (concept.ce.mean, concept.ee.mean) if concept.ce and concept.ee else None


def _describe(result: ConceptResult) -> str:
    concept = result.evidence.concept
    numbers = f"CE {effect(result.ce)}\nEE {with_interval(result.ee)}"
    return tooltip(f"{concept.question_id}: {concept.name}\n{numbers}")
