"""What the forms for a run, a discovery and a test share."""

from collections.abc import Mapping

from PySide6.QtWidgets import QComboBox, QFormLayout, QLayout, QSpinBox, QWidget

from tellwhy.settings.declaring import Limit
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


def show_number(box: QSpinBox, value: int) -> None:
    """A stored number may be more than Qt can be given."""
    box.setValue(min(value, _LARGEST_IN_QT))


def list_datasets(box: QComboBox, sizes: Mapping[str, int]) -> None:
    chosen = box.currentText()
    box.clear()
    for name, size in sizes.items():
        box.addItem(name, size)
    box.setCurrentText(chosen)
