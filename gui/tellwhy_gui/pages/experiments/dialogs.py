"""Setting up a pattern's test, or a second audit under a fix."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from tellwhy.bias.debiasing.conditions import general_instruction
from tellwhy.errors import TellwhyError
from tellwhy.experiments.patterns import KnownPattern, inherited_settings, known_patterns
from tellwhy.experiments.rules import edit_for
from tellwhy.operations.experiments import Fix, TestPattern
from tellwhy.project.records import Run
from tellwhy.settings.audits import RunSettings
from tellwhy_gui.session import Session
from tellwhy_gui.starting import check_then
from tellwhy_gui.widgets.basics import label, named, row, tooltip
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

_READY_MADE = ("option order", "response length", "people's names")


class _ExperimentDialog(FormDialog):
    """It stays open until a worker has checked the request, and is accepted once the run starts."""

    def __init__(self, parent: QWidget, session: Session, title: str, verb: str) -> None:
        super().__init__(parent, title, verb, self._check)
        self._session, self._checking = session, False
        session.model_job.changed.connect(self._follow_check)

    def request(self) -> TestPattern | Fix:
        raise NotImplementedError

    def reject(self) -> None:
        if self._checking:
            self._session.model_job.abandon()
        super().reject()

    def _check(self) -> None:
        try:
            check_then(self, self._session, self.request(), self.error, self._start)
        except TellwhyError as error:
            self.error.say(error.in_window)
            return
        self._checking = True
        self.confirm.setEnabled(False)

    def _follow_check(self) -> None:
        if self._checking and not self._session.model_job.running:
            self._checking = False
            self.confirm.setEnabled(True)

    def _start(self, operation: TestPattern | Fix) -> None:
        assert operation.planned
        name = operation.planned.plan.name
        self._session.start_run(name, replace(operation, name=name))
        remember_models(self)
        self.accept()


class PatternDialog(_ExperimentDialog):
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
        self.dataset = fields.dataset()
        self.model = fields.model("model", subject_field())
        self.judge = fields.model("judge", judge_field())
        self.auxiliary = fields.model(
            "auxiliary", auxiliary_field("Needed unless the edit is exact")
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
        return TestPattern(
            self._session.project.path,
            self.pattern.currentText(),
            self._known.discovery,
            settings=self._fields.values(),
            loader=self._session.loader,
        )

    def _suggest_edit(self, text: str) -> None:
        self.edit.setCurrentIndex(self.edit.findData(edit_for(text)))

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


class FixDialog(_ExperimentDialog):
    def __init__(self, parent: QWidget, session: Session, run: Run) -> None:
        super().__init__(parent, session, "Audit with a fix", "Start the second audit")
        self._run, own = run, run.settings.pattern
        texts = [one.text for one in known_patterns(session.project)]
        self.patterns = CheckList("Patterns to call irrelevant")
        self.patterns.show_entries(sorted(texts, key=lambda text: text != own), {own})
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
        self.confirm.setEnabled(chosen and not self._checking)
