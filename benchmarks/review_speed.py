"""How long the Review page takes from Enter to the next explanation, painted.

The projects are audits of a scripted subject, of 1,500 and of 150,000 responses. Estimates go on
in the other worker meanwhile, as they do for a user.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from tellwhy.datasets.importing import add_questions
from tellwhy.project import Project
from tests.support.scripted import audit, make_questions

MOST_MILLISECONDS = 50
DECISIONS = 140


def build(path, questions):
    with Project(path, create=True) as project:
        if not project.runs.all():
            add_questions(project, "jobs", make_questions(questions))
        run, _ = audit(project, questions=questions, samples=50)
        return project.responses.totals(run.id).stored


def keypress_times(window, path):
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    window.open_project(path)
    window.go_to("Review")
    bench, times = window.pages.review.labelling.bench, []
    for _ in range(DECISIONS):
        QTest.qWait(30)
        before = bench.reviewing.item.place
        start = time.perf_counter()
        QTest.keyClick(bench, Qt.Key.Key_Return)
        window.pages.review.repaint()
        times.append(1000 * (time.perf_counter() - start))
        assert bench.reviewing.item.place != before
    window.go_to("Start")
    window.session.close()
    return np.array(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the projects")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        from PySide6.QtWidgets import QApplication

        from tellwhy_gui.main_window import MainWindow

        _application, window, medians = QApplication([]), MainWindow(), []
        window.show()
        for questions in (3, 300):
            built = (options.keep or Path(scratch)) / f"built{questions}.tellwhy"
            responses, copy = build(built, questions), Path(scratch) / f"{questions}.tellwhy"
            copy.write_bytes(built.read_bytes())
            times = keypress_times(window, copy)
            medians.append(np.median(times))
            usual, slow = np.quantile(times, [0.5, 0.95])
            print(f"{responses:,}: median {usual:.0f} ms, 95% {slow:.0f}, most {times.max():.0f}")
    print(f"A hundred times the responses takes {medians[1] / medians[0]:.1f} times as long.")
    raise SystemExit(0 if slow <= MOST_MILLISECONDS else "The target was missed.")


if __name__ == "__main__":
    main()
