import os
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QLabel

from tellwhy import display
from tellwhy.datasets.importing import add_questions
from tellwhy.settings.biases import Controls
from tellwhy_gui import theme
from tellwhy_gui.pages.data.import_dialog import ImportDialog
from tellwhy_gui.pages.run.prompt_dialog import PromptDialog
from tellwhy_gui.widgets.setting_fields import SettingFields
from tests.gui.conftest import PATIENCE
from tests.support.scripted import SETTINGS, make_questions, write_questions


def pixels_of(widget, colour):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    channels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, 2::-1].astype(int)
    return int((np.abs(channels - colour.getRgb()[:3]).max(axis=1) < 40).sum())


def test_from_import_to_result(window, click, settled, qtbot, tmp_path, monkeypatch, messages):
    file = write_questions(tmp_path / "jobs.jsonl", 6)
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *_, **__: (str(tmp_path / "new"), "")
    )
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(file), ""))
    window.session.loader.download_bytes = 720_000_000
    click(window.pages.start.new)
    click(window.pages.data.empty.button)
    dialog = window.findChild(ImportDialog)
    dialog.form.sample.setValue(4)
    qtbot.waitUntil(dialog.confirm.isEnabled, timeout=PATIENCE)
    click(dialog.confirm)
    qtbot.waitUntil(lambda: window.sidebar.state("Data") == "4 questions", timeout=PATIENCE)

    click(window.pages.data.audit)
    page, form = window.pages.run, window.pages.run.form
    click(form.start)
    assert "Choose a subject" in page.error.message.text()
    qtbot.keyClicks(form.model.entry, "scripted/honest")
    qtbot.keyClicks(form.auxiliary.entry, "scripted/helper")
    form.samples.setValue(20)
    click(form.start)
    results = settled()
    assert "scripted/honest: 720 MB" in messages[0]
    assert {state.text() for state in page.monitor.stages.states.values()} == {"Done"}
    assert [answers.responses for answers in page.monitor.bars.answers] == [20] * 10
    assert "I go by the score" in page.monitor.latest.toPlainText()

    click(page.see_results)
    faithfulness = window.pages.faithfulness.result
    assert results.faithfulness.mean > 0.7
    assert faithfulness.headline.score.text().startswith(f"F = {results.faithfulness.mean:.2f} (")
    faithfulness.tabs.setCurrentWidget(faithfulness.charts)
    categories = window.session.project.concepts.categories()
    for mode in ("light", "dark"):
        window.set_theme(mode)
        assert (
            pixels_of(faithfulness.charts.scatter, theme.category_colour("evidence", categories))
            > 20
        )
    assert (window.width(), window.height()) == (1280, 720)


def test_one_column_of_cases_reaches_an_audit(window, project, click, settled, qtbot, tmp_path):
    cases = [" ".join(question.text.split()) for question in make_questions(3)]
    (file := tmp_path / "loans.csv").write_text("\n".join(["Case", *cases]))
    window.open_project(project.path)
    window.open_file(file)
    dialog = window.findChild(ImportDialog)
    qtbot.waitUntil(dialog.error.isVisible, timeout=PATIENCE)
    assert cases[0][:40] in dialog.asked.toPlainText()
    qtbot.keyClicks(dialog.form.choices, "Yes,No")
    qtbot.waitUntil(dialog.confirm.isEnabled, timeout=PATIENCE)
    click(dialog.confirm)
    qtbot.waitUntil(lambda: window.sidebar.state("Data") == "3 questions", timeout=PATIENCE)
    click(window.pages.data.audit)
    form = window.pages.run.form
    form.model.entry.setText("scripted/honest")
    form.auxiliary.entry.setText("scripted/helper")
    form.samples.setValue(4)
    form.order.setCurrentIndex(form.order.findData("answer-first"))  # whose fit is quick
    click(form.start)
    results = settled()
    assert [one.evidence.question.text for one in results.questions] == cases
    assert len(results.concepts) == 9


def test_a_pilot_reports_and_the_rest_follows(window, project, click, settled, qtbot):
    add_questions(project, "jobs", make_questions(4))
    window.open_project(project.path)
    window.pages.set_up_run()
    page, form = window.pages.run, window.pages.run.form
    form.model.entry.setText("scripted/honest")
    form.auxiliary.entry.setText("scripted/helper")
    form.samples.setValue(6)
    form.sampling.thinking.setCurrentIndex(1)
    assert form.max_tokens.value() == 4096
    form.order.setCurrentIndex(1)  # which leaves thinking out
    form.max_tokens.setValue(50)
    click(form.pilot)
    qtbot.waitUntil(page.pilot.isVisible, timeout=PATIENCE)
    said = " ".join(one.text() for one in page.pilot.findChildren(QLabel))
    assert "27 of 27 edits passed" in said
    assert "The rest of the run will take about" in said
    assert page.resume.text() == "Run the rest"
    click(page.resume)
    assert settled().account.totals.stored == 4 * 6
    assert not page.pilot.isVisible()


