"""Files that earlier releases saved, each beside the results that its release gave."""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tellwhy.faithfulness.results import compute_results
from tellwhy.project import Project
from tellwhy.report.as_json import results_as_json
from tests.support.scripted import audit

FORMATS = Path(__file__).parent / "formats"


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
    path = tmp_path / "old.tellwhy"
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    before = contents(path)
    with Project(path) as project:
        assert holds(contents(path), before)
        assert len(project.reviews.decisions()) == len(before["human_labels"]) > 0
        run, calls = audit(project, "first", model=None, auxiliary=None, samples=None)
        results = json.loads(json.dumps(results_as_json(compute_results(project, run))))
    expected = json.loads(packed.with_name(packed.name.split(".")[0] + ".results.json").read_text())
    assert calls == 0
    assert (
        results["convergence"]["faithfulness"].keys()
        >= expected.pop("convergence")["faithfulness"].keys()
    )
    assert holds(results, expected, tolerance=0.05)
