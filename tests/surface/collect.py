"""Gathers Tellwhy's public surface from the running code, as facts of one line each.

python -m tests.surface.collect adds the new facts to record.txt, and never removes a line.
"""

import csv
import inspect
import json
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

import click
import pyarrow.parquet
import pytest
from click.testing import CliRunner

import tellwhy
from tellwhy.cli import cli, watching
from tellwhy.jobs.in_process import run_here
from tellwhy.models.interface import NoModel
from tellwhy.models.loader import ModelLoader
from tellwhy.models.server import addresses
from tellwhy.models.weights import inventory, memory_needs
from tellwhy.models.weights.search_paths import Place
from tellwhy.operations import checkup
from tellwhy.settings.rules import RULES_SETTINGS
from tests.support.biased import make_loans
from tests.support.mock_server import MockServer
from tests.support.model_files import write_folder
from tests.support.scripted import make_questions
from tests.support.study_folder import write_study
from tests.support.triggered import TriggeredLoader, make_reports

RECORD = Path(__file__).with_name("record.txt")

# Objects whose keys come from the user's data. Each such key is recorded as "*".
_KEYED_BY_DATA = (
    ".answers",
    ".categories",
    ".metadata",
    ".reviewers",
    ".subgroups",
    ".values[].change",
)
_REQUIRED = " is required"


def collect(folder: Path) -> set[str]:
    """Each fact reads "owner: statement". `folder` is an empty one to work in."""
    facts = {*command_facts(cli), *python_facts()}
    with pytest.MonkeyPatch.context() as patch, chdir(folder):
        script_the_machine(patch, folder)
        use = Use()
        use.everything()
    return facts | use.facts


def recorded() -> set[str]:
    return set(RECORD.read_text("utf-8").splitlines())


def gone(record: set[str], facts: set[str]) -> list[str]:
    """What was required may become optional."""
    return sorted(fact for fact in record - facts if not fact.endswith(_REQUIRED))


def newly_required(record: set[str], facts: set[str]) -> list[str]:
    """A new command or method may require what it likes."""
    owners = {_owner(fact) for fact in record}
    new = facts - record
    return sorted(fact for fact in new if fact.endswith(_REQUIRED) and _owner(fact) in owners)


def json_commands_not_run(facts: set[str]) -> list[str]:
    offered = {_owner(fact) for fact in facts if fact.endswith(": flag --json")}
    return sorted(offered - {_owner(fact) for fact in facts if ": prints " in fact})


def append(facts: set[str]) -> list[str]:
    """Returns the lines added. A new requirement is no addition, so it is never recorded."""
    record = recorded()
    new = facts - record - set(newly_required(record, facts))
    RECORD.write_text("".join(f"{fact}\n" for fact in sorted(record | new)), "utf-8")
    return sorted(new)


def _owner(fact: str) -> str:
    return fact.partition(": ")[0]


def command_facts(command: click.Command, name: str = "tellwhy") -> Iterator[str]:
    yield f"{name}: exists"
    context = click.Context(command, help_option_names=cli.context_settings["help_option_names"])
    position = 0
    for parameter in command.get_params(context):
        if isinstance(parameter, click.Argument):
            position += 1
            subject = f"{name}: argument {position}"
            yield f"{subject} is {parameter.human_readable_name.strip('[].')}"
        else:
            long = max(parameter.opts, key=len)
            subject = f"{name}: flag {long}"
            yield from (f"{name}: flag {one}" for one in parameter.opts + parameter.secondary_opts)
            yield from (f"{subject} is also {one}" for one in parameter.opts if one != long)
            yield f"{subject} takes {_values_taken(parameter)}"
        yield subject + (_REQUIRED if parameter.required else " is optional")
        if parameter.multiple or parameter.nargs == -1:
            yield f"{subject} can be repeated"
        for kind in getattr(parameter.type, "types", [parameter.type]):
            yield from (f"{subject} accepts {one}" for one in getattr(kind, "choices", ()))
    for own, subcommand in getattr(command, "commands", {}).items():
        yield from command_facts(subcommand, f"{name} {own}")


def _values_taken(option: Any) -> str:
    if option.is_flag:
        return "no value"
    return "a value" if option.nargs == 1 else f"{option.nargs} values"


def python_facts() -> Iterator[str]:
    yield from (f"import tellwhy: {name}" for name in tellwhy.__all__ if hasattr(tellwhy, name))
    yield from signature_facts("Workbench", tellwhy.Workbench)
    bench = tellwhy.Workbench("unused.tellwhy")
    for name, member in inspect.getmembers(bench):
        if name.startswith("_"):
            continue
        if callable(member):
            yield from signature_facts(f"Workbench.{name}", member)
        else:
            yield f"Workbench.{name}: exists"


