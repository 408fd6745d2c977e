"""A worker process, as its parent sees it."""

import multiprocessing
from contextlib import suppress
from typing import Self

from tellwhy.jobs.events import Event, Failed, Status
from tellwhy.jobs.serving import Task, serve

_EXIT_SECONDS = 3


class Worker:
    """Runs one task at a time. It is spawned, because a fork hangs once JAX has started."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=serve, args=(other_end,), daemon=True)
        self._process.start()
        other_end.close()
        self.busy = False

    @property
    def pid(self) -> int | None:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return not self._pipe.closed and self._process.is_alive()

    def submit(self, task: Task[object]) -> None:
        self.busy = True
        self._send(task)

    def pause(self) -> None:
        self._send("pause")

    def resume(self) -> None:
        self._send("resume")

    def cancel(self) -> None:
        self._send("cancel")

    def poll(self, timeout: float = 0) -> list[Event]:
        """The events so far. A task always ends in one outcome, even if the process dies."""
        events: list[Event] = []
        while self.busy:
            try:
                if not self._pipe.poll(0 if events else timeout):
                    break
                events.append(self._pipe.recv())
            except (EOFError, OSError):
                events.append(self._obituary())
            self.busy = isinstance(events[-1], Status)
        return events

    def yield_the_cpu(self) -> None:
        """To the window, which a model on every core would otherwise slow."""
        import psutil

        with suppress(psutil.Error):
            psutil.Process(self.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))

    def kill(self) -> None:
        """Its writes are transactions, so none is left half done."""
        self.busy = False
        self._pipe.close()
        self._process.kill()  # one that is still starting, or deep in a library, does not listen

    def close(self) -> None:
        """Also wait until it is gone, which with a model in memory takes a moment."""
        self.kill()
        self._process.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, message: object) -> None:
        with suppress(OSError):  # the next poll reports the death
            self._pipe.send(message)

    def _obituary(self) -> Failed:
        self._process.join(_EXIT_SECONDS)  # for its own exit code
        self.close()
        code = self._process.exitcode
        cause = (
            "was killed, most often for lack of memory" if code == -9 else f"crashed (code {code})"
        )
        return Failed(f"The worker {cause}. Resume to go on from what it had stored.")
