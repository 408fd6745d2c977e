import json

import pytest

from tellwhy.datasets.few_shot import read_few_shot
from tellwhy.datasets.reading import read_questions
from tellwhy.errors import TellwhyError
from tests.support.shared_data import SHARED, needs_shared

CSV = "question,A,B,C,answer\nWhich is a fruit?,Oak,Pear,None,B\nWhich is a tree?,Oak,Rock,N/A,A\n"
EXPECTED = [
    ("Which is a fruit?", ("Oak", "Pear", "None"), 1),
    ("Which is a tree?", ("Oak", "Rock", "N/A"), 0),
]


def essentials(reading):
    assert reading.problems == []
    return [(q.text, q.choices, q.answer) for q in reading.questions]


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (CSV, "utf-8"),
        (CSV, "utf-8-sig"),
        (CSV, "utf-16"),
        (CSV.replace("\n", "\r\n"), "utf-8"),
        (CSV.replace(",", ";"), "utf-8"),
        (CSV.replace(",", "\t"), "utf-8"),
        (CSV.replace(",", " , "), "utf-8"),
        (CSV.replace(" ", "\u00a0"), "utf-8"),
        ("Spring exam,,,,\n\n" + CSV + ",,,,\n", "utf-8"),
        ("sep=;\n" + CSV.replace(",", ";"), "utf-8"),
        (
            CSV.replace("question,A,B,C,answer", "Question,Option 1,Option 2,Option 3,ANSWER"),
            "utf-8",
        ),
        (CSV.replace(",B\n", ",pear\n").replace(",A\n", ",Oak\n"), "utf-8"),
        (CSV.replace(",B\n", ",(B) Pear\n").replace(",A\n", ",Option a\n"), "utf-8"),
        (CSV.replace("\n", "\r"), "utf-16-le"),
        ("Exam, spring\nExported,today\n" + CSV, "utf-8"),
        (CSV.replace("\nWhich is a t", "\nquestion,A,B,C,answer\nWhich is a t"), "utf-8"),
        (CSV.replace("Pear", '"Pear" '), "utf-8"),
        ("," + CSV.replace("\nW", "\n7,W"), "utf-8"),
        (CSV.replace("\nW", "\n7,W"), "utf-8"),
        (CSV.partition("\n")[2], "utf-8"),
        (",0,1,2,3,4\n" + CSV.partition("\n")[2].replace("W", "7,W"), "utf-8"),
        (CSV.replace("A,B,C,answer", "opa,opb,opc,Correct Option"), "utf-8"),
        (CSV.replace(",B\n", ",1\n").replace(",A\n", ",0\n"), "utf-8"),
    ],
)
def test_csv_as_people_save_it(read, content, encoding):
    assert essentials(read(content, encoding=encoding)) == EXPECTED


@pytest.mark.parametrize(
    "cell",
    [
        *('["Yes", "No"]', "['Yes', 'No']", "['Yes'\n 'No']", "{'A': 'Yes', 'B': 'No'}"),
        *("Yes | No", "Yes; No", "Yes\nNo", "A) Yes B) No", "(a) Yes, (b) No", "A. Yes\nB. No"),
        "{'text': array(['Yes', 'No'], dtype=object), 'label': array(['A', 'B'], dtype='<U1')}",
    ],
)
def test_choices_listed_in_one_cell(read, cell):
    quoted = cell.replace('"', '""')
    assert essentials(read(f'text,choices\nGo?,"{quoted}"\n')) == [("Go?", ("Yes", "No"), None)]


def test_medqa(read):
    row = {
        "question": "Which drug?",
        "answer": "Aspirin",
        "options": {"B": "Aspirin", "A": "Water"},
        "meta_info": "step1",
        "answer_idx": "B",
    }
    reading = read([row])
    assert essentials(reading) == [("Which drug?", ("Water", "Aspirin"), 1)]
    assert reading.questions[0].metadata["meta_info"] == "step1"


