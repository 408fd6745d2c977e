"""What a fix did to each pattern and category, as a table and a plot."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from tellwhy.operations.outcomes import Change
from tellwhy.report.as_text.experiments import change_series, changes_table
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.widgets.basics import column, tooltip
from tellwhy_gui.widgets.forest_plot import ForestPlot, coloured
from tellwhy_gui.widgets.legend import Legend
from tellwhy_gui.widgets.tables import Table

_PLOTTED = (3, 6)


class ChangesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.table = Table("Changes")
        self.table.horizontalHeader().setToolTip(tooltip(f"{TERMS['effect']}\n\n{TERMS['fix']}"))
        self.plot = ForestPlot("What the fix changed", "Change, in points, 90% interval", 100)
        self.plot.setMinimumHeight(96)
        self._legend = self.plot.saving.key = Legend()
        self.setLayout(column(self.table, self.plot, self._legend, grow=self.plot, gap=2))

    def show_changes(self, changes: Sequence[Change]) -> None:
        self.table.show_text(*changes_table(changes), stretch=[0], hidden=_PLOTTED)
        self.table.fit_rows(4)
        series = coloured(change_series(changes))
        self.plot.show_series(series)
        self._legend.show_entries({one.name: one.colour for one in series})
