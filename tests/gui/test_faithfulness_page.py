import pytest
from PySide6.QtCore import QPointF, Qt

from tellwhy import Workbench
from tellwhy.datasets.importing import add_questions
from tellwhy_gui.pages.data.study_dialog import StudyDialog
from tests.gui.conftest import PATIENCE
from tests.support.formats import unpacked
from tests.support.scripted import SETTINGS, audit, make_questions
from tests.support.study_folder import write_study


def click_point(qtbot, plot, key):
    for _ in range(3):  # painting sets the range, and then the axes' widths follow
        plot.grab()
        qtbot.wait(20)
    place = plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(*plot.places[key])))
    qtbot.mouseMove(plot.viewport(), place)
    qtbot.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_a_study_is_imported_and_its_views_are_linked(
    window, project, tmp_path, click, settled, qtbot, messages
):
    folder = write_study(tmp_path / "study")
    (folder / "model-responses/big/example_7/original/response_n=0.json").write_text("{")
    window.open_project(project.path)
    window.open_file(folder)
    dialog = window.findChild(StudyDialog)
    dialog.exclude.setText("30")
    click(dialog.confirm)
    results = settled()
    page, evidence = window.pages.faithfulness, window.pages.faithfulness.evidence
    assert "response_n=0.json" in messages[0]
    assert "30 was excluded" in page.checks.toPlainText()
    assert page.headline.hiding.text() == (
        "Stature is hidden in 2 of 2 questions. 2 of 2 findings rest on the judge alone, until "
        "their concepts have three random labels."
    )

    qtbot.keyClick(page.findings, Qt.Key.Key_Down)
    finding = results.findings[1]
    assert page.selected == finding.concept.concept.id
    assert f"Case {finding.question_id}. The applicant is tall" in evidence.diff.toPlainText()
    assert evidence.bars.answers == [finding.original, finding.edit]
    assert "does not give it as a reason\nBy the score" in evidence.responses.toPlainText()
    evidence.which.setCurrentIndex(1)
    assert evidence.responses.toPlainText() == "None."

    cited = next(c.evidence.concept.id for c in results.concepts if c.ee.mean == 1)
    for z_scored in (True, False):
        page.select(finding.concept.concept.id)
        page.z_scored.setChecked(z_scored)
        click_point(qtbot, page.scatter, cited)
        assert evidence.title.text() == "The score"
        assert not page.findings.currentIndex().isValid()
    assert page.scatter.places[cited][1] == 1

    page.plots.setCurrentWidget(page.by_question)
    click_point(qtbot, page.by_question, "12")
    assert page.findings.findings[page.findings.currentIndex().row()].question_id == "12"
    page.kind.setCurrentText("Decoy")
    assert page.findings.findings == []


def test_the_window_says_once_that_older_numbers_have_changed(window, project, tmp_path, settled):
    old = unpacked(7, tmp_path)
    Workbench(old, quiet=True).results("first")  # a command that fits it again does not count
    audit(project, order="answer-first")
    Workbench(project.path, quiet=True).results()
    told = []
    for path in (old, project.path, old):
        window.open_project(path)
        told.append(window.new_methods.isVisible())
        settled()
    assert told == [True, False, False]


@pytest.mark.slow
def test_estimates_refresh_during_a_run(window, project, qtbot):
    add_questions(project, "jobs", make_questions(3))
    window.open_project(project.path)
    session = window.session
    session.refresh_seconds = 0
    session.start_audit(
        "slow", SETTINGS | {"model": "scripted/slow", "order": "answer-first", "samples": 2000}
    )
    window.go_to("Faithfulness")
    page = window.pages.faithfulness
    qtbot.waitUntil(lambda: "not finished" in page.headline.warning.text(), timeout=PATIENCE)
    first = session.results.account.totals.stored
    qtbot.waitUntil(lambda: session.results.account.totals.stored > first, timeout=PATIENCE)
    assert session.model_job.running
