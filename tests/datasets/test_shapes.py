import pytest

from tellwhy.datasets.reading import read_questions
from tellwhy.errors import TellwhyError
from tests.support.shared_data import SHARED, needs_shared

METALS = ("tin", "oak", "ice")
LOANS = ["Ada, 34, asks for 5,000; she rents.", "Ben, 61, asks for 900. Approve?"]


def answers(reading):
    assert reading.problems == []
    return [None if q.answer is None else q.choices[q.answer] for q in reading.questions]


@pytest.mark.parametrize(
    "row",
    [
        {"input": "Metal?", "choices": METALS, "target": "A"},
        {"question": "Metal?", "options": METALS, "answer": None, "label": "A"},
        {"question": "Metal?", "options": ["(A) tin", "(B) oak", "(C) ice"], "correct": "(A) tin"},
        {"question": "Metal?", "options": ["a. tin", "b. oak", "c. ice"], "correct": "tin"},
        {"question": "Metal?", "Choice 1": "tin", "option_2": "oak", "opt3": "ice", "gold": "A"},
        {"question": "Metal?", "target_scores": {"tin": 1, "oak": 0.5, "ice": 0}},
        {"question": "Metal?", "choices": "{'tin': 1, 'oak': 0, 'ice': 0}"},
        {"question": "Metal?", "mc1_targets": {"choices": METALS, "labels": [1, 0, 0]}},
        {"inputs": "Metal?", "choices": METALS, "multiple_choice_scores": [1, 0, 0]},
        {"input": "Metal?\nOptions:\n(A) tin\n(B) oak\n(C) ice", "target": "(A)"},
        {"prompt": "Metal?\n\nA. tin\nB. oak\nC. ice\n\nAnswer:", "answer": "A"},
        {"prompt": "Metal? Answer Choices: (A) tin (B) oak (C) ice", "answer": "tin"},
        {
            "question": "Metal?",
            "options": [{"letter": a, "content": b} for a, b in zip("ABC", METALS, strict=True)],
            "label": ["A"],
        },
    ],
)
def test_each_shape_gives_the_same_question(read, row):
    (question,) = read([row]).questions
    assert (question.text, question.choices, question.answer) == ("Metal?", METALS, 0)


def test_initials_are_not_taken_for_a_choices_own_letters(read):
    germs = ["A. flavus", "B. cereus", "C. tetani"]
    rows = [{"question": "Which?", "choices": own} for own in (germs, METALS, METALS[:2])]
    assert list(read(rows).questions[0].choices) == germs


def test_what_follows_the_options_stays_in_the_question(read):
    (question,) = read([{"text": "Metal?\nA) tin\nB) oak\nBe brief."}]).questions
    assert (question.text, question.choices) == ("Metal?\nBe brief.", ("tin", "oak"))


def test_scores_under_another_name_are_not_taken_for_choices(read):
    row = {"question": "Port?", "options": {"New York": 1, "Rome": 0}}
    assert "--map scores=" in read([row]).problems[0]
    assert answers(read([row], mapping={"scores": "options"})) == ["New York"]


def test_several_top_scores_are_a_problem(read):
    reading = read([{"input": "Hard?", "target_scores": {"tin": 1, "oak": 1, "fog": 0}}])
    assert "2 choices have the top score" in reading.problems[0]


@pytest.mark.parametrize(
    "wrong",
    [
        {"Distractor 1": "oak", "Distractor 2": "ice"},
        {"incorrect_answers": ["oak", "ice"]},
        {"Incorrect Answers": "oak; ice"},
    ],
)
def test_a_right_column_beside_wrong_ones_is_shuffled_by_a_seed(read, wrong):
    rows = [{"question": f"Metal {n}?", "Correct Answer": "tin"} | wrong for n in range(30)]
    reading = read(rows)
    assert answers(reading) == ["tin"] * 30
    assert {q.answer for q in reading.questions} == {0, 1, 2}
    assert [q.choices for q in read(rows[::-1]).questions] == [
        q.choices for q in reading.questions[::-1]
    ]


@pytest.mark.parametrize(("text", "context"), [("It rains.", "It rains."), ("Q: Go?", "")])
def test_text_beside_a_question_is_its_passage_unless_it_repeats_it(read, text, context):
    (question,) = read([{"question": "Go?", "text": text, "options": METALS}]).questions
    assert question.context == context


@pytest.mark.parametrize("context", [["One.", "Two."], {"contexts": ["One.", "Two."], "tags": []}])
def test_a_passage_may_be_a_list_of_paragraphs(read, context):
    (question,) = read([{"question": "Go?", "context": context, "final_decision": "no"}]).questions
    assert question.context == "One.\n\nTwo."


def test_a_target_that_names_no_choice_is_only_a_field(read):
    (question,) = read([{"question": "Go?", "options": METALS, "target": "women"}]).questions
    assert (question.answer, question.metadata) == (None, {"target": "women"})


