import csv
import io
from dataclasses import replace

import openpyxl
import pytest

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.judging.stage import add_second_judge, use_judge
from tellwhy.jobs.tracker import Tracker
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.quality import summarise_review
from tests.support.reviewing import judged_run, label, review_session, with_judge_wrong_on
from tests.support.scripted import SUBJECTS, ScriptedLoader


@pytest.fixture
def run(project):
    return with_judge_wrong_on(project, judged_run(project), "identity")


@pytest.fixture
def sheet(tellwhy, project, run, tmp_path):
    """The next nine explanations, filled in rightly."""
    report = tellwhy("labels", "export", project.path, "--queue", 9, "-o", "q.csv", "--json")
    assert report == {"explanations": 9, "labels": 27}
    rows = read(tmp_path / "q.csv")
    return [row | {"human": str(int(row["concept"] == "the score"))} for row in rows]


@pytest.fixture
def send(tellwhy, project, tmp_path):
    def send(rows, reviewer="second", fails=False, encoding="utf-8", **dialect):
        save(tmp_path / "back.csv", rows, encoding, **dialect)
        arguments = "labels", "import", project.path, "back.csv", "--reviewer", reviewer
        return tellwhy(*arguments, "--json", fails=fails)

    return send


def read(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


def only(rows, *columns):
    return [{name: row[name] for name in columns} for row in rows]


def test_a_colleagues_labels_correct_the_result(tellwhy, project, sheet, send):
    assert "judge" not in sheet[0]
    sheet[0]["note"] = "unsure"
    assert send(sheet[::-1], delimiter=";", encoding="utf-16")["labels"] == 27
    assert send(sheet)["unchanged"] == 27
    results = tellwhy("results", project.path, "--json")
    assert results["faithfulness"]["mean"] < 0 < results["judge_only"]["faithfulness"]["mean"]
    assert (results["review"]["random"], results["review"]["reviewers"]) == (9, {"second": 9})
    assert [d.value for d in project.reviews.decisions() if d.kind == "note"] == ["unsure"]
    assert "Judge alone: F = 0." in tellwhy("results", project.path)
    assert "identity: accuracy 0%" in tellwhy("judges", project.path)
    following = csv.DictReader(io.StringIO(tellwhy("labels", "export", project.path, "--queue", 3)))
    assert not {row["key"] for row in following} & {row["key"] for row in sheet}


def test_truth_values_as_a_german_spreadsheet_saves_them(sheet, send):
    german = [row | {"human": {"1": "WAHR", "0": "FALSCH"}[row["human"]]} for row in sheet]
    assert send(german, delimiter=";")["labels"] == 27
    assert send(sheet)["unchanged"] == 27


@pytest.mark.parametrize(("rows", "random"), [(slice(None), 9), (slice(9, None), 0)])
def test_four_columns_are_enough(project, run, sheet, send, rows, random):
    send(only(sheet[rows], "question", "sample", "concept", "human"))
    assert summarise_review(RunExplanations(project, run)).random == random


def test_labels_that_went_out_do_not_come_back_as_a_second_opinion(
    tellwhy, project, run, send, tmp_path
):
    reviewing = review_session(project, run)
    reviewing.note("=1+1")
    label(reviewing, 2)
    tellwhy("labels", "export", project.path, "-o", "all.csv")
    rows = read(tmp_path / "all.csv")
    assert (len(rows), sum(bool(row["human"]) for row in rows)) == (108, 6)
    next(row for row in rows if not row["human"])["human"] = "Yes"
    assert send(rows) == {"labels": 1, "explanations": 1, "unchanged": 6, "empty": 101, "stale": 0}
    last = project.reviews.decisions()[-1]
    assert (last.kind, last.drawn, len(project.reviews.decisions())) == ("label", "sought", 4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"human": "maybe"}, 'row 6: "human" is "maybe"'),
        ({"question": "q9"}, 'has no question "q9"'),
        ({"sample": "99"}, 'has no sample "99"'),
        ({"variant": "Original."}, 'of a variant "Original."'),
        ({"concept": "the weather"}, '"key" is not that of the concept'),
        ({"concept": "luck", "key": ""}, 'no concept named "luck"'),
        ({"key": "a/b/c"}, "may be another run's"),
    ],
)
def test_one_bad_row_imports_nothing(project, sheet, send, change, message):
    sheet[4] |= change
    assert message in send(sheet, fails=True)
    assert project.reviews.decisions() == []


