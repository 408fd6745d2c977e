"""The Faithfulness page. Choosing a concept anywhere on it shows that concept everywhere."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QStackedWidget, QTabWidget, QWidget

from tellwhy.operations.outcomes import ConceptResult, Finding, Results
from tellwhy.report.as_text import audits as audit_sentences
from tellwhy.report.as_text import review as review_sentences
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.pages.faithfulness.evidence_panel import EvidencePanel
from tellwhy_gui.pages.faithfulness.finding_list import FindingList
from tellwhy_gui.pages.faithfulness.headline import Headline
from tellwhy_gui.pages.faithfulness.interval_plot import IntervalPlot
from tellwhy_gui.pages.faithfulness.next_steps import NextSteps
from tellwhy_gui.pages.faithfulness.scatter import Scatter
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import (
    STRETCH,
    column,
    frame,
    label,
    named,
    row,
    side_by_side,
    tooltip,
)
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.legend import Legend
from tellwhy_gui.widgets.notices import EmptyState
from tellwhy_gui.widgets.run_picker import RunPicker
from tellwhy_gui.widgets.tables import Column, Table


class FaithfulnessPage(QWidget):
    def __init__(
        self,
        session: Session,
        go_to: Callable[[str], None],
        review: Callable[[str | None], None],
        edit_concept: Callable[[str, str], None],
    ) -> None:
        super().__init__()
        self._session, self._go_to = session, go_to
        self._shown: Results | None = None
        self.selected: str | None = None
        self.empty = EmptyState()
        self.headline = Headline(
            lambda: self.lists.setCurrentWidget(self.checks), lambda: review(None)
        )
        self.scatter = Scatter()
        self.z_scored = QCheckBox("Z-scored")
        self.z_scored.setChecked(True)
        self.z_scored.setToolTip(tooltip(TERMS["z-scored"]))
        self._legend = self.scatter.saving.key = Legend()
        self.by_question = IntervalPlot("F by question", "Questions, from least to most faithful")
        self.by_category = IntervalPlot("F by category", "Category")
        self.findings = FindingList()
        self.kind = named(QComboBox(), "Kind of finding")
        self.kind.addItem("All kinds", None)
        for kind, title in audit_sentences.KINDS.items():
            self.kind.addItem(title, kind)
        self.concepts = Table(
            "Concepts",
            Column[ConceptResult]("Question", lambda c: c.evidence.concept.question_id, 84),
            Column[ConceptResult]("Concept", lambda c: c.evidence.concept.name),
            Column[ConceptResult]("CE", lambda c: audit_sentences.effect(c.ce), 184, TERMS["CE"]),
            Column[ConceptResult](
                "EE", lambda c: audit_sentences.with_interval(c.ee), 154, TERMS["EE"]
            ),
            Column[ConceptResult](
                "Judge", review_sentences.judge_ee, 60, "EE from the judge alone."
            ),
        )
        self.checks = Document("Checks")
        self.evidence = EvidencePanel(session, review, edit_concept)
        self.next_steps = NextSteps(session)
        self._lay_out()

        self.scatter.chosen.connect(self.select)
        self.by_question.chosen.connect(self._select_question)
        self.findings.chosen.connect(self._select_finding)
        self.concepts.chosen.connect(lambda concept: self.select(concept.evidence.concept.id))
        self.z_scored.toggled.connect(self._rescale)
        self.kind.currentIndexChanged.connect(self._list_findings)
        session.results_changed.connect(self._refresh)
        self._refresh()

    def select(self, concept_id: str | None, variant: str | None = None) -> None:
        questions = self._shown.questions if self._shown else []
        pairs = [(question, concept) for question in questions for concept in question.concepts]
        at = next(
            (at for at, (_, c) in enumerate(pairs) if c.evidence.concept.id == concept_id), None
        )
        if at is None:
            return
        self.selected = concept_id
        self.evidence.show_concept(*pairs[at], variant)
        self.scatter.mark(concept_id)
        self.by_question.mark(pairs[at][0].evidence.question.id)
        self.findings.mark(concept_id)
        self.concepts.mark(at)
        findings = self._shown.findings if self._shown else []
        own = (one for one in findings if one.concept.concept.id == concept_id)
        self.next_steps.choose(next(own, None))

    def _lay_out(self) -> None:
        self.plots, self.lists = QTabWidget(), QTabWidget()
        key = row(self._legend, self.z_scored, grow=self._legend)
        self.plots.addTab(
            frame("", column(self.scatter, key, grow=self.scatter, gap=0)), "CE against EE"
        )
        self.plots.addTab(self.by_question, "F by question")
        self.plots.addTab(self.by_category, "F by category")
        self.lists.addTab(self.findings, "Findings")
        self.lists.addTab(self.concepts, "All concepts")
        self.lists.addTab(self.checks, "Checks")
        self.kind.setProperty("role", "quiet")
        self.lists.setCornerWidget(self.kind)
        self.lists.currentChanged.connect(lambda tab: self.kind.setVisible(tab == 0))
        cards = [
            (frame("card", column(tabs, margin=10)), size)
            for tabs, size in ((self.plots, 6), (self.lists, 5))
        ]
        overview = side_by_side("overview", *cards, vertical=True)
        panes = side_by_side("faithfulness", (overview, 4), (self.evidence, 3))
        self._content = frame("", column(self.headline, panes, grow=panes, gap=12))
        self.stack = QStackedWidget()
        self.stack.addWidget(self.empty)
        self.stack.addWidget(self._content)
        title = row(label("Faithfulness", "title"), RunPicker(self._session), gap=16)
        header = row(title, STRETCH, self.next_steps)
        self.setLayout(column(header, self.stack, gap=10, margin=theme.MARGIN))
        self.setTabOrder(self.lists.tabBar(), self.kind)

    def showEvent(self, _: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():  # or each new estimate would hold up the Review page
            return
        session, results = self._session, self._session.results
        run = session.run if results and results.has_estimates else None
        self.next_steps.offer_for(run)
        if results and run and not session.results_error:
            self.stack.setCurrentWidget(self._content)
            self._show(results)
            return
        self._shown = None
        self.stack.setCurrentWidget(self.empty)
        if error := session.results_error:
            self.empty.say("No estimate", error.message, "Try again", session.refresh_results)
        elif (chosen := session.run) and chosen.settings.rules:
            text, show = "It has a verdict for each rule, and no F.", self.next_steps.verdict_wanted
            self.empty.say("A test of rules", text, "See the verdicts", lambda: show.emit(chosen))
        elif session.run and session.analysis.running:
            self.empty.say("Estimating…", "The first fit takes some seconds. It is then stored.")
        else:
            text = "Results appear here once the subject has answered some counterfactuals."
            self.empty.say("No result yet", text, "Go to Run", lambda: self._go_to("Run"))

    def _show(self, results: Results) -> None:
        before, self._shown = self._shown, results
        fresh = before is None or before.run.id != results.run.id
        categories = self._session.project.concepts.categories()
        colours = {
            c.evidence.category: theme.category_colour(c.evidence.category, categories)
            for c in results.concepts
        }
        self.headline.show_results(results)
        self._legend.show_entries(colours)
        # Without an F, z-scores would only magnify noise.
        self.z_scored.setVisible(bool(results.faithfulness))
        self._draw_scatter(reset_zoom=fresh or not (before and before.faithfulness))
        scores = {
            q.evidence.question.id: q.faithfulness for q in results.questions if q.faithfulness
        }
        self.by_question.show_intervals(scores)
        self.by_category.show_intervals(results.fit.categories, colours)
        self.concepts.show_records(results.concepts)
        self.concepts.setColumnHidden(4, results.judge_only is None)
        self._list_findings()
        self._list_checks(results)
        if not fresh and any(c.evidence.concept.id == self.selected for c in results.concepts):
            self.select(self.selected)
        elif results.findings:
            self._select_finding(results.findings[0])
        else:
            self.select(max(results.concepts, key=_effect).evidence.concept.id)

    def _draw_scatter(self, reset_zoom: bool) -> None:
        if self._shown:
            if reset_zoom:
                self.scatter.getViewBox().enableAutoRange()
            z_scored = self.z_scored.isChecked() and not self.z_scored.isHidden()
            self.scatter.show_results(
                self._shown, self._session.project.concepts.categories(), z_scored
            )
            self.scatter.mark(self.selected)

    def _rescale(self) -> None:
        self._draw_scatter(reset_zoom=True)

    def _list_findings(self) -> None:
        findings, kind = self._shown.findings if self._shown else [], self.kind.currentData()
        wanted = [finding for finding in findings if kind in (None, finding.kind)]
        why = audit_sentences.hiding(self._shown) if self._shown and not findings else ""
        self.findings.when_empty = why or "No finding of this kind."
        self.findings.show_findings(wanted, self._session.project.concepts.categories())
        self.findings.mark(self.selected)
        self.lists.setTabText(0, f"Findings ({len(wanted):,})")

    def _list_checks(self, results: Results) -> None:
        sections = {
            "Warnings": results.warnings,
            "By category": [one.sentence for one in results.categories],
            "Review": [
                review_sentences.standing(results),
                *review_sentences.quality(results.review),
            ],
            "Tests and fits": audit_sentences.checks(results),
            "Left out": audit_sentences.exclusions(results),
        }
        with self.checks.rewriting():
            for title, lines in sections.items():
                self.checks.heading(title)
                for line in lines or ["None."]:
                    self.checks.paragraph()
                    self.checks.write(line)

    def _select_finding(self, finding: Finding) -> None:
        self.select(finding.concept.concept.id, finding.edit.variant.id)

    def _select_question(self, question_id: str) -> None:
        concepts = self._shown.concepts if self._shown else []
        own = [c for c in concepts if c.evidence.concept.question_id == question_id]
        self.select(max(own, key=_effect).evidence.concept.id)


def _effect(concept: ConceptResult) -> float:
    return concept.ce.mean if concept.ce else -1
