"""The drop-down that chooses the run which the pages show."""

from PySide6.QtWidgets import QComboBox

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