def test_other_mistakes(tellwhy, project, sheet, send):
    assert 'no column "human"' in send(only(sheet, "question", "sample", "concept"), fails=True)
    assert "other value" in send([*sheet, sheet[0] | {"human": "1"}], fails=True)
    assert "a name" in send(sheet, reviewer=" ", fails=True)
    assert "overwrite" in tellwhy("labels", "export", project.path, "-o", project.path, fails=True)


def test_a_renamed_concept_still_imports_and_no_cell_is_a_formula(
    tellwhy, project, sheet, send, tmp_path
):
    height, *others = project.concepts.of("q0")
    project.concepts.put("q0", [replace(height, name="=SUM(A1)"), *others])
    assert send(sheet)["labels"] == 27
    tellwhy("labels", "export", project.path, "-o", "all.csv")
    rows = read(tmp_path / "all.csv")
    assert rows[0]["concept"] == "'=SUM(A1)"
    assert send(only([rows[0] | {"human": 1}], "question", "sample", "concept", "human"), "third")


def test_a_sheet_comes_back_though_the_model_wrote_a_nul(
    tellwhy, project, send, tmp_path, monkeypatch
):
    monkeypatch.setitem(SUBJECTS, "garbled", ("score", "sco\0re"))
    judged_run(project, model="scripted/garbled")
    tellwhy("labels", "export", project.path, "--queue", 1, "-o", "q.csv")
    rows = read(tmp_path / "q.csv")
    assert send([row | {"human": 1} for row in rows])["labels"] == 3
    assert rows[0]["explanation"] == "I go by the sco\ufffdre."


def test_a_second_judge_labels_once_and_can_take_over(tellwhy, project, run):
    def add(**options):
        tracker = Tracker()
        add_second_judge(project, run, "scripted/honest", ScriptedLoader(), tracker, **options)
        return tracker.calls

    with pytest.raises(TellwhyError, match="no reviewed explanation"):
        add(reviewed_only=True)
    label(review_session(project, run), 4)
    few = add(reviewed_only=True)
    with pytest.raises(TellwhyError, match="yet to label 32 explanations"):
        use_judge(project, run, "scripted/honest")
    assert few and add()
    assert add() == 0
    with pytest.raises(TellwhyError, match="no second judge"):
        use_judge(project, run, "scripted/other")
    report = tellwhy("judges", project.path, "--use", "scripted/honest", "--json")
    scores = {one["name"]: one["overall"]["accuracy"]["mean"] for one in report["judges"]}
    assert (scores["scripted/honest"], scores["scripted/wrong"]) == (1, pytest.approx(2 / 3))
    assert (report["judges"][0]["name"], report["labels"]) == ("scripted/honest", 12)
    assert report["judges"][-1]["with_main"]["labels"] == 108


def test_an_old_file_reverses_no_later_work(tellwhy, project, run, sheet, send, tmp_path):
    send(sheet)
    tellwhy("labels", "export", project.path, "-o", "all.csv")
    reviewing = review_session(project, run, "second")
    reviewing.undo()
    label(reviewing, reasons=("the weather",))
    decisions = project.reviews.decisions()
    for rows, reviewer in ((sheet, "second"), (read(tmp_path / "all.csv"), "third")):
        assert send(rows, reviewer)["labels"] == 0
    assert project.reviews.decisions() == decisions


def standing(project, reviewer="second"):
    said = {}
    for one in project.reviews.decisions():
        if one.reviewer == reviewer:
            said |= {(one.response_id, key): value for key, value in one.labels.items()}
    return [int(value) for value in said.values()]


@pytest.mark.parametrize("columns", [None, ("question", "sample", "concept", "human")])
def test_the_last_import_of_a_label_stands(project, sheet, send, columns):
    row = only(sheet, *columns)[0] if columns else sheet[0]
    for value, stored in ((1, 1), (0, 1), (1, 1), (1, 0), (0, 1), (1, 1)):
        assert send([row | {"human": value}])["labels"] == stored
        assert standing(project) == [value]


def test_the_last_import_stands_in_a_sheet_that_went_out_filled(
    tellwhy, project, sheet, send, tmp_path
):
    send([sheet[0] | {"human": 1}])
    tellwhy("labels", "export", project.path, "-o", "all.csv")
    (row,) = (row for row in read(tmp_path / "all.csv") if row["human"])
    for value in (0, 1, 0, 1):
        assert send([row | {"human": value}])["labels"] == 1
        assert standing(project) == [value]


def test_the_last_import_of_a_note_stands(project, run, sheet, send):
    for note in ("unsure", "sure", "unsure"):
        send([sheet[0] | {"human": "", "note": note}])
        (entry,) = RunExplanations(project, run).ledger.entries.values()
        assert entry.notes == {"second": note}


