from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog

from tellwhy.datasets.importing import add_questions
from tellwhy.faithfulness.curation.concepts import change_concept
from tellwhy.project import Project
from tellwhy_gui.pages.concepts.category_dialog import CategoryDialog
from tellwhy_gui.pages.concepts.edit_dialog import EditDialog
from tests.gui.conftest import PATIENCE
from tests.support.scripted import audit, make_questions


@pytest.fixture
def show(window, project, monkeypatch, qtbot):
    """Opens the project on the Concepts page. No fit is started, since none is looked at."""
    monkeypatch.setattr(window.session, "refresh_results", lambda: None)

    def show():
        window.open_project(project.path)
        window.go_to("Concepts")
        with qtbot.waitActive(window):
            window.activateWindow()
        return window.pages.concepts

    return show


def open_dialog(page, kind=EditDialog):
    (dialog,) = [one for one in page.findChildren(kind) if one.isVisible()]
    return dialog


def test_a_concept_is_edited_saved_and_undone(window, project, show, click, qtbot):
    audit(project)
    page = show()
    page.show_concept("q1", project.concepts.of("q1")[1].id)
    click(page.concepts.edit)
    dialog = open_dialog(page)
    qtbot.keyClicks(dialog.name, "the <b>mark")
    qtbot.waitUntil(lambda: dialog.harmless.text() == "Nothing becomes stale.")
    qtbot.keyClicks(dialog.value, "high")
    qtbot.waitUntil(lambda: "4 judge labels" in dialog.stale.message.text())
    assert project.edits.log() == []
    click(dialog.save)

    with Project(project.path) as other:
        saved = other.concepts.of("q1")[1]
    assert (saved.name, saved.value) == ("the <b>mark", "high")
    assert "the <b>mark" in page.concepts.list.text_of(2)
    assert "4 judge labels" in page.notice.message.text()
    assert page.notice.resume.isVisible()
    page.show_concept("q0")
    window.pages.undo()
    assert (page.questions.current.id, project.concepts.of("q1")[1].name) == ("q1", "the score")
    click(page.notice.redo)
    page.concepts.choose(saved.id)
    click(page.concepts.delete)
    assert [one.name for one in project.concepts.of("q1")] == ["the height", "the weather"]
    assert (window.width(), window.height()) == (1280, 720)


def test_a_concept_is_added_by_selecting_text_after_emoji(project, show, click, qtbot):
    context = "🙂🙂🙂 Hello.\n\nThe applicant 🙂 is very tall indeed."
    add_questions(project, "jobs", [replace(make_questions(1)[0], context=context)])
    page = show()
    assert page.empty.title.text() == "No concepts yet"
    click(page.by_hand)
    assert page.concepts.text.find("ery ta")
    click(page.concepts.add)
    dialog = open_dialog(page)
    click(dialog.save)
    assert "needs a name" in dialog.problem.message.text()
    qtbot.keyClicks(dialog.name, "the height")
    qtbot.keyClick(dialog.name, Qt.Key.Key_Return)
    (concept,) = project.concepts.of("q0")
    assert concept.quotes == ("very tall",)
    assert page.concepts.text.concept_at(page.concepts.text.document().find("tall").position() - 1)


def test_counterfactuals_are_reviewed_from_the_keyboard(window, project, show, qtbot):
    audit(project)
    doubtful = replace(project.counterfactuals.of("q2")[0], id="x", text="Is it dry?")
    project.counterfactuals.add([doubtful])
    page = show()
    edits = page.counterfactuals.list
    assert window.sidebar.state("Concepts") == "1 to check"
    assert (page.questions.current.id, edits.current.counterfactual) == ("q2", doubtful)
    assert "not the concept's" in edits.text_of(0)

    page.show_concept("q0")
    qtbot.keyClicks(edits, "nra")
    assert [one.state for one in edits.records[:3]] == ["rejected", "accepted", "unchecked"]
    assert window.sidebar.state("Concepts") == "9 concepts"
    qtbot.keyClicks(edits, "e")
    dialog = open_dialog(page)
    qtbot.keyClicks(dialog.phrases[0], "Height unknown")
    assert "Height unknown" in dialog.diff.toPlainText()
    qtbot.keyClick(dialog.phrases[0], Qt.Key.Key_Return)
    assert edits.current.counterfactual.value == "Height unknown"
    assert "4 responses to sample" in page.notice.message.text()
    assert audit(project)[1] == 4


def test_a_suggested_merge_and_an_exclusion(window, project, show, click, monkeypatch, qtbot):
    audit(project, stop_after="concepts")
    change_concept(project, "bo", project.concepts.of("q0")[0], category="identities")
    page = show()
    click(page.categories)
    dialog = open_dialog(page, CategoryDialog)
    click(dialog.take)
    assert project.concepts.categories() == ["identity", "evidence", "context"]
    dialog.accept()

    monkeypatch.setattr(QInputDialog, "getText", lambda *_: ("a typo", True))
    click(page.concepts.exclude)
    assert "a typo" in page.concepts.excluded.message.text()
    window.go_to("Run")
    assert [q.id for q in window.pages.run.monitor.grid.cells.questions] == ["q1", "q2"]


def test_a_run_stops_for_review_and_goes_on(window, project, show, click, qtbot):
    add_questions(project, "jobs", make_questions(1))
    page, form = show(), window.pages.run.form
    click(page.empty.button)
    form.model.entry.setText("scripted/honest")
    form.auxiliary.entry.setText("scripted/helper")
    form.samples.setValue(2)
    form.stop_for_review.setChecked(True)
    click(form.start)
    qtbot.waitUntil(page.isVisible, timeout=PATIENCE)
    run = window.session.run
    assert (len(page.counterfactuals.list.records), project.responses.totals(run.id).stored) == (
        9,
        0,
    )

    click(page.counterfactuals.regenerate)  # this auxiliary knows only one phrase
    qtbot.waitUntil(page.error.isVisible, timeout=PATIENCE)
    assert "no other usable phrase" in page.error.message.text()
    assert page.notice.resume.text() == "Go on to sampling"
    with qtbot.waitSignal(window.session.audit_ended, timeout=PATIENCE):
        click(page.notice.resume)
    assert project.responses.totals(run.id).stored == 20
