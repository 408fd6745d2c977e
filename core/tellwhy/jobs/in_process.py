"""Running a job in the calling process, as a notebook must, with a line of progress at times."""

import sys
import threading
from collections.abc import Callable

from tellwhy.errors import bad_name
from tellwhy.jobs.events import Result
from tellwhy.jobs.serving import Task
from tellwhy.jobs.tracker import Tracker

_LOG_SECONDS = 10


class _Telling(Tracker):
    def __init__(self, tell: Callable[[str], None]) -> None:
        super().__init__()
        self._tell = tell

    def observe(self, sentence: str) -> None:
        self._tell(sentence)


def run_here(task: Task[Result], quiet: bool, tell: Callable[[str], None] | None = None) -> Result:
    """`tell` gets at once whatever the job observes, even if it fails later."""
    tracker, over = _Telling(tell) if tell else Tracker(), threading.Event()

    def log() -> None:
        while not (quiet or over.wait(_LOG_SECONDS)):
            if status := tracker.take():
                print(status.line, file=sys.stderr)

    (logger := threading.Thread(target=log, daemon=True)).start()
    try:
        return task(tracker)
    except (OSError, UnicodeEncodeError) as error:
        if mistake := bad_name(error):
            raise mistake from None
        raise
    finally:
        over.set()
        logger.join()
