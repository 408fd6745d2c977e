"""Files that earlier releases saved, each beside the results that its release gave."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tellwhy import Workbench
from tellwhy.faithfulness.results.computing import compute_results
from tellwhy.faithfulness.statistics import estimator
from tellwhy.project import Project
from tellwhy.project.schema import FORMAT
from tellwhy.report.as_json.audits import results_as_json
from tests.support.formats import FORMATS, unpacked
from tests.support.scripted import audit


def contents(path):
    with closing(sqlite3.connect(path)) as file:
        file.row_factory = sqlite3.Row
        names = [
            row[0] for row in file.execute("SELECT name FROM sqlite_schema WHERE type='table'")
        ]
        return {
            name: [dict(row) for row in file.execute(f"SELECT * FROM {name}")] for name in names
        }


def holds(new, old, tolerance=0.0):
    """Whether `new` has all that `old` has."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], old[key], tolerance) for key in old)
    if isinstance(old, list):
        return len(new) >= len(old) and all(
            holds(a, b, tolerance) for a, b in zip(new, old, strict=False)
        )
    return new == (pytest.approx(old, abs=tolerance) if isinstance(old, float) else old)


@pytest.mark.parametrize("packed", sorted(FORMATS.glob("*.tellwhy.xz")), ids=lambda path: path.name)
def test_an_old_file_opens_whole_and_resumes_with_nothing_to_do(packed, tmp_path):
    path = unpacked(packed.name.partition(".")[0], tmp_path)
    before = contents(path)
    with Project(path) as project:
        assert holds(contents(path), before)
        labelled = sum(len(decision.labels) for decision in project.reviews.decisions())
        assert labelled == len(before["human_labels"]) > 0
        run, calls = audit(project, "first", model=None, auxiliary=None, samples=None)
        results = json.loads(json.dumps(results_as_json(compute_results(project, run))))
    recorded = packed.with_name(packed.name.split(".")[0] + ".results.json").read_text()
    expected = json.loads(re.sub(r"the subject (?=(?:still )?picks)", "the model ", recorded))
    assert calls == 0
    assert (
        results["convergence"]["faithfulness"].keys()
        >= expected.pop("convergence")["faithfulness"].keys()
    )
    if expected.get("review", {}).get("labels"):  # those releases were too sure after a review
        assert results["review"]["worth_giving"] >= expected["review"].pop("worth_giving")
        for new, old in zip(results["concepts"], expected["concepts"], strict=True):
            assert new["ee_low"] <= old.pop("ee_low") + 0.05
            assert new["ee_high"] >= old.pop("ee_high") - 0.05
    assert holds(results, expected, tolerance=0.05)
    assert "How to repeat" in Workbench(path).report(tmp_path / "r.html").read_text("utf-8")


def test_a_fit_by_older_methods_is_made_again_once(tmp_path, monkeypatch):
    before = contents(path := unpacked(7, tmp_path))
    fitted = {row["run_id"] for row in before["estimates"]}
    names = [row["name"] for row in before["runs"] if row["id"] in fitted]
    assert len(names) >= 4
    first = [Workbench(path).results(name) for name in names]
    kept = [row["part"] for row in before["estimates"] if row in contents(path)["estimates"]]
    assert kept == ["effects"] * len(names)  # the paper's estimator has not changed
    for fit in ("fit_effects", "fit_study"):
        monkeypatch.setattr(estimator, fit, lambda *_: pytest.fail("It was fitted again."))
    assert [Workbench(path).results(name) for name in names] == first


def test_this_format_has_a_fixture_with_every_kind_of_record(project, tmp_path):
    tables = contents(path := unpacked(FORMAT, tmp_path))
    assert {name for name, rows in tables.items() if rows} == contents(project.path).keys()
    assert all(file.stat().st_size for file in Workbench(path).export(tmp_path / "out", "jsonl"))
