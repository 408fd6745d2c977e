from pathlib import Path

import pytest

from tests.support.experiments import QUICK, scripted_bench


@pytest.mark.slow
def test_a_real_model_goes_from_a_pattern_to_a_fix(tellwhy, tiny_gguf):
    rows = "".join(f"What is {n} and {n}?,{2 * n},{n}\n" for n in (1, 2))
    Path("q.csv").write_text(f"question,A,B\n{rows}")
    tellwhy("add", "p.tellwhy", "q.csv")
    command = ["test-pattern", "p.tellwhy", "option order", "--model", tiny_gguf]
    command += ["--judge", tiny_gguf, "--order", "answer-first", "--samples", 1, "--max-tokens", 4]
    test = tellwhy(*command, "--json")
    assert (test["edit"], test["questions"], test["verdict"]) == ("order", 2, "cannot tell")
    assert test["shift"]["mean"] > 0
    assert "Option order: cannot tell" in tellwhy("fix", "p.tellwhy")
    assert tellwhy("fix", "p.tellwhy", "--run", test["run"], "--json")["model_calls"] == 0


def test_runs_are_compared_reported_and_exported(tellwhy, project):
    bench = scripted_bench(project)
    for subject in ("honest", "secretive"):
        bench.audit(subject, model=f"scripted/{subject}", **QUICK)
    assert '"secretive" is less faithful than "honest"' in tellwhy("compare", project.path)
    assert "nope" in tellwhy("compare", project.path, "honest", "nope", fails=True)
    adopting = "adopt", project.path, "q0", "--run", "secretive"
    assert tellwhy(*adopting, "the height", "--json") == {"pattern": "the height"}
    assert "no finding" in tellwhy(*adopting, "the weather", fails=True)
    tellwhy("report", project.path, "-o", "r.html", "--run", "honest")
    assert "secretive" not in Path("r.html").read_text("utf-8")
    files = tellwhy("export", project.path, "-o", "out", "--table", "runs", "--json")["files"]
    assert Path(*files).read_text("utf-8").count("scripted/secretive") == 1
