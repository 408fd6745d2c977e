import os

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from tellwhy.project import Project
from tellwhy.project.integrity import examine
from tests.gui.conftest import PATIENCE
from tests.support.damage import backups_of, files_of, overwrite
from tests.support.formats import unpacked
from tests.support.reviewing import judged_run, label, review_session


@pytest.fixture
def reviewed(project):
    label(review_session(project, judged_run(project)), 3)
    project.close()
    return project.path


@pytest.fixture(autouse=True)
def suggestions_accepted(monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given, **_: (given[2], ""))


def is_in_recovered(window):
    return window.session.has_project and window.session.project.path.stem == "test recovered"


def test_a_damaged_project_is_recovered_when_it_is_opened(qtbot, window, messages, reviewed):
    overwrite(reviewed, 0, 0.75)
    before = files_of(reviewed)
    assert not window.open_project(reviewed)
    qtbot.waitUntil(lambda: is_in_recovered(window), timeout=PATIENCE)
    offer, summary = messages
    assert "test.tellwhy is damaged" in offer
    assert "9 human labels" in summary and "Nothing was lost." in summary
    assert len(window.session.project.reviews.decisions()) == 3
    assert files_of(reviewed) == before


def test_damage_to_the_open_project_brings_the_offer(qtbot, window, click, settled, reviewed):
    window.open_project(reviewed)
    settled()
    notice = window.safekeeping.notice
    assert notice.isHidden()
    os.truncate(reviewed, reviewed.stat().st_size - 100)
    window.session.refresh_results()
    qtbot.waitUntil(notice.isVisible, timeout=PATIENCE)
    assert "is damaged" in notice.message.text()
    click(window.safekeeping.recover_button)
    qtbot.waitUntil(lambda: is_in_recovered(window), timeout=PATIENCE)
    assert len(window.session.project.reviews.decisions()) == 3
    assert notice.isHidden()


def test_backups_alone_are_recovered_by_their_log(qtbot, window, messages, reviewed, monkeypatch):
    log = str(backups_of(reviewed) / "decisions.log")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (log, ""))
    window.safekeeping.choose_project()
    qtbot.waitUntil(lambda: is_in_recovered(window), timeout=PATIENCE)
    assert window.session.project.path.parent == reviewed.parent
    assert len(window.session.project.reviews.decisions()) == 3


def test_an_older_copy_in_the_projects_place_is_pointed_out(
    qtbot, window, click, messages, reviewed, tmp_path
):
    with Project(reviewed) as project:
        project.save_copy(older := tmp_path / "older.tellwhy")
        label(review_session(project, project.runs.resolve(None)))
    window.open_project(older.replace(reviewed))
    assert "hold decisions that it lacks" in window.safekeeping.notice.message.text()
    assert not window.safekeeping.backing_up.running
    window.go_to("Review")
    bench, said = window.pages.review.labelling.bench, window.safekeeping.notice.message
    for _ in range(2):
        qtbot.keyClick(bench, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: "now kept apart" in said.text(), timeout=PATIENCE)
    qtbot.waitUntil(lambda: not window.safekeeping.backing_up.running, timeout=PATIENCE)
    assert examine(reviewed).backups.output
    click(window.safekeeping.recover_button)
    qtbot.waitUntil(lambda: is_in_recovered(window), timeout=PATIENCE)
    assert len(window.session.project.reviews.decisions()) == 4


def test_a_project_without_backups_gets_them_when_it_is_opened(qtbot, window, tmp_path):
    window.open_project(path := unpacked(7, tmp_path))
    qtbot.waitUntil(lambda: not window.safekeeping.backing_up.running, timeout=PATIENCE)
    coverage = examine(path).backups
    assert coverage.decisions and coverage.output
