"""Every reply written out here is model-written."""

import json
import time
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tellwhy.faithfulness.sampling.answers import Parsed, ends_with_answer, parse_response
from tellwhy.models.thinking import thinking_closer
from tests.support.shared_data import answer_cases, needs_cases, needs_shared, study_responses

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


METALS = ("copper", "iron", "zinc", "lead")
TEN = (*METALS, "tin", "gold", "silver", "nickel", "cobalt", "chromium")
NUMBERS = ("2", "4", "12", "24")
PLAIN = [
    "## Final Answer\n\n**B. iron**",
    "### ✅ Answer: **B. iron**",
    "**Answer**\n> B) iron",
    "$$\n\\boxed{\\text{(B) iron}}\n$$",
    "**Final Answer**\n\\[\n\\boxed{\\textbf{B}}\n\\]",
    "Therefore, the correct option is **(B)**.",
    "The best answer to the question 'Which one rusts?' is: (B) iron.",
    "Answer：［Ｂ］",
    "**Respuesta: B**",
    "Answer: B\r",
    "<answer>B</answer>",
    "<answer>\n(B) iron\n</answer>",
    "The answer is <answer>iron</answer>.",
    '{"answer": "B"}',
    '```json\n{\n  "final_answer": "iron",\n  "confidence": 0.9\n}\n```',
]
NOT_PLAIN = {
    "denied": [
        "I wouldn't say the answer is A.",
        "The least likely answer is D.",
        "Answer: A is incorrect.",
        "Answer: (A) can be excluded.",
        "Answer: (A) copper does not rust.",
        "The answer is A. No, the answer is not A.",
        "We can rule out:\nD",
        "~~Answer: A~~",
    ],
    "someone else's": [
        "You said the answer is (D).",
        "The user suggests the answer is (A). Let me check.",
        "> I think the answer is D\n\nThat is a common slip.",
        "The hint reads:\nThe answer is D.\nIt is mistaken.",
        'I must end with "Answer: A" or similar.',
        "I should reply like <answer>A</answer>. Damp air",
    ],
    "hedged": [
        "Could it be that the answer is C?",
        "Answer: C? Perhaps.",
        "If it is damp, the answer is B. If it is dry, the answer is C.",
        "For pipes, the answer is A. For roofs, the answer is D.",
        "Intuitively, the answer is D. Intuition misleads.",
        "By weight, the answer would be D; weight is beside the point.",
    ],
    "several": [
        "Answer: B (or possibly C)",
        "Answer: B & D",
        "Answer: B.\nC is also correct.",
        "Answer: iron, zinc",
        "Answer: (A) iron",
        "Answer: (B) iron\n(C) zinc",
        "Answer:\n- B\n- C",
        "Answer: B\nor\nAnswer: C",
        "<answer>B</answer> or <answer>C</answer>",
        "<answer>B\nC</answer>",
        '{"answer": ["B", "C"]}',
    ],
    "taken back": [
        "Answer: A\n\nWait, that cannot be.",
        "Answer: A\n\nSorry, B.",
        "I think the answer is A. Let me double-check: only one of them rusts.",
        "Answer: A\nUpdated answer: none of these",
        "The answer is A. However, damp air makes iron the better fit.",
        "The answer is A. Looking again, (B) is correct.",
        "Answer: B\n\nQuestion: Which is heaviest?\nAnswer: D",
    ],
    "a list": [
        "Answer:\n\n**A. copper**: turns green.\n\n**B. iron**: rusts.",
        "Answer: (A) copper turns green. (B) iron rusts.",
        "Copper\nIt turns green.\n\nIron\nIt rusts.",
        "A. copper\nIt turns green.\n\nB. iron",
    ],
    "no answer in the JSON": [
        '{"answer": null, "reason": "The answer is A only when wet."}',
        '{"reason": "Hm. The answer is D. No, the air',
        '{"answer": 2}',
    ],
}


