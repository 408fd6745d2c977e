"""Estimates with their intervals, a row for each, against a line at zero."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor

from tellwhy.formatting import shorten
from tellwhy.intervals import Interval
from tellwhy.palette import SERIES_COLOURS
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import tooltip
from tellwhy_gui.widgets.plot import Plot


@dataclass(frozen=True)
class Series:
    name: str
    colour: QColor
    rows: Mapping[str, Interval]


def coloured(series: Mapping[str, Mapping[str, Interval]]) -> list[Series]:
    named = zip(series.items(), cycle(SERIES_COLOURS))
    return [Series(name, QColor(colour), rows) for (name, rows), colour in named]


class ForestPlot(Plot):
    chosen = Signal(str, str)
    """A point's series and row."""

    def __init__(self, name: str, axis_title: str, scale: float = 1) -> None:
        """Shares are shown as points with a `scale` of 100."""
        super().__init__(name)
        self._axis_title, self._scale = axis_title, scale
        self.setMouseEnabled(False, False)
        self.hideButtons()

    def show_series(self, series: Sequence[Series], *, dodge: bool = True) -> None:
        """With `dodge`, each series has a line of its own within a row."""
        self.reset(self._axis_title, "")
        rows = list(dict.fromkeys(row for one in series for row in one.rows))
        self.getAxis("left").setTicks([[(-at, shorten(row, 26)) for at, row in enumerate(rows)]])
        if not rows:
            self.say("There is nothing to plot.")
            return
        zero = pg.mkPen(theme.colours().muted, style=Qt.PenStyle.DashLine)
        self.addItem(pg.InfiniteLine(0, pen=zero))
        for at, one in enumerate(series):
            offset = 0.6 * ((at + 0.5) / len(series) - 0.5) if dodge else 0
            for row, value in one.rows.items():
                self._draw(-rows.index(row) - offset, value, one, row)
        values = [value for one in series for value in one.rows.values()]
        low, high = min(-0.05, *(v.low for v in values)), max(0.05, *(v.high for v in values))
        self.setRange(xRange=(self._scale * low, self._scale * high), yRange=(0.5 - len(rows), 0.5))

    def _draw(self, y: float, value: Interval, series: Series, row: str) -> None:
        colour, name = series.colour, f"{series.name} {row}"
        mean, low, high = (self._scale * x for x in (value.mean, value.low, value.high))
        tip = tooltip(f"{name.strip()}: {mean:.3g} ({low:.3g} to {high:.3g})")
        self.addItem(pg.PlotCurveItem([low, high], [y, y], pen=self.pen(colour)))
        point = pg.ScatterPlotItem(
            [mean], [y], size=10, pen=None, brush=colour, hoverable=True, tip=lambda **_: tip
        )
        point.sigClicked.connect(lambda *_: self.chosen.emit(series.name, row))
        self.addItem(point)
