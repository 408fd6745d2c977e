"""A comparison: the runs side by side, and how the chosen one differs from the baseline."""

from PySide6.QtWidgets import QTabWidget, QWidget

from tellwhy.formatting import capitalised
from tellwhy.operations.outcomes import Comparison, Contrast, Finding
from tellwhy.project.records import Run
from tellwhy.report.as_text import experiments as experiment_sentences
from tellwhy.report.as_text.findings import caveats, standing, title
from tellwhy.settings.responses import ResponseFilters
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import button, column, frame, tooltip
from tellwhy_gui.widgets.changes import ChangesView
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.forest_plot import ForestPlot, coloured
from tellwhy_gui.widgets.legend import Legend
from tellwhy_gui.widgets.rich_list import RichList
from tellwhy_gui.widgets.tables import Table
from tellwhy_gui.widgets.verdict import Verdict

_MODELS = (1, 2)
"""The columns of the subject and the judge."""


class Differences(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.shown: Comparison | None = None
        self.verdict, self.runs, self.changes = Verdict(), Table("Runs"), ChangesView()
        self.runs.horizontalHeader().setToolTip(tooltip(TERMS["paired difference"]))
        self.scores = ForestPlot("F by category", "F, with its 90% interval")
        self._legend = self.scores.saving.key = Legend()
        self.findings = RichList("Findings that appear or vanish", _compose, padding=6)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.changes, "What the prompt changed")
        plot = frame("", column(self.scores, self._legend, grow=self.scores, gap=0))
        self.tabs.addTab(plot, "F by category")
        self.tabs.addTab(self.findings, "")
        self.responses = button("Read the responses", self._browse_chosen, "link")
        self.responses.setToolTip(
            tooltip("Of the chosen finding or row. A double click does it too.")
        )
        self.tabs.setCornerWidget(self.responses)
        upper, lower = (frame("card", column(one, margin=10)) for one in (self.runs, self.tabs))
        self.setLayout(column(self.verdict, upper, lower, grow=lower, gap=10))
        self.setTabOrder(self.tabs.tabBar(), self.responses)
        self.runs.chosen.connect(lambda _: self._show_contrast())
        self.runs.activated.connect(lambda _: self._browse_run())
        for view in (self.findings, self.changes.table):
            view.activated.connect(lambda _: self._browse_chosen())
        self.scores.chosen.connect(self._browse_score)
        self.changes.plot.chosen.connect(lambda _, row: self._browse_change(row))

    def show_comparison(self, comparison: Comparison) -> None:
        self.shown = comparison
        header, rows = experiment_sentences.runs_table(comparison)
        telling = [at for at in _MODELS if len({row[at] for row in rows}) > 1]
        telling = [at for at in telling if any(row[at] != row[0] for row in rows)]
        self.runs.show_text(header, rows, stretch=[0, *telling], hidden={*_MODELS} - {*telling})
        self.runs.fit_rows(4)
        self.runs.mark(len(comparison.contrasts))
        series = coloured(experiment_sentences.score_series(comparison))
        self.scores.show_series(series)
        self._legend.show_entries({one.name: one.colour for one in series})
        self._show_contrast()

    def _show_contrast(self) -> None:
        if not self.shown:
            return
        pair = self._pair(self.shown)
        basis = capitalised(experiment_sentences.contrast_basis(pair)) if pair.shared else ""
        self.verdict.say(experiment_sentences.contrast_headline(pair), basis, pair.warnings)
        if bool(pair.changes) != self.tabs.isTabVisible(0):
            self.tabs.setTabVisible(0, bool(pair.changes))
            self.tabs.setCurrentIndex(0 if pair.changes else 1)
        self.changes.show_changes(pair.changes)
        sides = (pair.after, pair.appeared), (pair.before, pair.vanished)
        moved = [(results.run, finding) for results, own in sides for finding in own]
        self.findings.show_records(moved)
        self.tabs.setTabText(2, f"Findings that appear or vanish ({len(moved):,})")

    def _pair(self, shown: Comparison) -> Contrast:
        return shown.contrasts[max(self.runs.currentIndex().row() - 1, 0)]

    def _browse_run(self, category: str = "") -> None:
        if self.shown:
            run = self.shown.results[max(self.runs.currentIndex().row(), 0)].run
            self._session.browse(ResponseFilters(run.name, category=category))

    def _browse_chosen(self) -> None:
        tab, row = self.tabs.currentWidget(), self.changes.table.currentIndex().row()
        if tab is self.findings and self.findings.current:
            run, finding = self.findings.current
            self._session.browse_concept(run, finding.concept.concept, finding.edit.variant.id)
        elif tab is self.changes and self.shown and row >= 0:
            self._browse_change(self._pair(self.shown).changes[row].name)
        else:
            self._browse_run()

    def _browse_score(self, run: str, row: str) -> None:
        known = row in self._session.project.concepts.categories()
        self._session.browse(ResponseFilters(run, category=row if known else ""))

    def _browse_change(self, name: str) -> None:
        if self.shown:
            pair = self._pair(self.shown)
            category = any(one.name == name and one.kind == "category" for one in pair.changes)
            narrowed = {"category" if category else "concept": name}
            self._session.browse(ResponseFilters(pair.after.run.name, **narrowed))


def _compose(document: Document, moved: tuple[Run, Finding]) -> None:
    run, finding = moved
    facts = standing(finding), title(finding), finding.question_id, finding.concept.category
    document.write(f"Only in {run.name}", bold=True)
    document.write(f"  {' · '.join(filter(None, facts))}", colour=theme.colours().muted)
    document.paragraph(1)
    document.write(finding.sentence)
    document.paragraph(1)
    document.write(capitalised(" · ".join(caveats(finding))), colour=theme.colours().warning)
