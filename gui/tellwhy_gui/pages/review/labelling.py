"""The tab for labelling: which explanations to see, the bench, and the effect on F."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QStackedWidget, QWidget

from tellwhy.formatting import number, shorten
from tellwhy.jobs.events import Failed
from tellwhy.operations.outcomes import Finding, Results
from tellwhy.operations.review import FindExplanations
from tellwhy.progress import Count
from tellwhy.project.records import Place
from tellwhy.report.as_text import review as review_sentences
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.filters import RANDOM, VIEWS, Filter
from tellwhy.review.lessons import Lessons
from tellwhy.review.queue import verified_at_random
from tellwhy.review.session import ReviewSession
from tellwhy.settings.review import LABELS_TO_VERIFY
from tellwhy_gui import preferences
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.job_queue import JobQueue
from tellwhy_gui.pages.review.bench import Bench
from tellwhy_gui.pages.review.news import News, changed_findings, verdict_on
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, Bar, column, label, named, row, tooltip
from tellwhy_gui.widgets.notices import EmptyState

_FIRST_WORDS = "Each decision is saved at once. A mention is not a reason."


class Labelling(QWidget):
    def __init__(self, session: Session, go_to: Callable[[str], None]) -> None:
        super().__init__()
        self._session, self._go_to = session, go_to
        self._verifying: str | None = None  # a concept's revision
        self._last: Results | None = None
        self.view = named(QComboBox(), "Explanations to review", 170)
        self.view.addItems([view.title for view in VIEWS])
        self.view.setMaxVisibleItems(len(VIEWS))
        self.view.setToolTip(tooltip(TERMS["random queue"]))
        self.question = named(QComboBox(), "Question")
        self.category = named(QComboBox(), "Category")
        for box in (self.question, self.category):
            box.setFixedWidth(150)
        self.blind = QCheckBox("Blind")
        self.blind.setChecked(preferences.blind_review())
        self.blind.setToolTip(tooltip(TERMS["blind"]))
        self.position = label(role="small")
        self._bar = Bar()
        self._bar.setFixedWidth(110)
        self.score = label(role="heading", tip=TERMS["corrected"])
        self.alone = label(role="small")
        self.feedback = label(wrap=True)
        self.feedback.setFixedHeight(36)
        self.news = label(role="caution", wrap=True)
        self.news.setFixedHeight(36)
        self.bench, self.empty = Bench(), EmptyState()
        self.finding = JobQueue(self)  # of its own, so that a list never waits for a fit
        self.stack = QStackedWidget()
        self.stack.addWidget(self.bench)
        self.stack.addWidget(self.empty)
        choices = self.view, self.question, self.category, self.blind
        tools = row(*choices, STRETCH, self.position, self._bar)
        outcome = row(gap=20)
        for said in (self.feedback, self.news):
            outcome.addWidget(said, 1)
        outcome.addLayout(column(self.score, self.alone, gap=0))
        self.news.hide()
        for text in (self.score, self.alone):
            text.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setLayout(column(tools, self.stack, outcome, grow=self.stack))

        for box in (self.view, self.question, self.category):
            box.activated.connect(self._choose_by_hand)
        self.blind.toggled.connect(self._set_blind)
        self.bench.moved.connect(self._show_place)
        self.bench.said.connect(self.say)
        self.bench.stored.connect(session.notify_reviewed)
        session.results_changed.connect(self._show_result)
        session.closing.connect(self.finding.close)
        self.finding.failed.connect(self._show_failure)

    def open(self, explanations: RunExplanations, reviewer: str) -> None:
        """The same reviewer on the same run keeps their place."""
        reviewing = self.bench.reviewing
        if results := self._session.results:
            explanations.lessons = results.lessons
        self.bench.categories = explanations.project.concepts.categories()
        same = (
            reviewing
            and reviewing.explanations.project is explanations.project
            and reviewing.explanations.run.id == explanations.run.id
        )
        before = reviewing and reviewing.item and reviewing.item.place
        if not same:
            self.say(_FIRST_WORDS)
            self._tell(News())
            self._verifying = None
        _fill(self.question, "All questions", list(explanations.questions))
        _fill(
            self.category,
            "All categories",
            explanations.project.concepts.categories(
                explanations.run.settings.dataset, explanations.run.concept_set
            ),
        )
        if (
            reviewing
            and same
            and reviewing.reviewer == reviewer
            and reviewing.wanted == self._wanted()
        ):
            reviewing.switch_to(explanations)
            self._find(reviewing)
            self.bench.show_item(fresh=not reviewing.item or reviewing.item.place != before)
            self._show_place()
        else:
            self.bench.reviewing = ReviewSession(
                explanations, reviewer, blind=self.blind.isChecked(), defers=True
            )
            self._choose()
        self._show_result()

    def close_review(self) -> None:
        self.bench.reviewing = None
        self.view.setCurrentIndex(0)

    def verify(self, finding: Finding) -> None:
        concept = finding.concept.concept
        self._tell(News())
        self.show_view(RANDOM.title, concept.question_id, concept.revision_id)
        self.say(
            f"Label “{shorten(concept.name, 60)}” in {LABELS_TO_VERIFY} explanations drawn by lot."
        )

    def show_view(
        self, title: str, question: str | None = None, verifying: str | None = None
    ) -> None:
        self._verifying = verifying
        self.view.setCurrentText(title)
        self.question.setCurrentIndex(max(self.question.findData(question), 0))
        self.category.setCurrentIndex(0)
        self._choose()

    def say(self, text: str, notable: bool = False) -> None:
        self.feedback.setText(text)
        self.feedback.setProperty("role", "caution" if notable else "small")
        self.feedback.style().polish(self.feedback)

    def take_keys(self) -> None:
        (self.bench if self.stack.currentWidget() is self.bench else self).setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        """Whoever comes back after a whole verification wants the whole queue again."""
        ended = self.bench.reviewing and not self.bench.reviewing.is_verifying
        if self._verifying and ended and not event.spontaneous():
            self._verifying = None
            self.question.setCurrentIndex(0)
            self.say(_FIRST_WORDS)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Past the last item, back and undo still work."""
        at_end = self.stack.currentWidget() is self.empty
        if at_end and event.key() in (Qt.Key.Key_U, Qt.Key.Key_Left, Qt.Key.Key_Backspace):
            self.bench.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _wanted(self) -> Filter:
        return Filter(self.question.currentData(), self.category.currentData(), self._verifying)

    def _choose_by_hand(self) -> None:
        self._verifying = None
        self._choose()

    def _choose(self) -> None:
        if self.bench.reviewing:
            self.bench.reviewing.show(VIEWS[self.view.currentIndex()], self._wanted())
            self._find(self.bench.reviewing)
            self.bench.show_item()
            self._show_place()
            self.take_keys()

    def _find(self, reviewing: ReviewSession) -> None:
        """Have a worker find a list that takes long."""

        def request() -> FindExplanations:
            explanations, view = reviewing.explanations, reviewing.view
            path, run = explanations.project.path, explanations.run.name
            return FindExplanations(path, run, view.title, reviewing.wanted, reviewing.reviewer)

        def show(found: list[Place]) -> None:
            if reviewing is self.bench.reviewing and request() == asked:
                was_empty = reviewing.item is None
                reviewing.receive(found)
                self.bench.show_item(fresh=was_empty)
                self._show_place()

        if reviewing.waiting:
            asked = request()
            self.finding.compute("list", asked, show)

    def _show_failure(self, failure: Failed) -> None:
        self.empty.say("The list could not be made", failure.for_window, "Try again", self._choose)

    def _set_blind(self, blind: bool) -> None:
        preferences.set_blind_review(blind)
        if self.bench.reviewing:
            self.bench.reviewing.set_blind(blind)
            self.bench.show_item(fresh=False)
            self.take_keys()

    def _show_place(self) -> None:
        if not (reviewing := self.bench.reviewing):
            return
        self.blind.setEnabled(reviewing.view.blind)
        shown = self.bench if reviewing.item else self.empty
        if reviewing.item is None and reviewing.waiting:
            self.empty.say("Finding the explanations…", "This reads every label of the run.")
        elif reviewing.item is None and reviewing.wanted.concept:
            self._show_verified(reviewing.wanted.concept)
        elif reviewing.item is None:
            self._show_end(reviewing)
        if shown is not self.stack.currentWidget():
            self.stack.setCurrentWidget(shown)
            self.take_keys()
        if reviewing.position:
            at, size = reviewing.position
            self.position.setText(f"{min(at, size):,} of {size:,}")
            self._bar.show_count(Count(at - 1, size))
            return
        done, results = verified_at_random(reviewing.explanations).total(), self._session.results
        goal = (
            max(results.review.random + results.label_budget.explanations, done)
            if results
            else done
        )
        text = f"{done:,} verified"
        if results and goal:
            text += f" · about {goal - done:,} more worth giving" if goal > done else " · enough"
        self.position.setText(text)
        self._bar.show_count(Count(done, goal))

    def _show_end(self, reviewing: ReviewSession) -> None:
        went_through = reviewing.position and reviewing.position[1]
        text = "That was the last of this list." if went_through else reviewing.view.when_empty
        narrowed = reviewing.wanted != Filter()
        if narrowed:
            text += " Others may lie outside the chosen question or category."
        if reviewing.view is RANDOM and not narrowed:
            self.empty.say("Nothing left", text)
        else:
            self.empty.say(
                "Nothing left", text, "Go to the random queue", lambda: self.show_view(RANDOM.title)
            )

    def _show_verified(self, revision: str) -> None:
        results = self._session.results
        if results is None or self._session.estimating:
            title, text = "Checking the finding…", "Your labels are saved."
        else:
            title, text = verdict_on(results, revision)
        self.empty.say(title, text, "Back to the findings", lambda: self._go_to("Faithfulness"))

    def _tell(self, news: News) -> None:
        self.news.setText(news.text)
        self.news.setToolTip(tooltip(news.details))
        self.news.setVisible(bool(news.text))

    def _tell_of_findings(self) -> None:
        """Not in the midst of a verification, whose other labels it would sway."""
        reviewing, results = self.bench.reviewing, self._session.results
        if reviewing and reviewing.is_verifying:
            return
        before, self._last = self._last, results
        # While an audit runs, its new responses change the findings too.
        ours = self.isVisible() and not self._session.watching
        if ours and before and results and before.run == results.run:
            news = changed_findings(before, results)
            if news:
                self._tell(news)

    def _show_result(self) -> None:
        results = self._session.results
        if reviewing := self.bench.reviewing:
            reviewing.explanations.lessons = results.lessons if results else Lessons()
        self._tell_of_findings()
        score = results and results.faithfulness
        interval = (
            f"F = {number(score.mean)} ({number(score.low)} to {number(score.high)})"
            if score
            else ""
        )
        self.score.setText(interval or ("No F" if results else ""))
        alone = review_sentences.judge_alone(results) if results else ""
        if score and not alone:
            alone = "From the judge alone, so far"
        self.alone.setText(alone)
        self.position.setToolTip(tooltip(review_sentences.advice(results) if results else ""))
        self._show_place()


def _fill(box: QComboBox, every: str, names: list[str]) -> None:
    if [box.itemData(at) for at in range(box.count())] == [None, *names]:
        return
    chosen = box.currentData()
    box.clear()
    box.addItem(every, None)
    for name in names:
        box.addItem(shorten(name, 40), name)
    box.setCurrentIndex(max(box.findData(chosen), 0))