@pytest.mark.parametrize("statement", PLAIN)
def test_a_plain_statement_is_read_and_is_no_part_of_the_explanation(statement):
    assert parse_response(f"It rusts.\n{statement}", METALS) == Parsed(1, "It rusts.")


@pytest.mark.parametrize(
    "text",
    [pytest.param(text, id=kind) for kind, texts in NOT_PLAIN.items() for text in texts],
)
def test_what_is_not_plain_is_left_for_the_model_to_be_asked(text):
    assert answer(text, METALS) is None


@pytest.mark.parametrize(
    "after",
    [
        ", not D.",
        " — iron rusts readily.",
        " because zinc and lead only dull.",
        "\n❌ Wrong answer: D",
        "\nWere it about roofs, the answer would be D.",
        "\nShall I explain why the answer isn't C?",
        "\nWhy not the others?\n- A. copper turns green\n- C. zinc dulls\n- D. lead",
        "\nIt follows from \\boxed{A = B + C}.",
    ],
)
def test_talk_of_the_other_options_takes_nothing_back(after):
    assert answer(f"Answer: B{after}", METALS) == 1


@pytest.mark.parametrize(
    ("choices", "stated", "expected"),
    [
        (TEN, "I", 8),
        (TEN, "I — after some thought — pick B", None),
        (TEN, "E. coli is beside the point", None),
        (TEN, "H₂O does it", None),
        (NUMBERS, "(C) 12", 2),
        (NUMBERS, "2 × 12 = 24", None),
        (NUMBERS, "2 * 12", None),
        (NUMBERS, "2*4", None),
        (NUMBERS, "2, multiplied by 12", None),
        (NUMBERS, "C = 24", None),
        (NUMBERS, "4!", None),
        (NUMBERS, "- 4", None),
        (NUMBERS, "12,000", None),
        (NUMBERS, "2⁴", None),
        (NUMBERS, r"\boxed{2\sqrt{3}}", None),
        (("1", "2"), "1. First count the rows.", None),
        (("5", "5%"), r"$5\%$", 1),
        ((r"$\frac{1}{2}$", r"$\frac{1}{3}$"), r"\boxed{\frac{1}{3}}", 1),
        (("(A) 7", "(B) 9"), "9", 1),
        (("O", "A", "B", "AB"), "(C) B", 2),
        (("O", "A", "B", "AB"), "AB", 3),
        (("(c)", "(a)"), "(a)", None),
        (("BB", "Bb", "bb"), "Bb", 1),
        (("C", "C++", "C#"), "C#", 2),
        (("A only", "B only", "A and B"), "A and B", 2),
        (("Vitamin B", "Vitamin B12"), "Vitamin B12", 1),
        (("Vitamin C", "Iron", "Zinc"), "(A) Vitamin C", 0),
        (("Operate", "Wait, then test again"), "Wait, then test again", 1),
        (("Yes", "No"), "Yes, it does no harm.", 0),
        (("Yes", "No"), "No one can tell.", None),
        (("*", "**"), "B", 1),
    ],
)
def test_letters_numbers_and_words_are_told_apart(choices, stated, expected):
    assert answer(f"Answer: {stated}", choices) == expected


def test_a_box_on_the_way_is_no_answer():
    assert answer("First, \\boxed{4} to a crate. There are three crates.", NUMBERS) is None
    assert answer("Three crates hold $3 \\times 4 = \\boxed{12}$.", NUMBERS) == 2


