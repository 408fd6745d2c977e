import csv
import json
from xml.etree import ElementTree

import pyarrow.parquet
import pytest

from tellwhy.report.export.tables import TABLES


def test_every_table_is_the_same_in_every_format(full, tmp_path):
    for kind in ("csv", "jsonl", "parquet"):
        assert len(full.export(tmp_path, kind)) == len(TABLES)
    for name, table in TABLES.items():
        rows = pyarrow.parquet.read_table(tmp_path / f"{name}.parquet").to_pylist()
        lines = (tmp_path / f"{name}.jsonl").read_text("utf-8").splitlines()
        with (tmp_path / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            header, *cells = csv.reader(file)
        assert rows == [*map(json.loads, lines)]
        assert (header, len(cells)) == (list(table.columns), len(rows))
        assert not any(cell.startswith(("=", "@", "+")) for row in cells for cell in row)
        assert rows or name in ("rejected", "failures"), name


def test_no_column_is_empty_by_a_slip_of_its_name(full):
    unused = {"runs": {"withheld"}, "findings": {"stereotype"}, "variants": {"permutation"}}
    unused["responses"] = {"thinking"}
    unused["findings"].add("denial")  # these two are filled in test_stances and test_lessons
    # Its questions have no "unknown" and no stereotype: test_triage and the paper's study do.
    unused["categories"] = {
        f"towards_{way}{end}" for way in ("unknown", "stereotype") for end in ("", "_low", "_high")
    }
    unused["labels"] = {"learnt"}
    for name in TABLES.keys() - {"rejected", "failures"}:
        table = full.table(name)
        empty = {one for one in table.column_names if table[one].null_count == len(table)}
        assert empty <= unused.get(name, set()), name


def test_the_tables_hold_what_results_gives(full):
    results = full.results("secretive")
    concepts = full.table("concepts", "secretive").to_pylist()
    assert [row["ee"] for row in concepts] == [one["ee"] for one in results["concepts"]]
    assert len(full.table("responses", "secretive")) == results["responses"]
    (run,) = full.table("runs", "secretive").to_pylist()
    assert run["faithfulness_low"] == pytest.approx(results["faithfulness"]["low"])


def test_figures_are_saved_as_png_and_svg(full, tmp_path):
    files = full.export(tmp_path, figures=True)
    drawings = [file for file in files if file.suffix == ".svg"]
    assert len(drawings) == 9
    for file in drawings:
        assert ElementTree.parse(file).findall(".//{*}text")
        assert file.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
