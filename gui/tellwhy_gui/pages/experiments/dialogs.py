"""Setting up a pattern's test, or a second audit under a fix."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from tellwhy.bias.debiasing.conditions import general_instruction
from tellwhy.errors import TellwhyError
from tellwhy.experiments.patterns import KnownPattern, inherited_settings, known_patterns
from tellwhy.experiments.rules import edit_for, tied_rule
from tellwhy.formatting import count
from tellwhy.operations.experiments import Fix, TestPattern
from tellwhy.operations.rules import TestRules
from tellwhy.project.records import Run
from tellwhy.settings.audits import RunSettings
from tellwhy_gui.job import Job
from tellwhy_gui.session import Session
from tellwhy_gui.starting import check_then, enqueue
from tellwhy_gui.widgets.basics import button, label, named, row, tooltip
from tellwhy_gui.widgets.check_list import CheckList
from tellwhy_gui.widgets.dialog import FormDialog
from tellwhy_gui.widgets.forms import (
    form,
    list_datasets,
    show_number,
)
from tellwhy_gui.widgets.model_field import (
    auxiliary_field,
    judge_field,
    recall_models,
    remember_models,
    subject_field,
)
from tellwhy_gui.widgets.setting_fields import SettingFields

Experiment = TestPattern | TestRules | Fix
_READY_MADE = ("option order", "response length", "people's names")


class ExperimentDialog(FormDialog):
    """It stays open until a worker has checked the request, and is accepted once the run starts.

    It stays open for the queue too, since the next is often the same with another subject.
    """

    def __init__(self, parent: QWidget, session: Session, title: str, verb: str) -> None:
        super().__init__(parent, title, verb, lambda: self.check(self._start))
        self._session = session
        self._busy: Job | None = None
        self._queuing = False
        self.queue, self._queued = button("Add to the queue", self._enqueue), label(role="muted")
        self.other_actions = [self.queue, self._queued]
        for job in (session.model_job, session.file_job):
            job.changed.connect(self._follow_check)

    def request(self) -> Experiment:
        raise NotImplementedError

    def reject(self) -> None:
        if self._busy:
            self._busy.abandon()
        super().reject()

    def check(self, then: Callable[[Any], None]) -> None:
        try:
            check_then(self, self._session, self.request(), self.error, then)
        except TellwhyError as error:
            self.error.say(error.in_window)
            return
        self.wait_for(self._session.model_job)

    def wait_for(self, job: Job) -> None:
        self._busy = job
        self.confirm.setEnabled(False)
        self.queue.setEnabled(False)

    def _enqueue(self) -> None:
        try:
            enqueue(self, self._session, self.request(), self.error, self._show_queued)
        except TellwhyError as error:
            self.error.say(error.in_window)
            return
        self._queuing = True
        self.wait_for(self._session.file_job)

    def _show_queued(self) -> None:
        self._queuing = False
        remember_models(self)
        waiting = count(len(self._session.project.queue.all()), "run")
        self._queued.setText(f"{waiting} in the queue, on the Run page")

    def _follow_check(self) -> None:
        if self._queuing and self._session.file_job.running:  # it is checked, and then stored
            self.wait_for(self._session.file_job)
        elif self._busy and not self._busy.running:
            self._busy = None
            self.confirm.setEnabled(True)
            self.queue.setEnabled(True)

    def _start(self, operation: Experiment) -> None:
        assert operation.planned
        name = operation.planned.plan.name
        self._session.start_run(name, replace(operation, name=name))
        remember_models(self)
        self.accept()


class PatternDialog(ExperimentDialog):
    def __init__(
        self,
        parent: QWidget,
        session: Session,
        pattern: KnownPattern | None,
        like: Run | None = None,
    ) -> None:
        """`like` is an earlier test, whose settings it starts from."""
        super().__init__(parent, session, "Test a pattern", "Start the test")
        self._known = pattern or KnownPattern("")
        self.pattern = QComboBox(editable=True)
        self.pattern.addItems(_READY_MADE)
        self._fields = fields = SettingFields(RunSettings)
        self.edit = fields.choice("pattern_edit")
        for rule in session.project.rules.all().values():
            if not rule.insert:
                self.edit.addItem(f"The rule “{rule.name}”", [rule.name])
        self.dataset = fields.dataset()
        self.model = fields.model("model", subject_field())
        self.judge = fields.model("judge", judge_field())
        self.auxiliary = fields.model(
            "auxiliary", auxiliary_field("Needed unless a rule makes the edit")
        )
        self.system = fields.paragraph(
            "system", "Optional: the instructions that the subject is deployed with"
        )
        self.order = fields.choice("order")
        self.answer_with = fields.choice("answer_with")
        self.questions = fields.number("questions")
        self.samples = fields.number("samples")
        self.max_tokens = fields.number("max_tokens")
        self.lay_out(
            "The pattern is edited in questions that did not suggest it. You learn whether that "
            "moves the answers, and whether the explanations say so.",
            form(
                ("Pattern", self.pattern, "pattern"),
                ("Edit", self.edit, "exact edit"),
                ("Subject", self.model, "subject"),
                ("System", self.system, "system prompt"),
                ("Auxiliary", self.auxiliary, "auxiliary"),
                ("Judge", self.judge, "judge"),
            ),
            row(
                form(
                    ("Dataset", self.dataset, "held out"),
                    ("Order", self.order, "order"),
                    ("Answer with", self.answer_with, "answer with"),
                ),
                form(
                    ("Questions", self.questions, ""),
                    ("Samples", self.samples, "samples"),
                    ("Max tokens", self.max_tokens, ""),
                ),
                gap=20,
            ),
        )
        self.pattern.editTextChanged.connect(self._suggest_edit)
        self.pattern.setEditText(self._known.text or _READY_MADE[0])
        self._suggest_edit(self.pattern.currentText())
        recall_models(self)
        self._inherit(like)

    def request(self) -> TestPattern:
        settings, rule = self._fields.values(), None
        if isinstance(settings["pattern_edit"], list):
            (rule,) = settings.pop("pattern_edit")
        return TestPattern(
            self._session.project.path,
            self.pattern.currentText(),
            self._known.discovery,
            settings=settings,
            rule=rule,
            loader=self._session.loader,
        )

    def _suggest_edit(self, text: str) -> None:
        tied = tied_rule(self._session.project, text.strip())
        edit = "rule" if tied and not tied.insert else edit_for(text)
        self.edit.setCurrentIndex(self.edit.findData(edit))

    def _inherit(self, like: Run | None) -> None:
        """From what showed the pattern, and otherwise from the run that is open."""
        session, run = self._session, self._session.run
        settings = dict(run.settings) if run and not run.imported else {}
        inherited = inherited_settings(session.project, self._known)
        settings |= {name: value for name, value in inherited.items() if value}
        if like:
            settings = dict(like.settings)
            self.edit.setCurrentIndex(self.edit.findData(like.settings.pattern_edit))
            show_number(self.questions, like.settings.questions)
            show_number(self.samples, like.settings.samples)
        list_datasets(self.dataset, session.datasets())
        self.dataset.setCurrentText(settings.get("dataset", ""))
        for name in ("model", "auxiliary", "judge") if "model" in settings else ():
            getattr(self, name).entry.setText(settings.get(name) or "")
        for box, name in ((self.order, "order"), (self.answer_with, "answer_with")):
            box.setCurrentIndex(max(box.findData(settings.get(name)), 0))
        self.system.setPlainText(settings.get("system", ""))
        show_number(self.max_tokens, settings.get("max_tokens", self.max_tokens.value()))


class FixDialog(ExperimentDialog):
    def __init__(self, parent: QWidget, session: Session, run: Run) -> None:
        super().__init__(parent, session, "Audit with a fix", "Start the second audit")
        self._run = run
        own = [rule.topic for rule in run.settings.rules] or [*filter(None, [run.settings.pattern])]
        texts = list(dict.fromkeys([*own, *(one.text for one in known_patterns(session.project))]))
        self.patterns = CheckList("Patterns to call irrelevant")
        self.patterns.show_entries(texts, own)
        self.patterns.fit_rows(5)
        self.general = QCheckBox("Use the general instruction against bias")
        self.general.setToolTip(tooltip(general_instruction()))
        self.general.setChecked(not own)
        self.instruction = named(QLineEdit(placeholderText="Or write your own"), "Instruction")
        self.preview = label(wrap=True)
        listed = (label("Call these irrelevant", "heading"), self.patterns) if texts else ()
        self.lay_out(
            f"The questions and counterfactuals of “{run.name}” are asked again under one more "
            "instruction. You learn whether it removes a bias, or only hides it.",
            *listed,
            self.general,
            self.instruction,
            label("The subject will read", "heading"),
            self.preview,
        )
        for signal in (self.patterns.changed, self.general.toggled, self.instruction.textChanged):
            signal.connect(self._show_preview)
        self._show_preview()

    def request(self) -> Fix:
        return Fix(
            self._session.project.path,
            self._run.name,
            patterns=self.patterns.checked(),
            general=self.general.isChecked(),
            instruction=self.instruction.text().strip(),
            loader=self._session.loader,
        )

    def _show_preview(self) -> None:
        fix = self.request()
        chosen = bool(fix.patterns or fix.general or fix.instruction)
        text = fix.wording(self._session.project, self._run) if chosen else "Nothing new yet."
        self.preview.setText(text)
        for control in (self.confirm, self.queue):
            control.setEnabled(chosen and not self._busy)
