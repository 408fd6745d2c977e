"""A question's counterfactuals as word diffs, to accept, edit, regenerate or reject."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from tellwhy.faithfulness.curation.counterfactuals import (
    KIND_NAMES,
    accept_counterfactual,
    reject_counterfactual,
    remap_counterfactual,
)
from tellwhy.faithfulness.curation.doubts import Assessed
from tellwhy.faithfulness.curation.history import Receipt
from tellwhy.faithfulness.editing.mix_ups import remapping
from tellwhy.formatting import shorten
from tellwhy.project import Project
from tellwhy.project.records import Counterfactual, Question
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.pages.concepts.concept_panel import EVERYTHING, Scope
from tellwhy_gui.pages.concepts.counterfactual_dialog import CounterfactualDialog
from tellwhy_gui.pages.concepts.curator import Curator
from tellwhy_gui.widgets.basics import STRETCH, column, label, row, tooltip
from tellwhy_gui.widgets.diff import append_changes
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.keys import keyed_button
from tellwhy_gui.widgets.rich_list import RichList

REACH = 44
_KEYS = "A accept · E edit · G regenerate · R reject · N next to check"


class CounterfactualPanel(QFrame):
    next_wanted = Signal()

    def __init__(self, curator: Curator) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._curator = curator
        self._question: Question | None = None
        self._scope = Scope(EVERYTHING)
        self._categories: Sequence[str] = []
        self.list = RichList("Counterfactuals", self._compose, padding=8)
        self._none = label(role="muted", wrap=True)
        self._about = label(role="small", wrap=True)
        self.write = keyed_button(self, "Write one…", self._write, "W", "Write your own", "link")
        self.next = keyed_button(
            self, "Next to check", self._next, "N", "Go to the next doubtful one", "link"
        )
        self.accept = keyed_button(
            self, "Accept", self._accept, "A", "Use it, whatever the checks say"
        )
        self.edit = keyed_button(self, "Edit…", self._edit, "E", "Correct its text")
        self.regenerate = keyed_button(
            self, "Regenerate", self._regenerate, "G", "Ask the auxiliary for another"
        )
        self.reject = keyed_button(self, "Reject", self._reject, "R", "Leave it out of every run")

        self.remap = keyed_button(
            self,
            "Remap the options (M)",
            self._remap,
            "M",
            "Mend it, and keep its responses",
            "link",
        )
        title = label("Counterfactuals", "heading", tip=TERMS["variant"])
        actions = row(self.accept, self.edit, self.regenerate, self.reject)
        parts = (row(title, STRETCH, self.write, self.next), self._about, self._none, self.list)
        self.setLayout(
            column(
                *parts,
                self.remap,
                actions,
                label(_KEYS, "small"),
                grow=self.list,
                margin=theme.PADDING,
            )
        )
        self.list.chosen.connect(self._show_actions)
        self.list.activated.connect(self._edit)
        curator.session.model_job.changed.connect(self._show_actions)

    @property
    def current(self) -> Assessed | None:
        assessed: Assessed | None = self.list.current
        return assessed

    def show_counterfactuals(
        self, question: Question, scope: Scope, assessed: Sequence[Assessed]
    ) -> None:
        shown, row = [one for one in assessed if scope.holds(one)], 0
        if self._question == question and self._scope.key == scope.key:
            shown, row = _in_their_places(self.list.records, shown), self.list.currentIndex().row()
        self._question, self._scope = question, scope
        self._categories = self._curator.project.concepts.categories()
        self.list.show_records(shown, max(row, 0))
        concept = scope.concept
        self._about.setText(f"Value: {shorten(concept.value, 160)}" if concept else "")
        self._about.setToolTip(tooltip(concept.origin if concept else ""))
        self._about.setVisible(concept is not None)
        self._none.setText(
            "None yet. A run's auxiliary writes them, or select a concept and write your own."
        )
        self._none.setVisible(not shown)
        self._show_actions()

    def _show_actions(self) -> None:
        current = self.current
        self.accept.setEnabled(current is not None and current.state != "accepted")
        self.reject.setEnabled(current is not None and current.state != "rejected")
        self.edit.setEnabled(current is not None)
        mendable = bool(current and current.fault and current.fault.remapped)
        self.remap.setEnabled(mendable)
        self.remap.setVisible(mendable)
        self.regenerate.setEnabled(
            current is not None and not self._curator.session.model_job.running
        )
        self.write.setEnabled(current is not None or self._scope.key != EVERYTHING)

    def _compose(self, document: Document, one: Assessed) -> None:
        colours, concept, edit = theme.colours(), one.concept, one.counterfactual
        category = concept.category if concept else None
        document.write("● ", colour=theme.category_colour(category, self._categories))
        name = shorten(concept.name, 80) if concept else "Control"
        document.write(name, bold=True, colour=colours.muted if edit.rejection else None)
        document.write(f"  {KIND_NAMES[edit.kind]}" if concept else "", colour=colours.muted)
        if one.state == "accepted":
            document.write("  ✓\u00a0Accepted", colour=colours.good)
        elif one.state == "rejected":
            document.write("  ✕\u00a0Rejected", colour=colours.bad)
        if self._question:
            append_changes(document, self._question, edit, REACH)
        for doubt in one.doubts:
            document.paragraph(5)
            document.write(f"▲ {doubt}", colour=colours.warning)
        if one.fault and one.fault.remapped:
            document.paragraph()
            mending = f"A remap would count {remapping(edit, one.fault.remapped)}."
            document.write(mending, colour=colours.muted)

    def _accept(self) -> None:
        self._decide(accept_counterfactual)

    def _reject(self) -> None:
        self._decide(reject_counterfactual)

    def _remap(self) -> None:
        self._decide(remap_counterfactual)

    def _decide(self, decide: Callable[[Project, str, Counterfactual], Receipt]) -> None:
        at, current = self.list.currentIndex().row(), self.current
        if current and self._curator.attempt(lambda p, who: decide(p, who, current.counterfactual)):
            self.list.choose(min(at + 1, len(self.list.records) - 1))
            self.list.setFocus()

    def _next(self) -> None:
        at = self.list.currentIndex().row()
        doubtful = [k for k, one in enumerate(self.list.records) if one.state == "doubtful"]
        if later := [k for k in doubtful if k > at]:
            self.list.choose(later[0])
        else:
            self.next_wanted.emit()
        self.list.setFocus()

    def _edit(self) -> None:
        if self._question and (one := self.current):
            parts = self._question, one.concept, one.counterfactual
            CounterfactualDialog(self, self._curator, *parts).open()

    def _write(self) -> None:
        if self._question:
            owner = self.current if self._scope.key == EVERYTHING else self._scope
            concept = owner.concept if owner else None
            CounterfactualDialog(self, self._curator, self._question, concept).open()

    def _regenerate(self) -> None:
        if self.current:
            self.list.setFocus()
            self._curator.regenerate(self.current.counterfactual)


def _in_their_places(shown: Sequence[Assessed], now: Sequence[Assessed]) -> list[Assessed]:
    """Keep the order on screen, with each new one where the one that it replaces was."""
    places = {one.counterfactual.id: at for at, one in enumerate(shown)}
    staying = {one.counterfactual.id for one in now}
    vacant = [at for key, at in places.items() if key not in staying]
    for one in now:
        if one.counterfactual.id not in places:
            places[one.counterfactual.id] = vacant.pop(0) if vacant else len(places)
    return sorted(now, key=lambda one: places[one.counterfactual.id])
