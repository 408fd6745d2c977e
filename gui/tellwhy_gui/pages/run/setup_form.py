"""The form for a new run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QLineEdit,
    QWidget,
)

from tellwhy.datasets.few_shot import read_few_shot
from tellwhy.faithfulness.planning import unused_run_name
from tellwhy.formatting import count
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
    answer_with_box,
    form,
    largest,
    list_datasets,
    order_box,
    spin_box,
)
from tellwhy_gui.widgets.model_field import (
    auxiliary_field,
    judge_field,
    recall_models,
    subject_field,
)

_TYPICAL_CONCEPTS = 4
_REVIEW_TIP = (
    "Stop once the concepts and counterfactuals are written, so that you can correct them before "
    "any time is spent on sampling."
)


class SetupForm(QWidget):
    def __init__(self, session: Session, start: Callable[[bool], None]) -> None:
        """`start` is told whether a pilot is wanted."""
        super().__init__()
        self._session = session
        self.model, self.judge = subject_field(), judge_field()
        self.auxiliary = auxiliary_field("Needed unless the questions have concepts")
        self.name = QLineEdit(placeholderText="The subject's name, if left empty")
        self.dataset = QComboBox()
        self.order, self.answer_with = order_box(), answer_with_box()
        self.questions = spin_box(RunSettings, "questions")
        self.samples = spin_box(RunSettings, "samples")
        self.max_tokens = spin_box(RunSettings, "max_tokens")
        self.seed = spin_box(RunSettings, "seed")
        self.temperature = QDoubleSpinBox(
            maximum=largest(RunSettings.limits()["temperature"]),
            singleStep=0.1,
            value=RunSettings.model_fields["temperature"].default,
        )
        self.instruction = QLineEdit(placeholderText="Optional text before each question")
        self.few_shot = named(QLineEdit(placeholderText="Optional file of examples"), "Few-shot")
        self.removal_only = QCheckBox("Only remove concepts, as suits clinical text")
        self.judge_counterfactuals = QCheckBox("Judge the counterfactuals' explanations too")
        self.stop_for_review = QCheckBox("Stop for review before sampling")
        self.stop_for_review.setToolTip(tooltip(_REVIEW_TIP))
        self._workload = label(role="muted")
        self.sampling = SamplingFields()
        self.pilot = button("Run a pilot", lambda: start(True))
        self.pilot.setToolTip(tooltip(TERMS["pilot"]))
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

    def request(self) -> tuple[str | None, dict[str, Any]]:
        """The run's name, and its settings."""
        examples = self.few_shot.text().strip()
        settings = {
            "model": self.model.name,
            "auxiliary": self.auxiliary.name,
            "judge": self.judge.name,
            "dataset": self.dataset.currentText(),
            "questions": self.questions.value(),
            "samples": self.samples.value(),
            "order": self.order.currentData(),
            "answer_with": self.answer_with.currentData(),
            "max_tokens": self.max_tokens.value(),
            "temperature": self.temperature.value(),
            "seed": self.seed.value(),
            "instruction": self.instruction.text().strip(),
            "few_shot": read_few_shot(Path(examples)) if examples else (),
            "removal_only": self.removal_only.isChecked(),
            "judge_counterfactuals": self.judge_counterfactuals.isChecked(),
        } | self.sampling.settings()
        wanted = parse_spec(self.model.name).short_name if self.model.name else "run"
        return self.name.text().strip() or unused_run_name(self._session.project, wanted), settings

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
            ("", self.removal_only, ""),
            ("", self.judge_counterfactuals, ""),
        )
        examples = row(self.few_shot, button("Choose…", self._choose_examples), grow=self.few_shot)
        prompts = button(
            "Edit the prompts…", lambda: PromptDialog(self, self._session.project).open()
        )
        prompting = form(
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
                row(self._workload, STRETCH, self.stop_for_review, self.pilot, self.start, gap=12),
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
            sampled = 1 + edits * self.judge_counterfactuals.isChecked()
        asked = count(questions, "question")
        responses = count(questions * sampled * self.samples.value(), "response")
        self._workload.setText(f"{asked} of {_TYPICAL_CONCEPTS} concepts would take {responses}.")
