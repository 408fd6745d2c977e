"""Saving a plot as PNG or SVG."""

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QImage, QPainter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFileDialog, QGraphicsView, QWidget

from tellwhy.atomic_write import replacing
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import showing_errors

_PNG_SCALE = 2
_FORMATS = {"PNG image (*.png)": ".png", "SVG drawing (*.svg)": ".svg"}


class SavePicture(QAction):
    """It makes itself the widget's context menu. A `key`, such as a legend, is saved below it."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__("Save as PNG or SVG…", widget)
        self.widget = widget
        self.key: QWidget | None = None
        widget.addAction(self)
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.triggered.connect(self._ask)

    def save(self, path: Path) -> None:
        parts = [self.widget, *filter(None, [self.key])]
        size = QSize(max(part.width() for part in parts), sum(part.height() for part in parts))
        size += QSize(2 * theme.GAP, 2 * theme.GAP)
        data = QBuffer()
        if path.suffix.lower() == ".svg":
            drawing = QSvgGenerator()
            drawing.setOutputDevice(data)
            drawing.setSize(size)
            drawing.setViewBox(QRect(QPoint(), size))
            drawing.setResolution(self.widget.logicalDpiX())
            drawing.setTitle(self.widget.accessibleName())
            with QPainter(drawing) as painter:
                _paint(painter, parts, size)
            data.close()  # an open buffer ignores setData
            # Qt's name for its font means nothing to a browser, which would fall back on a serif.
            data.setData(re.sub(rb'(font-family="[^"]+)', rb"\1, sans-serif", data.data().data()))
        else:
            image = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
            image.setDevicePixelRatio(_PNG_SCALE)
            with QPainter(image) as painter:
                _paint(painter, parts, size)
            image.save(data, "PNG")  # type: ignore[call-overload]
        with replacing(path) as draft:
            draft.write_bytes(data.data().data())

    def _ask(self) -> None:
        name, kind = QFileDialog.getSaveFileName(
            self.widget, "Save the plot", self.widget.accessibleName(), ";;".join(_FORMATS)
        )
        if name:
            named = Path(name).suffix.lower() in _FORMATS.values()
            with showing_errors(self.widget, "Cannot save the plot"):
                self.save(Path(name if named else name + _FORMATS.get(kind, ".png")))


def _paint(painter: QPainter, parts: Sequence[QWidget], size: QSize) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillRect(QRect(QPoint(), size), theme.colours().card)
    painter.translate(theme.GAP, theme.GAP)
    top = 0
    for part in parts:
        if isinstance(part, QGraphicsView):
            _paint_plot(painter, part, top)
        else:
            part.render(painter, QPoint(0, top), QRegion(), QWidget.RenderFlag.DrawChildren)
        top += part.height()


def _paint_plot(painter: QPainter, view: QGraphicsView, top: int) -> None:
    """On screen pyqtgraph stamps its points from a bitmap. Told of an export, it draws them."""
    modes = [mode for item in view.items() if (mode := getattr(item, "setExportMode", None))]
    for mode in modes:
        mode(True, {"antialias": True})
    view.render(painter, QRectF(0, top, view.width(), view.height()), view.rect())
    for mode in modes:
        mode(False)
