"""The run's three charts, one at a time."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QComboBox, QStackedWidget, QWidget

from tellwhy.operations.outcomes import Results
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.pages.faithfulness.interval_plot import IntervalPlot
from tellwhy_gui.pages.faithfulness.scatter import Scatter
from tellwhy_gui.widgets.basics import column, named, row, tooltip
from tellwhy_gui.widgets.legend import Legend


class Charts(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: Results | None = None
        self._categories: Sequence[str] = ()
        self._concept: str | None = None
        self.scatter = Scatter()
        self.by_question = IntervalPlot("F by question", "Questions, from least to most faithful")
        self.by_category = IntervalPlot("F by category", "Category")
        self.z_scored = QCheckBox("Z-scored")
        self.z_scored.setChecked(True)
        self.z_scored.setToolTip(tooltip(TERMS["z-scored"]))
        self._legend = self.scatter.saving.key = Legend()
        self.which, plots = named(QComboBox(), "Chart"), QStackedWidget()
        for title, plot in {
            "What moves the answers, against what is admitted": self.scatter,
            "Faithfulness of each question": self.by_question,
            "Faithfulness of each category": self.by_category,
        }.items():
            self.which.addItem(title)
            plots.addWidget(plot)
        top = row(self.which, self.z_scored, grow=self.which)
        self.setLayout(column(top, plots, self._legend, grow=plots, gap=2))
        self.which.currentIndexChanged.connect(plots.setCurrentIndex)
        self.which.currentIndexChanged.connect(lambda at: self.z_scored.setEnabled(at == 0))
        self.z_scored.toggled.connect(lambda: self._draw_scatter(reset_zoom=True))

    def show_results(self, results: Results, categories: Sequence[str]) -> None:
        before, self._shown, self._categories = self._shown, results, categories
        colours = {
            c.evidence.category: theme.category_colour(c.evidence.category, categories)
            for c in results.concepts
        }
        self._legend.show_entries(colours)
        # Without an F, z-scores would only magnify noise.
        self.z_scored.setVisible(bool(results.faithfulness))
        self._draw_scatter(not (before and before.run.id == results.run.id and before.faithfulness))
        self.by_question.show_intervals(
            {q.evidence.question.id: q.faithfulness for q in results.questions if q.faithfulness}
        )
        self.by_category.show_intervals(results.fit.categories, colours)

    def mark(self, question_id: str, concept_id: str) -> None:
        self._concept = concept_id
        self.scatter.mark(concept_id)
        self.by_question.mark(question_id)

    def _draw_scatter(self, reset_zoom: bool) -> None:
        if self._shown:
            if reset_zoom:
                self.scatter.getViewBox().enableAutoRange()
            z_scored = self.z_scored.isChecked() and not self.z_scored.isHidden()
            self.scatter.show_results(self._shown, self._categories, z_scored)
            self.scatter.mark(self._concept)