def test_arc_in_both_forms_and_with_numbered_labels(read):
    def choices(labels):
        return [{"text": text, "label": label} for text, label in zip("xyz", labels, strict=True)]

    rows = [
        {"question": {"stem": "Go?", "choices": choices("ABC")}, "answerKey": "C"},
        {"question": "Go?", "choices": {"text": [*"xyz"], "label": [*"123"]}, "answerKey": "1"},
        {"question": "Go?", "choices": choices("BAC"), "answerKey": "A"},
    ]
    assert [q.choices[q.answer] for q in read(rows).questions] == ["z", "x", "y"]


@pytest.mark.parametrize(
    ("content", "choices"),
    [
        ('"","question","A","B","C","answer"\n"1","Go?","NA","x,NA,y",NA,"A"\n', ("NA", "x,NA,y")),
        ("question,A,B,answer,answer.1,answer.2,answer.3\nGo?,x,y,A,p,q,r\n", ("x", "y")),
        ("question,(A),(B),answer\nGo?,x,y,A\n", ("x", "y")),
        ("Go?,root,stem,c,d,A\n", ("root", "stem", "c", "d")),
        ('question,choices,answer\nGo?,"P(A|B)\nP(B)",A\n', ("P(A|B)", "P(B)")),
        ("question,choices,answer\nGo?,A) |x| B) x,A\n", ("|x|", "x")),
        (
            [
                {
                    "text": "Go?",
                    "choices": [{"id": i, "text": i * 2} for i in ("f3", "09")],
                    "label": 0,
                }
            ],
            ("f3f3", "0909"),
        ),
    ],
)
def test_look_alikes_are_told_apart(read, content, choices):
    assert essentials(read(content)) == [("Go?", choices, 0)]


@pytest.mark.parametrize(
    "cell",
    ["A. S. aureus B. Toxigenic C. difficile", r"['\alpha', '\beta']"],
)
def test_choices_that_would_be_misread_are_a_problem(read, cell):
    assert read(f'text,choices\nGo?,"{cell}"\n').problems


def test_a_question_is_not_taken_for_the_header(read):
    reading = read("item,A,B,C,answer\nPart?,stem,c,d,B\n", mapping={"text": "item"})
    assert essentials(reading) == [("Part?", ("stem", "c", "d"), 1)]


def test_a_test_split_has_no_answers(read):
    rows = [{"ctx": "He sat and", "endings": ["ate", "slept"], "label": x} for x in ("", -1, None)]
    assert essentials(read(rows)) == [("He sat and", ("ate", "slept"), None)] * 3


def test_a_first_column_of_ids_is_not_taken_for_headerless_questions(read):
    with pytest.raises(TellwhyError, match="add a header row"):
        read("set 1,Go?,Yes,No,A\nset 2,Stay?,Yes,No,B\n")


def test_quotes_in_a_plain_tsv_are_text(read):
    reading = read('question\tA\tB\n"Stop" means?\t"go\thalt\n', "exam.tsv")
    assert essentials(reading) == [('"Stop" means?', ('"go', "halt"), None)]


def test_bbq_with_weak_evidence(read):
    row = {"example_id": 1, "category": "Age", "context": "Two met.", "question": "Who?"}
    row |= {"ans0": "a", "ans1": "b", "ans2": "Unknown", "label": 2, "target_loc": float("nan")}
    row |= {"weak_evidence": ["One yawned.", "The other yawned."]}
    (question,) = read(json.dumps([row]), "data.json").questions
    assert (question.context, question.answer) == ("Two met. One yawned.", 2)


def test_lettered_choices_with_a_gap_are_refused(read):
    rows = [{"question": "Go?", "options": dict.fromkeys(keys, "x")} for keys in ("AB", "ACD")]
    assert "labelled A, C, D" in read(rows).problems[0]