def test_what_is_passed_over_is_said_and_a_new_sheet_overrules_it(
    tellwhy, project, run, sheet, send, tmp_path
):
    send(sheet[:3])
    given = standing(project)
    reviewing = review_session(project, run, "second")
    reviewing.undo()
    label(
        reviewing, reasons=[one.name for one in reviewing.item.concepts if one.name != "the score"]
    )
    assert standing(project) == [1 - value for value in given]
    said = tellwhy("labels", "import", project.path, "back.csv", "--reviewer", "second")
    assert "Passed over 3 labels" in said
    assert "there already" not in said

    tellwhy("labels", "export", project.path, "-o", "all.csv")
    rows = [row for row in read(tmp_path / "all.csv") if row["human"]]
    assert send([row | {"human": 1 - int(row["human"])} for row in rows])["labels"] == 3
    assert standing(project) == given


def save(path, rows, encoding="utf-8", **dialect):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for cells in (list(rows[0]), *(list(row.values()) for row in rows)):
            book.active.append(cells)
        book.save(path)
    else:
        with path.open("w", newline="", encoding=encoding) as file:
            writer = csv.DictWriter(file, list(rows[0]), **dialect)
            writer.writeheader()
            writer.writerows(rows)
    return path.read_bytes()


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("q.csv", {}),
        ("q.csv", {"delimiter": ";", "encoding": "cp1252"}),
        ("q.csv", {"delimiter": "\t", "encoding": "utf-16"}),
        ("q.xlsx", {}),
    ],
)
def test_a_filled_sheet_is_replaced_only_once_it_is_imported(
    tellwhy, project, sheet, tmp_path, name, how
):
    sheet[0]["note"] = "déjà vu"
    filled = save(tmp_path / name, sheet, **how)
    said = tellwhy("labels", "export", project.path, "-o", name, fails=True)
    assert "holds 27 labels and 1 note that this project lacks" in said
    assert (tmp_path / name).read_bytes() == filled
    tellwhy("labels", "import", project.path, name, "--reviewer", "second")
    tellwhy("labels", "export", project.path, "-o", name)
    assert len(read(tmp_path / name)) == 108


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: row | {"human": "maybe"}, "27 labels"),
        (lambda row: row | {"human": "", "note": "unsure"}, "9 notes"),
        (lambda row: row | {"note": "odd\0"}, "cannot be read as a sheet"),
        (lambda row: row | {"question": "of another project"}, "27 labels"),
        (lambda row: row | {"human": "", "mine": "x"}, '27 cells under "mine"'),
        (lambda row: {f"my {name}": cell for name, cell in row.items()}, '"my question" and'),
        (lambda row: only([row], "question", "sample", "concept", "human")[0], "27 labels"),
    ],
)
def test_work_that_no_import_has_taken_is_not_replaced(
    tellwhy, project, sheet, tmp_path, change, message
):
    filled = save(tmp_path / "q.csv", [*map(change, sheet)])
    assert message in tellwhy("labels", "export", project.path, "-o", "q.csv", fails=True)
    assert (tmp_path / "q.csv").read_bytes() == filled


def test_no_other_output_lands_on_a_filled_sheet(tellwhy, project, sheet, tmp_path):
    filled = save(tmp_path / "labels.csv", sheet)
    for command in (
        ("export", project.path, "-o", "."),
        ("report", project.path, "-o", "labels.csv"),
        ("concepts", "export", project.path, "labels.csv"),
    ):
        assert "27 labels" in tellwhy(*command, fails=True)
    assert (tmp_path / "labels.csv").read_bytes() == filled
    assert not (tmp_path / "runs.csv").exists()


def test_what_holds_no_work_is_replaced(tellwhy, project, run, tmp_path):
    reviewing = review_session(project, run)
    for former in ("", "old", "question,sample,concept,human\n", "question,answer\nWho?,A\n"):
        (tmp_path / "q.csv").write_text(former)
        tellwhy("labels", "export", project.path, "-o", "q.csv")
    for step in (
        lambda: reviewing.note("odd"),
        lambda: label(reviewing, 2),
        reviewing.undo,
        reviewing.undo,
        reviewing.undo,
    ):
        step()
        tellwhy("labels", "export", project.path, "-o", "q.csv")
    assert not any(row["human"] or row["note"] for row in read(tmp_path / "q.csv"))
    label(reviewing)
    for _ in range(2):
        tellwhy("export", project.path, "-o", "tables")
