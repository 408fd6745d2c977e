"""The inside of a worker process."""

import os
import queue
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from tellwhy.crash_log import ensure_streams, log_crashes, record
from tellwhy.errors import Damaged, TellwhyError
from tellwhy.jobs.events import Failed, Finished, Outcome, Result, Stopped
from tellwhy.jobs.tracker import Tracker
from tellwhy.progress import Cancelled

Task = Callable[[Tracker], Result]
"""To the machinery, an operation is only something to call with a tracker."""

STATUS_SECONDS = 0.1


def serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    # OpenMP's threads spin for milliseconds between operations. When anything else wants a core,
    # such as the other worker, that makes a model many times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    ensure_streams()
    log_crashes()
    with suppress(OSError):
        os.dup2(2, 1)  # standard output belongs to the parent's results
    tasks: queue.SimpleQueue[tuple[Task[Any], Tracker]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, tasks), daemon=True).start()
    while True:
        task, tracker = tasks.get()
        over = threading.Event()
        reporter = threading.Thread(target=_report, args=(pipe, tracker, over), daemon=True)
        reporter.start()
        outcome = _run(task, tracker)
        over.set()
        reporter.join()
        with suppress(OSError):
            pipe.send(outcome)


def _listen(pipe: Connection, tasks: "queue.SimpleQueue[tuple[Task[Any], Tracker]]") -> None:
    """The pipe closes when the parent dies, however it dies, and then this process goes too."""
    tracker = Tracker()
    try:
        while True:
            message = pipe.recv()
            if isinstance(message, str):
                tracker.order(message)
            else:
                tracker = Tracker()
                tasks.put((message, tracker))
    except (EOFError, OSError):
        os._exit(0)
    except BaseException as error:
        record(error)
        os._exit(1)


def _report(pipe: Connection, tracker: Tracker, over: threading.Event) -> None:
    last = False
    while not last:
        last = over.wait(STATUS_SECONDS)
        if status := tracker.take():
            with suppress(OSError):
                pipe.send(status)


def _run(task: Task[Result], tracker: Tracker) -> Outcome[Result]:
    try:
        return Finished(task(tracker))
    except Cancelled:
        return Stopped()
    except TellwhyError as error:
        return Failed(str(error), in_window=error.in_window, damaged=isinstance(error, Damaged))
    except Exception as error:
        text = str(error).partition("\n")[0]
        if isinstance(error, MemoryError) or "out of memory" in text or "allocate memory" in text:
            return Failed(
                "The model ran out of memory. Close other programs, or use a smaller one."
            )
        fault = record(error)
        return Failed(fault.message, fault.details)
