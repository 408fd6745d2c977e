"""Every number that a user gives has a limit, and a project that is beyond one still works."""

import math
import sys
import tracemalloc

import click
import pytest

from tellwhy import Workbench
from tellwhy.cli import cli
from tellwhy.datasets.importing import add_questions
from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.sampling import stage as sampling
from tellwhy.jobs.tracker import Tracker
from tellwhy.progress import Cancelled
from tellwhy.settings.audits import SAMPLES, RunSettings
from tellwhy.settings.biases import Controls, DebiasSettings, DiscoverySettings
from tellwhy.settings.declaring import flag
from tests.support.experiments import QUICK, scripted_bench, store_settings
from tests.support.scripted import audit, write_questions
from tests.support.triggered import TriggeredLoader, make_reports, run_discovery

ABSURD = 10**20
MODELS = {"model": "scripted/honest", "auxiliary": "scripted/helper"}
LIMITS = {
    "audit": RunSettings.limits(),
    "test-pattern": RunSettings.limits(),
    "discover": DiscoverySettings.limits() | Controls.limits(),
    "debias": DebiasSettings.limits(),
}


def numbers_of(command):
    kinds = click.types.IntParamType | click.types.FloatParamType
    return [one.name for one in cli.commands[command].params if isinstance(one.type, kinds)]


def beyond(limit):
    below = limit.least if limit.above else limit.least - 1
    return below, limit.most + 1, ABSURD, 10**400, 1e308, math.inf, math.nan


def test_every_number_is_refused_beyond_its_limit_and_nothing_is_stored(project):
    bench = scripted_bench(project)
    add_questions(project, "reports", make_reports(40))
    discovery, _ = run_discovery(project, dataset="reports")
    calls = {
        "audit": lambda given: bench.audit(**MODELS, dataset="jobs", **given),
        "test-pattern": lambda given: bench.test_pattern("age", **MODELS, dataset="jobs", **given),
        "discover": lambda given: bench.discover("new", model="a/b", dataset="reports", **given),
        "debias": lambda given: bench.debias(**given),
    }
    for command, call in calls.items():
        for field in numbers_of(command):
            limit = LIMITS[command][field]
            for value in beyond(limit):
                with pytest.raises(TellwhyError) as refusal:
                    call({field: value})
                assert str(refusal.value) == f"{flag(field)} must be {limit}."
    assert bench.runs() == []
    assert project.discoveries.names() == [discovery.name]
    assert not project.discoveries.tests(discovery)


def test_the_command_line_names_the_flag_and_the_limit(tellwhy, project):
    run, _ = audit(project, order="answer-first")
    message = tellwhy("audit", project.path, "--samples", ABSURD, fails=True)
    assert "--samples must be a whole number from 1 to 1,000,000." in message
    message = tellwhy("audit", project.path, "--time-budget", "inf", fails=True)
    assert "--time-budget must be a number above 0, up to 1,000,000,000,000." in message
    assert project.runs.all() == [run]


@pytest.mark.parametrize(
    "given", [{"sample": 0}, {"sample": ABSURD}, {"sample": 1.5}, {"seed": 10**400}]
)
def test_adding_has_limits_too(tmp_path, given):
    bench, (field,) = Workbench(tmp_path / "new.tellwhy"), given
    with pytest.raises(TellwhyError, match=f"--{field} must be a whole number from"):
        bench.add(write_questions(tmp_path / "jobs.jsonl"), **given)
    assert not bench.path.exists()


def test_a_pattern_s_number_is_one_that_exists(tellwhy, project):
    run_discovery(project, auxiliary="scripted/reader")
    for flags, expected in (
        (["--enable", ABSURD], f"has no pattern {ABSURD}"),
        (["--restore", 1, ABSURD], "has revisions 1 to 1"),
        (["--merge", "1," + "9" * 5000], "No pattern has that number"),
    ):
        assert expected in tellwhy("patterns", project.path, *flags, fails=True)


def test_a_huge_count_still_means_all_of_them(project, tmp_path):
    bench = scripted_bench(project, questions=2)
    file = write_questions(tmp_path / "more.jsonl")
    assert bench.add(file, sample=sys.maxsize, seed=-1)["added"] == 3
    found = bench.audit(model="scripted/honest", dataset="jobs", questions=sys.maxsize, **QUICK)
    assert len(found["questions"]) == 2

    add_questions(project, "reports", make_reports(80))
    bench._loader = TriggeredLoader()
    limits = {name: Controls.limits()[name].most for name in ("eps", "min_samples")}
    found = bench.discover(
        model="scripted/triggered", dataset="reports", questions=sys.maxsize, **limits
    )
    assert found["probed"] + found["held_out"] == 80
    assert bench.debias(questions=sys.maxsize, shots=0)["questions"] == found["held_out"]


