from PySide6.QtWidgets import QInputDialog

from tellwhy.settings.audits import SAMPLES
from tellwhy_gui.pages.experiments.dialogs import PatternDialog
from tellwhy_gui.pages.stack import TITLES
from tests.gui.conftest import PATIENCE
from tests.support.experiments import store_settings
from tests.support.scripted import audit


def test_a_run_that_has_stored_too_many_samples_is_shown_and_given_fewer(
    window, project, click, settled, qtbot, monkeypatch
):
    run, _ = audit(project, order="answer-first", samples=3)
    store_settings(project, run.name, samples=10**20, questions=10**20)
    window.open_project(project.path)
    assert "than the limit of 1,000,000" in settled().warnings[0]
    for title in TITLES:
        window.go_to(title)
        assert not window.grab().isNull()
    dialog = PatternDialog(window, window.session, None, like=window.session.run)
    assert dialog.samples.value() == SAMPLES.most

    window.go_to("Run")
    page = window.pages.run
    assert page.form.samples.maximum() == SAMPLES.most
    qtbot.waitUntil(page.resume.isVisible, timeout=PATIENCE)
    click(page.resume)
    qtbot.waitUntil(lambda: "“Set samples…”" in page.error.message.text(), timeout=PATIENCE)
    settled()

    offered = []

    def answer(parent, title, text, value, least, most):
        offered.append((value, least, most))
        return 5, True

    monkeypatch.setattr(QInputDialog, "getInt", answer)
    click(page.more)
    qtbot.waitUntil(page.see_results.isVisible, timeout=PATIENCE)
    assert offered == [(50, 1, SAMPLES.most)]
    assert settled().account.totals.stored == 3 * 5
    assert page.more.text() == "Add samples…"
    assert (window.width(), window.height()) == (1280, 720)
