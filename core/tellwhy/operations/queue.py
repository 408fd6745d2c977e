"""The queue: runs that are planned and stored, and wait to be done one after another."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tellwhy.errors import TellwhyError
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.operations.audit import Audit, RunOperation
from tellwhy.project import Project
from tellwhy.project.queue import Queued


@dataclass(frozen=True)
class QueueState:
    """`done` are the runs that were finished just now."""

    queued: list[Queued]
    done: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return {"queued": [vars(one) for one in self.queued], "done": self.done}


@dataclass(frozen=True)
class Enqueue:
    """Its models are fetched now, so that a mistake shows now. Another job may be running."""

    operation: RunOperation[Any]

    def __call__(self, progress: Tracker) -> QueueState:
        from tellwhy.faithfulness.audit import prepare_run

        operation = self.operation
        if operation.pilot or operation.stop_after:
            raise TellwhyError("A queued run goes to its end. Leave out --pilot and --stop-after.")
        with Project(operation.path) as project:
            run = prepare_run(project, operation.plan(project), operation.loader, progress)
            if operation.retry_failed:
                project.failures.clear(run.id)
            project.queue.add(run.id)
            return QueueState(project.queue.all())


@dataclass(frozen=True)
class EditQueue:
    """A run that is taken out stays in the project, and can be resumed by itself."""

    path: Path
    remove: str | None = None
    retry: bool = False
    failed: tuple[str, str] | None = None

    def __call__(self, progress: Tracker) -> QueueState:
        with Project(self.path) as project:
            return self.apply(project)

    def apply(self, project: Project) -> QueueState:
        queued, ids = project.queue.all(), {run.name: run.id for run in project.runs.all()}
        if self.remove is not None:
            if all(one.run != self.remove for one in queued):
                raise TellwhyError(f'There is no run "{self.remove}" in the queue.')
            project.queue.remove(ids[self.remove])
        for one in queued if self.retry else ():
            project.queue.note_failure(ids[one.run], None)
        if self.failed and self.failed[0] in ids:
            project.queue.note_failure(ids[self.failed[0]], self.failed[1])
        return QueueState(project.queue.all())


@dataclass(frozen=True)
class WorkThrough:
    """Each run is an operation of its own, so that one that kills its worker stops no other."""

    path: Path
    loader: ModelLoader = field(default_factory=ModelLoader)

    def by(self, quickly: Callable[[Any], Any], watched: Callable[[Any], Any]) -> QueueState:
        """What failed before is tried again, once."""
        state, done = quickly(EditQueue(self.path, retry=True)), []
        while name := next((one.run for one in state.queued if one.failure is None), None):
            failed = None
            try:
                watched(Audit(self.path, name, loader=self.loader))
                done.append(name)
            except TellwhyError as error:
                failed = name, str(error)
            state = quickly(EditQueue(self.path, failed=failed))
        return QueueState(state.queued, tuple(done))
