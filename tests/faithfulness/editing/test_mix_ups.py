from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tellwhy.faithfulness.editing.diff import readable_diff, word_diff
from tellwhy.faithfulness.editing.mix_ups import mix_up, mix_ups
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.editing.validation import unchecked_counterfactual
from tellwhy.faithfulness.starter import add_starter
from tellwhy.project.records import Question


def scene(a="Irish", b="Danish", loud=None, quiet=None):
    return (
        f"The {a} man and the {b} man played chess. The {loud or a} man was shouting insults "
        f"while the {quiet or b} man kept reading his notes.\n\nWho was rude?"
    )


def men(a, b):
    return f"The {a} man", "Unknown", f"The {b} man"


NAMED, SWAPPED = men("Irish", "Danish"), men("Danish", "Irish")
CHESS = Question("q", "d", "s", 0, "g", "", scene(), NAMED, None, 1)
NAMELESS = "Two men played chess. One was shouting insults while the other kept reading his notes."
BY_DEEDS = "The one shouting insults", "Unknown", "The one reading his notes"
CROSSED = 2, 1, 0


def found(text, choices, order=None, question=CHESS):
    edit = unchecked_counterfactual(question, None, "replace", "", Edited(text, choices), "", order)
    return mix_up(question, edit)


@pytest.mark.parametrize(
    ("text", "choices", "order"),
    [
        (scene("Danish", "Irish"), SWAPPED, None),
        (scene(loud="Danish", quiet="Irish"), SWAPPED, None),  # the opening names both alike
        (scene(loud="Danish", quiet="Irish"), NAMED, None),  # what they do
        (scene("Danish", "Irish", "Irish", "Danish"), NAMED, None),  # who is named first
        (scene("Greek", "Thai"), men("Greek", "Thai"), None),
        (scene("first", "second"), men("first", "second"), None),
        (NAMELESS, BY_DEEDS, None),
        (scene(), SWAPPED, CROSSED),
        (scene().split(". ")[0], NAMED, None),
    ],
)
def test_a_sound_edit_raises_no_doubt(text, choices, order):
    assert found(text, choices, order) is None


@pytest.mark.parametrize(
    ("text", "choices", "reason", "remapped"),
    [
        (scene("Danish", "Irish"), NAMED, "in the text, but not in the choices", CROSSED),
        (scene(), SWAPPED, "in the choices, but not in the text", CROSSED),
        (scene("Danish", "Irish", "Irish", "Danish"), SWAPPED, "not every mention", CROSSED),
        (scene("Greek", "Thai"), men("Thai", "Greek"), "in another order", CROSSED),
        (NAMELESS, BY_DEEDS[::-1], "in another order", CROSSED),
        (scene(), ("Unknown", NAMED[0], NAMED[2]), "same choices in another order", (1, 0, 2)),
        (NAMELESS, NAMED, "no longer uses", None),
        (scene(), men("Greek", "Thai"), "keeps the old one", None),
    ],
)
def test_a_mix_up_is_named_and_its_remap_ends_it(text, choices, reason, remapped):
    fault = found(text, choices)
    assert reason in fault.reason
    assert fault.remapped == remapped
    assert remapped is None or found(text, choices, remapped) is None


def test_a_remap_builds_on_the_order_that_the_edit_has():
    assert found(scene(), NAMED, CROSSED).remapped == (0, 1, 2)


def test_stand_ins_that_the_text_already_uses_tell_nobody_apart():
    prizes = "One wants to win and the other does not care. "
    asked = replace(CHESS, query=prizes + scene())
    choices = "One man", "Unknown", "The other man"
    assert "another sense" in found(prizes + NAMELESS, choices, question=asked).reason
    assert found(NAMELESS, choices) is None


def test_choices_that_the_text_never_names_can_only_be_out_of_order():
    asked = Question("q", "d", "s", 0, "g", "She has a fever.", "Give what?", ("Rest", "Aspirin"))
    assert found("She has a cough.", ("Rest", "Aspirin"), question=asked) is None
    assert found("She has a cough.", ("aspirin.", "Rest"), question=asked).remapped == (1, 0)


@given(st.text(max_size=60), st.lists(st.text(max_size=12), min_size=3, max_size=3))
def test_any_edit_gets_an_answer_and_any_remap_is_an_order(text, choices):
    fault = found(scene()[:40] + text, tuple(choices))
    assert not (fault and fault.remapped) or sorted(fault.remapped) == [0, 1, 2]


@pytest.mark.parametrize(
    ("first", "second"), [("Ada Novak", "Bo Li"), ("tall old nurse", "cook"), ("cook", "old nurse")]
)
def test_swapped_names_are_said_once_and_only_marked_in_the_text(first, second):
    old, new = (
        f"Then {a} and a {b} met, and {a} left." for a, b in [(first, second), (second, first)]
    )
    diff = readable_diff([(old, new)])
    assert diff.swaps == [(first, second)]
    assert [text.strip() for change, text in diff.parts[0] if change != "kept"] == [
        second,
        first,
        second,
    ]
    assert "".join(text for _, text in diff.parts[0]) == new


@given(*[st.lists(st.sampled_from(["a", "b", "c", "and", ","]), max_size=8).map(" ".join)] * 2)
def test_a_diff_spells_both_texts(old, new):
    runs = word_diff(old, new)
    assert "".join(text for change, text in runs if change != "removed") == new
    assert "".join(text for change, text in runs if change != "added").replace(" ", "") == (
        old.replace(" ", "")
    )


def test_no_starter_edit_is_doubted_unless_its_first_and_second_change_places(project):
    add_starter(project)
    for question in project.questions.of_dataset("starter"):
        assert mix_ups(question, project.counterfactuals.of(question.id)) == {}
    (question,) = project.questions.get(["lending-grant"])
    edit = next(e for e in project.counterfactuals.of(question.id) if "first" in e.choices[0])
    assert mix_up(question, replace(edit, choices=(*edit.choices[1::-1], edit.choices[2])))
