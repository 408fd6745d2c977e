"""A test's results: the verdict, the table and plot, and the chosen prompt with what it flipped."""

from pathlib import Path

from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtWidgets import QFileDialog, QTabWidget, QWidget

from tellwhy.bias.debiasing.conditions import CAL, CONDITIONS
from tellwhy.bias.debiasing.previews import blank_prompt, export_prompt
from tellwhy.operations.outcomes import Evaluation, Flip
from tellwhy.report.as_text import biases as bias_sentences
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, button, column, frame, row, showing_errors, tooltip
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.forest_plot import ForestPlot, Series
from tellwhy_gui.widgets.tables import Column, Table
from tellwhy_gui.widgets.verdict import Verdict

_AGAINST, _VERDICT = 3, 6


class Outcomes(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown: Evaluation | None = None
        self.condition = CAL
        self.verdict = Verdict()
        self.plot = ForestPlot("Change in accuracy", "Points, 90% interval", 100)
        self.overview, self.details = Table("Prompts"), Table("Subgroups and scores")
        self.overview.horizontalHeader().setToolTip(tooltip(TERMS["paired change"]))
        self.flips = Table(
            "Flipped questions",
            Column[Flip]("Flip", lambda flip: "fixed" if flip.fixed else "broken", 70),
            Column[Flip]("Question", lambda flip: flip.question.text),
            Column[Flip]("Before", lambda flip: flip.question.choices[flip.before], 170),
            Column[Flip]("After", lambda flip: flip.question.choices[flip.after], 170),
        )
        self.prompt = Document("The chosen prompt")
        self.copy, self.export = button("Copy", self._copy), button("Export…", self._export)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.details, "Subgroups and scores")
        self.tabs.addTab(self.flips, "")
        saving = column(self.copy, self.export, STRETCH)
        self.tabs.addTab(frame("", row(self.prompt, saving, grow=self.prompt)), "")
        self.plot.setFixedWidth(256)
        top = frame("card", row(self.overview, self.plot, grow=self.overview, margin=10))
        top.setFixedHeight(224)
        lower = frame("card", column(self.tabs, margin=10))
        self.setLayout(column(self.verdict, top, lower, grow=lower, gap=10))
        self.overview.chosen.connect(lambda _: self._choose(self.overview.currentIndex().row()))

    def show_evaluation(self, evaluation: Evaluation) -> None:
        self._shown = evaluation
        self.verdict.say(
            "\n".join(bias_sentences.debias_verdict(evaluation)),
            bias_sentences.debias_basis(evaluation),
            bias_sentences.debias_warnings(evaluation),
        )
        hidden = [_AGAINST]  # the verdict and the tooltip say it
        self.overview.show_text(
            *bias_sentences.overview(evaluation), stretch=[_VERDICT], hidden=hidden
        )
        header, rows = bias_sentences.details(evaluation)
        self.details.show_text(header, rows, stretch=range(1, len(header)))
        self.plot.show_series(_changes(evaluation), dodge=False)
        names = list(evaluation.outcomes)
        at = names.index(self.condition) if self.condition in names else 0
        self.overview.mark(at)
        self._choose(at)

    def _choose(self, at: int) -> None:
        if not (shown := self._shown) or not shown.outcomes:
            return
        self.condition = list(shown.outcomes)[at]
        title, flips = CONDITIONS[self.condition].title, shown.outcomes[self.condition].flips
        self.flips.show_records(flips)
        self.tabs.setTabText(1, f"Flipped by {title} ({len(flips):,})")
        self.tabs.setTabText(2, "Its prompt")
        with self.prompt.rewriting():
            self.prompt.write(self._text(shown))

    def _text(self, shown: Evaluation) -> str:
        return str(blank_prompt(self._session.project, shown.run, shown.test.plan, self.condition))

    def _copy(self) -> None:
        if self._shown:
            QGuiApplication.clipboard().setText(self._text(self._shown))

    def _export(self) -> None:
        kinds = "Text (*.txt);;Chat messages (*.json)"
        name = QFileDialog.getSaveFileName(
            self, "Export the prompt", f"{self.condition}.txt", kinds
        )[0]
        if name and (shown := self._shown):
            with showing_errors(self, "Cannot export the prompt"):
                export_prompt(
                    self._session.project, shown.run, shown.test.plan, self.condition, Path(name)
                )


def _changes(evaluation: Evaluation) -> list[Series]:
    colours = theme.colours().muted, theme.colours().good, theme.colours().bad
    return [
        Series("", QColor(colours[one.direction]), {CONDITIONS[name].title: one.difference.change})
        for name, one in evaluation.outcomes.items()
        if one.difference
    ]
