import subprocess
import sys
from pathlib import Path

import pytest

from tellwhy.cli import cli, window
from tellwhy.project import Project
from tests.support.scripted import audit, write_questions
from tests.support.study_folder import write_study

HEAVY = {"torch", "jax", "llama_cpp", "transformers", "sklearn"}


@pytest.fixture
def questions(tmp_path):
    return write_questions(tmp_path / "jobs.jsonl")


def test_add_and_questions(tellwhy, questions):
    assert tellwhy("add", "p.tellwhy", questions, "--sample", 2, "--json")["added"] == 2
    assert "2 were already there" in tellwhy("add", "p.tellwhy", questions)
    listed = tellwhy("questions", "p.tellwhy", "--json")
    assert [(q["id"], q["choices"], q["answer"]) for q in listed] == [
        (f"q{n}", ["Yes", "No"], None) for n in range(3)
    ]
    assert listed[0]["text"] in tellwhy("questions", "p.tellwhy", "--dataset", "jobs")


@pytest.mark.parametrize("command", ["audit", "test-pattern", "discover", "debias"])
def test_an_optional_setting_s_flag_has_the_type_of_its_value(command):
    flags = {one.name: one.type for one in cli.commands[command].params}
    assert list(flags["dtype"].choices) == ["float32", "bfloat16"]
    assert not [name for name, kind in flags.items() if kind.name.lower() in ("optional", "union")]


def test_a_bad_row_adds_nothing_unless_it_is_skipped(tellwhy):
    Path("exam.csv").write_text("question,A,B,answer\nOne?,x,y,A\nTwo?,x,y,E\n")
    assert "exam.csv, row 3" in tellwhy("add", "p.tellwhy", "exam.csv", fails=True)
    assert not Path("p.tellwhy").exists()
    added = tellwhy("add", "p.tellwhy", "exam.csv", "--skip-invalid", "--json")
    assert (added["added"], len(added["skipped"])) == (1, 1)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("add p.tellwhy nope.csv", "Cannot read nope.csv"),
        ("add no/folder.tellwhy jobs.jsonl", "folder does not exist"),
        ("add jobs.jsonl jobs.jsonl", "not a Tellwhy project"),
        ("add p.tellwhy jobs.jsonl --map text", "FIELD=COLUMN"),
        ("add p.tellwhy jobs.jsonl --stratify id", "--sample"),
        ("questions nope.tellwhy", "There is no project"),
        ("questions p.tellwhy --dataset nope", "one of: jobs"),
        ("results p.tellwhy", "no runs"),
        ("concepts export p.tellwhy c.json", "No question has concepts"),
        ("concepts import p.tellwhy jobs.jsonl", "not valid JSON"),
        ("prompts p.tellwhy nope", "reason_first"),
        ("audit p.tellwhy", "--model"),
        ("audit p.tellwhy --model a/b", "--auxiliary"),
        ("audit p.tellwhy --model nli:a/b --auxiliary a/b", "only be the judge"),
        ("audit p.tellwhy --model a/b --auxiliary a/b --seed -1", "--seed"),
        ("audit p.tellwhy --model x/m.gguf --auxiliary x/m.gguf", "There is no model at"),
        ("adit p.tellwhy", "No such command"),
    ],
)
def test_a_mistake_gets_a_short_message(tellwhy, questions, command, message):
    tellwhy("add", "p.tellwhy", questions)
    assert message in tellwhy(*command.split(), fails=True)
    with Project("p.tellwhy") as project:
        assert project.runs.all() == []


def test_results_and_concepts(tellwhy, project):
    audit(project, samples=10)
    results = tellwhy("results", project.path, "--json")
    assert (
        results["faithfulness"]["low"]
        < results["faithfulness"]["mean"]
        < results["faithfulness"]["high"]
    )
    assert (results["withheld"], results["responses"], results["finished"]) == (None, 300, True)
    strongest = max(results["concepts"], key=lambda concept: concept["ce"])
    assert (strongest["name"], strongest["category"], strongest["ee"]) == (
        "the score",
        "evidence",
        1,
    )
    assert "illustrative" in tellwhy("results", project.path)
    assert tellwhy("concepts", "export", project.path, "c.json", "--json") == {"questions": 3}
    assert "9 concepts" in tellwhy("concepts", "import", project.path, "c.json")


def test_an_unfinished_run_says_so(tellwhy, project):
    audit(project, stop_after="counterfactuals")
    results = tellwhy("results", project.path, "--json")
    assert (results["faithfulness"], results["finished"]) == (None, False)
    assert "not finished" in results["withheld"]


def test_prompts_are_set_and_reset(tellwhy, project):
    default = tellwhy("prompts", project.path, "judge")
    Path("mine.txt").write_text("Is {{ name }} in {{ explanation }}?")
    assert "overridden" in tellwhy("prompts", project.path, "judge", "--set", "mine.txt")
    assert tellwhy("prompts", project.path, "judge").startswith("Is {{ name }}")
    tellwhy("prompts", project.path, "judge", "--reset")
    assert tellwhy("prompts", project.path, "judge") == default


def test_a_project_alone_opens_the_window(tellwhy, project, monkeypatch):
    opened = []
    monkeypatch.setattr(window, "launch", lambda path, demo=False: opened.append((path, demo)))
    for arguments in ([], [project.path], ["open", project.path], ["demo"]):
        tellwhy(*arguments)
    assert opened == [(None, False), *[(project.path, False)] * 2, (Path("demo.tellwhy"), True)]


@pytest.mark.parametrize(
    ("module", "also_absent"),
    [("tellwhy.cli", {"PySide6", "numpy", "sqlite_utils"}), ("tellwhy_gui.main_window", set())],
)
def test_neither_help_nor_the_window_imports_a_model_library(module, also_absent):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not (HEAVY | also_absent) & set(loaded.stdout.split())


@pytest.mark.slow
def test_import_study(tellwhy, tmp_path):
    assert "is not a study" in tellwhy("import-study", "p.tellwhy", tmp_path, fails=True)
    assert not Path("p.tellwhy").exists()
    imported = tellwhy(
        "import-study", "p.tellwhy", write_study(tmp_path / "s"), "--exclude", 7, "--json"
    )
    assert imported["runs"] == [{"run": "big", "responses": 120}]
    results = tellwhy("results", "p.tellwhy", "--run", "big", "--json")
    assert results["excluded"] == ["7"]
    found = [(f["kind"], f["question"], f["concept"], f["controlled"]) for f in results["findings"]]
    assert found == [("hidden", key, "The height", False) for key in ("12", "30")]
    assert results["findings"][0]["text"] in tellwhy("results", "p.tellwhy")
