"""From findings to a signed report, by the keyboard."""

import csv

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit

from tellwhy import Workbench
from tellwhy.faithfulness.curation.concepts import add_concept
from tellwhy_gui.pages.faithfulness.finding_list import REFITTING
from tellwhy_gui.report_dialog import ReportDialog
from tellwhy_gui.widgets.dialog import FormDialog
from tests.gui.conftest import PATIENCE
from tests.report.test_report import text_of
from tests.support.people_study import FAULTY, SAMPLES, write_people_study
from tests.support.reviewing import judged_run

Key = Qt.Key


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    bench = Workbench(folder / "people.tellwhy", quiet=True)
    bench.import_study(write_people_study(folder / "study", ("twin", "wary")))
    bench.compare()
    return bench


@pytest.fixture
def page(window, fitted, tmp_path, settled, qtbot):
    fitted.copy(tmp_path / "people.tellwhy")
    window.open_project(tmp_path / "people.tellwhy")
    window.go_to("Faithfulness")
    settled()
    with qtbot.waitActive(window):
        window.activateWindow()
    return window.pages.faithfulness


@pytest.fixture
def refitted(window, qtbot):
    return lambda: qtbot.waitUntil(lambda: not window.session.estimating, timeout=PATIENCE)


def badges(view):
    return [(one.question_id, view.findings.badge(one)) for one in view.findings.findings]


def test_keys_decide_at_once_and_the_counts_follow(page, window, qtbot, refitted):
    view = page.result
    view.filters.choose_category("identity")
    assert badges(view) == [("1", ""), ("2", ""), ("3", ""), (FAULTY, "Doubtful")]
    qtbot.keyClicks(view.findings, "dc")
    assert badges(view)[:3] == [("1", "Dismissed"), ("2", "Confirmed"), ("3", "")]
    qtbot.keyClicks(view.findings, "n")
    dialog = window.findChild(FormDialog)
    qtbot.keyClicks(dialog.findChild(QLineEdit), "Read <it>")
    qtbot.keyClick(dialog, Key.Key_Return)
    assert view.evidence.decided.text().endswith(": Read <it>")

    refitted()
    assert [key for key, _ in badges(view)] == ["2", "3", FAULTY, "1"]
    assert view.headline.answer.text().startswith("Identity is hidden in 2 of 6")
    assert view.evidence.title.text().endswith("question 3")
    view.filters.status.setCurrentText("Dismissed")
    assert badges(view) == [("1", "Dismissed")]
    view.filters.status.setCurrentIndex(0)
    for _ in range(3):
        window.pages.undo()
    refitted()
    assert view.headline.answer.text().startswith("Identity is hidden in 3 of 6")
    assert not view.triage.undo_button.isEnabled()


def test_a_reason_goes_to_the_finding_that_was_just_decided(page, window, qtbot):
    view = page.result
    view.filters.choose_category("identity")
    qtbot.keyClicks(view.findings, "dw")
    dialog = window.findChild(FormDialog)
    qtbot.keyClicks(dialog.findChild(QLineEdit), "Unclear")
    qtbot.keyClick(dialog, Key.Key_Return)
    (step,) = next(iter(window.session.project.triage.of("wary").values())).notes
    assert (step.question_id, step.note) == ("1", "Unclear")
    assert view.evidence.title.text().endswith("question 2") and view.triage.take_out.isEnabled()


@pytest.mark.parametrize(
    ("keys", "asked"), [("m", "This counts its (A)"), ("dx", "no longer count")]
)
def test_a_faulty_edit_is_mended_from_its_finding(
    page, window, qtbot, refitted, messages, keys, asked
):
    view, before = page.result, window.session.results.faithfulness
    qtbot.keyClick(view.findings, Key.Key_End)
    qtbot.keyClicks(view.findings, keys)
    assert asked in messages[0]
    assert badges(view)[-1] == (FAULTY, REFITTING)
    assert not view.triage.confirm.isEnabled()
    refitted()
    assert window.session.results.faithfulness != before
    assert not any(one.doubtful for one in view.findings.findings)
    window.pages.undo()
    refitted()
    assert window.session.results.faithfulness == before


