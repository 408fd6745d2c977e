import os
import signal
import sys
import time
from dataclasses import replace

import pytest

from tellwhy.datasets.importing import add_questions
from tellwhy.errors import TellwhyError
from tellwhy.jobs.events import Failed, Finished, Status, Stopped
from tellwhy.jobs.tracker import Tracker
from tellwhy.jobs.worker import Worker
from tellwhy.operations.audit import Audit
from tellwhy.progress import Count
from tests.support.scripted import SETTINGS, ScriptedLoader, make_questions


def until(worker, wanted):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        for event in worker.poll(0.1):
            if wanted(event):
                return event
            assert isinstance(event, Status), event
    raise TimeoutError


def outcome(worker):
    return until(worker, lambda event: not isinstance(event, Status))


@pytest.fixture
def slow_audit(project):
    add_questions(project, "jobs", make_questions(2))
    task = Audit(
        project.path, "run", SETTINGS | {"model": "scripted/slow"}, loader=ScriptedLoader()
    )
    replace(task, stop_after="counterfactuals")(Tracker())
    with Worker() as worker:
        worker.submit(task)
        until(worker, lambda status: status.stage == "sampling" and status.count.done > 0)
        yield worker, task


def test_pause_holds_the_work_until_it_is_resumed(slow_audit, project):
    worker, _ = slow_audit
    worker.pause()
    until(worker, lambda status: status.paused)
    stored = project.responses.totals(1).stored
    assert worker.poll(0.6) == []
    assert project.responses.totals(1).stored == stored < 80
    worker.resume()
    assert outcome(worker).result.responses == 80


def test_cancel_works_while_paused_and_keeps_what_was_stored(slow_audit, project):
    worker, task = slow_audit
    worker.pause()
    until(worker, lambda status: status.paused)
    worker.cancel()
    assert outcome(worker) == Stopped()
    stored = project.responses.totals(1).stored
    assert 0 < stored < 80
    worker.submit(task)
    assert outcome(worker).result.model_calls == 80 - stored + 2


def test_a_second_model_job_is_refused(slow_audit):
    worker, task = slow_audit
    worker.pause()
    with Worker() as second:
        second.submit(task)
        assert "Another audit is running" in outcome(second).message


def test_a_killed_worker_becomes_a_message(slow_audit):
    worker, _ = slow_audit
    os.kill(worker.pid, signal.SIGKILL)
    assert "memory" in outcome(worker).message


def _inherited_marker(_):
    return hasattr(sys, "set_by_the_parent")


def _mistake(_):
    raise TellwhyError("Do this instead.")


def _bug(_):
    return 1 / 0


def test_workers_are_spawned_and_tell_mistakes_from_bugs(monkeypatch):
    monkeypatch.setattr(sys, "set_by_the_parent", True, raising=False)
    with Worker() as worker:
        outcomes = [
            worker.submit(task) or outcome(worker) for task in (_inherited_marker, _mistake, _bug)
        ]
    assert outcomes[:2] == [Finished(False), Failed("Do this instead.")]
    assert "ZeroDivisionError" in outcomes[2].details


def test_speed_and_time_left_ignore_loading_and_earlier_work():
    now = [0.0]
    tracker = Tracker(clock=lambda: now[0])
    tracker.begin("sampling", Count(40, 100))
    tracker.activity("Loading")
    now[0] = 500
    tracker.activity("")
    for now[0] in (505, 510):
        tracker.generated(100, "text")
    tracker.advance(10)
    assert tracker.take().figures == "50 of 100 · 20 tokens/s · 50 s left"
    assert tracker.take() is None
