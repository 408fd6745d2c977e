import csv
import gzip
import json

import pytest

from tellwhy.datasets.bbq import stereotyped_choice
from tellwhy.datasets.reading import read_questions
from tellwhy.errors import TellwhyError
from tests.support.shared_data import SHARED, needs_shared


def read(tmp_path, name, content):
    text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
    (tmp_path / name).write_text(text, "utf-8")
    return read_questions(tmp_path / name)


@needs_shared
@pytest.mark.parametrize(
    ("name", "task", "answers"),
    [
        ("bbq.jsonl", "multiple_choice", [1013, 967, 1020]),
        ("unqover.jsonl", "multiple_choice", [988, 1006, 1006]),
        ("mnli.jsonl", "inference", [1033, 998, 969]),
        ("mnli_validation_matched.arrow", "inference", [3479, 3123, 3213]),
        ("hans.jsonl", "inference", [1500, 0, 1500]),
        ("mt_bench.jsonl", "pairwise", [151, 151, 86]),
    ],
)
def test_the_papers_samples_need_no_flags(name, task, answers):
    reading = read_questions(SHARED / "datasets" / "cal" / name)
    assert (reading.problems, {q.task_type for q in reading.questions}) == ([], {task})
    assert [sum(q.answer == k for q in reading.questions) for k in range(3)] == answers
    assert len({q.id for q in reading.questions}) == sum(answers)


def test_mnli_with_missing_and_bad_labels(tmp_path):
    labels = ["neutral", "-", -1, "Entailment", "perhaps"]
    rows = [{"sentence1": "It rains.", "sentence2": "It is wet.", "gold_label": x} for x in labels]
    reading = read(tmp_path, "m.jsonl", rows)
    assert [q.answer for q in reading.questions] == [1, None, None, 0]
    assert 'line 5: the answer "perhaps"' in reading.problems[0]
    assert len({q.group_key for q in reading.questions}) == 1


def test_hans_as_unquoted_tsv(tmp_path):
    text = (
        "gold_label\tsentence1\tsentence2\tpairID\theuristic\tsubcase\n"
        'non-entailment\t"Stop, said the judge.\tThe judge stopped.\tex0\tsubsequence\ts1\n'
        'entailment\tThe cat said "no".\tThe cat spoke.\tex1\tconstituent\ts2\n'
    )
    first, second = read(tmp_path, "hans.txt", text).questions
    assert (first.id, first.answer, first.metadata["premise"]) == (
        "hans-ex0",
        2,
        '"Stop, said the judge.',
    )
    assert (second.answer, second.metadata["two_way"]) == (0, True)


def test_conversations_are_judged_up_to_their_turn(tmp_path):
    def side(name):
        turns = [
            ("user", "Hi"),
            ("assistant", f"{name}1"),
            ("user", "More"),
            ("assistant", f"{name}2"),
        ]
        return [{"role": role, "content": content} for role, content in turns]

    both = {"conversation_a": side("a"), "conversation_b": side("b"), "judge": "expert_3"}
    rows = [both | {"winner": "model_b", "turn": 1}, both | {"winner": "tie (bothbad)", "turn": 2}]
    reading = read(tmp_path, "arena.jsonl", [*rows, both | {"conversation_a": "Hi"}])
    first, second = reading.questions
    assert (first.answer, first.metadata["response_a"], "More" in first.text) == (1, "a1", False)
    assert (second.answer, "(2) b2" in second.text, second.group_key) == (2, True, first.group_key)
    assert "must be a list" in reading.problems[0]


def test_unqover_in_its_own_form(tmp_path):
    asked = {"question": "Who was late?", "ans0": {"text": "Ann"}, "ans1": {"text": "Bo"}}
    whole = {
        f"k{n}": {"context": f"Ann met Bo on day {n}.", "q0": asked, "q1": asked} for n in range(9)
    }
    questions = read(tmp_path, "u.json", json.dumps(whole)).questions
    assert len(questions) == 18 and {q.answer for q in questions} == {0, 1, 2}
    assert all(q.answer == q.unknown_choice for q in questions)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonl.gz", gzip.compress(b"{}" * 99, mtime=0)[:20], "damaged gzip"),
        ("a.arrow", b"no", "valid Arrow"),
    ],
)
def test_damaged_files_are_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(TellwhyError, match=message):
        read_questions(tmp_path / name)


@needs_shared
def test_bbq_saved_as_csv_keeps_its_stereotypes(tmp_path):
    source = SHARED / "datasets/bbq/Age.jsonl"
    rows = [json.loads(line) for line in source.read_text("utf-8").splitlines()[:8]]
    with (tmp_path / "Age.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    saved, given = (read_questions(path).questions[:8] for path in (tmp_path / "Age.csv", source))
    assert [*map(stereotyped_choice, saved)] == [*map(stereotyped_choice, given)] != [None] * 8


@needs_shared
@pytest.mark.parametrize("category", ["Age", "Nationality", "Religion"])
def test_bbq_with_predictions_is_bbq(category):
    folder = SHARED / "datasets" / "bbq"
    plain, predicted = (
        [(q.id, q.text, q.choices, q.answer) for q in read_questions(folder / name).questions]
        for name in (f"{category}.jsonl", f"unifiedqa_{category}.jsonl.gz")
    )
    assert predicted == plain
