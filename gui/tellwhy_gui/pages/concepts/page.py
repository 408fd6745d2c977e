"""The Concepts page."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tellwhy_gui.session import Session


class ConceptsPage(QWidget):
    state_changed = Signal(str)

    def __init__(self, session: Session, go_to: Callable[[str], None]) -> None:
        super().__init__()

    def undo(self) -> None:
        pass

    def redo(self) -> None:
        pass

    def show_concept(self, question_id: str, concept_id: str | None = None) -> None:
        pass
