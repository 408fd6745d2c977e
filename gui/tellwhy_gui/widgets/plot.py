"""A pyqtgraph plot in the window's theme."""

import pyqtgraph as pg
from PySide6.QtGui import QColor, QPen

from tellwhy_gui import theme
from tellwhy_gui.widgets.pictures import SavePicture


class Plot(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__(enableMenu=False)
        self.setAccessibleName(name)
        self.setAntialiasing(True)
        # Once, before there are titles. Later it would freeze a scale, and show 0.006 as 6.
        for side in ("bottom", "left"):
            self.getAxis(side).enableAutoSIPrefix(False)
        self.setMinimumHeight(150)
        self.saving = SavePicture(self)

    def pen(self, colour: QColor | str, width: float = 2) -> QPen:
        """pyqtgraph counts a line's width in the screen's own pixels."""
        return QPen(pg.mkPen(colour, width=width * self.devicePixelRatioF()))

    def say(self, text: str) -> None:
        """Words in place of data."""
        self.addItem(pg.TextItem(text, theme.colours().muted, anchor=(0.5, 0.5)))
        self.setRange(xRange=(-1, 1), yRange=(-1, 1))

    def reset(self, bottom: str, left: str) -> None:
        """Empty the plot, and give it today's colours and these axis titles."""
        colours = theme.colours()
        self.clear()
        self.setBackground(colours.card)
        for side, title in (("bottom", bottom), ("left", left)):
            axis = self.getAxis(side)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
            axis.setLabel(title, color=colours.muted)
            axis.setStyle(maxTickLevel=1, maxTextLevel=0)