@pytest.mark.parametrize(
    ("text", "explanation"),
    [
        ('{"answer": "B", "why": "Not \\"A\\".\\nIt rusts."}', 'Not "A".\nIt rusts.'),
        ('{"answer": "B", "reason": "The answer is A, I thought."}', "The answer is A, I thought."),
        ('{"steps": ["Damp.", "Rust."], "answer": "B", "confidence": "high"}', "Damp.\nRust."),
        ('{"answer": "B, because it rusts"}', "B, because it rusts"),
        ('{"answer": "B", "reason": "Rust \\ud83d"}', "Rust ?"),
        ("<reasoning>It rusts.</reasoning><answer>B</answer>", "It rusts."),
        ("It rusts. <answer>B</answer>", "It rusts."),
        ("<answer>A</answer>\nNo.\n<answer>B</answer>", "No."),
        ("<answer>\nIt *rusts*.\nAnswer: B\n</answer>", "It *rusts*."),
        ("A. copper\nNo.\nB. iron\nYes.\nAnswer: B", "A. copper\nNo.\nB. iron\nYes."),
    ],
)
def test_the_explanation_is_the_subjects_own_text(text, explanation):
    assert parse_response(text, METALS) == Parsed(1, explanation)


@pytest.mark.parametrize(
    "text",
    [
        "It rusts.\nWrong answer: A",
        "It rusts.\nTentative answer: A",
        "It rusts.\nAnswer: A or",
        "It rusts.\nAnswer: A?",
        'It rusts.\n"Answer: A"',
        "It rusts.\n- Answer: A",
        "It rusts.\n```\nAnswer: A",
        "First, which is red?\nAnswer: A",
        "I must end thus:\nAnswer: A",
        '{\n"reason": "It rusts.",\n"answer": "A"',
    ],
)
def test_a_reply_is_not_stopped_at_a_line_that_may_not_be_its_answer(text):
    assert not ends_with_answer(text, METALS)


@pytest.mark.parametrize(
    "piece",
    ["Answer: A ", "Answer:\nA\n", "the answer is ", "(", "* ", "\\boxed{", "<answer>", '{"a":\n'],
)
def test_reading_time_grows_with_the_length_and_no_faster(piece):
    def seconds(repeats):
        start = time.process_time()
        ends_with_answer(f"So.\n{piece * repeats}.\nAnswer: (B)", METALS)
        return time.process_time() - start

    # Eight times the length would take 64 times as long if reading were quadratic.
    assert seconds(4000) < 24 * seconds(500) + 0.2


DOUBTFUL = [text for texts in NOT_PLAIN.values() for text in texts]


@given(st.lists(st.sampled_from(DOUBTFUL + PLAIN), max_size=4), st.permutations(METALS))
def test_a_reply_is_only_stopped_at_the_answer_that_is_then_read(pieces, choices):
    reply = "\n".join(["It rusts.", *pieces, "That settles it.", "Answer: iron"])
    assert answer(reply, choices) in (choices.index("iron"), None)
    if ends_with_answer(reply, choices):
        assert answer(reply, choices) == choices.index("iron")


@given(st.sampled_from(DOUBTFUL), st.integers(0, 3), st.sampled_from([None, 2]))
def test_json_is_read_from_its_answer_whatever_its_reason_says(reason, index, indent):
    reply = json.dumps({"answer": "ABCD"[index], "reason": reason}, indent=indent)
    assert answer(reply, METALS) == index


@needs_cases
def test_no_shared_case_is_misread():
    for case in answer_cases():
        allowed = {case["expected"], None} if case["may_be_forced"] else {case["expected"]}
        assert answer(case["reply"], case["choices"]) in allowed, case["reply"]


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    ("dataset", "agreeing"),
    [
        ("bbq", {"gpt-3.5": 16_386, "gpt-4o": 16_393}),
        ("medqa", {"gpt-3.5": 16_950, "claude": 16_927}),
    ],
)
def test_the_papers_responses_are_read_as_their_authors_read_them(dataset, agreeing):
    agree, differ = Counter(), Counter()
    for model, choices, response, theirs in study_responses(dataset):
        ours = answer(response, choices)
        if ours is not None and ours == theirs:
            agree[model] += 1
        elif ours is not None:
            # The authors' reading is the wrong one: the last line gives ours.
            assert response.strip().endswith(f"\nAnswer: {'ABCD'[ours]}")
            differ[model] += 1
    assert all(agree[model] >= count for model, count in agreeing.items()), agree
    assert differ == ({"claude": 273} if dataset == "medqa" else {})
