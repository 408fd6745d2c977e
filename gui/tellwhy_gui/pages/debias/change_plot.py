"""Each prompt's paired change in accuracy, with its interval."""

import pyqtgraph as pg
from PySide6.QtCore import Qt

from tellwhy.bias.conditions import CONDITIONS
from tellwhy.bias.evaluation import Evaluation
from tellwhy_gui import theme
from tellwhy_gui.widgets.plot import Plot


class ChangePlot(Plot):
    def __init__(self) -> None:
        super().__init__("Change in accuracy")
        self.setMouseEnabled(False, False)
        self.hideButtons()

    def show_changes(self, evaluation: Evaluation) -> None:
        colours = theme.colours()
        self.reset("Points, 90% interval", "")
        self.addItem(pg.InfiniteLine(0, pen=pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine)))
        ticks: list[tuple[int, str]] = []
        reach = 5.0
        for outcome in evaluation.outcomes.values():
            if outcome.difference:
                mean, low, high = (
                    100 * value for value in vars(outcome.difference.change).values()
                )
                y, colour = (
                    -len(ticks),
                    (colours.muted, colours.good, colours.bad)[outcome.direction],
                )
                ticks.append((y, CONDITIONS[outcome.name].title))
                self.addItem(pg.PlotCurveItem([low, high], [y, y], pen=pg.mkPen(colour, width=2)))
                self.addItem(pg.ScatterPlotItem([mean], [y], size=10, pen=None, brush=colour))
                reach = max(reach, -low, high)
        self.getAxis("left").setTicks([ticks])
        self.setRange(xRange=(-reach, reach), yRange=(0.5 - len(ticks), 0.5))
