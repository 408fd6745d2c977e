"""The search field and the filters above the responses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from tellwhy.formatting import capitalised, letter, shorten
from tellwhy.project import Project
from tellwhy.settings.responses import ANSWERS, LABELS, VARIANTS, ResponseFilters
from tellwhy_gui.widgets.basics import button, compact, named, row, tooltip

_ALL = {
    "run": "All runs",
    "category": "Any category",
    "variant": "Any variant",
    "answer": "Any answer",
    "label": "Any label",
}


class FilterBar(QWidget):
    """`search` and the run's box are placed by the browser, beside its title."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._project: Project | None = None
        self._narrowed = ResponseFilters()
        self.search = QLineEdit(placeholderText="Search the responses and their thinking")
        self.search.setClearButtonEnabled(True)
        named(self.search, "Search the responses")
        self.boxes = {name: compact(named(QComboBox(), capitalised(name), 130)) for name in _ALL}
        self.boxes["label"].setToolTip(tooltip("Of the chosen concept or category, or of any."))
        self.scope = button("", self._widen)
        self.scope.setToolTip(tooltip("Show every question again."))
        self.clear = button("Clear", self._clear, "link")

        layout = row(self.scope)
        for name in ("category", "variant", "answer", "label"):
            layout.addWidget(self.boxes[name], 1)
        layout.addWidget(self.clear)
        self.setLayout(layout)
        self.search.textChanged.connect(lambda _: self.changed.emit())
        for box in self.boxes.values():
            box.activated.connect(lambda _: self.changed.emit())

    @property
    def filters(self) -> ResponseFilters:
        chosen = {name: str(box.currentData() or "") for name, box in self.boxes.items()}
        return replace(self._narrowed, search=self.search.text().strip(), **chosen)

    def show_filters(self, project: Project, filters: ResponseFilters) -> None:
        """Without announcing them."""
        self._project, self._narrowed = project, filters
        runs = project.runs.all()
        asked = (
            [filters.question]
            if filters.question
            else [r.question_ids[0] for r in runs if r.question_ids]
        )
        choices = max((one.choices for one in project.questions.get(asked)), key=len, default=())
        categories = project.concepts.categories()
        offered: dict[str, Mapping[str, str]] = {
            "run": {run.name: run.name for run in runs},
            "category": {name: capitalised(name) for name in categories},
            "variant": VARIANTS,
            "answer": {**ANSWERS, **_letters(choices, named=bool(filters.question))},
            "label": LABELS,
        }
        for name, box in self.boxes.items():
            value = getattr(filters, name)
            unlisted = (
                {}
                if value in offered[name]
                else {value: "This edit" if name == "variant" else value}
            )
            box.clear()
            for key, text in {**unlisted, "": _ALL[name], **offered[name]}.items():
                box.addItem(text, key)
            box.setCurrentIndex(box.findData(value))

        scope = [f"Question {shorten(filters.question, 18)}"] if filters.question else []
        scope += [shorten(filters.concept, 30)] if filters.concept else []
        self.scope.setText(f"{' · '.join(scope)}  ✕".replace("&", "&&"))
        self.scope.setVisible(bool(scope))
        self.boxes["category"].setVisible(not filters.concept)
        self.search.blockSignals(True)
        self.search.setText(filters.search)
        self.search.blockSignals(False)

    def change(self, filters: ResponseFilters) -> None:
        if self._project:
            self.show_filters(self._project, filters)
            self.changed.emit()

    def _widen(self) -> None:
        now = self.filters
        variant = now.variant if now.variant in VARIANTS else ""
        self.change(replace(now, question="", concept="", variant=variant))

    def _clear(self) -> None:
        self.change(ResponseFilters(run=self.filters.run))


def _letters(choices: Sequence[str], named: bool) -> dict[str, str]:
    return {
        letter(at): f"({letter(at)}) {shorten(choice, 40)}" if named else f"Option {letter(at)}"
        for at, choice in enumerate(choices)
    }
