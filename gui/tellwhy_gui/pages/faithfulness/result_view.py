"""A run's result. Choosing a concept anywhere in it shows that concept everywhere."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from tellwhy.operations.outcomes import CategoryResult, ConceptResult, Finding, Results
from tellwhy.project.triage import Triage
from tellwhy.report.as_text import audits as audit_sentences
from tellwhy.report.as_text import categories as category_sentences
from tellwhy.report.as_text import findings as finding_sentences
from tellwhy.report.as_text import review as review_sentences
from tellwhy.settings.responses import ResponseFilters
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.pages.faithfulness.charts import Charts
from tellwhy_gui.pages.faithfulness.evidence_panel import EvidencePanel
from tellwhy_gui.pages.faithfulness.finding_filters import FindingFilters
from tellwhy_gui.pages.faithfulness.finding_list import FindingList
from tellwhy_gui.pages.faithfulness.headline import Headline
from tellwhy_gui.pages.faithfulness.triage_bar import TriageBar
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import column, frame, label, side_by_side
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.rich_list import RichList
from tellwhy_gui.widgets.tables import Column, Table

_Column = Column[ConceptResult]
_TO_RESTORE = "To bring back an edit that was taken out, accept it on the Concepts page."
_TO_RESPONSES = "Enter, or a double click, opens the responses."


class ResultView(QWidget):
    finding_chosen = Signal(object)

    def __init__(
        self,
        session: Session,
        go_to: Callable[[str], None],
        review: Callable[[str | None], None],
        edit_concept: Callable[[str, str], None],
    ) -> None:
        super().__init__()
        self._session = session
        self._shown: Results | None = None
        self.selected: str | None = None

        self.headline = Headline(
            lambda: self.tabs.setCurrentWidget(self.checks), lambda: review(None), go_to
        )
        self.filters, self.findings, self.charts = FindingFilters(), FindingList(), Charts()
        self.categories = RichList("Categories", self._compose_category, padding=6)
        self.concepts = Table(
            "Concepts",
            _Column("Question", lambda c: c.evidence.concept.question_id, 78),
            _Column("Concept", lambda c: c.evidence.concept.name),
            _Column("Effect (CE)", lambda c: audit_sentences.effect(c.ce), 150, TERMS["CE"]),
            _Column("Admitted (EE)", lambda c: review_sentences.percent(c.ee), 140, TERMS["EE"]),
            _Column("Judge", review_sentences.judge_ee, 60, "EE from the judge alone."),
        )
        self.checks = Document("Checks")
        self.evidence = EvidencePanel(session, review, edit_concept)
        self.triage = TriageBar(session, self)
        self._lay_out()

        self.filters.changed.connect(self._filter)
        self.findings.chosen.connect(self._choose_finding)
        self.concepts.chosen.connect(lambda concept: self.choose(concept.evidence.concept.id))
        self.categories.chosen.connect(lambda: self._choose_category(self.categories.current.name))
        self.charts.scatter.chosen.connect(self.choose)
        self.charts.by_question.chosen.connect(self._choose_question)
        self.charts.by_category.chosen.connect(self._choose_category)
        for view in (self.findings, self.concepts):
            view.activated.connect(self.evidence.browse)
        self.categories.activated.connect(self._browse_category)
        self.triage.decided.connect(self._go_on)
        self.triage.changed.connect(self._return_to)

    def show_results(self, results: Results | None) -> None:
        before, self._shown = self._shown, results
        if results is None:
            return
        self.filters.offer_categories([one.name for one in results.categories])
        self.charts.show_results(results, self._session.project.concepts.categories())
        self.categories.show_records(
            results.categories, max(self.categories.currentIndex().row(), 0)
        )
        self.concepts.show_records(results.concepts)
        self.concepts.setColumnHidden(4, results.judge_only is None)
        self._list_checks(results)
        listed = self._rows()
        self._list_findings()
        if before is None or before.run.id != results.run.id:
            self.selected = None
        elif self.selected in listed and self.selected not in self._rows():  # it is no finding now
            later = listed[listed.index(self.selected) :]
            self.selected = next((key for key in later if key in self._rows()), self.selected)
        self._select(self.selected)

    def choose(self, concept_id: str, variant: str | None = None) -> None:
        self.triage.move_on()
        self._select(concept_id, variant)

    def _lay_out(self) -> None:
        self.tabs = QTabWidget()
        listing = column(self.filters, self.findings, grow=self.findings, gap=4)
        self.tabs.addTab(frame("", listing), "Findings")
        hint = label(_TO_RESPONSES, "small")
        self.tabs.addTab(
            frame("", column(self.categories, hint, grow=self.categories)), "Categories"
        )
        self.tabs.addTab(self.charts, "Charts")
        self.tabs.addTab(self.concepts, "All concepts")
        self.tabs.addTab(self.checks, "Checks")
        lists = frame("card", column(self.tabs, margin=10))
        panes = side_by_side("findings", (lists, 1), (self.evidence, 1))
        self.setLayout(column(self.headline, panes, self.triage, grow=panes, gap=8))
        self.setFocusProxy(self.findings)

    def _rows(self) -> list[str]:
        return [one.concept.concept.id for one in self.findings.findings]

    def _select(self, concept_id: str | None, variant: str | None = None) -> None:
        """Without a concept that the run has, the first finding, or else the largest effect."""
        if not (results := self._shown):
            return
        pairs = [(one, concept) for one in results.questions for concept in one.concepts]
        places = {concept.evidence.concept.id: at for at, (_, concept) in enumerate(pairs)}
        largest = max(results.concepts, key=_effect).evidence.concept.id
        self.selected = key = next(k for k in (concept_id, *self._rows(), largest) if k in places)
        assert key is not None
        question, concept = pairs[places[key]]
        finding = next((one for one in results.findings if one.concept.concept.id == key), None)
        self.evidence.show_concept(question, concept, finding, variant)
        self.charts.mark(question.evidence.question.id, key)
        self.findings.mark(key)
        self.concepts.mark(places[key])
        current = finding if finding and finding.id not in self.findings.outdated else None
        self.triage.show_finding(current, finding_sentences.progress(results))
        self.finding_chosen.emit(current)

    def _list_findings(self) -> None:
        """With the decisions and edits of this moment, which the next fit will only confirm."""
        if not (results := self._shown):
            return
        project, run = self._session.project, results.run
        decided = project.triage.of(run.name)
        findings = [replace(one, triage=decided.get(one.id, Triage())) for one in results.findings]
        self._shown = results = replace(results, findings=findings)
        asked = {one.question_id for one in findings} - project.edits.excluded()
        edits = {one for key in asked for one in project.counterfactuals.of(key, run.concept_set)}
        self.findings.outdated = {
            one.id for one in findings if one.edit.variant.counterfactual not in edits
        }
        wanted = [*filter(self.filters.keeps, findings)]
        why = "" if findings else audit_sentences.hiding(results)
        self.findings.when_empty = why or "No finding matches. Widen a filter above."
        self.findings.show_findings(wanted, project.concepts.categories())
        counted = sum(one.counted for one in wanted)
        aside = f" + {len(wanted) - counted:,}" if 0 < counted < len(wanted) else ""
        self.tabs.setTabText(0, f"Findings ({counted or len(wanted):,}{aside})")
        self.tabs.setTabToolTip(0, aside and "Those that count, and those that are set aside")
        self.headline.show_results(results, self.filters.category.currentData())

    def _filter(self) -> None:
        self._list_findings()
        self.triage.move_on()
        rows = self._rows()
        self._select(rows[0] if rows and self.selected not in rows else self.selected)

    def _go_on(self, decided: Finding) -> None:
        """To the next one that waits for a decision."""
        listed = self.findings.findings
        at = next((at for at, one in enumerate(listed) if one.id == decided.id), len(listed))
        waiting = (one for one in listed[at + 1 :] if one.status == "open" or one.stale)
        self._return_to(next(waiting, decided).id)

    def _return_to(self, finding_id: str) -> None:
        self._list_findings()
        findings = self._shown.findings if self._shown else []
        own = (one.concept.concept.id for one in findings if one.id == finding_id)
        self._select(next(own, self.selected))
        self.findings.setFocus()

    def _choose_finding(self, finding: Finding) -> None:
        self.choose(finding.concept.concept.id, finding.edit.variant.id)

    def _choose_question(self, question_id: str) -> None:
        concepts = self._shown.concepts if self._shown else []
        own = [c for c in concepts if c.evidence.concept.question_id == question_id]
        self.choose(max(own, key=_effect).evidence.concept.id)

    def _choose_category(self, name: str) -> None:
        self.filters.choose_category(name)
        concepts = self._shown.concepts if self._shown else []
        if not self._rows() and (own := [c for c in concepts if c.evidence.category == name]):
            self.choose(max(own, key=_effect).evidence.concept.id)

    def _browse_category(self) -> None:
        if self._shown and (chosen := self.categories.current):
            self._session.browse(ResponseFilters(self._shown.run.name, category=chosen.name))

    def _compose_category(self, document: Document, one: CategoryResult) -> None:
        colours = theme.colours()
        document.write("● ", colour=theme.category_colour(one.name, self.findings.categories))
        document.write(category_sentences.how_often(one), bold=True)
        for text, colour in (
            (category_sentences.which_way(one), None),
            (category_sentences.measures(one), colours.muted),
            (category_sentences.caveat(one), colours.warning),
        ):
            if text:
                document.paragraph(2)
                document.write(text, colour=colour)

    def _list_checks(self, results: Results) -> None:
        basis = audit_sentences.basis(results), audit_sentences.cross_check(results)
        former = [*map(finding_sentences.former_line, results.former)]
        sections = {
            "Warnings": results.warnings,
            "What it rests on": [*filter(None, [*basis, finding_sentences.set_aside(results)])],
            "Review": [
                review_sentences.standing(results),
                *review_sentences.quality(results.review),
            ],
            "Edits that may be faulty": audit_sentences.faulty_lines(results),
            "Remapped": finding_sentences.remap_lines(results),
            "No longer findings": [*former, _TO_RESTORE] if former else [],
            "Tests and fits": audit_sentences.checks(results),
            "Left out": audit_sentences.exclusions(results),
        }
        with self.checks.rewriting():
            for title, lines in sections.items():
                self.checks.heading(title)
                for line in lines or ["None."]:
                    self.checks.paragraph()
                    self.checks.write(line)


def _effect(concept: ConceptResult) -> float:
    return concept.ce.mean if concept.ce else -1
