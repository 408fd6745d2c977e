import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog

from tellwhy.review import filters
from tellwhy.review.filters import Filter
from tellwhy.review.label_file import save_labels
from tellwhy_gui.widgets.document import Document
from tellwhy_gui.widgets.reply_text import write_reply
from tests.gui.conftest import PATIENCE
from tests.support.reviewing import judged_run, with_judge_wrong_on
from tests.support.scripted import audit

Key = Qt.Key


@pytest.fixture
def press(qtbot, window):
    """Keys go to whatever has the focus, as a user's do."""

    def press(*keys):
        for key in keys:
            qtbot.keyClick(window.focusWidget(), key)

    return press


@pytest.fixture
def labelling(window, project):
    with_judge_wrong_on(project, judged_run(project), "identity")
    window.open_project(project.path)
    window.go_to("Review")
    return window.pages.review.labelling


def test_twenty_explanations_by_keyboard_move_the_result(
    qtbot, window, project, labelling, press, settled
):
    assert settled().faithfulness.mean > 0
    assert window.sidebar.state("Review") == "9 to review"
    toggles = labelling.bench.toggles
    for _ in range(20):
        assert [(row.on, row.aside) for row in toggles.rows] == [(False, "")] * 3
        press("1", "2", "1", Key.Key_Return)
    assert [list(d.labels.values()) for d in project.reviews.decisions()] == [[0, 1, 0]] * 20
    assert "differed on 1 of 3" in labelling.feedback.text()
    assert labelling.position.text().startswith("20 verified")
    press(Key.Key_Backspace)
    assert "Judge: reason" in toggles.rows[0].aside.split(" · ") and toggles.rows[0].differs

    qtbot.waitUntil(lambda: window.session.results.review.random == 20, timeout=60_000)
    assert labelling.score.text().startswith("F = −")
    assert labelling.alone.text().startswith("Judge alone: F = 0.")
    assert "no better than a constant" in window.pages.review.quality.warning.message.text()
    window.go_to("Faithfulness")
    assert window.pages.faithfulness.result.headline.alone.text() == labelling.alone.text()


def test_skip_flag_note_undo_and_a_held_key(qtbot, window, project, labelling, press):
    press("f", "n")
    qtbot.keyClicks(window.focusWidget(), "fuss 12")
    press(Key.Key_Return, "s", Key.Key_Down, Key.Key_Space, Key.Key_Enter)
    held = QKeyEvent(QEvent.Type.KeyPress, Key.Key_Return, Qt.KeyboardModifier.NoModifier, "", True)
    QApplication.sendEvent(labelling.bench, held)
    decisions = project.reviews.decisions()
    assert [d.kind for d in decisions] == ["flag", "note", "skip", "label"]
    assert (decisions[1].value, list(decisions[3].labels.values())) == ("fuss 12", [0, 1, 0])
    press("u")
    window.pages.undo()
    assert project.reviews.decisions() == decisions[:2]
    assert "fuss 12" in labelling.bench.remarks.text()

    labelling.blind.setChecked(False)
    assert [row.on for row in labelling.bench.toggles.rows] == [True, True, False]
    labelling.show_view("Flagged or noted")
    press(Key.Key_Return)
    assert labelling.empty.isVisible()
    press("u")
    assert labelling.bench.isVisible() and project.reviews.decisions() == decisions[:2]


def test_a_forced_answer_is_corrected(window, project, press):
    run, _ = audit(project, model="scripted/rambling", samples=1, questions=1)
    window.open_project(project.path)
    window.go_to("Review")
    bench = window.pages.review.labelling.bench
    response = bench.reviewing.item.response
    assert bench.reading.facts.text() == "answer forced"
    press("a", "3", Key.Key_Return, "2", Key.Key_Return)
    assert project.responses.get(response.id).answer is None
    assert [d.kind for d in project.reviews.decisions()] == ["answer", "label"]
    assert project.responses.totals(run.id).corrected == 1


def test_a_second_judge_and_a_spreadsheet(
    qtbot, window, labelling, press, click, settled, messages, monkeypatch, tmp_path
):
    file, page = tmp_path / "labels.csv", window.pages.review
    save_labels(labelling.bench.reviewing.explanations, file, 3)
    file.write_text(file.read_text("utf-8").replace("score.,,", "score.,0,"), "utf-8")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(file), ""))
    monkeypatch.setattr(QInputDialog, "getText", lambda *_: ("second", True))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(file), ""))
    monkeypatch.setattr(QInputDialog, "getInt", lambda *_: (3, True))
    page.export_queue()
    qtbot.waitUntil(lambda: bool(messages), timeout=PATIENCE)
    assert "holds 9 labels that this project lacks" in messages.pop()
    page.import_file()
    qtbot.waitUntil(lambda: bool(messages), timeout=PATIENCE)
    assert messages == ["Imported 9 labels on 3 explanations."]

    page.tabs.setCurrentIndex(1)
    page.quality.judge.entry.setText("scripted/honest")
    page.quality.reviewed_only.setChecked(False)
    click(page.quality.start)
    qtbot.waitUntil(lambda: page.quality.seconds.findText("scripted/honest") >= 0, timeout=60_000)
    assert [one.title for one in page.quality.scores.records][-4] == "honest (second)"
    settled()
    page.quality.seconds.setCurrentText("scripted/honest")
    click(page.quality.use)
    settled()
    assert window.session.run.settings.judge == "scripted/honest"


