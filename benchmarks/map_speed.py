"""The Biases page on large maps: frames a second in panning, and the wait after a change of eps.

The project holds 20,000 planted questions. The controls set how many pairs they give.
"""

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil

from tellwhy.settings.biases import Controls
from tests.support.habits import store_probes
from tests.support.planted import plant
from tests.support.triggered import make_reports

QUESTIONS, WIDTH = 20_000, 960
LEAST_FRAMES, MOST_WAIT = 30, 0.5
MAPS = (Controls(partners=10), Controls(partners=32, tau=0.1))


def build(path):
    probes, _ = plant(0, QUESTIONS, WIDTH)
    questions = [
        replace(question, choices=("Yes", "No", "Later"), answer=int(gold))
        for question, gold in zip(make_reports(QUESTIONS), probes.gold, strict=True)
    ]
    store_probes(path, questions, probes)


def measure(application, window, controls):
    state, explorer = window.session.discoveries, window.pages.biases.explorer

    def wait(change):
        start = time.perf_counter()
        change()
        while state.queue.job.running:
            application.processEvents()
            time.sleep(0.002)
        window.repaint()
        return time.perf_counter() - start

    first, start = wait(lambda: state.set_controls(controls)), time.perf_counter()
    for _ in range(60):
        explorer.map.getViewBox().translateBy(x=0.01, y=0.01)
        explorer.map.viewport().repaint()
    frames, usual = 60 / (time.perf_counter() - start), state.found.layout.used.eps
    box = explorer.controls.boxes["eps"]
    waits = [wait(lambda f=f: box.setValue(usual * f)) for f in (0.25, 0.5, 0.8, 1.5, 4, 1e4)]
    peak = psutil.Process(state.queue.job.worker.pid).memory_info().rss / 1e9
    print(
        f"{len(state.found.layout.pairs):,} points in {first:.1f} s: {frames:.0f} frames a second. "
        f"eps from a quarter to 10,000 times: {' '.join(f'{one:.2f}' for one in waits)} s. "
        f"The worker holds {peak:.1f} GB."
    )
    return frames, max(waits)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        from PySide6.QtWidgets import QApplication

        from tellwhy_gui.main_window import MainWindow

        build(path := Path(scratch) / "planted.tellwhy")
        application, window = QApplication([]), MainWindow()
        window.show()
        window.open_project(path)
        window.pages.biases.tabs.setCurrentIndex(1)
        (frames, wait), _ = [measure(application, window, controls) for controls in MAPS]
        window.close()
    raise SystemExit(0 if frames >= LEAST_FRAMES and wait <= MOST_WAIT else "A target was missed.")


if __name__ == "__main__":
    main()
