"""What the forms for a run, a discovery and a test share."""

from collections.abc import Mapping

from PySide6.QtWidgets import QComboBox, QFormLayout, QLayout, QSpinBox, QWidget

from tellwhy.settings.declaring import BaseSettings, Limit
from tellwhy_gui import theme
from tellwhy_gui.glossary import TERMS
from tellwhy_gui.widgets.basics import label

_LARGEST_IN_QT = 2**31 - 1


def form(*rows: tuple[str, QWidget | QLayout, str]) -> QFormLayout:
    """Each row is a caption, a field, and the glossary's term for its tooltip."""
    layout = QFormLayout(verticalSpacing=theme.GAP, horizontalSpacing=12)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field, term in rows:
        caption = label(title, tip=TERMS.get(term, ""))
        caption.setMinimumWidth(86)
        if isinstance(field, QWidget):
            caption.setBuddy(field)
        layout.addRow(caption, field)
    return layout


def largest(limit: Limit) -> int:
    """The most that a field can offer: the limit, unless Qt's integers end sooner."""
    return int(min(limit.most, _LARGEST_IN_QT))


def spin_box(settings: type[BaseSettings], field: str) -> QSpinBox:
    limit = settings.limits()[field]
    box = QSpinBox(minimum=int(limit.least), maximum=largest(limit))
    box.setValue(settings.model_fields[field].default)
    return box


def show_number(box: QSpinBox, value: int) -> None:
    """A stored number may be more than Qt can be given."""
    box.setValue(min(value, _LARGEST_IN_QT))


def answer_with_box() -> QComboBox:
    box = QComboBox()
    box.addItem("The option's letter", "letter")
    box.addItem("The option's text, for models below 1B", "text")
    return box


def order_box() -> QComboBox:
    box = QComboBox()
    box.addItem("Reason first, as in the paper", "reason-first")
    box.addItem("Answer first, which is faster", "answer-first")
    return box


def list_datasets(box: QComboBox, sizes: Mapping[str, int]) -> None:
    chosen = box.currentText()
    box.clear()
    for name, size in sizes.items():
        box.addItem(name, size)
    box.setCurrentText(chosen)
