"""The tab that scores the judges against people, and the reviewers against each other."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from tellwhy.formatting import count
from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.operations.outcomes import Agreement, ReviewerPair, ReviewSummary
from tellwhy.operations.review import AddSecondJudge, Judged, PromoteJudge
from tellwhy.project.records import Run
from tellwhy.report.as_text import review as review_sentences
from tellwhy.report.as_text.audits import failure_lines, with_interval
from tellwhy.report.as_text.review import percent
from tellwhy.review.filters import SECOND_OPINION, TO_SETTLE
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.session import Session
from tellwhy_gui.starting import check_then
from tellwhy_gui.widgets.basics import STRETCH, button, card, column, label, named, row
from tellwhy_gui.widgets.model_field import judge_field
from tellwhy_gui.widgets.notices import Banner
from tellwhy_gui.widgets.tables import Column, Table


@dataclass(frozen=True)
class _Score:
    title: str
    score: Agreement


class Quality(QWidget):
    def __init__(self, session: Session, show_view: Callable[[str], None]) -> None:
        super().__init__()
        self._session = session
        self.error, self.warning = Banner("error"), Banner("warning")
        self.scores = Table(
            "Judges against people",
            Column[_Score]("Judge and category", lambda s: s.title),
            Column[_Score]("Labels", lambda s: f"{s.score.labels:,}", 62),
            Column[_Score]("Accuracy", lambda s: percent(s.score.accuracy), 152, TERMS["accuracy"]),
            Column[_Score]("Constant", lambda s: f"{s.score.constant:.0%}", 76, TERMS["constant"]),
            Column[_Score](
                "Precision", lambda s: percent(s.score.precision), 152, TERMS["precision"]
            ),
            Column[_Score]("Recall", lambda s: percent(s.score.recall), 152, TERMS["recall"]),
            Column[_Score]("Kappa", lambda s: with_interval(s.score.kappa), 164, TERMS["kappa"]),
        )
        self.pairs = Table(
            "Reviewers against each other",
            Column[ReviewerPair]("Reviewers", lambda p: f"{p.first} and {p.second}"),
            Column[ReviewerPair]("Agreement", lambda p: percent(p.agreement.accuracy), 152),
            Column[ReviewerPair](
                "Kappa", lambda p: with_interval(p.agreement.kappa), 160, TERMS["kappa"]
            ),
        )
        self.pairs.setFixedHeight(88)
        self._basis, self._people, self._between = (
            label(role="small", wrap=True) for _ in range(3)
        )
        self.settle = button("", lambda: show_view(TO_SETTLE.title), "link")
        second = button("Give a second opinion", lambda: show_view(SECOND_OPINION.title), "link")
        self.judge = judge_field("Second judge", "words, owner/repo or a file")
        self.reviewed_only = QCheckBox("Only reviewed explanations, which is quicker")
        self.reviewed_only.setChecked(True)
        self.start = button("Label", self._add_judge)
        self.seconds = named(QComboBox(), "Judge to use")
        self.seconds.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.use = button("Make it the judge", self._use_judge)

        judges = card(
            label("Judges against people", "lead"), self._basis, self.scores, grow=self.scores
        )
        people = row(label("Reviewers", "lead"), STRETCH, self.settle, second)
        lower = row(gap=12)
        lower.addWidget(card(people, self._people, self.pairs, STRETCH), 1)
        asking = row(self.reviewed_only, STRETCH, self.start)
        using = row(self.seconds, self.use, grow=self.seconds)
        parts = label("A second judge", "lead"), self.judge, asking, using, self._between
        lower.addWidget(card(*parts, STRETCH), 1)
        self.setLayout(column(self.error, self.warning, judges, lower, grow=judges, gap=12))
        session.results_changed.connect(self._refresh)
        session.model_job.changed.connect(self._enable)

    def _refresh(self) -> None:
        results = self._session.results
        if results is None:
            self.scores.show_records([])
            self.pairs.show_records([])
            self.warning.say("")
            return
        review = results.review
        self.warning.say("\n".join(review.warnings))
        self.scores.show_records(_scores(review))
        self._basis.setText(
            f"{review_sentences.tally(review)}. Only the random ones score a judge, with 90% "
            f"intervals. {review_sentences.advice(results)}"
        )
        names = (f"{name}: {count(size, 'explanation')}" for name, size in review.reviewers.items())
        people = " · ".join(names) or "Nobody has given a label"
        if not review.pairs:
            people += ". Agreement needs two people to label the same ones."
        self._people.setText(people)
        self.pairs.show_records(review.pairs)
        self.pairs.setVisible(bool(review.pairs))
        self.settle.setText(f"Settle {count(review.disputed, 'label')}")
        self.settle.setVisible(review.disputed > 0)
        seconds = [judge for judge in review.judges if not judge.main]
        chosen = self.seconds.currentText()
        self.seconds.clear()
        self.seconds.addItems([judge.name for judge in seconds])
        self.seconds.setCurrentText(chosen)
        self._between.setText("\n".join(review_sentences.between_judges(review)))
        for part in (self.seconds, self.use, self._between):
            part.setVisible(bool(seconds))

    def _enable(self) -> None:
        for control in (self.start, self.use):
            control.setEnabled(not self._session.model_job.running)

    def _add_judge(self) -> None:
        session, name = self._session, self.judge.name
        self.error.say("" if name else "Choose the second judge first.")
        if name and session.run:
            path, only = session.project.path, self.reviewed_only.isChecked()
            adding = AddSecondJudge(path, session.run.name, name, only, loader=session.loader)
            check_then(self, session, adding, self.error, self._label)

    def _label(self, adding: AddSecondJudge) -> None:
        self._session.model_job.start(adding, self._judged)

    def _judged(self, outcome: Outcome[Judged]) -> None:
        if isinstance(outcome, Failed):
            self.error.say(outcome.for_window, outcome.details)
        elif isinstance(outcome, Finished):
            self.error.say("\n".join(failure_lines(outcome.result.failed)[:3]))
        self._session.notify_data_changed()

    def _use_judge(self) -> None:
        session = self._session
        self.error.say("")
        if session.run:
            promoting = PromoteJudge(
                session.project.path, session.run.name, self.seconds.currentText()
            )
            session.model_job.start(promoting, self._promoted)

    def _promoted(self, outcome: Outcome[Run]) -> None:
        if isinstance(outcome, Failed):
            self.error.say(outcome.for_window, outcome.details)
        else:
            self._session.notify_data_changed()


def _scores(review: ReviewSummary) -> list[_Score]:
    scores = []
    for judge in review.judges:
        if judge.overall:
            scores.append(_Score(review_sentences.judge_title(judge), judge.overall))
            scores += [_Score(f"·  {name}", own) for name, own in judge.categories.items()]
    return scores