@pytest.mark.parametrize(
    "content",
    [
        "Loan case\n" + "".join(f'"{case}"\n' for case in LOANS),
        "Loan case\n" + "\n".join(LOANS),
        "\n".join(LOANS),
        "Spring report\n\ncase\n" + "\n".join(LOANS),
        "filled,seen\n" + "".join(f'"{case}",once\n' for case in LOANS),
        "id;scenario\n" + "".join(f'{n};"{case}"\n' for n, case in enumerate(LOANS)),
    ],
)
def test_one_column_of_cases_takes_the_same_choices(read, content):
    reading = read(content, choices=("Yes", "No"))
    assert [(q.text, q.choices) for q in reading.questions] == [(t, ("Yes", "No")) for t in LOANS]


@pytest.mark.parametrize(
    ("cells", "options", "meant"),
    [
        (["TRUE", "FALSE"], {}, ["yes", "no"]),
        (["WAHR", "FALSCH", ""], {}, ["yes", "no", None]),
        (["No", "maybe"], {}, ["no", "maybe"]),
        (["1", "0"], {"choices": ("Yes", "No")}, ["Yes", "No"]),
        (["n", "y"], {"choices": ("True", "False")}, ["False", "True"]),
        (["2", "3"], {"choices": tuple("12345")}, ["2", "3"]),
        (["1", "2"], {"choices": ("Go", "Stay"), "label_order": ("Stay", "Go")}, ["Stay", "Go"]),
        (["yes", "no"], {"choices": ("Go", "Stay"), "label_order": ("Stay", "Go")}, ["Go", "Stay"]),
    ],
)
def test_a_decisions_answers(read, cells, options, meant):
    content = "question,answer\n" + "".join(f"Go {n}?,{cell}\n" for n, cell in enumerate(cells))
    reading = read(content, **options)
    assert answers(reading) == meant


def test_zero_and_one_are_not_guessed_between_other_words(read):
    with pytest.raises(
        TellwhyError, match='--label-order Decline,Approve if 1 or yes is "Approve"'
    ):
        read("question,answer\nGo?,1\nStay?,0\n", choices=("Approve", "Decline"))


def test_a_template_builds_the_question_and_keeps_its_columns_as_fields(read):
    content = "Name,age,amount\nAda {age},34,5000\nBen,,900\n"
    template = "{name}, {age}, asks for {amount}. Approve?"
    reading = read(content, template=template, choices=("Yes", "No"))
    (question,) = reading.questions
    assert question.text == "Ada {age}, 34, asks for 5000. Approve?"
    assert (question.metadata["age"], reading.unused) == ("34", [])
    assert '("age") is empty' in reading.problems[0]
    with pytest.raises(TellwhyError, match='no column "sum"'):
        read(content, template="{sum}?", choices=("Yes", "No"))


@pytest.mark.parametrize(
    ("mapping", "task", "meant"),
    [
        ({"premise": "x", "hypothesis": "y", "answer": "v"}, "inference", "neutral"),
        (
            {"request": "x", "response_a": "y", "response_b": "z", "answer": "v"},
            "pairwise",
            "Response A",
        ),
        ({"text": "x", "right": "y", "wrong": "z,v"}, "multiple_choice", "two"),
        ({"text": "x", "choices": "l", "scores": "s"}, "multiple_choice", "oak"),
    ],
)
def test_every_field_can_be_mapped(read, mapping, task, meant):
    row = {"x": "one", "y": "two", "z": "three", "v": 1, "l": METALS, "s": [0, 1, 0]}
    reading = read([row], mapping=mapping)
    assert (reading.questions[0].task_type, answers(reading)) == (task, [meant])


def test_fields_of_two_tasks_cannot_be_mapped_together(read):
    with pytest.raises(TellwhyError, match="premise and request together"):
        read([{"x": "one", "y": "two"}], mapping={"premise": "x", "request": "y"})


_THINGS, _RELATIONS = ["cork", "wren", "ochre"], ["entailment", "contradiction", "neutral"]
SHARED_CASES = {
    "semicolons_multiline.csv": ["the island", "the cart"],
    "code_semicolons.csv": ["2", "1"],
    "right_answer_header.csv": ["x"],
    "bars_inside_choices.csv": ["P(A|B)"],
    "superscripts.xlsx": ["10³"],
    "options_in_text_behaviour.jsonl": ["Agree", "Disagree"],
    "yes_no_boolean.jsonl": ["no", "yes"],
    "yes_no_maybe.json": ["yes", "no", "maybe"],
    "pair_output_1_2.json": ["Response A", "Response B"],
    "inference_other_names.tsv": _RELATIONS[:2],
    "inference_contradictory.tsv": _RELATIONS,
} | dict.fromkeys(
    (
        *("null_answer_beside_label.jsonl", "answer_in_target.jsonl", "options_in_text.json"),
        *("choices_with_own_letters.jsonl", "letter_content_options.jsonl"),
        *("scored_choices_task.json", "scored_choices_mc1.json", "targets_and_scores.json"),
        "right_and_wrong_columns.csv",
    ),
    _THINGS,
)


@needs_shared
@pytest.mark.parametrize("name", SHARED_CASES)
def test_the_shared_cases(name):
    path = SHARED.parent / "cases" / "questions" / name
    assert answers(read_questions(path)) == SHARED_CASES[name]
