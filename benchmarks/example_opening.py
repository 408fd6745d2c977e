"""From the start of a new process to the recorded example's first result on screen.

It is set against the same process's time to an empty window. The copy is unpacked anew each time.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

MOST_SECONDS, STARTS = 5.0, 5


def open_once(started: float) -> None:
    from PySide6.QtCore import QTimer

    from tellwhy_gui.application import Application

    application = Application()
    window = application.window
    application.processEvents()
    empty = time.time() - started

    def look() -> None:
        if window.pages.experiments.rules.outcome.isVisible():
            print(empty, time.time() - started)
            window.quit_now()

    window.open_example()
    (timer := QTimer(interval=10)).timeout.connect(look)
    timer.start()
    application.exec()


def main() -> int:
    times = []
    for _ in range(STARTS):
        with tempfile.TemporaryDirectory() as home:
            own = {"XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home, "HF_HUB_OFFLINE": "1"}
            command = [sys.executable, "-m", __spec__.name, str(time.time())]
            printed = subprocess.check_output(command, env=os.environ | own, text=True)
            times.append([*map(float, printed.split())])
    empty, shown = (statistics.median(own) for own in zip(*times, strict=True))
    slowest = max(own for _, own in times)
    print(f"{shown:.1f} s, {shown / empty:.1f} times an empty window's. At most {slowest:.1f} s.")
    return int(slowest > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(open_once(float(sys.argv[1])) if sys.argv[1:] else main())
