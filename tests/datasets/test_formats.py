import csv
import datetime
import gzip
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from tellwhy.datasets import files, limits
from tellwhy.datasets.formats import json_files
from tellwhy.datasets.reading import read_questions
from tellwhy.datasets.tables import read_table
from tellwhy.errors import TellwhyError
from tests.support.savers import SAVERS, delimited, grid, records, saved_dataset, workbook

ROWS = [
    ('Which is "a" fruit,\nif any?', ("N/A", "None", "=1+1"), 1),
    ("哪个是水果？🍐", ("梨", "배", "كمثرى"), 0),
    ("How many?", ("007", "1.50", "TRUE"), 2),
]


def essentials(path, **options):
    reading = read_questions(path, **options)
    assert reading.problems == []
    return [(q.text, q.choices, q.answer) for q in reading.questions]


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_same_questions(tmp_path, name):
    SAVERS[name](tmp_path / name, records(ROWS))
    assert essentials(tmp_path / name) == ROWS


@pytest.mark.parametrize("name", ["book.xlsx", "rows.parquet", "rows.arrow", "array.json"])
def test_any_format_may_be_gzipped(tmp_path, name):
    SAVERS[name](tmp_path / name, records(ROWS))
    (packed := tmp_path / f"{name}.gz").write_bytes(gzip.compress((tmp_path / name).read_bytes()))
    assert essentials(packed) == ROWS


_cell = st.text(
    st.characters(exclude_categories=["Cc", "Cs", "Cn"], include_characters='\n\t,;"'), min_size=1
)
_cell = _cell.map(lambda text: text.replace("\u00a0", " ").strip().strip("\ufeff")).filter(bool)
_rows = st.lists(
    st.tuples(
        _cell, st.tuples(_cell, _cell).map(lambda two: (f"{two[0]}.", two[1] * 2)), st.just(1)
    ),
    min_size=1,
    max_size=4,
)


@settings(max_examples=200)
@given(_rows, st.sampled_from(list(SAVERS)))
def test_any_text_survives_any_format(tmp_path_factory, rows, name):
    path = tmp_path_factory.mktemp("any") / name
    SAVERS[name](path, records(rows))
    # A few random characters can pass for another encoding.
    encoding = "utf-16" if path.is_file() and path.read_bytes()[:1] == b"\xff" else "utf-8"
    assert essentials(path, encoding=encoding) == rows


_marks = st.lists(st.sampled_from([*",;\t|\"'\n\\", ", ", "; ", '""', "a", "1", "b c"]), max_size=9)
_hard_cell = _marks.map(lambda parts: "".join(parts).strip() or "x")


