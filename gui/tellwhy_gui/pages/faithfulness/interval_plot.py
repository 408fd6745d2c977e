"""F with its interval for each question, or for each category."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QShowEvent

from tellwhy.formatting import shorten
from tellwhy.intervals import Interval
from tellwhy.report.as_text.audits import with_interval
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import tooltip
from tellwhy_gui.widgets.plot import Plot

_LABEL_CHARACTERS = 60  # what fits along the axis, between all the labels


class IntervalPlot(Plot):
    chosen = Signal(str)

    def __init__(self, name: str, axis_title: str) -> None:
        super().__init__(name)
        self._axis_title = axis_title
        self.places: dict[str, tuple[float, float]] = {}
        self._ring = pg.ScatterPlotItem()
        self._undrawn: tuple[Mapping[str, Interval], Mapping[str, QColor] | None] | None = None
        self._marked: str | None = None

    def show_intervals(
        self, scores: Mapping[str, Interval], colours: Mapping[str, QColor] | None = None
    ) -> None:
        """Drawn once its tab is shown."""
        self._undrawn = scores, colours
        if self.isVisible():
            self._draw(scores, colours)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._undrawn:
            self._draw(*self._undrawn)

    def _draw(self, scores: Mapping[str, Interval], colours: Mapping[str, QColor] | None) -> None:
        self._undrawn = None
        self.reset(self._axis_title, "F, with its 90% interval")
        palette = theme.colours()
        keys = sorted(scores, key=lambda key: scores[key].mean)
        self.places = {key: (at, scores[key].mean) for at, key in enumerate(keys)}
        room = _LABEL_CHARACTERS // max(len(keys), 1)
        ticks = [(at, shorten(key, room)) for at, key in enumerate(keys) if room >= 6]
        self.getAxis("bottom").setTicks([ticks])
        if not keys:
            self.say("There is no F to show.")
            return
        self.addItem(
            pg.InfiniteLine(0, angle=0, pen=pg.mkPen(palette.muted, style=Qt.PenStyle.DashLine))
        )
        ends = np.array([(scores[key].low, scores[key].high) for key in keys]).ravel()
        pen = self.pen(palette.muted, 1.5)
        self.addItem(
            pg.PlotCurveItem(
                np.arange(len(keys)).repeat(2), ends, connect="pairs", antialias=True, pen=pen
            )
        )
        points = pg.ScatterPlotItem(
            pos=list(self.places.values()),
            data=keys,
            brush=[pg.mkBrush(colours[k]) for k in keys] if colours else pg.mkBrush(palette.accent),
            pen=None,
            size=10,
            hoverable=True,
            hoverSize=14,
            tip=lambda x, y, data: tooltip(f"{data}: F = {with_interval(scores[data])}"),
        )
        points.sigClicked.connect(self._clicked)
        self._ring = pg.ScatterPlotItem(size=17, brush=None, pen=pg.mkPen(palette.text, width=2))
        self.addItem(self._ring, ignoreBounds=True)
        self.addItem(points)
        self.mark(self._marked)
        self.setRange(
            xRange=(-0.5, len(keys) - 0.5), yRange=(min(ends.min(), 0), max(ends.max(), 1))
        )

    def mark(self, key: str | None) -> None:
        self._marked = key
        self._ring.setData(pos=[self.places[key]] if key in self.places else [])

    def _clicked(self, _: object, points: Any, *__: object) -> None:
        self.chosen.emit(str(points[0].data()))
