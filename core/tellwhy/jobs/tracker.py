"""Turning a job's progress reports into a status, with its speed and the time left."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tellwhy.jobs.events import Status
from tellwhy.jobs.stopwatch import Stopwatch
from tellwhy.progress import VACANCY, Cancelled, Count, Pace, Progress

SPEED_WINDOW_SECONDS = 20


class Tracker(Progress):
    """The job reports from one thread, while another takes statuses and gives orders."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.calls = 0
        self._wall_clock = clock
        self._changed = threading.Condition()
        self._status = Status()
        self._sent: Status | None = None
        self._pause_wanted = self._cancelled = False
        self._paused_for = 0.0
        self._concerned: set[str] = set()  # the questions worked on since the last count
        self._stopwatch = Stopwatch(self._now)
        self._tokens: deque[tuple[float, int]] = deque()  # when, and the total by then

    def order(self, command: str) -> None:
        with self._changed:
            self._pause_wanted = command == "pause"
            self._cancelled |= command == "cancel"
            self._changed.notify_all()

    def take(self) -> Status | None:
        """The status, if it has changed since it was last taken."""
        with self._changed:
            status = self._status
            if status is self._sent:
                return None
            self._sent = self._status = status.without_news()
            return status

    def checkpoint(self) -> None:
        with self._changed:
            if self._pause_wanted:
                since = self._wall_clock()
                self._update(paused=True)
                self._changed.wait_for(lambda: not self._pause_wanted)
                self._update(paused=False)
                self._paused_for += self._wall_clock() - since
            if self._cancelled:
                raise Cancelled

    def begin(self, stage: str, count: Count) -> None:
        self._stopwatch.begin(stage, count.total - count.done)
        self._tokens.clear()
        stages = self._status.stages | {stage: count}
        self._update(stage=stage, stages=stages, tokens_per_second=None)
        self._show_time()

    def advance(self, items: int = 1, kind: str | None = None) -> None:
        if items:
            self._stopwatch.lap(items, kind)
            self._count(items)

    def pass_over(self, items: int) -> None:
        if items:
            self._stopwatch.pass_over(items)
            self._count(items)

    def under_way(self, items: float) -> None:
        self._stopwatch.lap()
        self._stopwatch.under_way = items
        self._show_time()

    def ran_empty(self, seconds: float) -> None:
        self._stopwatch.reassign(seconds, VACANCY)
        self._show_time()

    @contextmanager
    def aside(self, kind: str, items: int) -> Iterator[None]:
        self._stopwatch.lap()
        yield
        if kind:
            self._stopwatch.lap(items, kind)
        else:
            self._stopwatch.skip()

    def expect(self, work: Mapping[str, float], paces: Mapping[str, Pace]) -> None:
        self._stopwatch.expect(work, paces)
        self._show_time()

    def take_paces(self) -> dict[str, Pace]:
        return self._stopwatch.take()

    def activity(self, text: str) -> None:
        if not text:  # the time that a model took to load says nothing of the time left
            self._stopwatch.skip()
        self._update(activity=text, download=None)

    def download(self, name: str, done: int, total: int) -> None:
        if done < total:
            self._update(activity=f"Downloading {name}", download=Count(done, total))
        else:
            self.activity("")

    def generated(self, tokens: int, text: str) -> None:
        now = self._now()
        total = tokens + (self._tokens[-1][1] if self._tokens else 0)
        self._tokens.append((now, total))
        while len(self._tokens) > 2 and now - self._tokens[0][0] > SPEED_WINDOW_SECONDS:
            self._tokens.popleft()
        first_time, first_total = self._tokens[0]
        speed = (total - first_total) / (now - first_time) if now > first_time else None
        self._update(latest_text=text, tokens_per_second=speed)

    def model_calls(self, count: int) -> None:
        self.calls += count

    def working_on(self, question_id: str) -> None:
        self._concerned.add(question_id)
        self._update(question_id=question_id)

    def observe(self, sentence: str) -> None:
        with self._changed:
            self._update(observations=(*self._status.observations, sentence))

    def _count(self, items: int) -> None:
        with self._changed:
            status = self._status
            if status.stage is not None:
                count = status.stages[status.stage]
                self._update(
                    stages=status.stages | {status.stage: Count(count.done + items, count.total)},
                    touched=status.touched | self._concerned,
                )
                self._concerned = {status.question_id} if status.question_id else set()
        self._show_time()

    def _show_time(self) -> None:
        left = self._stopwatch.seconds_left
        self._update(seconds_left=left(), stage_seconds_left=left(stage_only=True))

    def _now(self) -> float:
        return self._wall_clock() - self._paused_for

    def _update(self, **changes: Any) -> None:
        with self._changed:
            self._status = replace(self._status, **changes)
