import csv
import os
import socket
from pathlib import Path

import pytest
from click.testing import CliRunner

from tellwhy.cli import cli
from tellwhy.crash_log import log_path
from tellwhy.errors import Damaged
from tellwhy.faithfulness.results.computing import compute_results
from tellwhy.faithfulness.starter import add_starter
from tellwhy.models.loader import ModelLoader
from tellwhy.models.weights.catalog import ENTAILMENT_JUDGE
from tellwhy.progress import Progress
from tellwhy.project import Project
from tests.conftest import TINY_MODEL
from tests.support.damage import files_of, overwrite, rows_of
from tests.support.reviewing import judged_run
from tests.support.savers import SAVERS
from tests.support.scripted import audit, write_questions


def test_runs_are_listed_and_deleted_and_a_copy_keeps_them(tellwhy, project):
    for name in ("first", "second"):
        audit(project, name)
    tellwhy("copy", project.path, "kept.tellwhy")
    with project.model_job_lock():
        assert "Another audit" in tellwhy("runs", project.path, "--delete", "first", fails=True)
    left = tellwhy("runs", project.path, "--delete", "first", "--json")["runs"]
    assert [(run["run"], run["responses"]) for run in left] == [("second", 120)]
    assert "first" in tellwhy("runs", "kept.tellwhy")


@pytest.mark.slow
def test_doctor_checks_the_installation_and_a_project(tellwhy, project):
    audit(project)
    checks = {one["name"]: one for one in tellwhy("doctor", project.path, "--json")["checks"]}
    assert {checks[name]["state"] for name in ("transformers", "statistics", "project")} == {"ok"}
    assert {"llama.cpp", "devices", "qt"} < checks.keys()
    assert "120 responses" in checks["project"]["detail"]


def test_doctor_fails_for_a_damaged_project(tellwhy, monkeypatch):
    monkeypatch.setattr("tellwhy.operations.checkup.PARTS", {})
    Path("p.tellwhy").write_text("not a project" * 50)
    tellwhy("doctor")
    tellwhy("doctor", "p.tellwhy", fails=True)
    assert Path("p.tellwhy").read_text() == "not a project" * 50


def test_a_fault_of_ours_goes_to_the_log(tellwhy, project, monkeypatch):
    monkeypatch.setattr(Project, "save_copy", lambda *_: 1 / 0)
    message = tellwhy("copy", project.path, "c.tellwhy", fails=True)
    assert str(log_path()) in message
    assert "safe" not in message  # which nobody has checked
    assert "Traceback" in log_path().read_text()


@pytest.mark.slow
def test_with_its_models_cached_an_audit_never_tries_the_network(project, monkeypatch):
    for name in (TINY_MODEL, ENTAILMENT_JUDGE.name):
        ModelLoader().fetch(name, Progress())
    tried = []

    def unreachable(*arguments):
        tried.append(arguments)
        raise OSError("Network is unreachable")

    monkeypatch.setattr(socket, "getaddrinfo", unreachable)
    monkeypatch.setattr(socket.socket, "connect", unreachable)
    add_starter(project)
    models = {"model": TINY_MODEL, "auxiliary": None, "judge": ENTAILMENT_JUDGE.name}
    run, _ = audit(project, questions=1, samples=1, max_tokens=8, order="answer-first", **models)
    assert compute_results(project, run).account.unfinished_stage is None
    assert tried == []


@pytest.mark.parametrize("missing", [1, 100, 1000, 4000, 4096, 5000])
def test_a_project_that_lacks_its_end_is_called_damaged(tellwhy, project, monkeypatch, missing):
    monkeypatch.setattr("tellwhy.operations.checkup.PARTS", {})
    monkeypatch.setattr("tellwhy.project.opening.CHECKED_AT_OPENING_BYTES", 0)
    audit(project)
    project.close()
    os.truncate(project.path, project.path.stat().st_size - missing)
    before = files_of(project.path)
    for command in (["add", write_questions(Path("more.jsonl"), 5)], ["results"]):
        message = tellwhy(command[0], project.path, *command[1:], fails=True)
        assert "is damaged" in message and "tellwhy recover" in message
    checked = CliRunner().invoke(cli, ["doctor", str(project.path)])
    assert checked.exit_code == 1 and "is damaged" in checked.output
    assert files_of(project.path) == before


def test_a_project_that_is_cut_while_it_is_open_is_not_written_to(project):
    audit(project)
    os.truncate(project.path, project.path.stat().st_size - 100)
    with pytest.raises(Damaged, match="lacks 100 bytes"):
        project.overrides.put("locate", "x")


def test_imported_labels_are_recovered_from_a_project_that_is_mostly_zeros(tellwhy, project):
    judged_run(project)
    project.close()
    tellwhy("labels", "export", project.path, "--queue", 9, "-o", "sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as sheet:
        rows = [row | {"human": at % 2} for at, row in enumerate(csv.DictReader(sheet))]
    SAVERS["comma.csv"](Path("sheet.csv"), rows)
    tellwhy("labels", "import", project.path, "sheet.csv")
    before, results = rows_of(project.path), tellwhy("results", project.path, "--json")
    overwrite(project.path, 0, 0.75)
    told = tellwhy("recover", project.path, "-o", "new.tellwhy", "--json")
    assert (told["complete"], told["lost"], told["recovered"]["labels"]) == (True, [], 27)
    assert rows_of("new.tellwhy") == before
    assert tellwhy("results", "new.tellwhy", "--json") == results
    assert "Nothing was lost" in tellwhy("recover", project.path, "-o", "again.tellwhy")