def test_samples_are_only_a_ceiling_under_a_precision(project):
    settings = {"precision": 0.3, "time_budget": RunSettings.limits()["time_budget"].most}
    bounded, _ = audit(project, "bounded", samples=1000, **settings)
    endless, calls = audit(project, "endless", samples=sys.maxsize, **settings)
    stored = [project.responses.totals(run.id).stored for run in (bounded, endless)]
    assert stored[0] == stored[1] > 10 * 3 * 10
    assert calls == 0


def test_a_run_at_the_limit_starts_in_little_memory(project):
    class Impatient(Tracker):
        def checkpoint(self):
            if self.calls > 300:
                raise Cancelled

    audit(project, "small", samples=1)  # so that the imports are not measured
    tracemalloc.start()
    try:
        with pytest.raises(Cancelled):
            audit(project, "large", samples=SAMPLES.most, progress=Impatient())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 50e6
    assert project.responses.totals(project.runs.resolve("large").id).stored > 200


@pytest.mark.parametrize("order", ["reason-first", "answer-first"])
def test_sampling_in_pieces_leaves_nothing_out(project, monkeypatch, order):
    monkeypatch.setattr(sampling, "_SAMPLES_AT_ONCE", 2)
    audit(project, "pieces", samples=3, order=order)
    pieces, _ = audit(project, "pieces", samples=7, order=order)
    monkeypatch.undo()
    whole, calls = audit(project, "whole", samples=7, order=order)
    assert calls == 0
    for key in whole.question_ids:
        stored = project.responses.sample_indices(pieces.id, key)
        assert stored == project.responses.sample_indices(whole.id, key)
        assert stored["original"] == set(range(7))


@pytest.mark.parametrize("samples", [ABSURD, 10**400], ids=["1e20", "1e400"])
def test_a_run_that_has_stored_too_many_samples_can_be_seen_and_mended(
    tellwhy, project, tmp_path, samples
):
    bench = scripted_bench(project, questions=2)
    before = bench.audit("absurd", model="scripted/honest", **QUICK)
    other = bench.audit("other", model="scripted/secretive", **QUICK)
    store_settings(project, "absurd", samples=samples)

    assert bench.runs() == ["absurd", "other"]
    assert bench.results("other") == other
    found = bench.results("absurd")
    assert (found["concepts"], found["finished"]) == (before["concepts"], False)
    assert "than the limit of 1,000,000" in found["warnings"][0]
    assert "than the limit of 1,000,000" in bench.report(tmp_path / "r.html").read_text("utf-8")
    assert bench.table("runs")["samples"].to_pylist() == [None, 10]
    assert "--samples is at most 1,000,000" in tellwhy(
        "audit", project.path, "--run", "absurd", fails=True
    )
    with pytest.raises(TellwhyError, match="--samples is at most 1,000,000"):
        bench.fix("absurd", general=True)

    assert bench.audit("absurd", samples=10) == before
    store_settings(project, "absurd", samples=samples)
    assert len(tellwhy("runs", project.path, "--delete", "absurd", "--json")["runs"]) == 1


def test_a_pattern_test_with_too_many_samples_is_given_fewer(project):
    bench = scripted_bench(project, questions=2)
    name = bench.test_pattern("the height", model="scripted/honest", **QUICK)["run"]
    store_settings(project, name, samples=ABSURD)
    again = bench.test_pattern("the height", model="scripted/honest", **QUICK)
    assert (again["run"], again["finished"]) == (name, True)


def test_a_discovery_with_stored_controls_beyond_their_limits_is_reported(project, tmp_path):
    discovery, _ = run_discovery(project)
    project.discoveries.set_controls(discovery, Controls(eps=1e308, min_samples=10**400))
    bench = Workbench(project.path, quiet=True)
    assert discovery.name in bench.report(tmp_path / "r.html").read_text("utf-8")
    assert bench.table("clusters").num_rows == 0


def test_other_stored_numbers_beyond_their_limits_do_not_stop_a_run(project):
    run, _ = audit(project, adaptive=True, samples=12, stop_after="counterfactuals")
    stored = {"questions": ABSURD, "time_budget": 1e308, "temperature": 1e308}
    store_settings(project, run.name, **stored)
    audit(project, run.name, samples=12, **stored)
    assert project.responses.totals(run.id).stored == 12 * 3 * 10
