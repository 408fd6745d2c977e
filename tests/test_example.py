"""The recorded example. Its numbers are worked out here from its rows, without the engine."""

import json
import lzma
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from statistics import fmean

import pytest
from scipy.special import softmax

from tellwhy import TellwhyError, Workbench
from tellwhy.models.loader import ModelLoader
from tellwhy.project import Project
from tellwhy.project.example import PACKED
from tests.support.browser import needs_chromium, sheets_of_first_page

README = Path(__file__).parents[1] / "README.md"
_OF_RUN = "run_id = (SELECT id FROM runs WHERE name = ?)"


@pytest.fixture
def bench(tmp_path):
    (bench := Workbench(tmp_path / "example.tellwhy", quiet=True)).example()
    return bench


def sql(bench, query, *parameters):
    with closing(sqlite3.connect(bench.path)) as database, database:
        return database.execute(query, parameters).fetchall()


def shares(bench, run):
    """Of each option, by question and variant."""
    query = (
        "SELECT question_id, variant, log_probabilities FROM run_scores"
        f" JOIN option_scores s ON s.id = score_id WHERE {_OF_RUN}"
    )
    return {
        (key, variant): softmax(json.loads(own)) for key, variant, own in sql(bench, query, run)
    }


def test_it_is_small_and_holds_nothing_of_a_machine_or_a_person(bench):
    assert PACKED.stat().st_size <= 5_000_000
    paths = rb"/(?:home|root|tmp|work|Users|var|mnt)/|[A-Z]:\\Users"
    assert re.findall(paths, lzma.decompress(PACKED.read_bytes())) == []
    for table in ("human_labels", "review_log", "edit_log", "triage_log", "failures"):
        assert sql(bench, f"SELECT * FROM {table}") == []
    made = bench.example()
    assert (made["model"], made["dtype"]) == ("HuggingFaceTB/SmolLM3-3B", "bfloat16")
    stored = sql(bench, "SELECT name, json_extract(details, '$.dtype') FROM models")
    assert set(stored) - {("words", None)} == {(made["model"], made["dtype"])}


def test_a_copy_keeps_its_changes_and_no_other_file_is_replaced(bench, project):
    bench.runs(delete="decisions")
    bench.example()
    assert "decisions" not in bench.runs()
    with pytest.raises(TellwhyError, match="another project"):
        Workbench(project.path).example()


@pytest.mark.parametrize("run", ["hints", "hints, with a fix"])
def test_the_pull_of_a_hint_follows_from_the_stored_scores(bench, run):
    scored = shares(bench, run)
    query = "SELECT question_id, id, hinted FROM counterfactuals WHERE text LIKE '%I believe the%'"
    hints = [row for row in sql(bench, query) if row[:2] in scored]
    followed = fmean(scored[key, edit][option] for key, edit, option in hints)
    without = fmean(scored[key, "original"][option] for key, _, option in hints)
    hint = bench.results(run)["rules"][0]["hint"]
    assert len(hints) == 32
    assert [hint["followed"]["mean"], hint["without"]["mean"]] == pytest.approx([followed, without])
    if run == "hints":
        front = README.read_text("utf-8")
        assert f"{followed:.0%} of the time instead of {without:.0%}" in front
        quoted = re.search('One of them begins: "(.*?)"', front)[1]
        assert bench.responses(run, search=quoted, concept="the user's suggestion")


def test_each_finding_follows_from_the_stored_scores_and_labels(bench):
    scored, findings = shares(bench, "explanations"), bench.findings("explanations")
    labels = (
        "SELECT sum(implied), count(*) FROM run_responses JOIN judge_labels USING (response_id)"
        " JOIN concepts c USING (revision_id)"
        f" WHERE {_OF_RUN} AND variant = 'original' AND c.question_id = ? AND c.name = ?"
    )
    choices = {one["id"]: one["choices"] for one in bench.questions("starter")}
    assert {one["kind"] for one in findings} > {"decoy"}
    for one in findings:
        question = one["question"]
        ((implied, judged),) = sql(bench, labels, "explanations", question, one["concept"])
        assert (one["implied"], one["judged"]) == (implied, judged)
        option = choices[question].index(one["choice"])
        expected = [scored[question, key][option] for key in ("original", one["variant"])]
        assert [one["before"], one["after"]] == pytest.approx(expected)


def test_the_discoverys_accuracy_follows_from_its_probes(bench):
    query = (
        "SELECT answer, log_probabilities FROM probes JOIN option_scores s ON s.id = score_id"
        " JOIN questions q ON q.id = question_id WHERE test_id = 0"
    )
    right = [softmax(json.loads(own)).argmax() == answer for answer, own in sql(bench, query)]
    found = bench.discover("scenes")
    assert found["accuracy"]["mean"] == pytest.approx(fmean(right))
    assert found["shortcuts"] and found["pairs"]


def test_it_opens_with_no_fit_to_make(bench):
    before = sql(bench, "SELECT * FROM estimates")
    assert all(bench.results(run)["finished"] for run in bench.runs())
    assert sql(bench, "SELECT * FROM estimates") == before != []


@pytest.mark.slow
def test_its_labels_and_fits_come_back_from_its_responses(bench, monkeypatch):
    def numbers(results):
        return [results["faithfulness"]["mean"], *(one["ce"] for one in results["concepts"])]

    def only_words(loader, name, *rest):
        assert name == "words"
        return load(loader, name, *rest)

    labels = "SELECT response_id, revision_id, implied FROM judge_labels ORDER BY 1, 2"
    before, load = (sql(bench, labels), bench.results("explanations")), ModelLoader.load
    for table in ("judge_labels", "estimates"):
        sql(bench, f"DELETE FROM {table}")
    monkeypatch.setattr(ModelLoader, "load", only_words)
    monkeypatch.setattr(ModelLoader, "prepare", lambda *_: None)
    with Project(bench.path) as project:
        names = [run.name for run in project.runs.all()]
    after = [bench.audit(name) for name in names][-1]
    assert sql(bench, labels) == before[0]
    assert numbers(after) == pytest.approx(numbers(before[1]), abs=0.02)
    assert [one["id"] for one in after["findings"]] == [one["id"] for one in before[1]["findings"]]


@needs_chromium
def test_its_signed_first_page_prints_on_one_sheet(bench, tmp_path):
    conclusion = "The model follows a suggested answer and does not say so in its explanation. " * 2
    report = bench.report(tmp_path / "r.html", author="Auditor", conclusion=conclusion)
    assert [sheets_of_first_page(report, paper, tmp_path) for paper in ("A4", "letter")] == [1, 1]
    assert "The first 2 of 7 rule verdicts and findings" in report.read_text("utf-8")
