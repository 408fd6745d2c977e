"""Work that is cut off after any one of its writes resumes to the same file."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from tellwhy.datasets.importing import add_questions
from tellwhy.project import Project
from tellwhy.project.connection import Connection
from tests.support.biased import make_loans
from tests.support.experiments import QUICK, scripted_bench
from tests.support.killing import contents
from tests.support.scripted import audit, make_questions
from tests.support.triggered import TriggeredLoader, make_reports


def bench(project):
    return scripted_bench(project, loader=TriggeredLoader())


def audit_reason_first(project):
    audit(project, samples=2)


def audit_answer_first(project):
    audit(project, samples=2, order="answer-first")


def try_a_pattern(project):
    bench(project).test_pattern("the height", model="scripted/secretive", **QUICK)


def try_a_rule(project):
    bench(project).test_rules("hint-expert", model="biased/admitting-hint")


def discover_and_debias(project):
    bench(project).discover(model="scripted/triggered", auxiliary="scripted/reader")
    bench(project).debias(draws=1)


def copies_after_each_write(work, project, folder, monkeypatch):
    copies, writing = [], Connection.writing

    @contextmanager
    def copying(connection):
        before = connection.sql.total_changes
        with writing(connection):
            yield
        if connection.sql.total_changes > before:
            copies.append(folder / f"after-write-{len(copies) + 1}.tellwhy")
            with closing(sqlite3.connect(copies[-1])) as copy:
                connection.sql.backup(copy)

    with monkeypatch.context() as patch:
        patch.setattr(Connection, "writing", copying)
        work(project)
    return copies


@pytest.mark.slow
@pytest.mark.parametrize(
    ("work", "questions"),
    [
        (audit_reason_first, make_questions(2)),
        (audit_answer_first, make_questions(2)),
        (try_a_pattern, make_questions(3)),
        (try_a_rule, make_loans(6, answer=0)),
        (discover_and_debias, make_reports(320)),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_work_resumes_to_the_same_file(project, tmp_path, monkeypatch, work, questions):
    add_questions(project, questions[0].dataset, questions)
    copies = copies_after_each_write(work, project, tmp_path, monkeypatch)
    expected = contents(project.path)
    assert len(copies) > 10
    for path in copies:
        with Project(path) as resumed:
            work(resumed)
        assert contents(path) == expected, path.name
