"""kill -9, of the window, of its workers and of commands."""

import os
import signal
import time
from contextlib import suppress

import psutil

from tests.desktop import dialogs, jobs, outside, reviewing
from tests.desktop.waiting import Failure, wait_for
from tests.desktop.window import Killed
from tests.desktop.workspace import RUN


def window_once_saved(user, random, actions):
    """The moment that a decision is seen confirmed."""
    random.choice([reviewing.label_one, reviewing.flag, reviewing.note])(user, random)
    user.window.kill()


def window_after_enter(user, random, actions):
    """While it stores a label, or just before or after."""
    reviewing.at_bench(user)
    user.window.kill_after(inputs=1, seconds=random.uniform(0, 0.02))
    with suppress(Killed):
        user.window.press("Return")


def window_in_any_action(user, random, actions):
    """After some key or click of an action. If it has too few, a label's keys follow."""
    user.window.kill_after(random.randint(1, 12), random.choice([0, random.uniform(0, 0.1)]))
    with suppress(Killed):
        random.choice(actions)(user, random)
        while True:
            reviewing.label_one(user, random)


def window_and_workers(user, random, actions):
    """All at once in the middle of an audit, as at a log-out."""
    _ensure_audit(user)
    reviewing.label_one(user, random)
    time.sleep(random.uniform(0, 0.2))
    user.window.kill(with_workers=True)


def worker(user, random, actions):
    window = user.window
    if random.random() < 0.5:
        _ensure_audit(user)
    else:
        reviewing.label_one(user, random)  # which a new estimate follows
    while not _kill_a_busy_worker(window, random):
        reviewing.label_one(user, random)
    if dialog := window.look().dialog:  # some jobs tell of it in a message box
        window.cancel(dialog)


def command(user, random, actions):
    """Some moments after it has opened the project. Tried again if it had ended by then."""
    project = user.workspace.project
    while True:
        kind = random.choice(["labels", "patterns", "add", "copy", "results"])
        if kind == "labels":
            arguments, _ = outside.labels_to_import(user, random)
        elif kind == "patterns":
            arguments, _ = outside.pattern_to_add(user, random)
        elif kind == "add":
            arguments = ["add", project, dialogs.write_questions(user)]
        elif kind == "copy":
            arguments = ["copy", project, user.new_path("copy", ".tellwhy")]
        else:
            arguments = ["results", project, "--run", RUN]
        with user.workspace.start(*arguments) as process:
            _until_opened(process, project)
            time.sleep(random.uniform(0, 0.05))
            process.kill()
            _, errors = process.communicate()
        if process.returncode == -signal.SIGKILL:
            return
        if process.returncode:
            raise Failure(f"{arguments} ended with code {process.returncode}: {errors}")


def _ensure_audit(user):
    if not user.window.look().model_job:
        jobs.start_audit(user, "slow", samples=5000)


def _kill_a_busy_worker(window, random):
    window.until("a worker", lambda screen: screen.workers or not screen.estimating)
    time.sleep(random.uniform(0, 0.3))
    busy = window.look().workers
    with window.frozen():  # so that none ends, and gives up its id, before the kill
        if not (busy := [pid for pid in window.processes() if pid in busy]):
            return False
        victim = random.choice(busy)
        os.kill(victim, signal.SIGKILL)
    window.until("the window to notice", lambda screen: victim not in screen.workers)
    return True


def _until_opened(process, project):
    def opened():
        with suppress(psutil.Error):
            return any(f.path == str(project) for f in psutil.Process(process.pid).open_files())
        return False

    wait_for("the command", lambda: process.poll() is not None or opened(), longest_pause=0.004)