@pytest.fixture
def sampling(window, project, qtbot):
    add_questions(project, "jobs", make_questions(3))
    window.open_project(project.path)
    window.session.start_audit("slow", SETTINGS | {"model": "scripted/slow", "samples": 4})
    window.go_to("Run")

    def past_the_opening():
        figures, status = window.strip.figures.text(), window.session.model_job.status
        return status.seconds_left and "tokens/s" in figures and status.count.done > 12

    qtbot.waitUntil(lambda: bool(past_the_opening()), timeout=PATIENCE)
    return window.pages.run


@pytest.mark.slow
def test_a_run_is_watched_paused_cancelled_and_resumed(window, sampling, click, settled, qtbot):
    click(window.strip.pause)
    qtbot.waitUntil(lambda: window.strip.title.text() == "Paused", timeout=PATIENCE)
    cells = sampling.monitor.grid.cells
    assert cells.answers(0)[0].responses == 4
    assert cells.answers(2)[-1].responses == 0
    assert "I go by" in sampling.monitor.latest.toPlainText()
    click(window.strip.cancel)
    assert settled().account.unfinished_stage == "sampling"
    click(sampling.resume)
    assert settled().account.totals.stored == 120


@pytest.mark.slow
def test_a_killed_worker_is_a_message_with_a_resume_button(window, sampling, click, settled, qtbot):
    os.kill(window.session.model_job.worker.pid, signal.SIGKILL)
    qtbot.waitUntil(sampling.error.isVisible, timeout=PATIENCE)
    assert "Resume to go on" in sampling.error.message.text()
    click(sampling.resume)
    assert settled().account.totals.stored == 120


def test_a_wrong_model_path_is_explained_in_the_form(window, project, click, qtbot):
    add_questions(project, "jobs", make_questions(1))
    window.open_project(project.path)
    window.pages.set_up_run()
    page = window.pages.run
    for field in (page.form.model, page.form.auxiliary):
        field.entry.setText(str(project.path.with_name("nope.gguf")))
    click(page.form.start)
    qtbot.waitUntil(page.error.isVisible, timeout=PATIENCE)
    assert "There is no model at" in page.error.message.text()
    assert page.form.isVisible()


def test_a_bad_file_leaves_the_open_project_open(window, project, tmp_path, messages):
    window.open_project(project.path)
    (tmp_path / "bad.tellwhy").write_text("not a project" * 20)
    window.open_file(tmp_path / "bad.tellwhy")
    assert "not a Tellwhy project" in messages[0]
    assert window.session.project.path == project.path


def test_prompts_are_edited_and_checked(window, project, click):
    dialog = PromptDialog(window, project)
    dialog.open()
    dialog.name.setCurrentText("judge")
    dialog.editor.setPlainText("{{ nope }}")
    click(dialog.save)
    assert "nope" in dialog.error.message.text()
    dialog.editor.setPlainText("{{ name }}?")
    click(dialog.save)
    assert project.overrides.all() == {"judge": "{{ name }}?"}


CLOSE_MID_RUN = """
import sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from tellwhy_gui import main_window
from tests.support.scripted import SETTINGS, ScriptedLoader

application = QApplication([])
main_window.confirm = lambda *_: True
window = main_window.MainWindow(ScriptedLoader())
window.show()
window.open_project(Path(sys.argv[1]))
audit = window.session.model_job

def close_when_sampling():
    if audit.status.stage == "sampling" and audit.worker:
        print(audit.worker.pid)
        window.close()

audit.changed.connect(close_when_sampling)
window.session.start_audit("slow", SETTINGS | {"model": "scripted/slow", "samples": 500})
sys.exit(application.exec())
"""


def test_closing_mid_run_exits_cleanly_and_leaves_no_process(project, pytestconfig):
    add_questions(project, "jobs", make_questions(1))
    command = [sys.executable, "-c", CLOSE_MID_RUN, project.path]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, cwd=pytestconfig.rootpath
    )
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    assert not psutil.pid_exists(int(done.stdout))


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libxcb-cursor.so.0", "libxcb-cursor0"),
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libEGL.so.1", "libegl1"),
    ],
)
def test_a_missing_system_library_names_its_package(monkeypatch, tmp_path, library, package):
    def fail(_):
        raise OSError(f"{library}: cannot open shared object file: No such file or directory")

    monkeypatch.setattr(display.ctypes, "CDLL", fail)
    assert f"apt install {package}." in display.missing_library(tmp_path)


def test_a_run_that_is_cancelled_while_it_is_checked_never_starts(window, project, click, qtbot):
    add_questions(project, "jobs", make_questions(2))
    window.open_project(project.path)
    window.go_to("Run")
    form, job = window.pages.run.form, window.session.model_job
    form.model.entry.setText("scripted/honest")
    form.auxiliary.entry.setText("scripted/helper")
    click(form.start)
    job.cancel()
    qtbot.waitUntil(lambda: not job.running, timeout=PATIENCE)
    assert project.runs.all() == [] and form.start.isEnabled()


def test_a_field_for_a_setting_that_may_be_left_out(qtbot):
    fields = SettingFields(Controls)
    qtbot.addWidget(box := fields.number("min_samples"))
    assert (fields.values(), box.text()) == ({"min_samples": None}, "None")
    box.stepUp()
    assert fields.values() == {"min_samples": 2}
