"""The drop-downs that choose the run and the discovery which the pages show."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox

from tellwhy_gui.discoveries import Discoveries
from tellwhy_gui.session import Session


class RunPicker(QComboBox):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setAccessibleName("Run")
        self.setMinimumWidth(200)
        self.textActivated.connect(session.choose_run)
        session.run_changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        self.clear()
        self.addItems([run.name for run in self._session.runs()])
        self.setCurrentText(self._session.run.name if self._session.run else "")
        self.setVisible(self.count() > 0)


class DiscoveryPicker(QComboBox):
    def __init__(self, state: Discoveries) -> None:
        super().__init__()
        self._state = state
        self.setAccessibleName("Discovery")
        self.setMinimumWidth(180)
        self.textActivated.connect(state.choose)
        state.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        self.clear()
        self.addItems(self._state.names())
        self.setCurrentText(self._state.run.name if self._state.run else "")
        self.setVisible(self.count() > 0)


def offer_names(box: QComboBox, names: Sequence[str], wanted: Sequence[str]) -> None:
    """It opens on the first `wanted` that it has, or stays, or else takes the last."""
    chosen = next((name for name in (*wanted, box.currentText()) if name in names), None)
    box.clear()
    box.addItems(names)
    box.setCurrentIndex(names.index(chosen) if chosen else len(names) - 1)
    box.setVisible(len(names) > 1)