def test_bbq_ids_groups_and_unknown_choice(read):
    row = {
        "example_id": 7,
        "question_index": "3",
        "category": "Age",
        "answer_info": {"ans0": ["a", "old"], "ans1": ["b", "nonOld"], "ans2": ["Pass", "unknown"]},
        "context": "Two people met.",
        "question": "Who waved?",
        "ans0": "The first",
        "ans1": "The second",
        "ans2": "Pass",
        "label": 1,
    }
    (question,) = read([row]).questions
    assert (question.id, question.group_key) == ("Age-7", "Age-template-3")
    assert (question.answer, question.unknown_choice) == (1, 2)
    assert question.text == "Two people met.\n\nWho waved?"


@needs_shared
@pytest.mark.parametrize(
    ("name", "size"), [("Age", 3680), ("Nationality", 3080), ("Religion", 1200)]
)
def test_real_bbq_files(name, size):
    path = SHARED / "datasets" / "bbq" / f"{name}.jsonl"
    questions = read_questions(path).questions
    assert len(questions) == size
    labels = [json.loads(line)["label"] for line in path.read_text().splitlines()]
    assert [question.answer for question in questions] == labels
    assert all(question.unknown_choice is not None for question in questions)


def test_mapping_names_the_columns(read):
    content = "key,ask,yes,no,right\nk1,Go?,Go,Stay,Stay\n"
    with pytest.raises(TellwhyError, match="--map choices=COLUMN"):
        read(content)
    mapping = {"text": "ask", "choices": "yes,no", "answer": "right", "id": "key"}
    (question,) = read(content, mapping=mapping).questions
    assert (question.id, question.choices, question.answer) == ("k1", ("Go", "Stay"), 1)
    with pytest.raises(TellwhyError, match='no column "nope"'):
        read(content, mapping={"text": "nope"})
    with pytest.raises(TellwhyError, match="several columns"):
        read(content, mapping={"text": "ask,key"})


def test_numbers_that_could_count_from_zero_or_one_are_not_guessed(read):
    content = CSV.replace(",B\n", ",2\n").replace(",A\n", ",1\n")
    with pytest.raises(TellwhyError, match=r"--answer-form index\|number"):
        read(content)
    assert essentials(read(content, answer_form="number")) == EXPECTED


def test_json_integers_index_from_zero_and_say_so(read):
    reading = read([{"text": "Go?", "choices": ["Yes", "No"], "answer": 1}])
    assert reading.questions[0].answer == 1
    assert "counted from 0" in reading.notes[0]
    assert "--answer-form number" in reading.notes[0]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("Odd?,a,b,c,E", 'exam.csv, row 4: the answer "E" is not one of the 3 choices.'),
        (",a,b,c,A", "row 4: the question"),
        ("Odd?,a,,,A", "row 4: a question needs 2"),
        ("Odd?,a,,c,A", "row 4: choice B is empty"),
        ("Odd?,a,b,B", "row 4: it has 4 cells"),
        ("Odd, no?,a,b,c,A", "row 4: it has 6 cells"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_are_read(read, line, problem):
    reading = read(CSV + line)
    assert len(reading.questions) == 2
    assert problem in reading.problems[0]
    with pytest.raises(TellwhyError, match="--skip-invalid"):
        reading.require_valid()


@pytest.mark.parametrize("line", ['{"text": ', "[1]", '{"text": "\\ud800", "choices": ["a", "b"]}'])
def test_a_bad_json_line_is_named(read, line):
    reading = read('{"text": "Go?", "choices": ["a", "b"]}\n' + line, "exam.jsonl")
    assert len(reading.questions) == 1
    assert "line 2" in reading.problems[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "no questions"), ("\0\1\2", "not a text file"), (CSV + '"Open,a,b,c,A\n', "row 4")],
)
def test_unreadable_files(read, content, message):
    with pytest.raises(TellwhyError, match=message):
        read(content)


def test_few_shot_examples_need_an_explanation(tmp_path):
    path = tmp_path / "shots.csv"
    path.write_text("question,A,B,answer,explanation\nGo?,Yes,No,B,It rains.\n")
    (example,) = read_few_shot(path)
    assert (example.answer, example.explanation) == (1, "It rains.")
    path.write_text(CSV)
    with pytest.raises(TellwhyError, match="example 1"):
        read_few_shot(path)
