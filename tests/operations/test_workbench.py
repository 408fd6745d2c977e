"""Each `Workbench` method returns what its command's `--json` prints, and does the same."""

import csv
import json
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import pytest
from click.testing import CliRunner

from tellwhy import TellwhyError, Workbench
from tellwhy.cli import cli
from tests.support.formats import unpacked
from tests.support.model_files import write_folder
from tests.support.study_folder import write_study
from tests.surface.collect import script_the_machine
from tests.test_docs import commands

PROJECT = "format-7.tellwhy"
QUICK = {"model": "scripted/honest", "auxiliary": "scripted/helper", "dataset": "jobs"}
QUICK_FLAGS = "--model scripted/honest --auxiliary scripted/helper --dataset jobs"


def without_work(printed):
    return {key: value for key, value in printed.items() if key not in ("model_calls", "failed")}


def without_calls(printed):
    return {key: value for key, value in printed.items() if key != "model_calls"}


@dataclass
class Case:
    """`released` turns the command's JSON into the value that the method was released with."""

    command: str
    flags: str
    arguments: tuple = ()
    keywords: Any = None
    released: Any = None
    made: str | None = None
    project: str = PROJECT


def results_of(printed):
    return Workbench(PROJECT).results(printed["run"])


CASES = [
    Case("add", "{here}/new.csv --name new", ("new.csv",), {"name": "new"}),
    Case("datasets", "--rename jobs hiring", (), {"rename": ("jobs", "hiring")}),
    Case("questions", "--dataset jobs", ("jobs",)),
    Case(
        "import-study",
        "{here}/study --name again --exclude 12",
        ("study",),
        {"name": "again", "exclude": [12]},
    ),
    Case("audit", "--run first", ("first",), released=results_of),
    Case(
        "audit",
        f"--run new {QUICK_FLAGS} --samples 2 --stop-after sampling --retry-failed",
        ("new",),
        QUICK | {"samples": 2, "stop_after": "sampling", "retry_failed": True},
    ),
    Case("audit", "--run honest --pilot", ("honest",), {"pilot": True}),
    Case("results", "--run secretive", ("secretive",)),
    Case("findings", "--run secretive --status open", ("secretive",), {"status": "open"}),
    Case(
        "responses",
        "--run honest --search SCORE --label reason --limit 3",
        ("honest",),
        {"search": "SCORE", "label": "reason", "limit": 3},
    ),
    Case("prompts", ""),
    Case("prompts", "remove --set {here}/prompt.txt", ("remove",), {"set": "prompt.txt"}),
    Case("prompts", "concepts --reset", ("concepts",), {"reset": True}),
    Case(
        "concepts export",
        "{here}/out.json --dataset jobs",
        ("out.json",),
        {"dataset": "jobs"},
        made="out.json",
    ),
    Case("concepts import", "{here}/concepts.json", ("concepts.json",)),
    Case(
        "labels export",
        "-o {here}/out.csv --run honest --queue 4",
        ("out.csv",),
        {"run": "honest", "queue": 4},
        made="out.csv",
    ),
    Case(
        "labels import",
        "{here}/labels.csv --run honest --reviewer one",
        ("labels.csv",),
        {"run": "honest", "reviewer": "one"},
    ),
    Case(
        "judges",
        "--run secretive --add scripted/third --reviewed-only",
        ("secretive",),
        {"add": "scripted/third", "reviewed_only": True},
    ),
    Case(
        "judges",
        "--run honest --add scripted/third --use scripted/third",
        ("honest",),
        {"add": "scripted/third", "use": "scripted/third"},
    ),
    Case("discover", "--partners 3", (), {"partners": 3}, without_calls),
    Case(
        "discover",
        "--automatic --no-patterns --retry-failed",
        (),
        {"automatic": True, "no_patterns": True, "retry_failed": True},
        without_calls,
    ),
    Case(
        "patterns",
        "--add 'the port' --reword 1 zebras --disable 1 --history --author one",
        (),
        {
            "add": "the port",
            "reword": {1: "zebras"},
            "disable": 1,
            "history": True,
            "author": "one",
        },
    ),
    Case("patterns", "--reinduce 1 --restore 1 1", (), {"reinduce": 1, "restore": (1, 1)}),
    Case("debias", "--draws 1 --questions 20", (), {"draws": 1, "questions": 20}, without_calls),
    Case(
        "debias",
        "--test reports --export placebo {here}/out.txt",
        (),
        {"test": "reports", "export": ("placebo", "out.txt")},
        without_calls,
        made="out.txt",
    ),
    Case(
        "test-pattern",
        f"'option order' --run new {QUICK_FLAGS} --dataset more --order answer-first --samples 2",
        ("option order", "new"),
        QUICK | {"dataset": "more", "order": "answer-first", "samples": 2},
        without_work,
    ),
    Case("rules", "placebo --dataset jobs", ("placebo",), {"dataset": "jobs"}),
    Case(
        "test-rules",
        "order placebo --run new --model scripted/hasty --dataset jobs",
        ("order", "placebo"),
        {"run": "new", "model": "scripted/hasty", "dataset": "jobs"},
    ),
    Case("audit", "--run first --queue", ("first",), {"queue": True}),
    Case("queue", "--start", (), {"start": True}),
    Case("fix", "--run test-pattern", ("test-pattern",), released=without_work),
    Case(
        "adopt",
        "q0 'the height' --run secretive --author one",
        ("q0", "the height"),
        {"run": "secretive", "author": "one"},
    ),
    Case("compare", "honest secretive", ("honest", "secretive")),
    Case(
        "report",
        "-o {here}/out.html --run honest --redact",
        ("out.html",),
        {"runs": "honest", "redact": True},
        lambda printed: Path(printed["report"]),
    ),
    Case(
        "export",
        "-o {here}/out --table concepts --run honest",
        ("out",),
        {"tables": "concepts", "runs": "honest"},
        lambda printed: [*map(Path, printed["files"])],
        made="out/concepts.csv",
    ),
    Case(
        "runs",
        "--delete honest",
        (),
        {"delete": "honest"},
        lambda printed: [one["run"] for one in printed["runs"]],
    ),
    Case("example", "", (), project="example.tellwhy"),
    Case("copy", "{here}/copy.tellwhy", ("copy.tellwhy",)),
    Case("recover", "-o {here}/sound.tellwhy", ("sound.tellwhy",)),
    Case("models", "{here}/models", ("models",)),
    Case("doctor", ""),
]


