import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QMessageBox

from tellwhy_gui.main_window import MainWindow
from tests.support.scripted import ScriptedLoader

PATIENCE = 120_000


@pytest.fixture
def messages(monkeypatch):
    """The text of each message box, which is answered with its main button."""
    shown = []

    def answer(box):
        shown.append(box.text())
        accepting = [
            b for b in box.buttons() if box.buttonRole(b) == QMessageBox.ButtonRole.AcceptRole
        ]
        for button in accepting:
            button.click()

    monkeypatch.setattr(QMessageBox, "exec", answer)
    return shown


@pytest.fixture
def window(qtbot, tmp_path, messages):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "home"))
    window = MainWindow(ScriptedLoader())
    qtbot.addWidget(window)
    window.resize(1280, 720)
    window.show()
    window.pages.make_the_rest()
    yield window
    window.session.close()


@pytest.fixture
def click(qtbot):
    def click(button):
        assert button.isVisible()
        assert button.isEnabled()
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    return click


@pytest.fixture
def settled(qtbot, window):
    """Waits until both workers are idle and the results are in."""

    def settled():
        session = window.session
        qtbot.waitUntil(
            lambda: (
                bool(session.results)
                and not (session.model_job.running or session.analysis.running)
            ),
            timeout=PATIENCE,
        )
        return session.results

    return settled
