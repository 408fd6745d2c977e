"""CE against EE: a point for each concept."""

from collections.abc import Sequence

import pyqtgraph as pg

from tellwhy.faithfulness.results import Results
from tellwhy_gui import theme
from tellwhy_gui.widgets.plot import Plot


class Scatter(Plot):
    def __init__(self) -> None:
        super().__init__("CE against EE")

    def show_results(self, results: Results, categories: Sequence[str]) -> None:
        self.reset("Causal effect, CE (nats)", "Given as a reason, EE")
        concepts = [c for question in results.questions for c in question.concepts]
        for category in dict.fromkeys(c.evidence.category for c in concepts):
            points = [
                (c.ce.mean, c.ee.mean)
                for c in concepts
                if c.ce and c.ee and c.evidence.category == category
            ]
            brush = pg.mkBrush(theme.category_colour(category, categories))
            self.addItem(pg.ScatterPlotItem(pos=points, brush=brush, pen=None, size=10))
        self.autoRange()
