"""The form's fields for adaptive sampling and for a reasoning subject."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QSpinBox

from tellwhy.settings.audits import RunSettings
from tellwhy_gui.widgets.basics import tooltip
from tellwhy_gui.widgets.forms import largest

_STOP_TIP = (
    "End a response at its answer line. Whatever the subject would have added is never written, "
    "even a change of mind."
)


class SamplingFields:
    def __init__(self) -> None:
        self.mode = QComboBox()
        self.mode.addItem("The same for every variant", False)
        self.mode.addItem("Adaptive: more where CE is uncertain", True)
        limits = RunSettings.limits()
        self.precision = QDoubleSpinBox(
            maximum=largest(limits["precision"]), singleStep=0.01, suffix=" nats"
        )
        self.time_budget = QSpinBox(
            maximum=largest(limits["time_budget"]), singleStep=10, suffix=" minutes"
        )
        for limit in (self.precision, self.time_budget):
            limit.setSpecialValueText("None")
        self.stop_at_answer = QCheckBox("End a response at its answer line")
        self.stop_at_answer.setChecked(True)
        self.stop_at_answer.setToolTip(tooltip(_STOP_TIP))
        self.thinking = QComboBox()
        self.thinking.addItem("Off", None)
        self.thinking.addItem("On, judging the explanation after it", "explanation")
        self.thinking.addItem("On, judging the thinking", "thinking")
        self.thinking.addItem("On, judging both", "both")
        self.mode.currentIndexChanged.connect(lambda: self.offer(self.mode.isEnabled()))
        self.offer(True)

    def offer(self, reasons_first: bool) -> None:
        """None of them applies to a subject that answers first."""
        for field in (self.mode, self.thinking, self.stop_at_answer):
            field.setEnabled(reasons_first)
        for limit in (self.precision, self.time_budget):
            limit.setEnabled(reasons_first and self.mode.currentData())

    def settings(self) -> dict[str, Any]:
        if not self.mode.isEnabled():
            return {}
        adaptive, judged = self.mode.currentData(), self.thinking.currentData()
        return {
            "stop_at_answer": self.stop_at_answer.isChecked(),
            "thinking": judged is not None,
            "judge_text": judged,
            "adaptive": adaptive,
            "precision": (adaptive and self.precision.value()) or None,
            "time_budget": (adaptive and self.time_budget.value()) or None,
        }
