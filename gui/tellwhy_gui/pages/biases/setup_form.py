"""The form for a new discovery."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from tellwhy.errors import TellwhyError
from tellwhy.formatting import count, unused_name
from tellwhy.models.spec import parse_spec
from tellwhy.settings.biases import DiscoverySettings
from tellwhy_gui.session import Session
from tellwhy_gui.widgets.basics import STRETCH, button, card, column, label, row, scrolling
from tellwhy_gui.widgets.forms import form, list_datasets
from tellwhy_gui.widgets.model_field import auxiliary_field, recall_models, subject_field
from tellwhy_gui.widgets.setting_fields import SettingFields


class DiscoveryForm(QWidget):
    def __init__(self, session: Session, start: Callable[[], None]) -> None:
        super().__init__()
        self._session = session
        self._fields = fields = SettingFields(DiscoverySettings)
        self.model, self.auxiliary = fields.model("model", subject_field()), auxiliary_field()
        self.name = QLineEdit(placeholderText="The subject's name, if left empty")
        self.dataset = fields.dataset()
        self.answer_with = fields.choice("answer_with")
        self.questions = fields.number("questions")
        most_held_out = DiscoverySettings.limits()["hold_out"].most
        self.hold_out = QSpinBox(maximum=round(100 * most_held_out), value=25, suffix="%")
        fields.read("hold_out", lambda: self.hold_out.value() / 100)
        self.system = fields.paragraph(
            "system", "Optional: the instructions that the subject is deployed with"
        )
        self.dtype = fields.choice("dtype")
        self.seed = fields.number("seed")
        self._workload = label(role="muted")
        self.start = button("Start the discovery", start, "primary")
        models = form(
            ("Subject", self.model, "subject"),
            ("System", self.system, "system prompt"),
            ("Auxiliary", self.auxiliary, "pattern"),
            ("Data type", self.dtype, "data type"),
        )
        sizes = form(
            ("Name", self.name, ""),
            ("Dataset", self.dataset, ""),
            ("At most", self.questions, ""),
            ("Hold out", self.hold_out, "held out"),
            ("Answer with", self.answer_with, "answer with"),
            ("Seed", self.seed, ""),
        )
        cards = card(label("Models", "lead"), models), card(label("Questions", "lead"), sizes)
        settings = scrolling("Settings", column(*cards, STRETCH, gap=12))
        self.setLayout(column(settings, row(self._workload, STRETCH, self.start), gap=12))
        recall_models(self)
        for signal in (
            self.questions.valueChanged,
            self.hold_out.valueChanged,
            self.dataset.currentIndexChanged,
        ):
            signal.connect(self._show_workload)
        session.data_changed.connect(lambda: list_datasets(self.dataset, session.datasets()))

    def request(self) -> tuple[str, dict[str, Any]]:
        if not self.model.name:  # at once, and not after a worker has started
            raise TellwhyError("Choose a subject: the model to probe.")
        wanted = parse_spec(self.model.name).short_name
        name = self.name.text().strip() or unused_name(wanted, self._session.discoveries.names())
        return name, self._fields.values()

    def _show_workload(self) -> None:
        left = round((self.dataset.currentData() or 0) * (1 - self.hold_out.value() / 100))
        asked = count(min(left, self.questions.value()), "question")
        self._workload.setText(f"About {asked} will be put to the subject, once each.")
