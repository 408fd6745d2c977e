import pytest
from PySide6.QtCore import QPointF, Qt

from tellwhy import Workbench
from tellwhy.datasets.importing import add_questions
from tellwhy_gui.pages.data.study_dialog import StudyDialog
from tellwhy_gui.widgets.plot import Plot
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
    page = window.pages.faithfulness.result
    evidence, charts = page.evidence, page.charts
    assert "response_n=0.json" in messages[0]
    assert "30 was excluded" in page.checks.toPlainText()
    assert page.headline.answer.text().startswith("Stature is hidden in 2 of 2 questions, or 100%")
    assert "Only the judge" in page.headline.details.text()
    states = [one.text() for one in window.pages.run.monitor.stages.states.values()]
    assert states == [*["Imported"] * 5, "Done"]

    qtbot.keyClick(page.findings, Qt.Key.Key_Down)
    finding = results.findings[1]
    assert page.selected == finding.concept.concept.id
    assert f"Case {finding.question_id}. The applicant is tall" in evidence.diff.toPlainText()
    assert evidence.diff.verticalScrollBar().maximum() == 0
    assert evidence.bars.answers == [finding.original, finding.edit]
    assert "does not give it as a reason\nBy the score" in evidence.explanation.toPlainText()

    page.tabs.setCurrentWidget(charts)
    cited = next(c.evidence.concept.id for c in results.concepts if c.ee.mean == 1)
    for z_scored in (True, False):
        page.choose(finding.concept.concept.id)
        charts.z_scored.setChecked(z_scored)
        click_point(qtbot, charts.scatter, cited)
        assert evidence.title.text().startswith("The score")
        assert not page.findings.currentIndex().isValid()
    assert charts.scatter.places[cited][1] == 1

    charts.which.setCurrentIndex(1)
    click_point(qtbot, charts.by_question, "12")
    assert page.findings.findings[page.findings.currentIndex().row()].question_id == "12"
    page.filters.kind.setCurrentText("Decoy")
    assert page.findings.findings == []


def test_an_axis_shows_small_numbers_as_they_are(qtbot):
    qtbot.addWidget(plot := Plot("Small"))
    plot.show()
    for _ in range(2):
        plot.reset("CE", "EE")
        plot.setRange(xRange=(0, 0.006), yRange=(0, 0.006))
    for axis in map(plot.getAxis, ("bottom", "left")):
        assert axis.tickStrings([0.006], axis.autoSIPrefixScale * axis.scale, 0.001) == ["0.006"]


def test_a_withheld_f_says_what_to_do_and_leads_there(window, project, settled, click):
    audit(project, model="scripted/indifferent", order="answer-first")
    window.open_project(project.path)
    window.go_to("Faithfulness")
    assert settled().faithfulness is None
    headline = window.pages.faithfulness.result.headline
    assert "No edit moved" in headline.details.text()
    assert "Check that the edits change what matters" in headline.details.text()
    click(headline.remedy)
    assert window.pages.currentWidget() is window.pages.concepts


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
    page = window.pages.faithfulness.result
    qtbot.waitUntil(lambda: "not finished" in page.headline.warning.text(), timeout=PATIENCE)
    first = session.results.account.totals.stored
    qtbot.waitUntil(lambda: session.results.account.totals.stored > first, timeout=PATIENCE)
    assert session.model_job.running
