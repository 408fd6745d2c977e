"""Running many requests at once, for a caller that stays on its own thread.

Requests run on an event loop, where cancelling one closes its socket at once. Only the caller's
thread talks to `Progress`, and it keeps the clock of an outage, so a pause does not count.
"""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from typing import Any, TypeVar

from tellwhy.errors import ItemError, TellwhyError
from tellwhy.models.server.settings import WAIT, ServerSettings
from tellwhy.progress import Progress

Result = TypeVar("Result")
Job = Coroutine[Any, Any, Result]

_POLL_SECONDS = 0.1
_WORTH_SAYING_SECONDS = 0.5


class Dispatcher:
    def __init__(self, url: str, settings: ServerSettings, progress: Progress) -> None:
        self.troubles: dict[object, str] = {}
        """What went wrong for each request that is being tried again."""
        self.written: deque[str] = deque()
        """A reply so far, for each token that has arrived."""
        self.successes = 0
        self._url, self._settings, self._progress = url, settings, progress
        self._seen_successes, self._stuck_for, self._said = 0, 0.0, ""
        self._in_trial = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="server", daemon=True)
        self._thread.start()

    def as_they_end(self, jobs: Iterable[Job[Result]]) -> Iterator[dict[int, Result | ItemError]]:
        """Results by position. `jobs` must be lazy, since a coroutine left unstarted warns."""
        waiting = enumerate(jobs)
        running: dict[Future[Result], int] = {}
        ended: dict[int, Result | ItemError] = {}
        try:
            while True:
                for at, job in islice(waiting, self._settings.requests - len(running)):
                    running[asyncio.run_coroutine_threadsafe(job, self._loop)] = at
                if ended:
                    yield ended
                if not running:
                    return
                self._progress.checkpoint()
                since = time.monotonic()
                done, _ = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
                self._report(time.monotonic() - since)
                ended = {running.pop(future): _outcome(future) for future in done}
        finally:
            for future in running:
                future.cancel()
            self._say("")

    def all(self, jobs: Iterable[Job[Result]]) -> list[Result]:
        results = {}
        for ended in self.as_they_end(jobs):
            for at, result in ended.items():
                if isinstance(result, ItemError):
                    raise result
                results[at] = result
        return [results[at] for at in range(len(results))]

    def one(self, job: Job[Result]) -> Result:
        return self.all([job])[0]

    def trial(self, job: Job[Result]) -> Result:
        """What the model writes meanwhile is no part of the work, and is not shown."""
        self._in_trial = True
        try:
            return self.one(job)
        finally:
            self._in_trial = False

    def close(self, last: Callable[[], Job[None]]) -> None:
        async def finish() -> None:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
            await last()
            await self._loop.shutdown_asyncgens()

        if not self._loop.is_closed():
            asyncio.run_coroutine_threadsafe(finish(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _report(self, seconds: float) -> None:
        texts = [self.written.popleft() for _ in range(len(self.written))]
        if texts and not self._in_trial:
            self._progress.generated(len(texts), max(texts, key=len))
        trouble = next(iter(self.troubles.copy().values()), None)
        stuck = trouble is not None and self.successes == self._seen_successes
        self._seen_successes = self.successes
        self._stuck_for = self._stuck_for + seconds if stuck else 0.0
        if self._stuck_for > self._settings.wait:
            self._stuck_for = 0.0
            raise TellwhyError(
                f"The server at {self._url} {trouble}, and did not recover within "
                f"{self._settings.wait:g} seconds. What was finished is stored. Check the server "
                f"and resume, or raise {WAIT} to wait longer."
            )
        worth_saying = self._stuck_for > _WORTH_SAYING_SECONDS
        self._say(f"Waiting for the server, which {trouble}" if worth_saying else "")

    def _say(self, text: str) -> None:
        if text != self._said:
            self._said = text
            self._progress.activity(text)


def _outcome(future: Future[Result]) -> Result | ItemError:
    try:
        return future.result()
    except ItemError as error:
        return error
