"""A small dialog: some fields, a place for an error, and one main button."""

from collections.abc import Callable

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QDialog, QWidget

from tellwhy_gui import theme
from tellwhy_gui.widgets.basics import STRETCH, Part, button, column, label, row
from tellwhy_gui.widgets.notices import Banner


class FormDialog(QDialog):
    def __init__(
        self, parent: QWidget, title: str, verb: str, act: Callable[[], object] | None = None
    ) -> None:
        """Without `act`, the main button accepts the dialog."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(600)
        self.error = Banner("error")
        self.confirm = button(verb, act or self.accept, "primary")
        self.other_actions: list[Part] = []
        self.finished.connect(self.deleteLater)

    def lay_out(self, text: str, *parts: Part) -> None:
        actions = row(*self.other_actions, STRETCH, button("Cancel", self.reject), self.confirm)
        about = label(text, "muted", wrap=True)
        self.setLayout(column(about, *parts, self.error, actions, gap=12, margin=theme.MARGIN))
        self.confirm.setDefault(True)

    def event(self, event: QEvent) -> bool:
        # Qt counts wrapped text as one line, and so would squeeze the fields on a small screen.
        changed = event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest)
        if changed and (layout := self.layout()):
            self.setMinimumHeight(layout.minimumHeightForWidth(self.width()))
        return super().event(event)
