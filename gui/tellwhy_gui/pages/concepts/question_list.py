"""The dataset's questions, those with doubtful counterfactuals first."""

from itertools import chain

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit

from tellwhy.faithfulness.curation.backlog import Backlog
from tellwhy.formatting import count, shorten
from tellwhy.project.questions import PagedQuestions, QuestionStore
from tellwhy.project.records import Question
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import column, label, named
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.rich_list import RichList


class QuestionList(QFrame):
    chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._source: tuple[QuestionStore, str] | None = None
        self._order: list[str] = []
        self._ids: list[str] = []  # of those shown
        self._concepts: dict[str, int] = {}
        self._backlog: Backlog | None = None
        self.in_use = False
        """Whether the user has chosen or edited a question, which a new order must then keep."""
        self.search = QLineEdit(placeholderText="Search questions", clearButtonEnabled=True)
        self.list = RichList("Questions", self._compose, padding=6, wrap=False)
        self._shown = label(role="small")
        parts = (named(self.search, "Search questions"), self.list, self._shown)
        self.setLayout(column(*parts, margin=10))
        self.search.textChanged.connect(self._search)
        self.list.chosen.connect(self._row_chosen)

    @property
    def current(self) -> Question | None:
        question: Question | None = self.list.current
        return question

    def load(self, store: QuestionStore, dataset: str) -> None:
        self._source, self._order, self.in_use = (store, dataset), store.search(dataset), False

    def forget(self) -> None:
        self._source, self._order, self._ids = None, [], []
        self.list.show_records([], 0)

    def refresh(self, backlog: Backlog, concepts: dict[str, int], *, sort: bool) -> None:
        """Without `sort` the order stays, so that the list does not move while it is worked on."""
        self._backlog, self._concepts = backlog, concepts
        if sort:
            begun = concepts.keys() | backlog.exclusions.keys()
            first = [key for key in self._order if key in concepts]
            first.sort(key=lambda key: (key in backlog.exclusions, -backlog.of(key)))
            last = [key for key in backlog.exclusions if key not in concepts and key in self._order]
            self._order = [*first, *(key for key in self._order if key not in begun), *last]
        self._filter(keep_place=self.in_use)

    def choose(self, question_id: str) -> None:
        if question_id not in self._ids:
            self.search.clear()
        self.in_use = True
        self.list.choose(self._row_of(question_id))

    def next_doubtful(self) -> Question | None:
        at, backlog = self.list.currentIndex().row(), self._backlog
        rows = chain(range(at + 1, len(self._ids)), range(at))
        doubtful = (row for row in rows if backlog and backlog.of(self._ids[row]))
        return next((self.list.records[row] for row in doubtful), None)

    def _row_of(self, question_id: str) -> int:
        return self._ids.index(question_id) if question_id in self._ids else 0

    def _row_chosen(self) -> None:
        self.in_use = True
        self.chosen.emit()

    def _search(self) -> None:
        self._filter()
        self.chosen.emit()

    def _filter(self, *, keep_place: bool = True) -> None:
        if self._source is None:
            return
        store, dataset = self._source
        words, current = self.search.text().split(), self.current
        found = set(store.search(dataset, words)) if words else None
        self._ids = self._order if found is None else [key for key in self._order if key in found]
        row = self._row_of(current.id) if current and keep_place else 0
        self.list.show_records(PagedQuestions(store, self._ids), row)
        total = count(len(self._order), "question")
        self._shown.setText(f"{len(self._ids):,} of {total}" if words else total)

    def _compose(self, document: Document, question: Question) -> None:
        colours, backlog = theme.colours(), self._backlog
        excluded = backlog is not None and question.id in backlog.exclusions
        document.write(shorten(question.id, 60), bold=True, struck=excluded)
        document.paragraph(1)
        document.write(shorten(question.text, 90), colour=colours.muted)
        document.paragraph(1)
        concepts = self._concepts.get(question.id, 0)
        state = count(concepts, "concept") if concepts else "No concepts yet"
        document.write("Excluded" if excluded else state, colour=colours.muted)
        if doubtful := backlog and backlog.of(question.id):
            document.write("  ")
            document.write(
                f" {doubtful} to check ", colour=colours.warning, ground=colours.warning_ground
            )
