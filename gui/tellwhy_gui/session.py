"""The window's state: the open project, the chosen run, and the workers."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from tellwhy.faithfulness.curation.concepts import without_edits
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.jobs.events import Failed, Finished, Outcome
from tellwhy.models.loader import ModelLoader
from tellwhy.operations.audit import Audit, AuditOutcome, ComputeResults, RunOperation
from tellwhy.operations.rules import import_readers
from tellwhy.project import Project
from tellwhy.project.records import Concept, Question, Run
from tellwhy.settings.responses import ResponseFilters
from tellwhy_gui.discoveries import Discoveries
from tellwhy_gui.job import Job
from tellwhy_gui.job_queue import JobQueue
from tellwhy_gui.open_project import OpenProject

if TYPE_CHECKING:
    from tellwhy.operations.outcomes import Results

REST_PER_FIT = 6  # so that live estimates take little of the time from sampling
QUICK_POLL_MILLISECONDS = 5
REVIEW_MILLISECONDS = 1000  # decisions that come this close together share one new estimate


class Session(OpenProject):
    refresh_seconds = 15.0

    closing = Signal()
    project_changed = Signal()
    data_changed = Signal()
    run_changed = Signal()
    results_changed = Signal()
    theme_changed = Signal()
    audit_ended = Signal(object)
    damage_found = Signal()
    announced = Signal(str)
    """Work in the background has ended, and no page shows that."""
    queued = Signal()
    what_if_wanted = Signal(object, object, object)
    responses_wanted = Signal(object, str)

    def __init__(self, parent: QObject, loader: ModelLoader) -> None:
        super().__init__(parent, loader)
        self.run: Run | None = None
        self.results: Results | None = None
        self.results_error: Failed | None = None
        self.auditing: str | None = None
        self.file_job = Job(self, keep_worker=False)  # of its own, so that an audit can go on
        self.analysis = Job(self, keep_worker=True)  # it keeps JAX's compiled code
        # It keeps a subject loaded, and a try is over in less time than the usual poll.
        self.trial_job = Job(self, keep_worker=True, poll=QUICK_POLL_MILLISECONDS)
        self.discoveries = Discoveries(self)
        self.reading_queue = JobQueue(self)
        self._changes_seen = 0
        self._stopped_for: set[str] = set()
        self._awaiting_run = False
        self._results_outdated = False
        self._news = False  # whether the audit has stored anything since the last fit began
        self._fit_started = self._next_refresh = 0.0
        self.model_job.changed.connect(self._follow_audit)
        self._after_review = QTimer(self, singleShot=True, interval=REVIEW_MILLISECONDS)
        self._after_review.timeout.connect(self.refresh_results)

    @property
    def watching(self) -> bool:
        """Whether the chosen run is the one being audited."""
        return self.run is not None and self.run.name == self.auditing

    @property
    def estimating(self) -> bool:
        """Whether newer results are on their way."""
        return self.analysis.running or self._after_review.isActive()

    def runs(self) -> list[Run]:
        return self.project.runs.all() if self.has_project else []

    def datasets(self) -> dict[str, int]:
        return self.project.questions.datasets() if self.has_project else {}

    def open(self, path: Path, *, create: bool = False) -> None:
        if self._project and self._project.has_moved:  # SQLite cannot hold a file by two names
            self.close()
            self.data_changed.emit()
            self.choose_run(None)
            self.discoveries.choose(None)
        project = Project(path, create=create)  # first, so that a bad file closes nothing
        if self.has_project:  # else the reader stays, which may have been started ahead
            self.close()
        self._project, self._changes_seen = project, project.outside_changes()
        self.project_changed.emit()
        self.data_changed.emit()
        self.choose_run(None)
        self.discoveries.choose(None)

    def start_the_reader(self) -> None:
        """It imports the engine on another core, while the window makes its pages."""
        self.reading_queue.compute("imports", import_readers, lambda _: None)

    def close(self) -> None:
        self._after_review.stop()
        self.model_job.close()
        self.file_job.close()
        self.analysis.close()
        self.trial_job.close()
        self.discoveries.close()
        self.reading_queue.close()
        self.closing.emit()
        if self._project:
            self._project.close(copy=False)  # workers make the copy
        self._project = self.run = self.results = self.auditing = None

    def choose_run(self, name: str | None) -> None:
        """The run of this name, or else the newest."""
        runs = self.runs()
        self.run = next((run for run in runs if run.name == name), runs[-1] if runs else None)
        if not (self.results and self.run and self.results.run.id == self.run.id):
            self.results = None
        self.results_error = None
        self.run_changed.emit()
        self.refresh_results()
        self.results_changed.emit()

    def notify_data_changed(self) -> None:
        self._changes_seen = self.project.outside_changes()
        self.data_changed.emit()
        self.choose_run(self.run.name if self.run else None)

    def catch_up(self) -> None:
        """Show what another window or a command has written meanwhile."""
        idle = self.has_project and not self.model_job.running
        if idle and self._changes_seen != self.project.outside_changes():
            self.reload()

    def reload(self) -> None:
        self.notify_data_changed()
        self.discoveries.choose(self.discoveries.run.name if self.discoveries.run else None)

    def notify_reviewed(self) -> None:
        if not self._after_review.isActive():
            self._after_review.start()

    def start_audit(
        self,
        name: str,
        settings: Mapping[str, Any],
        retry: bool = False,
        stop_after: str | None = None,
    ) -> None:
        """A run stops for review once it has written the edits of a concept added by hand."""
        path, run = self.project.path, next((one for one in self.runs() if one.name == name), None)
        unwritten = without_edits(self.project, run) - self._stopped_for if run else set()
        self.require_idle()
        self._stopped_for |= unwritten  # one whose edit fails must not stop every resumption
        stop_after = stop_after or ("counterfactuals" if unwritten else None)
        self.start_run(
            name,
            Audit(
                path, name, settings, stop_after=stop_after, retry_failed=retry, loader=self.loader
            ),
        )

    def start_run(self, name: str, operation: RunOperation[Any]) -> None:
        self.require_idle()
        self.auditing, self._awaiting_run = name, True
        self.model_job.start(operation, self._audit_ended)

    def what_if(
        self, question: Question, start: Question | Edited | None = None, run: Run | None = None
    ) -> None:
        self.what_if_wanted.emit(question, start or question, run or self.run)

    def browse(self, filters: ResponseFilters | None = None, beside: str = "") -> None:
        """By default, all of the chosen run's. `beside` is the edit to set beside an original."""
        if filters or self.run:
            self.responses_wanted.emit(
                filters or ResponseFilters(self.run.name if self.run else ""), beside
            )

    def browse_concept(self, run: Run, concept: Concept, beside: str | None) -> None:
        filters = ResponseFilters(run.name, question=concept.question_id, concept=concept.name)
        self.browse(filters, beside or "")

    def refresh_results(self) -> None:
        self._results_outdated = self.analysis.running
        if self.run and not self.analysis.running:
            self._fit_started, self._news = time.monotonic(), False
            self.analysis.start(
                ComputeResults(self.project.path, self.run.name), self._analysis_ended
            )

    def _follow_audit(self) -> None:
        if self.model_job.running and self.trial_job.worker:  # there may be room for one model
            self.trial_job.abandon()
        # A new run exists only once its models are downloaded and its first stage has begun.
        if self.auditing and self._awaiting_run and self.model_job.status.stage:
            self._awaiting_run = False
            self.choose_run(self.auditing)
        self._news |= bool(self.model_job.status.touched)
        due = self._news and time.monotonic() > self._next_refresh
        if due and self.watching and not self.analysis.running:
            self.refresh_results()

    def _notice_damage(self, outcome: Outcome[Any]) -> None:
        if isinstance(outcome, Failed) and outcome.damaged:
            self.damage_found.emit()

    def _audit_ended(self, outcome: Outcome[AuditOutcome[Any]]) -> None:
        self.auditing = None
        self._notice_damage(outcome)
        self.notify_data_changed()
        self.audit_ended.emit(outcome)

    def _analysis_ended(self, outcome: "Outcome[Results]") -> None:
        self._notice_damage(outcome)
        now = time.monotonic()
        self._next_refresh = now + max(
            self.refresh_seconds, REST_PER_FIT * (now - self._fit_started)
        )
        if isinstance(outcome, Finished) and self.run and outcome.result.run.id == self.run.id:
            self.results, self.results_error = outcome.result, None
        elif isinstance(outcome, Failed) and not self._results_outdated:
            self.results_error = outcome
        if self._results_outdated:
            self.refresh_results()
        self.results_changed.emit()