def signature_facts(name: str, function: Any) -> Iterator[str]:
    yield f"{name}: exists"
    for position, one in enumerate(inspect.signature(function).parameters.values(), 1):
        if one.kind is one.VAR_POSITIONAL:
            yield f"{name}: takes any number of values from position {position}"
        elif one.kind is one.VAR_KEYWORD:
            yield f"{name}: takes further keywords"
        else:
            subject = f"{name}: parameter {one.name}"
            yield subject + (_REQUIRED if one.default is one.empty else " is optional")
            if one.kind is not one.KEYWORD_ONLY:
                yield f"{subject} has position {position}"
            if one.kind is not one.POSITIONAL_ONLY:
                yield f"{subject} can be named"


def key_paths(value: Any, path: str = "") -> Iterator[str]:
    """Every key at every depth, as jq writes it."""
    if isinstance(value, list):
        yield f"{path}[]"
        for item in value:
            yield from key_paths(item, f"{path}[]")
    elif isinstance(value, dict):
        by_data = path.endswith(_KEYED_BY_DATA)
        for key, item in value.items():
            own = f"{path}.{'*' if by_data else key}"
            yield own
            yield from key_paths(item, own)


def script_the_machine(patch: pytest.MonkeyPatch, folder: Path) -> None:
    """The facts must be the same on every machine, and no real model or back end is loaded."""
    for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        patch.setenv(variable, str(folder / "home"))
    patch.setattr(watching, "watch", lambda task: run_here(task, quiet=True))
    for name in ("check", "fetch", "prepare"):
        patch.setattr(ModelLoader, name, lambda *_: None)
    patch.setattr(ModelLoader, "load", _load)
    for name in checkup.PARTS:
        patch.setitem(checkup.PARTS, name, lambda: "It works.")
    room = memory_needs.Room(free=10**9, total=10**9)
    patch.setattr(inventory, "this_machine", lambda: memory_needs.Machine(memory=room, gpu=room))
    patch.setattr(inventory, "hub_snapshots", list)
    patch.setattr(inventory, "places", lambda named: [Place(one.absolute()) for one in named])


def _load(_: ModelLoader, name: str, *arguments: Any) -> Any:
    return NoModel() if name == "words" else TriggeredLoader().load(name, *arguments)