@settings(max_examples=400)
@given(
    st.lists(st.tuples(_hard_cell, _hard_cell, _hard_cell), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_cells_with_every_mark_survive_every_dialect(tmp_path_factory, rows, mark, quoting, end):
    with (path := tmp_path_factory.mktemp("dialect") / "a.csv").open("w", newline="") as file:
        writer = csv.writer(file, delimiter=mark, quoting=quoting, lineterminator=end)
        writer.writerows([("question", "A", "B"), *rows])
    assert [tuple(row.cells.values()) for row in read_table(path).rows] == rows


def test_a_separator_can_be_named(tmp_path):
    (path := tmp_path / "a.csv").write_text("question~A~B\nGo, or stay?~x,1~y\n")
    assert essentials(path, separator="~") == [("Go, or stay?", ("x,1", "y"), None)]


@settings(max_examples=200)
@given(st.sampled_from(list(SAVERS)[:-1]), st.floats(0, 1), st.binary(max_size=4), st.booleans())
def test_a_damaged_file_is_read_or_refused_and_never_crashes(
    tmp_path_factory, name, where, noise, cut
):
    path = tmp_path_factory.mktemp("damaged") / name
    SAVERS[name](path, records(ROWS))
    data = path.read_bytes()
    at = int(where * len(data))
    path.write_bytes(data[:at] + noise + data[at + len(noise) :] * (not cut))
    try:
        assert all(len(question.choices) >= 2 for question in read_questions(path).questions)
    except TellwhyError as error:
        assert name in str(error)


def test_an_array_is_read_across_the_ends_of_its_chunks(tmp_path, monkeypatch):
    SAVERS["array.json"](path := tmp_path / "a.json", records(ROWS))
    for size in range(2, 40):
        monkeypatch.setattr(json_files, "_CHUNK", size)
        assert essentials(path) == ROWS


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("cp1252", ("¿Qué año fue más frío, señor?", ("Crème brûlée", "Größe – 5 €"), 0)),
        ("cp1251", ("Какой из этих городов является столицей?", ("Москва", "Новгород"), 0)),
        ("cp1256", ("ما هي عاصمة جمهورية مصر العربية؟", ("القاهرة", "الإسكندرية"), 0)),
        ("gbk", ("下列哪一个城市是中国的首都？请选择正确的答案。", ("北京", "上海"), 0)),
        ("cp949", ("다음 중 대한민국의 수도는 어디입니까?", ("서울", "부산"), 0)),
        ("cp932", ("次のうち、日本の首都はどれですか。", ("東京", "大阪"), 0)),
    ],
)
def test_other_encodings_are_detected_and_said_to_be(tmp_path, encoding, row):
    delimited(path := tmp_path / "a.csv", records([row]), encoding=encoding)
    assert essentials(path) == essentials(path, encoding=encoding) == [row]
    assert "--encoding" in read_questions(path).notes[0]


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1252", "Give 5 µg at 37°C ± 2?"), ("cp1250", "Czy to Łódź?")]
)
def test_an_encoding_that_is_guessed_wrongly_is_shown_and_can_be_named(tmp_path, encoding, text):
    delimited(path := tmp_path / "a.csv", records([(text, ("Yes", "No"), 0)]), encoding=encoding)
    guessed = read_questions(path)
    assert guessed.questions[0].text in guessed.notes[0] and "--encoding" in guessed.notes[0]
    assert essentials(path, encoding=encoding) == [(text, ("Yes", "No"), 0)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251", "gbk", "utf-16"])
def test_a_large_file_is_judged_by_where_it_stops_being_ascii(tmp_path, monkeypatch, encoding):
    asked = (
        "下列哪一个城市是中国的首都？" if encoding == "gbk" else "Какой город является столицей?"
    )
    rows = [(text, ("Yes", "No"), 0) for text in ["Is it plain?"] * 150 + [asked] * 150]
    delimited(path := tmp_path / "a.csv", records(rows), encoding=encoding)
    for size in range(1000, 1040, 4):
        monkeypatch.setattr(files, "_BLOCK", size)
        assert essentials(path) == rows


def test_a_bad_byte_in_a_named_encoding_is_pointed_to(tmp_path):
    delimited(path := tmp_path / "a.csv", records(ROWS))
    path.write_bytes(path.read_bytes().replace(b"many", b"m\xe4ny"))
    with pytest.raises(TellwhyError, match=r"(?s)not valid utf_8 text near .*How m"):
        read_questions(path, encoding="utf-8")


def test_raised_and_lowered_text_keeps_its_meaning(tmp_path):
    shown = {
        ("10", "-3", "superscript"): "10⁻³",
        ("CO", "2", "subscript"): "CO₂",
        ("e", "kt", "superscript"): "e^(kt)",
        ("1", "st", "superscript"): "1st",
        ("very ", "bold", None): "very bold",
    }
    cells = [CellRichText(a, TextBlock(InlineFont(vertAlign=at), b)) for a, b, at in shown]
    book = openpyxl.Workbook()
    book.active.append(["question", *"ABCDE"])
    book.active.append(["Which?", *cells])
    book.save(tmp_path / "a.xlsx")
    assert read_questions(tmp_path / "a.xlsx").questions[0].choices == tuple(shown.values())


def test_a_workbooks_cells_are_read_as_they_show(tmp_path):
    shown = {
        (3.0, "General"): "3",
        (0.1 + 0.2, "General"): "0.3",
        (0.125, "0.0%"): "12.5%",
        (2.5, "0"): "3",
        (7, "000"): "007",
        (-1234.5, '"$"#,##0.00_);("$"#,##0.00)'): "-$1,234.50",
        (5, "#,##0.00 [$€-407]"): "5.00 €",
        (5, '0"%"'): "5%",
        (1_500_000, '#,##0,,"M"'): "2M",
        (1.5, "# ?/?"): "1 1/2",
        (5, 'General" mg"'): "5 mg",
        (datetime.datetime(2020, 1, 2), "d-mmm"): "2020-01-02",
    }
    book = openpyxl.Workbook()
    book.active.append(["question", *"ABCDEFGHIJKL"])
    book.active.append(["Which?", *(value for value, _ in shown)])
    for cell, (_, form) in zip(book.active[2][1:], shown, strict=True):
        cell.number_format = form
    book.save(tmp_path / "a.xlsx")
    reading = read_questions(tmp_path / "a.xlsx")
    assert reading.questions[0].choices == tuple(shown.values())
    assert "cell M2" in reading.notes[0]


def test_a_merged_passage_reaches_each_of_its_questions(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["passage", "question", *"AB"],
        ["It rains.", "Go?", *"xy"],
        [None, "Stay?", *"xy"],
    ):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    assert [q.context for q in read_questions(tmp_path / "a.xlsx").questions] == ["It rains."] * 2


def test_sheets_may_name_their_columns_differently(tmp_path):
    _, *rows = grid(records(ROWS))
    headers = [["question", *"ABC", "answer"], ["Question", *"abc", "correct"]]
    workbook(path := tmp_path / "a.xlsx", One=[headers[0], *rows], Two=[headers[1], *rows])
    assert essentials(path) == ROWS * 2


def test_sheets_that_hold_questions_are_read_and_the_others_named(tmp_path):
    rows = grid(records(ROWS))
    workbook(
        path := tmp_path / "a.xlsx", About=[["Made", n] for n in range(9)], One=rows, Two=rows[:2]
    )
    reading = read_questions(path)
    assert [q.metadata["part"] for q in reading.questions] == ["One"] * 3 + ["Two"]
    assert "Passed over: About" in reading.notes[0]
    assert essentials(path, part="Two") == ROWS[:1]
    with pytest.raises(TellwhyError, match="About, One, Two"):
        read_questions(path, part="Three")


def test_a_dataset_of_several_splits_with_named_labels(tmp_path):
    items = [{"id": n, "question": "Go?", "choices": [*"xyz"], "answer": n} for n in (1, 2)]
    for split in ("dev", "test"):
        saved_dataset(tmp_path / "d" / split, items, {"answer": {"names": [*"ABC"]}})
    (tmp_path / "d" / "dataset_dict.json").write_text('{"splits": ["dev", "test"]}')
    reading = read_questions(tmp_path / "d")
    expected = [("dev:1", 1), ("dev:2", 2), ("test:1", 1), ("test:2", 2)]
    assert [(q.id, q.answer) for q in reading.questions] == expected
    assert not any("counted from" in note for note in reading.notes)
    (tmp_path / "d" / "dataset_dict.json").write_text('{"splits": ["../elsewhere"]}')
    with pytest.raises(TellwhyError, match="damaged"):
        read_questions(tmp_path / "d")


def _row(**more):
    return json.dumps({"question": "Go?", "choices": ["a", "b"]} | more).encode()


OVER_A_LIMIT = {
    "field.jsonl": (lambda: _row(question="x" * 1_000_001), "limit of 1,000,000"),
    "options.jsonl": (lambda: _row(choices=[*range(27)]), "2 to 26 choices"),
    "deep.jsonl": (lambda: _row(x=json.loads("[" * 40 + "]" * 40)), "32 levels"),
    "deeper.json": (lambda: b"[" * 200_000, "32 levels"),
    "line.csv": (lambda: b"question,A,B\n" + b"x" * 21_000_000, "line 2 has more than"),
    "wide.jsonl": (lambda: _row(**{f"c{n}": 0 for n in range(2001)}), "2,000 columns"),
    "bomb.csv.gz": (lambda: gzip.compress(b"\n" * 10**7) * 100, "unpacks to more than"),
}


@pytest.mark.parametrize("name", OVER_A_LIMIT)
def test_what_is_over_a_limit_is_refused_by_name(tmp_path, name):
    make, message = OVER_A_LIMIT[name]
    (tmp_path / name).write_bytes(make())
    with pytest.raises(TellwhyError, match=message):
        read_questions(tmp_path / name).require_valid()


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(TellwhyError, match=r"more than 4\.0 GB"):
        read_questions(tmp_path / "a.csv")