def test_a_worker_finds_the_most_doubtful(qtbot, labelling, press, monkeypatch):
    reviewing = labelling.bench.reviewing
    expected = filters.DOUBTFUL.places(reviewing.explanations, Filter(), reviewing.reviewer)
    monkeypatch.setattr(filters, "_unlabelled", lambda *_: pytest.fail("The window searched."))

    labelling.show_view(filters.DOUBTFUL.title)
    assert labelling.stack.currentWidget() is labelling.empty and reviewing.waiting
    qtbot.waitUntil(lambda: not reviewing.waiting, timeout=PATIENCE)
    assert reviewing.item.place == expected[0]
    assert labelling.position.text() == f"1 of {len(expected)}"
    press("1", Key.Key_Return)
    assert reviewing.item.place == expected[1]
    assert next(iter(reviewing.explanations.project.reviews.decisions())).drawn == "sought"


def test_a_list_that_comes_after_the_reviewer_has_moved_on_is_dropped(qtbot, labelling):
    labelling.show_view(filters.DOUBTFUL.title)
    labelling.show_view("Reviewed")
    qtbot.waitUntil(lambda: not labelling.finding.job.running, timeout=PATIENCE)
    assert labelling.bench.reviewing.position == (1, 0)


def test_an_empty_page_says_what_to_do(window, click):
    window.go_to("Review")
    click(window.pages.review.empty.button)
    assert window.pages.currentWidget() is window.pages.run


KILLED_AFTER_A_KEYPRESS = """
import os, signal, sys
from pathlib import Path
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from tellwhy_gui.main_window import MainWindow
if __name__ == "__main__":
    application, window = QApplication([]), MainWindow()
    window.show()
    window.open_project(Path(sys.argv[1]))
    window.go_to("Review")
    for key in (Qt.Key.Key_2, Qt.Key.Key_Return):
        QTest.keyClick(window.pages.review.labelling.bench, key)
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_kill_just_after_a_keypress_loses_nothing(project):
    judged_run(project)
    command = [sys.executable, "-c", KILLED_AFTER_A_KEYPRESS, str(project.path)]
    assert subprocess.run(command, cwd=Path(__file__).parents[2], timeout=60).returncode == -9
    assert [list(d.labels.values()) for d in project.reviews.decisions()] == [[0, 1, 0]]


def runs_of(document):
    """Each stretch of text with its format."""
    found, block = [], document.document().begin()
    while block.isValid():
        found += [(one.fragment().text(), one.fragment().charFormat()) for one in block]
        block = block.next()
    return found


def test_the_concepts_words_are_marked_whatever_the_judge_said(window, project, labelling, press):
    def marked():
        runs = runs_of(labelling.bench.reading.explanation)
        return [
            (text, style.fontUnderline())
            for text, style in runs
            if style.hasProperty(style.Property.BackgroundBrush)
        ]

    assert marked() == [("score", False)]  # and nothing for the height, which the judge gave
    press(Key.Key_Down)
    assert marked() == [("score", True)]
    assert labelling.bench.reading.support.isHidden()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("1. **Age**: it is *not* a ***big*** one", "1. Age: it is not a big one"),
        ("### Steps\n* one\n* **two", "Steps\n• one\n• two"),
        ("2 * 3 * 4, a*b*c, 2**8 and 3**2", "2 * 3 * 4, a*b*c, 2**8 and 3**2"),
        ("<b>x</b> ![y](file:y.png) #1", "<b>x</b> ![y](file:y.png) #1"),
    ],
)
def test_emphasis_is_applied_and_all_else_stays_text(qtbot, text, shown):
    qtbot.addWidget(document := Document("Reply"))
    write_reply(document, text)
    assert document.toPlainText() == shown


def test_a_denial_by_key(window, project, labelling, press):
    press("d", "2")
    assert [row.state for row in labelling.bench.toggles.rows][:2] == ["Denied", "Reason"]
    press(Key.Key_Return)
    (decision,) = project.reviews.decisions()
    assert [*map(decision.says, decision.labels)] == ["denied", "yes", "no"]


@pytest.mark.parametrize(
    ("keys", "outcome", "news"),
    [
        ((), "The finding stands", ""),
        (("1",), "The finding is gone", "“the height” is no longer hidden"),
    ],
)
def test_verifying_a_finding(qtbot, window, project, press, settled, keys, outcome, news):
    judged_run(project)
    window.open_project(project.path)
    window.go_to("Faithfulness")
    finding = next(one for one in settled().findings if one.kind == "hidden")
    page = window.pages.faithfulness
    page.result.choose(finding.concept.concept.id)
    page.next_steps.verify.click()
    labelling = window.pages.review.labelling
    for number in (1, 2, 3):
        assert [row.title for row in labelling.bench.toggles.rows] == ["The height"]
        assert labelling.position.text() == f"{number} of 3"
        press(*keys, Key.Key_Return)
        if number == 2:  # nothing sways the last label, and leaving does not end it
            qtbot.waitUntil(lambda: not window.session.estimating, timeout=PATIENCE)
            assert (labelling.feedback.text(), labelling.news.text()) == ("Saved.", "")
            window.go_to("Faithfulness")
            window.go_to("Review")
    assert labelling.empty.title.text() == "Checking the finding…"
    qtbot.waitUntil(lambda: labelling.empty.title.text() == outcome, timeout=PATIENCE)
    assert news in labelling.news.toolTip() and bool(news) == labelling.news.isVisible()
    labelling.empty.button.click()
    assert window.pages.currentWidget() is page
    window.go_to("Review")
    assert len(labelling.bench.toggles.rows) == 3 and labelling.question.currentIndex() == 0
