"""The controls that reshape the map without running the model."""

from functools import partial
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QGridLayout, QWidget

from tellwhy.operations.outcomes import BiasMap
from tellwhy.report.as_text.biases import FUNNEL
from tellwhy.settings.biases import Controls
from tellwhy_gui import theme
from tellwhy_gui.discoveries import Discoveries
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.widgets.basics import STRETCH, button, column, label, row, scrolling, tooltip
from tellwhy_gui.widgets.forms import largest
from tellwhy_gui.widgets.plot import Plot
from tellwhy_gui.widgets.tables import Column, Table

# Caption, term, decimals, step.
_FIELDS = {
    "tau": ("Likeness", "τ", 3, 0.02),
    "tau_p": ("Doubt", "τp", 3, 0.02),
    "mu": ("Match", "μ", 3, 0.02),
    "partners": ("Partners", "partners", 0, 1),
    "eps": ("Reach", "eps", 3, 0.1),
    "min_samples": ("Neighbours", "min_samples", 0, 1),
    "components": ("Components", "components", 0, 1),
    "drop": ("Drop", "drop", 0, 1),
}


class ControlPanel(QWidget):
    def __init__(self, state: Discoveries) -> None:
        super().__init__()
        self._state = state
        self.boxes: dict[str, QDoubleSpinBox] = {}
        self._captions = {}
        grid = QGridLayout()
        grid.setVerticalSpacing(4)
        for at, (name, (caption, term, decimals, step)) in enumerate(_FIELDS.items()):
            box = self.boxes[name] = QDoubleSpinBox(decimals=decimals, singleStep=step)
            box.setKeyboardTracking(False)
            limit = Controls.limits()[name]
            box.setRange(10**-decimals if limit.above else limit.least, largest(limit))
            box.setFixedWidth(92)
            box.valueChanged.connect(partial(self._set, name))
            self._captions[name] = label(caption, tip=f"{term}: {TERMS[term]}")
            self._captions[name].setBuddy(box)
            grid.addWidget(self._captions[name], at % 4, at // 4 * 2)
            grid.addWidget(box, at % 4, at // 4 * 2 + 1)
        eps = self.boxes["eps"]
        eps.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self.raw = QCheckBox("Raw cosine")
        self.raw.setToolTip(tooltip(TERMS["raw cosine"]))
        self.raw.clicked.connect(partial(self._set, "raw_cosine"))
        self.automatic = button("All automatic", lambda: state.set_controls(Controls()), "link")
        self.curve = Plot("k-distance")
        self.curve.setFixedHeight(130)
        self.curve.setMouseEnabled(False, False)
        self.curve.hideButtons()
        self.line = pg.InfiniteLine(angle=0, movable=True, bounds=(eps.minimum(), eps.maximum()))
        self.line.sigDragged.connect(lambda line: self._set("eps", line.value()))
        self._drawn: object = None
        fields = column(grid, row(self.raw, STRETCH, self.automatic), gap=4)
        self.funnel = Table(
            "Funnel",
            Column[tuple[str, int]]("Pairs", lambda step: f"{step[1]:,}", 100),
            Column[tuple[str, int]]("that…", lambda step: FUNNEL[step[0]]),
        )
        self.setLayout(column(scrolling("Controls", column(fields, self.curve, self.funnel))))

    def show_map(self, found: BiasMap) -> None:
        """A caption is bold where the value was set by hand."""
        wanted = self._state.run.controls if self._state.run else found.controls
        for name, box in self.boxes.items():
            value = getattr(wanted, name)
            shown = getattr(found.layout.used, name) if value is None else value
            with QSignalBlocker(box):
                box.setValue(min(shown, box.maximum()))  # a stored one may be too large for Qt
            font = self._captions[name].font()
            font.setBold(value != getattr(Controls(), name))
            self._captions[name].setFont(font)
        self.funnel.show_records(list(found.layout.pairs.funnel.items()))
        self.funnel.fit_rows(len(FUNNEL))
        self.raw.setChecked(wanted.raw_cosine)
        self.automatic.setEnabled(wanted != Controls())
        curve, colours = found.layout.k_distances, theme.colours()
        if self._drawn != (curve.tobytes(), colours):
            self._drawn = curve.tobytes(), colours
            self.curve.reset("Pairs in order. Drag the reach.", "k-distance")
            self.curve.getAxis("bottom").setTicks([[]])
            self.curve.plot(curve, pen=self.curve.pen(colours.muted))
            self.line.setPen(self.curve.pen(colours.accent))
            self.line.setHoverPen(self.curve.pen(colours.accent, 4))
            self.curve.addItem(self.line, ignoreBounds=True)
            self.curve.setRange(xRange=(0, len(curve)), yRange=(0, curve.max(initial=1e-3)))
        if not self.line.moving:
            self.line.setValue(self.boxes["eps"].value())

    def _set(self, name: str, value: Any) -> None:
        if run := self._state.run:
            self._state.set_controls(Controls(**dict(run.controls) | {name: value}))
