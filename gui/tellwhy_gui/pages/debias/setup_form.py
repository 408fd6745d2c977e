"""The form for a new debiasing test."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from tellwhy.bias.patterns import distinct
from tellwhy.formatting import count, shorten
from tellwhy.settings.biases import DebiasSettings
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, button, card, column, label, row, scrolling
from tellwhy_gui.widgets.forms import form
from tellwhy_gui.widgets.model_field import subject_field
from tellwhy_gui.widgets.setting_fields import SettingFields

_PATTERNS_SHOWN = 6


class DebiasForm(QWidget):
    def __init__(
        self, session: Session, start: Callable[[], None], edit: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session = session
        self.patterns = label(wrap=True)
        self._fields = SettingFields(DebiasSettings)
        self.dataset = QComboBox()
        self._fields.read("dataset", self.dataset.currentData)
        self.model = self._fields.model(
            "model", subject_field("The discovery's own, if left empty")
        )
        self.system = self._fields.paragraph("system", "None")
        self.dtype = self._fields.choice("dtype")
        self.dtype.setItemText(0, "The discovery's own")
        self._filled_for: tuple[int, str] | None = None
        self.questions = self._fields.number("questions")
        self.shots = self._fields.number("shots")
        self.draws = self._fields.number("draws")
        self.full_draws = self._fields.switch(
            "full_draws", "Put every question to every draw, as the paper does (slower)"
        )
        self.known = QLineEdit(
            placeholderText="Sentences on biases that you know of. Ours, if left empty"
        )
        self.start = button("Start the test", start, "primary")
        fields = form(
            ("Test on", self.dataset, "held out"),
            ("Subject", self.model, "subject"),
            ("System", self.system, "system prompt"),
            ("Data type", self.dtype, "data type"),
            ("At most", self.questions, ""),
            ("Examples", self.shots, "CAL"),
            ("Draws", self.draws, "draws"),
            ("", self.full_draws, ""),
            ("Known bias", self.known, ""),
        )
        title = row(
            label("Patterns in the prompt", "lead"), STRETCH, button("Edit them", edit, "link")
        )
        cards = card(title, self.patterns), card(label("Test", "lead"), fields)
        settings = scrolling("Settings", column(*cards, STRETCH, gap=12))
        self.setLayout(column(settings, row(STRETCH, self.start), gap=12))
        for signal in (session.discoveries.patterns_changed, session.data_changed):
            signal.connect(self._refresh)

    def request(self) -> dict[str, Any]:
        known = self.known.text().strip()
        values, run = self._fields.values(), self._session.discoveries.run
        if run and values["system"] == run.settings.system.strip():
            values["system"] = None
        return values | {"known": (known,) if known else None}

    def _refresh(self) -> None:
        state = self._session.discoveries
        if not (run := state.run):
            return
        if self._filled_for != (run.id, run.settings.system):  # ids repeat between projects
            self._filled_for = (run.id, run.settings.system)
            self.system.setPlainText(run.settings.system)
        texts = [
            f"• {shorten(text, 120)}" for text in distinct(p for p in state.patterns() if p.enabled)
        ]
        shown = texts[:_PATTERNS_SHOWN]
        if len(texts) > len(shown):
            shown.append(f"…and {len(texts) - len(shown)} more")
        none = "None is enabled, so only the baselines and the placebo would be tested."
        self.patterns.setText("\n".join(shown) or none)
        chosen, own = self.dataset.currentText(), run.settings.dataset
        self.dataset.clear()
        self.dataset.addItem(f"The {count(len(run.held_out), 'question')} held out of {own}", own)
        for name in sorted(self._session.datasets().keys() - {own}):
            self.dataset.addItem(name, name)
        self.dataset.setCurrentText(chosen)
