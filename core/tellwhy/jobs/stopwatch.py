"""Timing each kind of a job's work, to tell how long the rest will take."""

from collections.abc import Callable, Mapping

from tellwhy.progress import Pace, time_for


class Stopwatch:
    """Until it is told what to `expect` of the whole job, it knows only the current stage."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.under_way = 0.0
        self._clock = clock
        self._mark = clock()
        self._stage = ""
        self._whole_job = False
        self._work: dict[str, float] = {}
        self._paces: dict[str, Pace] = {}
        self._untaken: dict[str, Pace] = {}

    def expect(self, work: Mapping[str, float], paces: Mapping[str, Pace]) -> None:
        self._work, self._paces, self._whole_job = dict(work), dict(paces), True

    def begin(self, stage: str, items_left: int) -> None:
        self._stage, self.under_way = stage, 0.0
        self.skip()
        if not self._whole_job:
            self._work, self._paces = {stage: items_left}, {}

    def skip(self) -> None:
        """The time since the last lap says nothing of the time left."""
        self._mark = self._clock()

    def lap(self, items: float = 0, kind: str | None = None) -> None:
        """The time since the last lap went into these items, of the stage's own kind by default."""
        kind = kind or self._stage
        now = self._clock()
        pace, self._mark = Pace(items, now - self._mark), now
        self._add(kind, pace)
        self._work[kind] = self._work.get(kind, 0) - items
        if kind == self._stage:
            self.under_way = max(self.under_way - items, 0)

    def reassign(self, seconds: float, kind: str) -> None:
        """Some of the stage's time was not its items' own."""
        self._add(self._stage, Pace(0, -seconds))
        self._add(kind, Pace(0, seconds))

    def pass_over(self, items: int) -> None:
        self._work[self._stage] = self._work.get(self._stage, 0) - items

    def take(self) -> dict[str, Pace]:
        taken, self._untaken = self._untaken, {}
        return taken

    def seconds_left(self, stage_only: bool = False) -> float | None:
        stage, begun = self._stage, self.under_way
        work = ({} if stage_only else self._work) | {stage: self._work.get(stage, 0) - begun}
        paces = self._paces | {stage: self._paces.get(stage, Pace()) + Pace(begun)}
        return time_for(work, paces) or None

    def _add(self, kind: str, pace: Pace) -> None:
        for paces in (self._paces, self._untaken):
            paces[kind] = paces.get(kind, Pace()) + pace
