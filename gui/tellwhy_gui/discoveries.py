"""The window's state for bias discovery: the chosen discovery, its map, and its chosen test."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from tellwhy.bias.patterns import PatternEditor
from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.operations.biases import (
    Debias,
    Debiased,
    Discover,
    Discovered,
    Evaluate,
    MapBiases,
    Reinduce,
)
from tellwhy.project.bias_records import DebiasTest, Discovery, Pattern
from tellwhy.settings.biases import Controls
from tellwhy_gui.job_queue import JobQueue
from tellwhy_gui.open_project import OpenProject

if TYPE_CHECKING:
    from tellwhy.operations.outcomes import BiasMap, Evaluation


class Discoveries(QObject):
    """It has a worker of its own, which holds the hidden states and never waits for a fit."""

    changed = Signal()
    map_changed = Signal()
    patterns_changed = Signal()
    evaluation_changed = Signal()
    failed = Signal(object)

    def __init__(self, session: OpenProject) -> None:
        super().__init__(session)
        self._session = session
        self.queue = JobQueue(self)
        self.queue.failed.connect(self._fail)
        self.run: Discovery | None = None
        self.found: BiasMap | None = None
        self.test: DebiasTest | None = None
        self.evaluation: Evaluation | None = None
        self.working: str | None = None
        """What the model worker does for these pages: "discovery" or "test"."""
        self._map_outdated = True
        self._maps_asked = 0

    def names(self) -> list[str]:
        return self._session.project.discoveries.names() if self._session.has_project else []

    def tests(self) -> dict[str, DebiasTest]:
        return self._session.project.discoveries.tests(self.run) if self.run else {}

    def patterns(self) -> list[Pattern]:
        return self._session.project.patterns.of(self.run.id) if self.run else []

    def editor(self) -> PatternEditor:
        assert self.run, "patterns are edited only while a discovery is shown"
        return PatternEditor(self._session.project, self.run, self._session.reviewer)

    def choose(
        self, name: str | None, test: str | None = None, found: "BiasMap | None" = None
    ) -> None:
        """The discovery of this name, or else the newest.

        Its map is made when it is wanted, unless it was just `found`.
        """
        names, before = self.names(), self.run
        name = name if name in names else next(reversed(names), None)
        self.run = self._session.project.discoveries.resolve(name) if name else None
        if not (before and self.run and before.id == self.run.id):
            self.found = self.test = None
            self.queue.forget()
        self._map_outdated = not (found and found.run == self.run)
        if not self._map_outdated:
            self.found = found
        self.choose_test(test or (self.test.name if self.test else None))
        for signal in (self.changed, self.map_changed, self.patterns_changed):
            signal.emit()
        if self.run and self._session.project.patterns.await_their_tests(self.run.id):
            self.want_map()  # now, since other pages offer the enabled ones too

    def choose_test(self, name: str | None) -> None:
        tests = self.tests()
        self.test = tests.get(name or "") or next(reversed(tests.values()), None)
        if not (self.test and self.evaluation and self.evaluation.test.id == self.test.id):
            self.evaluation = None
        self.evaluation_changed.emit()

    def set_controls(self, controls: Controls) -> None:
        if self.run:
            store = self._session.project.discoveries
            store.set_controls(self.run, controls)
            self.run = store.resolve(self.run.name)
            self.refresh_map()

    def want_map(self) -> None:
        if self._map_outdated:
            self.refresh_map()

    def refresh_map(self) -> None:
        def show(found: "BiasMap") -> None:
            if self.run and self.run.id == found.run.id:
                self.found = found
                self.map_changed.emit()
                self.patterns_changed.emit()  # they were tested on the way

        if self.run:
            self._map_outdated = False
            self._maps_asked += 1
            self.queue.compute("map", MapBiases(self._session.project.path, self.run.name), show)

    def refresh_evaluation(self) -> None:
        def show(evaluation: "Evaluation") -> None:
            if self.test and self.test.id == evaluation.test.id:
                self.evaluation = evaluation
                self.evaluation_changed.emit()

        if self.run and self.test:
            task = Evaluate(self._session.project.path, self.run.name, self.test.name)
            self.queue.compute("evaluation", task, show)

    def discover(
        self,
        operation: Discover | Reinduce,
        then: Callable[[Outcome[Discovered]], None] | None = None,
    ) -> None:
        """Run it, and then show what it stored."""
        asked = self._maps_asked

        def ended(outcome: Outcome[Discovered]) -> None:
            self.working = None
            # A control may have been moved meanwhile, or a cluster drawn.
            if isinstance(outcome, Finished) and asked == self._maps_asked:
                self.choose(operation.run, found=outcome.result.found)
            else:
                self.choose(operation.run)
            if isinstance(outcome, Failed):
                self.failed.emit(outcome)
            if then:
                then(outcome)

        self._session.require_idle()
        self.working = "discovery"
        self._session.model_job.start(operation, ended)

    def debias(self, operation: Debias, then: Callable[[Outcome[Debiased]], None]) -> None:
        def ended(outcome: Outcome[Debiased]) -> None:
            self.working = None
            made = outcome.result.test if isinstance(outcome, Finished) else operation.test
            test = made or next(reversed(self.tests()), None)
            self.choose(operation.run, test, None if self._map_outdated else self.found)
            then(outcome)

        self._session.require_idle()
        self.working = "test"
        self._session.model_job.start(operation, ended)

    def close(self) -> None:
        self.queue.close()
        self.run = self.found = self.test = self.evaluation = self.working = None

    def _fail(self, failure: Failed) -> None:
        self._map_outdated = True
        self.failed.emit(failure)