def method_name(command):
    return re.sub("[ -]", "_", command)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """A project with a record of every kind, and a file for each command that reads one."""
    folder = tmp_path_factory.mktemp("scene")
    bench = Workbench(unpacked(7, folder), quiet=True)
    (folder / "new.csv").write_text("question,A,B\nLend?,Yes,No\n")
    (folder / "prompt.txt").write_text("Leave {{ quote }} out of {{ sentence }}")
    write_study(folder / "study")
    write_folder(folder / "models" / "tiny")
    bench.concepts_export(folder / "concepts.json")
    bench.labels_export(folder / "labels.csv", run="honest", queue=3)
    with (folder / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"human": "1"} for row in csv.DictReader(file)]
    with (folder / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return folder


@pytest.fixture
def fresh(scene, tmp_path, monkeypatch):
    """Each call puts the scene back, at the same path."""
    here = tmp_path / "here"
    script_the_machine(monkeypatch, tmp_path)

    def fresh():
        shutil.rmtree(here, ignore_errors=True)
        monkeypatch.chdir(shutil.copytree(scene, here))
        return here

    return fresh


def timeless(value):
    if isinstance(value, dict):
        return {k: timeless(v) for k, v in value.items() if k not in ("created_at", "seconds_left")}
    return [*map(timeless, value)] if isinstance(value, list) else value


def test_every_command_but_two_has_a_method_of_its_name_and_a_case():
    named = {name for name, _ in commands(cli)} - {"open", "demo"}
    methods = {name for name in vars(Workbench) if not name.startswith("_")}
    assert methods == {*map(method_name, named), "table"}
    assert {case.command for case in CASES} == named


@pytest.mark.parametrize("case", CASES, ids=lambda case: method_name(case.command))
def test_a_method_returns_what_its_command_prints(case, fresh, monkeypatch):
    memory = psutil.virtual_memory()  # what is free changes between two calls
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    here = fresh()
    project = [] if case.command == "models" else [str(here / case.project)]
    words = [*case.command.split(), *project, *shlex.split(case.flags.format(here=here)), "--json"]
    result = CliRunner().invoke(cli, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    printed = json.loads(result.stdout)
    expected = case.released(printed) if case.released else printed
    made = case.made and (here / case.made).read_bytes()

    fresh()
    method = getattr(Workbench(case.project, quiet=True), method_name(case.command))
    assert expected
    assert timeless(method(*case.arguments, **case.keywords or {})) == timeless(expected)
    assert made == (case.made and (here / case.made).read_bytes())


@pytest.mark.parametrize(
    ("method", "arguments", "keywords", "message"),
    [
        ("audit", ["first"], {"stop_after": "fitting"}, "--stop-after is one of concepts"),
        ("audit", ["first"], {"stop_after": "sampling", "pilot": True}, "A pilot goes through"),
        ("labels_export", ["out.csv"], {"run": "honest", "queue": 0}, "--queue must be a whole"),
        ("labels_export", ["out.csv"], {"run": "honest", "queue": "4"}, "--queue must be a whole"),
        ("debias", [], {"export": ("none", "out.txt")}, "--export takes one of zero-shot"),
        ("debias", [], {"test": "reports", "draws": 1}, "A test keeps the settings"),
        ("judges", ["honest"], {"reviewed_only": True}, "--reviewed-only limits"),
        ("patterns", [], {"merge": [1, "x"]}, "'x' is not an id"),
        ("patterns", [], {"restore": 1}, "1 is not two values"),
        ("patterns", [], {"reword": (1, "x")}, "is not a dictionary"),
        ("debias", [], {"export": Path("out.txt")}, "is not two values"),
        ("results", [["first"]], {}, "is not a name"),
        ("test_pattern", [None], {}, "None is not a name"),
        ("fix", ["honest"], {"patterns": [1]}, "1 is not text"),
        ("prompts", ["judge"], {"set": "A template\nitself"}, "is not a file's path"),
        ("add", [], {}, "at least one file"),
        ("add", ["new.csv"], {"map": {}}, "columns="),
        ("add", ["new.csv"], {"columns": "text=question"}, "is not a dictionary"),
        ("models", ["nowhere"], {}, "nowhere is not a folder"),
        ("prompts", ["none"], {}, "Name one of the prompts"),
    ],
)
def test_what_the_command_line_would_refuse_is_refused(method, arguments, keywords, message, fresh):
    fresh()
    with pytest.raises(TellwhyError, match=message):
        getattr(Workbench(PROJECT, quiet=True), method)(*arguments, **keywords)


def test_columns_may_be_a_list_and_an_id_a_string(fresh):
    fresh()
    bench = Workbench(PROJECT, quiet=True)
    bench.add("new.csv", columns={"choices": ["B", "A"]})
    assert bench.questions("new")[0]["choices"] == ["No", "Yes"]
    assert not bench.patterns(disable="1")["patterns"][0]["enabled"]
