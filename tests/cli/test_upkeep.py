import socket
from pathlib import Path

import pytest

from tellwhy.faithfulness.results import compute_results
from tellwhy.faithfulness.starter import add_starter
from tellwhy.faults import log_path
from tellwhy.models.catalog import ENTAILMENT_JUDGE
from tellwhy.models.loader import ModelLoader
from tellwhy.progress import Progress
from tellwhy.project import Project
from tests.conftest import TINY_MODEL
from tests.support.scripted import audit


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
    monkeypatch.setattr("tellwhy.jobs.checkup.PARTS", {})
    Path("p.tellwhy").write_text("not a project" * 50)
    tellwhy("doctor")
    tellwhy("doctor", "p.tellwhy", fails=True)
    assert Path("p.tellwhy").read_text() == "not a project" * 50


def test_a_fault_of_ours_goes_to_the_log(tellwhy, project, monkeypatch):
    monkeypatch.setattr(Project, "save_copy", lambda *_: 1 / 0)
    assert str(log_path()) in tellwhy("copy", project.path, "c.tellwhy", fails=True)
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
