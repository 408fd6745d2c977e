"""The map: a point for each pair, with zoom, hover, click and lasso."""

from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent
from PySide6.QtWidgets import QToolTip

from tellwhy.intervals import Floats
from tellwhy.operations.outcomes import Indices
from tellwhy_gui import theme
from tellwhy_gui.pages.biases.cloud import Cloud
from tellwhy_gui.widgets.basics import tooltip
from tellwhy_gui.widgets.plot import Plot

_REACH = 8  # pixels
_DIMMED = 50


class PairMap(Plot):
    clicked_pair = Signal(int)
    lassoed = Signal(object)

    def __init__(self, describe: Callable[[int], str]) -> None:
        self._outline: list[QPointF] = []  # before the base class, which sends events already
        super().__init__("Map of pairs")
        self.lasso = False
        self.cloud = Cloud()
        self._describe = describe
        self._pressed = QPointF()
        self._ring, self._trace = pg.ScatterPlotItem(), pg.PlotCurveItem()
        self.names: list[pg.TextItem] = []
        self.hideButtons()
        self.getViewBox().sigTransformChanged.connect(self._place_names)

    def show_map(self, points: Floats, explained: Sequence[float]) -> None:
        """The view stays where it is while the points do."""
        moved = not np.array_equal(points, self.cloud.points)
        shown = f"The map shows {sum(explained[:2]):.0%} of how they differ."
        self.reset(f"Near pairs look alike to the subject. {shown}" if len(points) else "", "")
        for side in ("left", "bottom"):  # the components' units mean nothing
            self.getAxis(side).setTicks([[]])
        self.cloud.points, colours, self.names = points, theme.colours(), []
        self._ring = pg.ScatterPlotItem(size=15, brush=None, pen=pg.mkPen(colours.text, width=2))
        self._trace = pg.PlotCurveItem(pen=self.pen(colours.accent))
        for item in (self.cloud, self._ring, self._trace):
            self.addItem(item, ignoreBounds=True)
        if not len(points):
            self.say("There are no pairs to draw.")
        elif moved:
            self.show_all()

    def show_all(self) -> None:
        if len(points := self.cloud.points):
            low, high = points.min(axis=0), points.max(axis=0)
            self.setRange(xRange=(low[0], high[0]), yRange=(low[1], high[1]), padding=0.1)

    def colour(self, groups: Indices, palette: Sequence[QColor], chosen: Indices | None) -> None:
        """Points that are not `chosen` fade. Group -1 takes the last colour, and lies beneath."""
        bright = (
            np.ones(len(groups), bool)
            if chosen is None
            else np.isin(np.arange(len(groups)), chosen)
        )
        table = np.array(
            [[theme.tint(c, a).rgba() for c in palette] for a in (_DIMMED, 220)], np.uint32
        )
        self.cloud.show_points(
            self.cloud.points, table[bright.astype(int), groups], 2 * bright + (groups >= 0)
        )

    def name_clusters(self, names: Sequence[tuple[str, Indices, QColor]]) -> None:
        """Each name stands above the middle of its pairs, and they move apart as the view needs."""
        for item in self.names:
            self.removeItem(item)
        self.names, colours = [], theme.colours()
        for text, rows, colour in names:
            ground, own = theme.tint(QColor(colours.card), 215), self.cloud.points[rows]
            item = pg.TextItem(text, colours.text, fill=ground, border=self.pen(colour, 1))
            self.addItem(item, ignoreBounds=True)
            item.setPos(float(np.median(own[:, 0])), float(np.quantile(own[:, 1], 0.95)))
            self.names.append(item)
        self._place_names()

    def _place_names(self) -> None:
        box, taken = self.getViewBox(), list[QRectF]()
        room = box.sceneBoundingRect()
        for item in self.names:
            at, size = box.mapViewToScene(item.pos()), item.textItem.boundingRect().size()
            left = max(min(at.x() - size.width() / 2, room.right() - size.width()), room.left())
            place = QRectF(QPointF(left, max(at.y() - size.height() - _REACH, room.top())), size)
            while any(place.intersects(other) for other in taken):
                place.translate(0, size.height() + 2)
            item.setVisible(room.contains(at))
            taken += [place] if room.contains(at) else []
            shift = at - place.topLeft()
            item.setAnchor((shift.x() / size.width(), shift.y() / size.height()))

    def mark(self, row: int | None) -> None:
        self._ring.setData(pos=[] if row is None else [self.cloud.points[row]])

    def pair_at(self, place: QPointF) -> int | None:
        if not len(self.cloud.points):
            return None
        away = np.hypot(*(self._on_screen() - place.toTuple()).T)
        return int(away.argmin()) if away.min() <= _REACH else None

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            row = self.pair_at(QPointF(event.pos()))
            QToolTip.showText(
                event.globalPos(), tooltip("" if row is None else self._describe(row)), self
            )
            return True
        return bool(super().viewportEvent(event))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.button() == Qt.MouseButton.LeftButton and (self.lasso or shift):
            self._outline = [event.position()]
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._outline:
            super().mouseMoveEvent(event)
            return
        self._outline.append(event.position())
        box = self.getViewBox()
        path = [box.mapSceneToView(self.mapToScene(one.toPoint())) for one in self._outline]
        self._trace.setData(*np.array([one.toTuple() for one in (*path, path[0])]).T)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        outline, self._outline = self._outline, []
        self._trace.clear()
        if not outline:
            super().mouseReleaseEvent(event)
        if len(outline) > 2 and len(self.cloud.points):
            corners = np.array([one.toTuple() for one in outline])
            self.lassoed.emit(np.flatnonzero(_inside(self._on_screen(), corners)))
        elif (event.position() - self._pressed).manhattanLength() < 4:
            row = self.pair_at(event.position())
            self.clicked_pair.emit(-1 if row is None else row)

    def _on_screen(self) -> Floats:
        return self.cloud.on_screen(self.cloud.deviceTransform(self.viewportTransform()))


def _inside(points: Floats, corners: Floats) -> Indices:
    """A point is inside if a ray from it crosses the outline an odd number of times."""
    x, y = points.T
    crossings = np.zeros(len(points), np.intp)
    for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        level = np.flatnonzero((y1 > y) != (y2 > y))
        crossings[level] += x[level] < x1 + (y[level] - y1) * (x2 - x1) / ((y2 - y1) or 1)
    return crossings % 2
