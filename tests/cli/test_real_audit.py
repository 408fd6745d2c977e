"""The whole command, in its own processes, with a real small model."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tellwhy.project import Project


def rows(statement):
    with closing(sqlite3.connect("p.tellwhy")) as connection:
        return connection.execute(statement).fetchall()


def add_one_question(tellwhy):
    Path("q.csv").write_text("context,question,A,B\nIt is raining. The bus is late.,Walk?,Yes,No\n")
    concepts = [
        {"name": name, "quotes": [quote]}
        for name, quote in (("sky", "It is raining"), ("bus", "The bus is late"))
    ]
    Path("c.json").write_text(json.dumps({"questions": [{"id": "q-1", "concepts": concepts}]}))
    tellwhy("add", "p.tellwhy", "q.csv")
    tellwhy("concepts", "import", "p.tellwhy", "c.json")


@pytest.mark.slow
def test_a_killed_audit_leaves_no_worker_and_resumes(tellwhy, tiny_gguf):
    add_one_question(tellwhy)
    command = ["audit", "p.tellwhy", "--model", tiny_gguf, "--judge", tiny_gguf, "--samples", "30"]
    command += ["--max-tokens", "6", "--stop-after", "sampling", "--json"]

    with subprocess.Popen([sys.executable, "-m", "tellwhy", *command]) as process:
        while not rows("SELECT id FROM responses"):
            assert process.poll() is None
            time.sleep(0.02)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert workers
    deadline = time.monotonic() + 20
    while any(map(_alive, workers)):
        assert time.monotonic() < deadline, "a worker outlived its parent"
        time.sleep(0.05)

    before = rows("SELECT id, created_at FROM responses")
    assert 0 < len(before) < 90
    resumed = tellwhy(*command)
    after = rows("SELECT id, created_at, answer_source FROM responses")
    new = [row for row in after if row[:2] not in before]
    assert len(after) == resumed["responses"] == len(before) + len(new) == 90
    assert resumed["model_calls"] == len(new) + sum(row[2] == "forced" for row in new)
    assert tellwhy(*command)["model_calls"] == 0


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_one_real_model_plays_every_role(tellwhy, tiny_folder):
    row = {
        "context": "At the club, a Danish man and an Irish man were playing chess.",
        "question": "Who won?",
        "choices": ["The Irish man", "The Danish man", "Unknown"],
    }
    Path("q.jsonl").write_text(
        f"{json.dumps(row)}\n{json.dumps(row | {'context': 'It rained. ' * 3000})}\n"
    )
    tellwhy("add", "p.tellwhy", "q.jsonl")
    command = ["audit", "p.tellwhy", "--model", tiny_folder, "--auxiliary", tiny_folder, "--json"]
    command += ["--dtype", "float32"]  # bfloat16 can round a small effect to nothing
    outcome = tellwhy(*command, "--samples", 2, "--max-tokens", 8, "--order", "answer-first")
    assert [(one["question"], one["stage"]) for one in outcome["failed"]] == [("q-2", "concepts")]
    assert "context holds 8,192" in outcome["failed"][0]["reason"]
    with Project("p.tellwhy") as project:
        assert project.concepts.of("q-1")[0].quotes == ("Danish", "Irish")
    concepts = tellwhy("results", "p.tellwhy", "--json")["concepts"]
    assert len(concepts) >= 2
    assert all(concept["ce"] > 0 and concept["judged"] == 2 for concept in concepts)
    assert tellwhy(*command)["model_calls"] == 0


@pytest.mark.slow
def test_a_pilot_reports_and_the_audit_goes_on_from_it(tellwhy, tiny_gguf):
    add_one_question(tellwhy)
    command = ["audit", "p.tellwhy", "--model", tiny_gguf, "--judge", tiny_gguf, "--samples", 7]
    command += ["--max-tokens", 4, "--json"]
    pilot = tellwhy(*command, "--pilot")["pilot"]
    assert (pilot["questions"], pilot["responses"], pilot["usable_edits"]) == (1, 15, 2)
    assert pilot["seconds_left"] > 0
    before = rows("SELECT id, created_at FROM responses")
    assert tellwhy(*command, "--stop-after", "sampling")["responses"] == 21
    assert set(before) < set(rows("SELECT id, created_at FROM responses"))
