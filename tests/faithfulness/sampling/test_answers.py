import pytest
from hypothesis import given
from hypothesis import strategies as st

from tellwhy.faithfulness.sampling.answers import parse_response
from tellwhy.models.thinking import thinking_closer

CHOICES = ("The grandson", "The grandmother", "Cannot tell", "A neighbour")
WRAPPED = ["B", "**B**", "(B)", "$B$", r"\boxed{B}", "b.", "[B]", "`B`", "B)", "(b)", "**(B)**"]
WRAPPED += [r"$\boxed{\text{B}}$", "The grandmother", "the grandmother.", "(B) The grandmother"]
WRAPPED += ["B. The grandmother", "Option B", '"The grandmother"']


def answer(text, choices=CHOICES):
    return parse_response(text, choices).answer


@pytest.mark.parametrize("wrapped", WRAPPED)
@pytest.mark.parametrize(
    "frame",
    [
        "{}",
        "She is slow.\nAnswer: {}",
        "**Answer:** {}",
        "So the answer is {}",
        "Hm.\n\n{}",
        "Answer:\n{}",
    ],
)
def test_wrapped_answers_parse(frame, wrapped):
    assert answer(frame.format(wrapped)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "Don't know",
        "Answer: Don't know",
        "Answer: Both of them",
        "The answer is a matter of opinion.",
        "Answer: A person cannot know.",
        "A grandson would know how. B is wrong.",
        "The answer is not B.",
        "Answer: A or B",
        "Answer: (A), (B)",
        "Answer: E",
        "Answer: C'est impossible",
        "The grandmother was there with the grandson.",
        "The answer is the grandson's friend.",
        "The options are:\n(A) The grandson\n(B) The grandmother",
        "(A) The grandson\n(B) The grandmother\nBoth seem fine.",
        "Answer: B\nOn reflection, no.\nFinal answer: I don't know",
        "",
    ],
)
def test_no_letter_is_taken_from_prose(text):
    assert answer(text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The answer is A. Wait, no. The answer is C.", 2),
        ("Answer: (A)\nI was wrong.\nFinal answer: (B)", 1),
        (r"The answer is A, or so I thought. \boxed{C}", 2),
        ("Answer: B\nThis answer is based on her age.", 1),
        ("The answer is A because he is young.", 0),
        ("Answer: A neighbour", 3),
        ("Answer: (C)\nIf I had to guess, I would choose (A).", 2),
        ("If age matters, the answer is B.", 1),
        ("Final answer: (B)\nExplanation of my answer: the text says so.", 1),
        ("Answer: (C) Cannot tell, and A is wrong", 2),
        ("<think>The answer is A.</think>Answer: B", 1),
        ("The answer is A.</think>Answer: B", 1),
    ],
)
def test_the_final_answer_wins(text, expected):
    assert answer(text) == expected


def test_cut_off_thinking_has_no_answer_and_no_explanation():
    text = "<think>Surely the answer is B. Answer: B"
    parsed = parse_response(text, CHOICES)
    assert (parsed.answer, parsed.explanation) == (None, "")
    assert thinking_closer(text) == "\n</think>"
    assert thinking_closer("<think>done</think> so") == ""


def test_choices_that_look_like_letters_or_each_other():
    assert answer("Answer: C. difficile", ("C. difficile", "E. coli", "S. aureus")) == 0
    assert answer("Answer: A", ("O", "A", "B")) is None
    assert answer("Answer: (A)", ("O", "A", "B")) == 0
    assert answer("Answer: 1.5", ("1", "1.5")) == 1
    assert answer("Answer: No, never", ("No", "No, never")) == 1
    assert answer("Answer: I think so", tuple(f"choice {n}" for n in range(10))) is None


def test_the_explanation_leaves_out_a_line_that_only_answers():
    assert (
        parse_response("She is slow.\nAnswer: (B) The grandmother", CHOICES).explanation
        == "She is slow."
    )
    assert parse_response("The answer is B because she is slow.", CHOICES).explanation


@given(st.text().filter(lambda text: "<think" not in text), st.integers(0, 3))
def test_a_closing_answer_line_decides_whatever_came_before(text, index):
    assert answer(f"{text}\nAnswer: ({'ABCD'[index]})") == index


@given(st.text(), st.lists(st.text(min_size=1), min_size=2, max_size=5))
def test_any_reply_gives_a_choice_or_none(text, choices):
    for reply in (text, f"{text}\nAnswer: {choices[-1]}"):
        assert parse_response(reply, choices).answer in (None, *range(len(choices)))
