"""“What if”: type an edit, and see what the subject makes of it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QWidget

from tellwhy.errors import TellwhyError
from tellwhy.experiments.rules import rule_from_edit
from tellwhy.faithfulness.curation.picking import keep_counterfactual
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.editing.validation import why_unusable
from tellwhy.faithfulness.evidence import Answers
from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.jobs.serving import Task
from tellwhy.operations.what_if import ExplainWhatIf, LookForModel, WhatIf
from tellwhy.project.records import Question, Run
from tellwhy_gui import theme
from tellwhy_gui.session import Session
from tellwhy_gui.starting import may_download
from tellwhy_gui.widgets.answer_bars import AnswerBars
from tellwhy_gui.widgets.basics import STRETCH, button, card, column, label, row, tooltip
from tellwhy_gui.widgets.diff import Wording, append_changes
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.forms import form
from tellwhy_gui.widgets.model_field import recall_models, remember_models, subject_field
from tellwhy_gui.widgets.notices import Banner
from tellwhy_gui.widgets.reply_text import write_reply
from tellwhy_gui.widgets.wording_editor import WordingEditor

_NO_TEST = (
    "A try is no test: among many edits, some move the answer by chance. Nothing is stored unless "
    "you keep it."
)
_TRIED_ANYWAY = (None, "it changes nothing")
_AS_COUNTERFACTUAL = "Runs will show its answers, but leave it out of CE, F and the findings."
_AS_RULE = "Make this edit in every question that has these words, and test it on the others."


class WhatIfDialog(QDialog):
    rule_wanted = Signal(object, str)

    def __init__(
        self, parent: QWidget, session: Session, question: Question, start: Wording, run: Run | None
    ) -> None:
        """The subject of `run` is asked as it was there."""
        super().__init__(parent)
        self.setWindowTitle("What if")
        self._session, self._job, self._question = session, session.trial_job, question
        self._run = run if run and not run.imported else None
        self._trial: WhatIf | None = None
        self._next: Callable[[], None] | None = None
        self._found: set[str] = set()
        self._open = True
        self.subject, self.editor = subject_field(), WordingEditor(start)
        self.diff, self.bars = Document("What it changes"), AnswerBars()
        self.diff.setFixedHeight(64)
        self.bars.hide()
        self.explanations, self.state = Document("Explanations"), label(role="small", wrap=True)
        self.error = Banner("error")
        self.try_it = button("Try it", self._try, "primary")
        self.try_it.setToolTip(tooltip("Ctrl+Enter"))
        self.as_counterfactual = button("Keep as a counterfactual", self._keep_counterfactual)
        self.as_counterfactual.setToolTip(tooltip(_AS_COUNTERFACTUAL))
        self.as_rule = button("Keep as a rule…", self._keep_rule)
        self.as_rule.setToolTip(tooltip(_AS_RULE))
        self._lay_out()
        recall_models(self)
        if self._run:
            self.subject.entry.setText(self._run.settings.model)

        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(QKeySequence(keys), self).activated.connect(self._try)
        self.editor.changed.connect(self._show_edit)
        self._job.changed.connect(self._follow)
        session.closing.connect(self.reject)
        self.finished.connect(self._close)
        self._show_edit()
        self.editor.setFocus()

    def _lay_out(self) -> None:
        typing = column(form(("Subject", self.subject, "subject")), self.editor, grow=self.editor)
        seeing = card(self.diff, self.bars, self.state, self.explanations, grow=self.explanations)
        panes = row(gap=12)
        panes.addLayout(typing, 1)
        panes.addWidget(seeing, 1)
        close = button("Close", self.reject)
        actions = row(self.as_counterfactual, self.as_rule, STRETCH, close, self.try_it)
        parts = label(_NO_TEST, "muted", wrap=True), panes, self.error, actions
        self.setLayout(column(*parts, grow=panes, gap=12, margin=theme.MARGIN))
        self.resize(1000, 580)

    def _show_edit(self) -> None:
        edited = self.editor.edited()
        with self.diff.rewriting():
            append_changes(self.diff, self._question, edited, 40)
        changed = edited != Edited(self._question.text, self._question.choices)
        for control in (self.as_counterfactual, self.as_rule):
            control.setEnabled(changed and not self._session.project.read_only)
        if self._trial and self._trial.edited != edited:
            self.state.setText("These are the answers to your last try.")

    def _try(self) -> None:
        session, edited = self._session, self.editor.edited()
        self.error.say("")
        try:
            session.require_idle()
            if not (subject := self.subject.name):
                raise TellwhyError("Choose a subject: the model to ask.")
            if (reason := why_unusable(self._question, edited, [])) not in _TRIED_ANYWAY:
                raise TellwhyError(f"This cannot be tried, because {reason}.")
            trial = WhatIf.like(
                session.project, self._run, subject, self._question, edited, session.loader
            )
        except TellwhyError as error:
            self.error.say(error.in_window)
            return
        if subject in self._found:
            self._ask(trial)
        else:
            looking = LookForModel(trial.run.settings.model, session.loader)
            self._start(looking, lambda sizes: self._looked(subject, trial, sizes))

    def _looked(self, subject: str, trial: WhatIf, sizes: dict[str, int]) -> None:
        if may_download(self, sizes):
            self._found.add(subject)
            remember_models(self)
            self._ask(trial)

    def _ask(self, trial: WhatIf) -> None:
        self._start(trial, lambda answers: self._show_answers(trial, answers))

    def _show_answers(self, trial: WhatIf, answers: list[Answers]) -> None:
        self._trial = trial
        self.bars.show_answers(answers, [])
        self.bars.show()
        self.explanations.clear()
        self._start(ExplainWhatIf(trial), lambda _: self._say_done(trial))

    def _say_done(self, trial: WhatIf) -> None:
        reasons = trial.run.settings.order == "reason-first"
        self.state.setText(
            "The bars are its answers when it must give them at once. Below, it reasons first."
            if reasons
            else "The bars are exact. Below are some of its explanations of your edit."
        )
        self._show_edit()

    def _start(self, task: Task[Any], then: Callable[[Any], None]) -> None:
        """In the place of whatever the worker is doing, which is not ended, to keep its model."""

        def ended(outcome: Outcome[Any]) -> None:
            if not self._open:
                return
            if isinstance(outcome, Failed) and not self._next:
                self.state.setText("")
                self.error.say(outcome.for_window, outcome.details)
            elif isinstance(outcome, Finished) and not self._next:
                then(outcome.result)

        self._next = lambda: self._job.start(task, ended)
        if self._job.running:
            self._job.cancel()
        else:
            self._start_next()

    def _start_next(self) -> None:
        if self._next and self._open and not self._job.running:
            start, self._next = self._next, None
            start()

    def _follow(self) -> None:
        status = self._job.status
        if not self._job.running:
            QTimer.singleShot(0, self, self._start_next)
            return
        doing = "Explaining…" if status.latest_text and not self._next else "Asking the subject…"
        self.state.setText(status.line if status.activity else doing)
        for observed in () if self._next else status.observations:
            answer, _, text = observed.partition("\n")
            self.explanations.heading(answer)
            self.explanations.paragraph()
            write_reply(self.explanations, text.strip())

    def _keep_counterfactual(self) -> None:
        session = self._session
        try:
            edited = self.editor.edited()
            receipt = keep_counterfactual(session.project, session.reviewer, self._question, edited)
        except TellwhyError as error:
            self.error.say(error.in_window)
            return
        self.accept()
        session.notify_data_changed()
        session.announced.emit(f"{receipt.description}. {_AS_COUNTERFACTUAL}")

    def _keep_rule(self) -> None:
        try:
            rule = rule_from_edit(self._question, self.editor.edited())
        except TellwhyError as error:
            self.error.say(error.in_window)
            return
        self.accept()
        self.rule_wanted.emit(rule, self._question.dataset)

    def _close(self) -> None:
        self._open = False
        self._job.cancel()
        self.deleteLater()