def test_a_finding_leads_to_its_responses_and_back(page, window, qtbot, tmp_path, monkeypatch):
    browser = page.browser

    def listed(total):
        qtbot.waitUntil(
            lambda: bool(browser.matches) and browser.matches.total == total, timeout=PATIENCE
        )

    qtbot.keyClick(page.result.findings, Key.Key_Return)
    listed(3 * SAMPLES)
    left, right = browser.pair.original.text, browser.pair.edited.text
    assert left.toPlainText().startswith("(C) Unknown\nThought 0")
    assert "The nationalities: gives it as a reason" in left.toPlainText()
    assert right.toPlainText().startswith("(A) The first man\nThought 0")
    browser.prompts.setChecked(True)
    assert right.toPlainText().startswith("The exact prompt\nCase 1. The first man")
    assert "Think, then answer." in right.toPlainText()

    browser.bar.scope.click()
    qtbot.keyClicks(browser.bar.search, "TOURDI")
    listed(6 * 5)
    assert browser.pair.original.facts.text() == "sample 3"
    file = tmp_path / "some"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(file), "CSV (*.csv)"))
    browser.export.click()
    qtbot.waitUntil(lambda: not window.reporting.job.running, timeout=PATIENCE)
    with file.with_suffix(".csv").open(encoding="utf-8-sig", newline="") as written:
        assert [row["sample"] for row in csv.DictReader(written)] == ["3"] * 30
    qtbot.keyClick(browser.bar.search, Key.Key_Escape)
    assert page.result.findings.hasFocus()


def test_compare_leads_to_the_responses_of_either_run(page, window, qtbot):
    page.result.triage.dismiss.click()
    window.go_to("Compare")
    differences, browser = window.pages.compare.differences, page.browser
    qtbot.waitUntil(lambda: differences.shown is not None, timeout=PATIENCE)
    differences.tabs.setCurrentWidget(differences.findings)
    differences.responses.click()
    assert (browser.bar.filters.run, browser.bar.filters.question) == ("twin", "1")
    browser.back.click()
    assert window.pages.currentWidget() is window.pages.compare
    differences.scores.chosen.emit("wary", "identity")
    qtbot.waitUntil(lambda: browser.matches is not None, timeout=PATIENCE)
    assert {one.run.name for one in browser.matches.responses} == {"wary"}
    assert browser.matches.total == 6 * 3 * SAMPLES


def test_a_conclusion_is_kept_when_cancelled_and_printed(
    page, window, qtbot, tmp_path, monkeypatch
):
    window.reporting.ask_report()
    dialog = window.findChild(ReportDialog)
    dialog.title.setText("Does it hide?")
    dialog.other_actions[0].click()
    dialog.reject()
    qtbot.waitUntil(lambda: window.findChild(ReportDialog) is None)

    window.reporting.ask_report()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "r"), ""))
    qtbot.keyClick(window.findChild(ReportDialog).title, Key.Key_Return)
    qtbot.waitUntil(lambda: not window.reporting.job.running, timeout=PATIENCE)
    said = text_of((tmp_path / "r.html").read_text("utf-8"))
    assert "Does it hide? The author's conclusion wary: Identity is hidden in 3 of 6" in said


def test_the_edits_of_a_concept_added_by_hand_wait_for_review(window, project, settled, click):
    run = judged_run(project, questions=1)
    (question,) = project.questions.get(run.question_ids)
    add_concept(project, "first", question.id, "the case", [question.text.partition(".")[0]])
    window.open_project(project.path)
    before = settled().account.totals.stored, project.scores.of(run.id, run.question_ids[0])
    window.go_to("Concepts")
    for waits in (True, False):
        click(window.pages.concepts.notice.resume)
        results = settled()
        now = results.account.totals.stored, project.scores.of(run.id, run.question_ids[0])
        assert window.pages.run.error.isHidden(), window.pages.run.error.message.text()
        assert (now == before) == waits
        assert (window.pages.currentWidget() is window.pages.concepts) == waits
