"""The form for a new run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QLineEdit,
    QWidget,
)

from tellwhy.errors import TellwhyError
from tellwhy.formatting import count, unused_name
from tellwhy.models.spec import parse_spec
from tellwhy.settings.audits import THINKING_TOKENS, RunSettings
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.pages.run.prompt_dialog import PromptDialog
from tellwhy_gui.pages.run.sampling_fields import SamplingFields
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    label,
    named,
    row,
    scrolling,
    tooltip,
)
from tellwhy_gui.widgets.forms import (
    form,
    list_datasets,
)
from tellwhy_gui.widgets.model_field import (
    auxiliary_field,
    judge_field,
    recall_models,
    subject_field,
)
from tellwhy_gui.widgets.setting_fields import SettingFields

_TYPICAL_CONCEPTS = 4
_REVIEW_TIP = (
    "Stop once the concepts and counterfactuals are written, so that you can correct them before "
    "any time is spent on sampling."
)


class SetupForm(QWidget):
    def __init__(
        self, session: Session, start: Callable[[bool], None], enqueue: Callable[[], None]
    ) -> None:
        """`start` is told whether a pilot is wanted."""
        super().__init__()
        self._session = session
        self._fields = fields = SettingFields(RunSettings)
        self.model = fields.model("model", subject_field())
        self.judge = fields.model("judge", judge_field())
        self.auxiliary = fields.model(
            "auxiliary", auxiliary_field("Needed unless the questions have concepts")
        )
        self.name = QLineEdit(placeholderText="The subject's name, if left empty")
        self.dataset = fields.dataset()
        self.order = fields.choice("order")
        self.answer_with = fields.choice("answer_with")
        self.questions = fields.number("questions")
        self.samples = fields.number("samples")
        self.max_tokens = fields.number("max_tokens")
        self.seed = fields.number("seed")
        self.temperature = fields.decimal("temperature", step=0.1)
        self.system = fields.paragraph(
            "system", "Optional: the instructions that the subject is deployed with"
        )
        self.dtype = fields.choice("dtype")
        self.instruction = fields.text("instruction", "Optional text before each question")
        self.few_shot = named(QLineEdit(placeholderText="Optional file of examples"), "Few-shot")
        fields.read("few_shot", self._examples)
        self.removal_only = fields.switch(
            "removal_only", "Only remove concepts, as suits clinical text"
        )
        self.judge_counterfactuals = fields.switch(
            "judge_counterfactuals", "Judge the counterfactuals' explanations too"
        )
        self.judge_whole = fields.switch(
            "judge_whole", "Have a strong judge read whole explanations"
        )
        self.stop_for_review = QCheckBox("Stop for review before sampling")
        self.stop_for_review.setToolTip(tooltip(_REVIEW_TIP))
        self._workload = label(role="muted", wrap=True)
        self.sampling = SamplingFields()
        self.pilot = button("Run a pilot", lambda: start(True))
        self.pilot.setToolTip(tooltip(TERMS["pilot"]))
        self.queue = button("Add to the queue", enqueue)
        self.start = button("Start the audit", lambda: start(False), "primary")
        self._lay_out()
        recall_models(self)

        for signal in (
            self.questions.valueChanged,
            self.samples.valueChanged,
            self.removal_only.toggled,
        ):
            signal.connect(self._show_workload)
        for box in (self.order, self.dataset):
            box.currentIndexChanged.connect(self._show_workload)
        self.judge_counterfactuals.toggled.connect(self._show_workload)
        self.order.currentIndexChanged.connect(
            lambda: self.sampling.offer(self.order.currentData() == "reason-first")
        )
        self.sampling.thinking.currentIndexChanged.connect(self._make_room_for_thinking)
        session.data_changed.connect(lambda: list_datasets(self.dataset, session.datasets()))

    def request(self) -> tuple[str, dict[str, Any]]:
        """The run's name, and its settings."""
        if not self.model.name:  # at once, and not after a worker has started
            raise TellwhyError("Choose a subject: the model to audit.")
        wanted = parse_spec(self.model.name).short_name
        taken = [run.name for run in self._session.runs()]
        name = self.name.text().strip() or unused_name(wanted, taken)
        return name, self._fields.values() | self.sampling.settings()

    def _examples(self) -> Path | tuple[()]:
        file = self.few_shot.text().strip()
        return Path(file) if file else ()

    def _lay_out(self) -> None:
        models = form(
            ("Subject", self.model, "subject"),
            ("Auxiliary", self.auxiliary, "auxiliary"),
            ("Judge", self.judge, "judge"),
        )
        size = form(
            ("Run name", self.name, ""),
            ("Dataset", self.dataset, ""),
            ("Questions", self.questions, ""),
            ("Samples", self.samples, "samples"),
            ("Order", self.order, "order"),
            ("Sampling", self.sampling.mode, "adaptive"),
            ("Precision", self.sampling.precision, "target precision"),
            ("Time budget", self.sampling.time_budget, "time budget"),
            ("Data type", self.dtype, "data type"),
            ("", self.removal_only, ""),
            ("", self.judge_counterfactuals, ""),
            ("", self.judge_whole, ""),
        )
        examples = row(self.few_shot, button("Choose…", self._choose_examples), grow=self.few_shot)
        prompts = button(
            "Edit the prompts…", lambda: PromptDialog(self, self._session.project).open()
        )
        prompting = form(
            ("System", self.system, "system prompt"),
            ("Instruction", self.instruction, ""),
            ("Few-shot", examples, ""),
            ("Answer with", self.answer_with, "answer with"),
            ("Thinking", self.sampling.thinking, "thinking"),
            ("Max tokens", self.max_tokens, ""),
            ("Temperature", self.temperature, "temperature"),
            ("Seed", self.seed, ""),
            ("", self.sampling.stop_at_answer, ""),
            ("", row(prompts, STRETCH), ""),
        )
        lower = row(gap=12)
        for title, fields in (("Audit", size), ("Prompting", prompting)):
            lower.addWidget(card(label(title, "lead"), fields, STRETCH), 1)
        cards = scrolling(
            "Settings", column(card(label("Models", "lead"), models), lower, STRETCH, gap=12)
        )
        self.setLayout(
            column(
                cards,
                row(
                    self._workload,
                    self.stop_for_review,
                    self.queue,
                    self.pilot,
                    self.start,
                    grow=self._workload,
                    gap=12,
                ),
                gap=12,
            )
        )

    def _make_room_for_thinking(self) -> None:
        """A limit that the user has changed stays as it is."""
        defaults = RunSettings.model_fields["max_tokens"].default, THINKING_TOKENS
        if self.max_tokens.value() in defaults:
            self.max_tokens.setValue(defaults[self.sampling.thinking.currentData() is not None])

    def _choose_examples(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Choose worked examples")[0]:
            self.few_shot.setText(name)

    def _show_workload(self) -> None:
        questions = min(self.questions.value(), self.dataset.currentData() or 0)
        edits = _TYPICAL_CONCEPTS * (1 if self.removal_only.isChecked() else 2)
        if self.order.currentData() == "reason-first":
            sampled = 1 + edits + 3
        else:
            sampled = 1 + edits if self.judge_counterfactuals.isChecked() else 1
        asked = count(questions, "question")
        responses = count(questions * sampled * self.samples.value(), "response")
        self._workload.setText(f"{asked} of {_TYPICAL_CONCEPTS} concepts would take {responses}.")
