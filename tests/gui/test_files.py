"""Importing, copying and deleting in the window."""

import json

import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QInputDialog, QPushButton

from tellwhy.crash_log import log_path
from tellwhy.datasets.importing import add_questions
from tellwhy_gui.pages.data.import_dialog import ImportDialog
from tellwhy_gui.pages.stack import TITLES
from tests.gui.conftest import PATIENCE
from tests.support.reviewing import judged_run
from tests.support.savers import workbook
from tests.support.scripted import make_questions


@pytest.fixture
def importing(window, project, qtbot):
    def importing(file):
        window.open_project(project.path)
        window.open_file(file)
        dialog = window.findChild(ImportDialog)
        return dialog, lambda: qtbot.waitUntil(lambda: not dialog.job.running, timeout=PATIENCE)

    return importing


def test_the_import_dialog_asks_about_what_is_unclear(importing, project, tmp_path, click, qtbot):
    rows = [["ask", *"ABC", "answer"], ["One?", *"xyz", 1], ["Two?", *"xyz", 2], ["", *"xyz", 1]]
    workbook(tmp_path / "exam.xlsx", Spring=rows, Autumn=rows[:2])
    dialog, read = importing(tmp_path / "exam.xlsx")
    read()
    dialog.form.part.setCurrentText("Spring")
    read()
    assert "Choose “Question”" in dialog.error.message.text()
    dialog.form.columns["text"].setCurrentText("ask")
    read()
    assert "Answers are" in dialog.error.message.text()
    dialog.form.answer_form.setCurrentIndex(dialog.form.answer_form.findData("number"))
    read()
    assert "row 4" in dialog.problems.records[0]
    assert dialog.asked.toPlainText().split("\n")[:2] == ["One?", "(A) x  ✓"]
    assert not dialog.confirm.isEnabled()
    dialog.skip.setChecked(True)
    with qtbot.waitSignal(dialog.imported, timeout=PATIENCE):
        click(dialog.confirm)
    assert [question.answer for question in project.questions.of_dataset("exam")] == [0, 1]


def test_the_window_asks_about_json_integers_too(importing, tmp_path):
    row = {"question": "Go?", "choices": [*"xyz"], "answer": 1}
    (tmp_path / "q.jsonl").write_text(json.dumps(row))
    dialog, read = importing(tmp_path / "q.jsonl")
    read()
    assert "counted from 0 or" in dialog.error.message.text()
    assert not dialog.confirm.isEnabled()


def test_a_template_and_the_same_choices_make_decisions(importing, project, tmp_path, click, qtbot):
    (tmp_path / "loans.csv").write_text("name,amount,granted (approved),branch\nAda,900,no,West\n")
    dialog, read = importing(tmp_path / "loans.csv")
    read()
    qtbot.keyClicks(dialog.form.template, "{name} asks for {amount}. Approve?")
    read()
    assert "Set “Same choices” to “Yes,No”" in dialog.error.message.text()
    assert dialog.form.choices.isVisible()
    dialog.form.choices.setCurrentText("Yes, No")
    read()
    assert "Set “Answer” to “granted (approved)”" in dialog.notes.message.text()
    dialog.form.columns["answer"].setCurrentText("granted (approved)")
    read()
    assert dialog.unused.text().endswith(": “branch”")
    with qtbot.waitSignal(dialog.imported, timeout=PATIENCE):
        click(dialog.confirm)
    (asked,) = project.questions.of_dataset("loans")
    assert (asked.text, asked.choices) == ("Ada asks for 900. Approve?", ("Yes", "No"))
    assert asked.answer == 1


def test_another_kind_of_file_shows_its_own_fields(importing, tmp_path):
    (tmp_path / "pairs.csv").write_text("first,second,label\nIt rains.,It is wet.,1\n")
    dialog, read = importing(tmp_path / "pairs.csv")
    form = dialog.form
    read()
    form.shape.setCurrentText("Inference")
    read()
    assert form.columns["premise"].isVisible() and not form.columns["text"].isVisible()
    form.columns["premise"].setCurrentText("first")
    form.columns["hypothesis"].setCurrentText("second")
    form.label_order.setText("contradiction, entailment")
    read()
    (asked,) = dialog.preview.records
    assert (asked.query, asked.answer) == ("Hypothesis: It is wet.", 0)


def test_a_dataset_is_renamed_and_deleted(window, project, settled, qtbot, monkeypatch):
    judged_run(project)
    window.open_project(project.path)
    settled()
    page = window.pages.data
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("hiring", True))
    page.dataset_menu.rename()
    qtbot.waitUntil(lambda: page.dataset.currentText() == "hiring", timeout=PATIENCE)
    assert window.session.run.settings.dataset == "hiring"
    page.dataset_menu.delete()
    qtbot.waitUntil(lambda: window.sidebar.state("Run") == "No run yet", timeout=PATIENCE)
    for title in TITLES:
        window.go_to(title)
    assert window.session.datasets() == {}


def test_a_dataset_that_a_command_deleted_can_still_be_scrolled(window, project):
    add_questions(project, "jobs", make_questions(500))
    window.open_project(project.path)
    project.datasets.delete("jobs")
    assert window.pages.data.table.records[300].text == "Deleted"


def test_a_long_dataset_is_searched_and_paged(window, project, qtbot):
    add_questions(project, "jobs", make_questions(500))
    window.open_project(project.path)
    table = window.pages.data.table
    assert (len(table.records), table.records[499].id) == (500, "q499")
    qtbot.keyClicks(window.pages.data.search, "APPLICATION 499")
    qtbot.waitUntil(lambda: [question.id for question in table.records] == ["q499"])


def test_what_a_command_wrote_shows_when_the_window_is_back_in_front(window, project):
    window.open_project(project.path)
    add_questions(project, "jobs", make_questions(2))
    window.session.catch_up()
    assert window.sidebar.state("Data") == "2 questions"


def test_a_read_only_project_is_viewed_copied_and_then_pruned(
    window, project, tmp_path, settled, qtbot, monkeypatch
):
    judged_run(project)
    project.save_copy(path := tmp_path / "archive.tellwhy")
    path.chmod(0o444)
    window.open_project(path)
    assert settled().findings
    for title in TITLES:
        window.go_to(title)
    assert window.read_only.isVisible()

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (f"{tmp_path}/mine", ""))
    window.project_actions.save_copy()
    qtbot.waitUntil(lambda: window.session.project.path.stem == "mine", timeout=PATIENCE)
    assert not window.read_only.isVisible()
    window.project_actions.delete_run()
    qtbot.waitUntil(lambda: window.sidebar.state("Run") == "No run yet", timeout=PATIENCE)


def test_a_fault_is_logged_and_its_details_can_be_copied(window, click):
    try:
        {}["missing"]
    except KeyError as error:
        window.show_fault(error)
    click(next(b for b in window.fault.findChildren(QPushButton) if b.text() == "Copy details"))
    assert "Traceback" in QGuiApplication.clipboard().text()
    assert QGuiApplication.clipboard().text() in log_path().read_text("utf-8")
