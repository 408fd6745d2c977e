"""Merging and renaming the categories of a dataset."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QTableView, QWidget

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.curation.categories import (
    Category,
    Merge,
    list_categories,
    merge_categories,
    suggest_merges,
)
from tellwhy_gui import theme
from tellwhy_gui.pages.concepts.curator import Curator
from tellwhy_gui.widgets.basics import STRETCH, button, card, column, label, named, row
from tellwhy_gui.widgets.notices import Banner
from tellwhy_gui.widgets.tables import Column, Table

_WHY = (
    "Effects are pooled by category, so a few broad ones give steadier estimates than many narrow "
    "ones. Merging makes nothing stale, and can be undone."
)


class CategoryDialog(QDialog):
    def __init__(self, parent: QWidget, curator: Curator, dataset: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Categories of {dataset}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._curator, self._dataset = curator, dataset
        self.table = Table(
            "Categories",
            Column[Category]("Category", lambda one: one.name, 190),
            Column[Category]("Concepts", lambda one: f"{one.size:,}", 84),
            Column[Category]("Such as", lambda one: "; ".join(one.names[:8])),
        )
        self.table.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self.target = named(QComboBox(editable=True), "Category to merge into", 220)
        self.merge = button("Merge", self._merge_selected, "primary")
        self.suggestions = Table(
            "Suggested merges",
            Column[Merge]("Merge", lambda one: one.source, 190),
            Column[Merge]("Into", lambda one: one.target, 190),
            Column[Merge]("Why", lambda one: one.reason),
        )
        self.take = button("Merge as suggested", self._merge_suggested)
        self._none = label("No two categories look alike.", "muted")
        self._error = Banner("error")

        hint = label("Select one to rename, or several to merge, as", "muted")
        listing = card(self.table, row(hint, STRETCH, self.target, self.merge))
        heading = row(label("Suggested merges", "heading"), STRETCH, self._none, self.take)
        self.suggestions.setFixedHeight(128)
        parts = (label(self.windowTitle(), "lead"), label(_WHY, "muted", wrap=True), listing)
        closing = row(STRETCH, button("Close", self.accept))
        rest = (card(heading, self.suggestions), self._error, closing)
        self.setLayout(column(*parts, *rest, grow=listing, gap=12, margin=theme.MARGIN))
        self.resize(780, 620)

        self.table.selectionModel().selectionChanged.connect(self._show_selection)
        self.suggestions.activated.connect(self._merge_suggested)
        self._load()

    def _selected(self) -> list[str]:
        rows = sorted(index.row() for index in self.table.selectionModel().selectedRows())
        return [self.table.records[at].name for at in rows]

    def _load(self) -> None:
        categories = list_categories(self._curator.project, self._dataset)
        merges = suggest_merges(categories)
        self.target.clear()
        self.target.addItems([one.name for one in categories])
        for table, records in ((self.table, categories), (self.suggestions, merges)):
            table.show_records(records)
            table.selectRow(0)
        for part in (self.suggestions, self.take):
            part.setVisible(bool(merges))
        self._none.setVisible(not merges)
        self._show_selection()

    def _show_selection(self) -> None:
        selected = self._selected()
        self.merge.setEnabled(bool(selected))
        self.merge.setText("Merge" if selected[1:] else "Rename")
        self.target.setEditText(selected[0] if selected else "")

    def _merge_selected(self) -> None:
        self._merge(self._selected(), self.target.currentText())

    def _merge_suggested(self) -> None:
        chosen = self.suggestions.records[max(self.suggestions.currentIndex().row(), 0)]
        self._merge([chosen.source], chosen.target)

    def _merge(self, sources: list[str], target: str) -> None:
        self._error.say("")
        try:
            self._curator.make(
                lambda project, author: merge_categories(
                    project, author, self._dataset, sources, target
                )
            )
        except TellwhyError as error:
            self._error.say(error.in_window)
        self._load()
