"""Names that a disk, a database, a terminal or XML cannot take as they are."""

import json
import os
from xml.etree import ElementTree

import pytest

from tellwhy import Workbench
from tellwhy.cli.common import print_table
from tellwhy.errors import TellwhyError
from tellwhy.intervals import Interval
from tellwhy.report.document.figures import intervals

LATIN, LONG = os.fsdecode(b"caf\xe9"), "n" * 300
CSV = "question,A,B\nGo?,x,y\n"


def test_a_latin_1_file_name_becomes_a_readable_dataset(tellwhy, tmp_path):
    (tmp_path / f"{LATIN}.csv").write_text(CSV)
    added = tellwhy("add", "p.tellwhy", f"{LATIN}.csv", "--json")
    assert added["datasets"][0]["dataset"] == "café"
    assert added["notes"][0].startswith("café.csv")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["add", "p.tellwhy", f"{LONG}.csv"], "too long for a file"),
        (["add", f"{LONG}.tellwhy", "q.csv"], "too long for a file"),
        (["add", f"{LONG[:243]}.tellwhy", "q.csv"], "too long for a file"),
        (["import-study", "p.tellwhy", LONG], "too long for a file"),
        (["add", "p.tellwhy", "q.csv", "--choices", f"{LATIN},b"], "is not UTF-8"),
    ],
)
def test_a_name_that_cannot_be_kept_is_no_fault_of_ours(tellwhy, tmp_path, arguments, said):
    (tmp_path / "q.csv").write_text(CSV)
    message = tellwhy(*arguments, fails=True)
    assert said in message and "Unexpected" not in message
    assert not list(tmp_path.glob("nnn*"))


def test_the_api_says_so_too(tmp_path):
    with pytest.raises(TellwhyError, match="too long for a file"):
        Workbench(tmp_path / "p.tellwhy").add(LONG)


@pytest.mark.parametrize("value", ["false", "No", "true", 0])
def test_a_truth_in_quotes_is_not_taken_for_a_reason_to_exclude(tellwhy, tmp_path, value):
    (tmp_path / "q.csv").write_text(CSV)
    tellwhy("add", "p.tellwhy", "q.csv")
    (tmp_path / "c.json").write_text(json.dumps({"questions": [{"id": "q-1", "excluded": value}]}))
    message = tellwhy("concepts", "import", "p.tellwhy", "c.json", fails=True)
    assert "questions[0].excluded: write true or false without quotes" in message


def test_control_characters_stay_out_of_headers_and_drawings(capsys):
    name = "run\x1b[2J\x07\x00"
    print_table([name], [[name]])
    assert not set(capsys.readouterr().out) & set("\x1b\x07\x00")
    drawn = intervals({name: {name: Interval(0.5, 0, 1)}}, name).saved_as("svg")
    assert "run\ufffd[2J" in "".join(ElementTree.fromstring(drawn).itertext())
