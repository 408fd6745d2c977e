"""Running a job in the calling process, as a notebook must, with a line of progress at times."""

import sys
import threading
from typing import Any

from tellwhy.jobs.serving import Task
from tellwhy.jobs.tracker import Tracker

_LOG_SECONDS = 10


def run_here(task: Task, quiet: bool) -> Any:
    tracker, over = Tracker(), threading.Event()

    def log() -> None:
        while not (quiet or over.wait(_LOG_SECONDS)):
            if status := tracker.take():
                print(status.line, file=sys.stderr)

    (logger := threading.Thread(target=log, daemon=True)).start()
    try:
        return task(tracker)
    finally:
        over.set()
        logger.join()
