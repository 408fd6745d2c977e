"""Many points as one graphics item. Past a few thousand they are written straight into an image."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTransform

from tellwhy.intervals import Floats

SMOOTH_POINTS = 2500
_DOT = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]


class Cloud(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.points: Floats = np.empty((0, 2))
        self._colours: NDArray[np.uint32] = np.empty(0, np.uint32)
        self._order: NDArray[np.intp] = np.empty(0, np.intp)

    def show_points(
        self, points: Floats, colours: NDArray[np.uint32], on_top: NDArray[Any]
    ) -> None:
        """`colours` are ARGB. The points `on_top` are drawn last."""
        self.prepareGeometryChange()
        self.points, self._colours = points, colours
        self._order = np.argsort(on_top, kind="stable")
        self.update()

    def on_screen(self, transform: QTransform) -> Floats:
        scale, shift = (transform.m11(), transform.m22()), (transform.dx(), transform.dy())
        return np.asarray(self.points * scale + shift)

    def boundingRect(self) -> QRectF:
        return QRectF(self.viewRect() or QRectF())

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        transform = painter.transform()
        places, colours = self.on_screen(transform)[self._order], self._colours[self._order]
        area = transform.mapRect(self.boundingRect()).toAlignedRect()
        painter.resetTransform()
        if len(places) <= SMOOTH_POINTS:
            _draw_dots(painter, places, colours)
            return
        width, height = max(area.width(), 3), max(area.height(), 3)
        x, y = (places - (area.left(), area.top())).T
        inside = (x >= 1) & (x < width - 1) & (y >= 1) & (y < height - 1)
        centres = y[inside].astype(np.intp) * width + x[inside].astype(np.intp)
        pixels = np.zeros(width * height, np.uint32)
        offsets = np.array([dy * width + dx for dx, dy in _DOT])
        pixels[(centres[:, None] + offsets).ravel()] = colours[inside].repeat(len(offsets))
        painter.drawImage(
            area.topLeft(), QImage(pixels.data, width, height, QImage.Format.Format_ARGB32)
        )


def _draw_dots(painter: QPainter, places: Floats, colours: NDArray[np.uint32]) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    size = 7 if len(places) < 600 else 5
    for at in np.sort(np.unique(colours, return_index=True)[1]):
        own = places[colours == colours[at]]
        colour = QColor.fromRgba(int(colours[at]))
        painter.setPen(QPen(colour, size, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        painter.drawPointsNp(own[:, 0].copy(), own[:, 1].copy())
