"""The dataset's questions, those with doubtful counterfactuals first."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit

from tellwhy.faithfulness.curation.backlog import Backlog
from tellwhy.project.records import Question
from tellwhy.wording import count, shorten
from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import column, label, named
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.rich_list import RichList


class QuestionList(QFrame):
    chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._questions: list[Question] = []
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

    def load(self, questions: list[Question]) -> None:
        self._questions, self.in_use = questions, False

    def refresh(self, backlog: Backlog, concepts: dict[str, int], *, sort: bool) -> None:
        """Without `sort` the order stays, so that the list does not move while it is worked on."""
        self._backlog, self._concepts = backlog, concepts
        if sort:
            self._questions.sort(
                key=lambda q: (q.id not in concepts, q.id in backlog.exclusions, -backlog.of(q.id))
            )
        self._filter(keep_place=self.in_use)

    def choose(self, question_id: str) -> None:
        if all(question.id != question_id for question in self.list.records):
            self.search.clear()
        self.in_use = True
        self.list.choose(self._row_of(question_id))

    def next_doubtful(self) -> Question | None:
        shown, at = list(self.list.records), self.list.currentIndex().row()
        others = shown[at + 1 :] + shown[:at]
        return next((q for q in others if self._backlog and self._backlog.of(q.id)), None)

    def _row_of(self, question_id: str) -> int:
        return next((at for at, q in enumerate(self.list.records) if q.id == question_id), 0)

    def _row_chosen(self) -> None:
        self.in_use = True
        self.chosen.emit()

    def _search(self) -> None:
        self._filter()
        self.chosen.emit()

    def _filter(self, *, keep_place: bool = True) -> None:
        wanted, current = self.search.text().casefold().split(), self.current
        shown = [
            question
            for question in self._questions
            if all(word in f"{question.id} {question.text}".casefold() for word in wanted)
        ]
        row = next((at for at, one in enumerate(shown) if current and one.id == current.id), 0)
        self.list.show_records(shown, row if keep_place else 0)
        total = count(len(self._questions), "question")
        self._shown.setText(f"{len(shown):,} of {total}" if wanted else total)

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
