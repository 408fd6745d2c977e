"""How soon `--help` and the window appear, and the longest stall of the window's event loop.

Run it on a display, such as under xvfb-run. Sampling uses a real model. The fit is of 15,000
scripted responses, and the map of 20,000 planted questions.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

MOST_HELP, MOST_WINDOW, MOST_STALL = 0.5, 2.0, 0.1
ROUNDS = 7
TINY_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
UNTIL_PAINTED = """
import os
from tellwhy.cli import main
from tellwhy_gui.pages.start.page import StartPage
StartPage.paintEvent = lambda *_: os._exit(0)
main()
"""


def seconds(*arguments):
    def once():
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    return median(once() for _ in range(ROUNDS))


def longest_stall(start, busy):
    """The longest gap between the ticks of a fast timer, from `start` until all is drawn."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, ticks, idle = QEventLoop(), [], []

    def tick():
        ticks.append(time.perf_counter())
        if len(ticks) == 5:
            start()
        elif len(ticks) > 5:
            idle.clear() if busy() else idle.append(True)
        if len(idle) > 50:
            loop.quit()

    timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    return max(later - earlier for earlier, later in pairwise(ticks)), ticks[-1] - ticks[0]


def stalls(folder):

    from benchmarks import map_speed, review_speed
    from tellwhy.faithfulness.starter import DEMO_SETTINGS, add_starter
    from tellwhy.project import Project
    from tellwhy_gui.application import Application

    review_speed.build(folder / "fit.tellwhy", 30)
    map_speed.build(folder / "map.tellwhy")
    with Project(folder / "live.tellwhy", create=True) as project:
        add_starter(project)
    application = Application()
    window = application.window
    session, live = window.session, DEMO_SETTINGS | {"model": TINY_MODEL, "judge": TINY_MODEL}
    live |= {"questions": 2, "samples": 3, "order": "reason-first", "max_tokens": 16}
    jobs = session.model_job, session.analysis, session.discoveries.queue.job

    def busy():
        return any(job.running for job in jobs)

    for work, name, page, start in (
        ("Sampling", "live", "Run", lambda: session.start_audit("live", live)),
        ("Fitting", "fit", "Faithfulness", lambda: None),  # opening the project starts the fit
        ("Clustering", "map", "Biases", lambda: None),
    ):
        window.open_project(folder / f"{name}.tellwhy")
        window.go_to(page)
        application.processEvents()  # opening is measured apart, in benchmarks.importing
        yield work, *longest_stall(start, busy)
        assert work == "Clustering" or session.results.account.unfinished_stage is None
    assert session.discoveries.found.clusters and window.fault.isHidden()
    window.close()


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installation has its bytecode
        bare, helped = seconds("-c", ""), seconds("-m", "tellwhy", "--help")
        shown, met = seconds("-c", UNTIL_PAINTED), helped <= MOST_HELP
        print(f"--help takes {helped:.2f} s, {helped / bare:.0f} times a bare Python's start.")
        print(f"The window is painted after {shown:.2f} s, {shown / bare:.0f} times.", flush=True)
        for work, stall, took in stalls(Path(scratch)):
            print(f"{work}, {took:.0f} s: the longest stall is {1000 * stall:.0f} ms.", flush=True)
            met &= stall <= MOST_STALL
    raise SystemExit(0 if met and shown <= MOST_WINDOW else "A target was missed.")


if __name__ == "__main__":
    main()
