"""Kills a run, an import or a review at random moments, and checks what each kill left.

python -m tests.support.killing WORK KILLS FOLDER. It forks, so that a start costs no imports, and
so must be a process of its own.
"""

import os
import random
import shutil
import signal
import sqlite3
import sys
import time
import traceback
from contextlib import closing
from pathlib import Path

from tellwhy.cli import cli
from tellwhy.project import Project
from tellwhy.project.integrity import examine
from tests.support.reviewing import judged_run, label, review_session
from tests.support.scripted import audit, write_questions

LABELLED = 30
_NO_RESULT = {"paces", "_sqlite_migrations"}


def run(path, report):
    with Project(path, create=True) as project:
        audit(project, samples=6)


def importing(path, report):
    cli(["add", str(path), str(path.with_name("many.jsonl"))], standalone_mode=False)


def review(path, report):
    """Reports each explanation as soon as the review session says that it is saved."""
    with Project(path) as project:
        reviewing = review_session(project, project.runs.resolve(None))
        for done in range(len(project.reviews.decisions()), LABELLED):
            label(reviewing)
            report(done + 1)


def contents(path):
    with closing(sqlite3.connect(path)) as file:
        file.row_factory = sqlite3.Row
        tables = {
            row[0] for row in file.execute("SELECT name FROM sqlite_schema WHERE type='table'")
        }
        return {
            name: sorted(
                repr(dict(row) | {"created_at": ""})
                for row in file.execute(f"SELECT * FROM {name}")
            )
            for name in tables - _NO_RESULT
        }


def attempt(work, path, seconds):
    """Whether the work was killed before it finished, and the last number that it reported."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            work(path, lambda number: os.write(writing, bytes([number])))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writing)
    if seconds is not None:
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL), "the work failed"
    with os.fdopen(reading, "rb") as reports:
        return code != 0, max(reports.read(), default=0)


def main(work, wanted, folder):
    start, chance = folder / "start.tellwhy", random.Random(0)
    write_questions(folder / "many.jsonl", 4000)
    with Project(start, create=True) as project:
        if work is review:
            judged_run(project)
    work(shutil.copy(start, folder / "warm.tellwhy"), lambda _: None)
    began = time.monotonic()
    attempt(work, whole := shutil.copy(start, folder / "whole.tellwhy"), None)
    seconds, expected, kills, rounds = time.monotonic() - began, contents(whole), 0, 0
    assert expected != contents(start)
    while kills < wanted:
        path, killed = shutil.copy(start, folder / f"{(rounds := rounds + 1)}.tellwhy"), True
        for _ in range(4):
            killed, saved = attempt(work, path, chance.uniform(0, seconds))
            kills += killed
            assert examine(path).problems == []
            with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as file:
                assert file.execute("SELECT count(*) FROM decisions").fetchone()[0] >= saved
            if not killed:
                break
        attempt(work, path, None)
        found = contents(path)
        differing = [name for name in found | expected if found.get(name) != expected.get(name)]
        assert not differing, f"{path} differs in {differing}"
    print(f"{kills} kills in {rounds} rounds")


if __name__ == "__main__":
    main(globals()[sys.argv[1]], int(sys.argv[2]), Path(sys.argv[3]))