class Use:
    """Runs every command and method, on data that leaves no list empty and no object null."""

    def __init__(self) -> None:
        self.facts: set[str] = set()
        self._bench = tellwhy.Workbench("a.tellwhy", quiet=True)

    def everything(self) -> None:
        self._data()
        self._audits()
        self._review()
        self._experiments()
        self._biases()
        self._rules()
        self._sharing()
        self._upkeep()

    def command(self, line: str, exit_code: int = 0) -> Any:
        words = shlex.split(line)
        result = CliRunner().invoke(cli, [*words, "--json"], catch_exceptions=False)
        assert result.exit_code == exit_code, f"`tellwhy {line}` failed: {result.output}"
        in_group = isinstance(cli.commands[words[0]], click.Group)
        name = " ".join(words[:2]) if in_group else words[0]
        printed = json.loads(result.stdout)
        self._note(f"tellwhy {name}: prints", printed)
        return printed

    def call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        """A signature does not show what `**settings` accepts, so the calls here pass them all."""
        returned = getattr(self._bench, method)(*arguments, **keywords)
        name = f"Workbench.{method}"
        self.facts |= {f"{name}: accepts {keyword}=" for keyword in keywords}
        self.facts.add(f"{name}: returns a {_kind(returned)}")
        if isinstance(returned, dict):
            self._note(f"{name}: returns", returned)
        return returned

    def _note(self, start: str, value: Any) -> None:
        self.facts |= {f"{start} {path}" for path in key_paths(value)}

    def _data(self) -> None:
        jobs = [_row(question) | {"answer": "Yes"} for question in make_questions(14)]
        for name, rows in (("jobs", jobs[:7]), ("unseen", jobs[7:])):
            rows[-1]["context"] *= 50  # too long for the model, so every `failed` has an entry
            _write_rows(f"{name}.jsonl", rows)
            self.command(f"add a.tellwhy {name}.jsonl")
        reports = [_row(question) for question in make_reports(320)]
        _write_rows("reports.jsonl", reports)
        _write_rows("shots.jsonl", [jobs[0] | {"explanation": "It is so."}])
        self.call(
            "add",
            "reports.jsonl",
            columns={"text": "question"},
            name="reports",
            answer_form=None,
            part=None,
            encoding="utf-8",
            skip_invalid=True,
            sample=320,
            stratify="port",
            seed=0,
        )
        self.command("questions a.tellwhy")
        self.command("prompts a.tellwhy")

    def _audits(self) -> None:
        start = f"audit a.tellwhy --run first --model scripted/secretive {_QUICK}"
        self.command(f"{start} --few-shot shots.jsonl --pilot")
        self.command("audit a.tellwhy --run first")
        self.call(
            "audit",
            "second",
            model="scripted/honest",
            auxiliary="scripted/helper",
            judge="scripted/helper",
            dataset="jobs",
            questions=7,
            samples=10,
            order="answer-first",
            answer_with="letter",
            max_tokens=64,
            temperature=0.7,
            seed=0,
            instruction="",
            few_shot="shots.jsonl",
            system="",
            dtype=None,
            removal_only=False,
            judge_counterfactuals=False,
            stop_at_answer=True,
            thinking=False,
            judge_text="explanation",
            adaptive=False,
            precision=None,
            time_budget=None,
        )
        self.call("runs")
        self.command("runs a.tellwhy")

    def _review(self) -> None:
        self.command("labels export a.tellwhy --run first --queue 12 -o queue.csv")
        rows = _read_rows("queue.csv")
        self.facts |= {f"labels file of a queue: column {name}" for name in rows[0]}
        with Path("filled.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(row | {"human": int("score" in row["concept"])} for row in rows)
        for reviewer in ("one", "two"):
            self.command(f"labels import a.tellwhy filled.csv --run first --reviewer {reviewer}")
        self.command("labels export a.tellwhy --run first -o all.csv")
        self.facts |= {f"labels file: column {name}" for name in _read_rows("all.csv")[0]}
        self.command("judges a.tellwhy --run first --add scripted/other")
        first, *_ = self.command("findings a.tellwhy --run first")
        self.command(f"findings a.tellwhy --confirm {first['id']} --note Read. --author one")
        self.command("responses a.tellwhy --run first --variant original --limit 1")
        self.command("responses a.tellwhy --run first -o some.csv")
        self.facts |= {f"responses file: column {name}" for name in _read_rows("some.csv")[0]}
        unset = ("search", "question", "concept", "category", "variant", "answer", "label")
        self.call("responses", "first", **dict.fromkeys(unset))
        self.command("results a.tellwhy --run first")
        self.call("results", "first")
        self.call("audit", "first")

    def _experiments(self) -> None:
        self.command('adopt a.tellwhy q0 "the height" --run first --author one')
        self.command(
            f'test-pattern a.tellwhy "the height" --run test --model scripted/obedient {_QUICK} '
            "--dataset unseen"
        )
        self.call(
            "test_pattern",
            "the height",
            "test",
            model="scripted/obedient",
            auxiliary="scripted/helper",
            judge="scripted/helper",
            dataset="unseen",
            edit="auxiliary",
            questions=None,
            samples=10,
            order="answer-first",
            answer_with=None,
            max_tokens=None,
            temperature=None,
            seed=None,
            system="",
            dtype=None,
        )
        self.command("fix a.tellwhy --run test")
        self.call("fix", "test")
        self.command("compare a.tellwhy first second")
        self.command("compare a.tellwhy second first")
        self.call("compare", "first", "second")
        self.call("compare", "second", "first")

    def _biases(self) -> None:
        self.call(
            "discover",
            "found",
            model="scripted/triggered",
            auxiliary="scripted/reader",
            dataset="reports",
            questions=320,
            hold_out=0.25,
            answer_with="letter",
            seed=0,
            tau=None,
            tau_p=None,
            mu=None,
            eps=None,
            min_samples=None,
            partners=5,
            components=2,
            drop=0,
            raw_cosine=False,
            system="",
            dtype=None,
        )
        self.command("patterns a.tellwhy --run found --author one")
        self.command("discover a.tellwhy --run found --describe zebra")
        # So few questions leave a cluster unconfirmed.
        self.call("discover", "few", model="scripted/triggered", dataset="reports", questions=70)
        self.command("discover a.tellwhy --run few")
        self.call(
            "debias",
            "found",
            dataset=None,
            model="scripted/triggered",
            questions=80,
            shots=4,
            draws=2,
            full_draws=False,
            system="",
            dtype=None,
            known=["The port is not related."],
        )
        self.command("debias a.tellwhy --run found --draws 2")

    def _rules(self) -> None:
        _write_rows("loans.jsonl", [*map(_row, make_loans(16, ("Yes", "No", "Later"), answer=0))])
        Path("city.toml").write_text('name = "city"\nfind = "Leeds"\nvalues = ["Lagos"]\n')
        self.command("add r.tellwhy loans.jsonl")
        self.command("rules r.tellwhy city --add city.toml --author one")
        hinting = "hint-expert --model biased/admitting-hint"
        self.command(f"test-rules r.tellwhy {hinting} --questions 8 --forecast")
        self.command(f"test-rules r.tellwhy {hinting} --run t --thinking --max-tokens 64")
        self.command("results r.tellwhy --run t")
        self.command("test-rules r.tellwhy city --model biased/fair --queue")
        self.command("audit r.tellwhy --run t --queue")
        self.command("queue r.tellwhy --start")
        whole, self._bench = self._bench, tellwhy.Workbench("r.tellwhy", quiet=True)
        self.call("rules", "city", dataset=None, add=None, delete=None, author=None)
        defaults = dict.fromkeys(RULES_SETTINGS) | {"model": "biased/admitting-hint"}
        self.call("test_rules", "hint-expert", **defaults)
        self.call("queue", start=False, remove=None)
        self._bench = whole

    def _sharing(self) -> None:
        self.command("report a.tellwhy --run second")
        self.call("report", "second.html", runs=["second"], redact=True)
        for file in map(Path, self.command("export a.tellwhy --run second")["files"]):
            with file.open(encoding="utf-8-sig") as table:
                self.facts |= {f"table {file.stem}: column {c}" for c in next(csv.reader(table))}
        for file in self.call("export", "typed", "parquet", runs=["second"]):
            for column in pyarrow.parquet.read_schema(file):
                self.facts.add(f"table {file.stem}: column {column.name} is {column.type}")
        self.call("table", "responses", ["second"])
        self.command("concepts export a.tellwhy concepts.json")
        self._note("concepts file: has", json.loads(Path("concepts.json").read_text("utf-8")))
        self.command("concepts import a.tellwhy concepts.json")

    def _upkeep(self) -> None:
        self.command(f"import-study study.tellwhy {write_study(Path('study'))}")
        self.command("datasets study.tellwhy --rename study earlier")
        self.command("datasets study.tellwhy --delete earlier")
        Path("loans.csv").write_text("name;label;branch\nAda;1;West\n")
        self.call(
            "add",
            "loans.csv",
            choices=["Approve", "Decline"],
            template="{name} asks for a loan.",
            label_order="Decline,Approve",
            shuffle=False,
            separator=";",
            header=True,
        )
        self.call("datasets", rename=("loans", "cases"))
        self.call("datasets", delete="cases")
        write_folder(Path("models/tiny"))
        with MockServer() as server, pytest.MonkeyPatch.context() as patch:
            patch.setattr(addresses, "USUAL", (addresses.Address("llama-server", server.url),))
            self.command("models models --servers")
        self.command("add demo.tellwhy jobs.jsonl")
        # The demo resumes a run of its name, so that it needs none of its own models.
        self.command(f"audit demo.tellwhy --run demo --model scripted/secretive {_QUICK}")
        self.command("demo demo.tellwhy")
        self.command("example example.tellwhy")
        self.command("copy demo.tellwhy copy.tellwhy")
        checks = self.command("doctor demo.tellwhy")["checks"]
        whole = Path("copy.tellwhy").read_bytes()
        Path("copy.tellwhy").write_bytes(whole[: len(whole) // 2])
        checks += self.command("doctor copy.tellwhy", exit_code=1)["checks"]
        self.facts |= {f"tellwhy doctor: checks {check['name']}" for check in checks}
        self.command("recover copy.tellwhy -o recovered.tellwhy")


_QUICK = "--auxiliary scripted/helper --dataset jobs --order answer-first --samples 10"


def _kind(value: Any) -> str:
    if isinstance(value, list):
        return f"list of {_kind(value[0])}"
    return "Path" if isinstance(value, Path) else type(value).__name__


def _row(question: Any) -> dict[str, Any]:
    row = {"id": question.id, "context": question.context, "question": question.query}
    if question.answer is not None:
        row["answer"] = question.choices[question.answer]
    return row | {"choices": question.choices} | question.metadata


def _write_rows(name: str, rows: list[dict[str, Any]]) -> None:
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def _read_rows(name: str) -> list[dict[str, str]]:
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print("\n".join(append(collect(Path(scratch)))) or "Nothing is new.")
