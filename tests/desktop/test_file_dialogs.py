"""A file dialog opens and closes the files that it shows, which drops POSIX locks on them.

The next worker to close the project then took itself for the last, and deleted the window's log.
"""

from random import Random

import pytest

from tests.desktop.reviewing import label_one
from tests.desktop.user import User
from tests.desktop.workspace import Workspace

pytestmark = pytest.mark.slow


def write_a_report(user):
    window = user.window
    window.press("ctrl+shift+r")
    window.until_in_front("Write a report")
    window.press("Return")
    window.until("the file dialog", lambda screen: screen.field("fileNameEdit"))
    window.file_dialog("Write a report")
    window.press("Return")
    window.until("the report", lambda screen: screen.says("Wrote "))
    assert user.workspace.project.with_suffix(".html").exists()


def import_a_folder(user):
    window = user.window
    window.go_to("Data")
    window.push("Import a folder…")
    window.choose_file("Import a study or a saved dataset", user.workspace.study)
    window.until_in_front("Import a study")
    window.press("ctrl+a")
    window.answer("imported")
    window.until("the study's results", lambda screen: screen.page == "Faithfulness")


def until_idle(window):
    window.until("the workers", lambda screen: not screen.workers)
    window.until_in_front()


@pytest.mark.parametrize("use_a_dialog", [write_a_report, import_a_folder])
def test_labels_given_after_a_file_dialog_leave_the_project_whole(use_a_dialog, display, tmp_path):
    random = Random(0)
    with User(Workspace(tmp_path, explanations=100), display) as user:
        user.open_window()
        window = user.window
        until_idle(window)
        use_a_dialog(user)
        until_idle(window)
        try:
            for _ in range(3):
                for _ in range(5):
                    label_one(user, random)
                window.go_to("Faithfulness")
                # Not for the worker itself, which may come and go between two looks.
                window.until(
                    "the new estimate",
                    lambda screen: screen.labels_in_estimate >= user.confirmations["label"],
                )
                until_idle(window)
        finally:  # damage says more than whatever it made the window do
            user.check()
        window.quit()
        user.check()
    assert user.confirmations["label"] == 45
