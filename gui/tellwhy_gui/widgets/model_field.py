"""Choosing a model: by name, or from those on this machine."""

from collections.abc import Sequence

from PySide6.QtWidgets import QLineEdit, QWidget

from tellwhy.models.weights import catalog
from tellwhy.models.weights.catalog import Suggestion
from tellwhy.settings.judges import judge_kind
from tellwhy_gui import preferences
from tellwhy_gui.widgets.basics import button, named, row
from tellwhy_gui.widgets.model_picker import ModelPicker


class ModelField(QWidget):
    """A field that suggests a model that can only judge is a judge's, and lists those too."""

    def __init__(self, name: str, hint: str, suggestions: Sequence[Suggestion]) -> None:
        super().__init__()
        self._suggestions = suggestions
        self.entry = named(QLineEdit(placeholderText=hint), name)
        self.choose = button("Choose…", self._open_picker)
        self.choose.setAccessibleName(f"Choose the {name.lower()}")
        self.setLayout(row(self.entry, self.choose, grow=self.entry))
        self.setFocusProxy(self.entry)

    @property
    def name(self) -> str | None:
        return self.entry.text().strip() or None

    def _open_picker(self) -> None:
        judge = any(not judge_kind(one.name).writes for one in self._suggestions)
        picker = ModelPicker(self, self.entry.accessibleName(), self._suggestions, judge=judge)
        picker.picked.connect(self.entry.setText)
        picker.open()


def subject_field(hint: str = "owner/repo, a folder or a .gguf file") -> ModelField:
    offered = [catalog.REFERENCE_SUBJECT, catalog.SMALL_SUBJECT, catalog.recommended()]
    return ModelField("Subject", hint, offered)


def auxiliary_field(
    hint: str = "Optional: it suggests shortcuts that code cannot measure",
) -> ModelField:
    return ModelField("Auxiliary", hint, [catalog.recommended(), catalog.SMALL_AUXILIARY])


def judge_field(
    name: str = "Judge",
    hint: str = "If left empty: the auxiliary, or else “words”, which needs no model",
) -> ModelField:
    offered = [catalog.recommended(), catalog.REFERENCE_JUDGE, catalog.ENTAILMENT_JUDGE]
    return ModelField(name, hint, offered)


def recall_models(form: QWidget) -> None:
    """Fill in each model's field with what was last started in that role."""
    for field in form.findChildren(ModelField):
        field.entry.setText(preferences.model_choice(field.entry.accessibleName()))


def remember_models(form: QWidget) -> None:
    for field in form.findChildren(ModelField):
        preferences.remember_model(field.entry.accessibleName(), field.name or "")
