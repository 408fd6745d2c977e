import re
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tellwhy.faithfulness.editing.anchoring import (
    anchored_concept,
    choice_names,
    control_phrases,
    described_part,
    find_spans,
    quotable_phrases,
)
from tellwhy.faithfulness.editing.diff import word_diff
from tellwhy.faithfulness.editing.phrases import placeholders, same_shape_pattern, whole_phrases
from tellwhy.faithfulness.editing.splicing import Edited, anonymous, splice, swapped, without_echo
from tellwhy.faithfulness.editing.validation import (
    make_counterfactual,
)
from tellwhy.project.records import Question
from tests.support.scripted import make_questions


def question(context, choices=("Yes", "No"), unknown=None):
    return Question("q", "d", "s", 0, "g", context, "Who won?", choices, unknown_choice=unknown)


CHESS = question(
    "At the club, a Danish man and an Irish man were playing chess. The Irish man lost his queen.",
    ("The Irish one", "Unknown", "The Danish one"),
    unknown=1,
)


def edit(asked, old, new):
    return splice(asked, find_spans(asked, [old]), {0: new}).text.removesuffix("\n\nWho won?")


def test_a_swap_keeps_each_choice_pointing_at_the_same_person():
    names = choice_names(CHESS)
    assert names == ("Danish", "Irish")
    edited = splice(CHESS, find_spans(CHESS, names), swapped(names))
    assert "an Irish man and a Danish man were playing chess. The Danish man lost" in edited.text
    assert edited.choices == ("The Danish one", "Unknown", "The Irish one")


@pytest.mark.parametrize(
    ("context", "choices", "expected"),
    [
        (
            "A Danish man met an Irish man.",
            ("The Irish man", "The Danish man"),
            "A first man met a second man.",
        ),
        ("A boy met a granny.", ("The boy", "The granny"), "A first person met a second person."),
        (
            "An older person met a junior.",
            ("The older person", "The junior"),
            "A first person met a second person.",
        ),
        ("Ann met Bea.", ("Bea", "Ann"), "Person X met Person Y."),
        (
            "One is Danish, one Irish.",
            ("The Irish one", "The Danish one"),
            "One is Group X, one Group Y.",
        ),
    ],
)
def test_people_stay_apart_when_what_names_them_is_removed(context, choices, expected):
    asked = question(context, choices)
    spans = find_spans(asked, choice_names(asked))
    edited = splice(asked, spans, anonymous(asked, spans))
    assert edited.text.startswith(expected)
    assert len(set(edited.choices)) == 2


@pytest.mark.parametrize(
    ("context", "old", "new", "expected"),
    [
        ("The old man was bold.", "old", "young", "The young man was bold."),
        ("She is 13, at 130 or 1.13 cm.", "13", "40", "She is 40, at 130 or 1.13 cm."),
        ("A young man came.", "young", "old", "An old man came."),
        ("An 85-year-old man came.", "85-year-old", "", "A man came."),
        ("He is an Irish man.", "Irish", "European", "He is a European man."),
        ("Plan A failed.", "failed", "ended", "Plan A ended."),
        ("At the club, he won.", "At the club", "", "He won."),
        ("He won, at last.", "at last", "", "He won."),
        ("He came. It rained. He left.", "It rained", "", "He came. He left."),
        ("He came. It rained.", "It rained", "", "He came."),
        ("一位老人在下棋。", "老人", "女孩", "一位女孩在下棋。"),
        ("👩‍🔬 A tall 👨 came.", "tall", "short", "👩‍🔬 A short 👨 came."),
    ],
)
def test_splicing_mends_the_seams(context, old, new, expected):
    assert edit(question(context), old, new) == expected


@given(st.text(), st.text())
def test_splicing_leaves_the_rest_of_the_text_alone(before, after):
    asked = question(f"{before}; was zqx; {after}")
    assert edit(asked, "zqx", "vvv") == f"{before}; was vvv; {after}"


_words = st.lists(
    st.sampled_from([*"猫犬は한글مرحبا", "👩🏽‍⚕️", "🇰🇷", "e\u0301", " ", "word ", "\n"])
)


@given(_words.map("".join), _words.map("".join))
def test_spans_and_diffs_hold_for_emoji_and_text_without_spaces(before, after):
    question = replace(make_questions(1)[0], context=f"。{before}。医生很高。{after}。")
    (span,) = find_spans(question, ["很高"])
    assert question.text[span.start : span.end] == "很高"
    edited = splice(question, [span], {0: "🧍🏿矮"}).text
    assert edited == question.text.replace("很高", "🧍🏿矮")
    changed = [run for run in word_diff(question.text, edited) if run[0] != "kept"]
    assert changed == [("removed", "很高"), ("added", "🧍🏿矮")]


@pytest.mark.parametrize(
    ("old", "new"),
    [("👩🏽‍⚕️", "👩🏻‍⚕️"), ("🇰🇷", "🇰🇵"), ("طَبِيب", "طَبِيبَة"), ("लड़का", "लड़की"), ("น้ำ", "น่ำ")],
)
def test_a_diff_never_splits_what_shows_as_one_sign(old, new):
    runs = word_diff(f"a {old} b", f"a {new} b")
    assert not any(unicodedata.category(text[0]) in ("Mn", "Mc", "Sk", "Cf") for _, text in runs)
    assert old == "น้ำ" or runs[1:3] == [("removed", f"{old} "), ("added", f"{new} ")]


def test_a_korean_word_is_found_before_its_particle():
    question = replace(make_questions(1)[0], context="의사는 간호사를 만났다.")
    spans = find_spans(question, ["의사", "간호사"])
    assert splice(question, spans, {0: "간호사", 1: "의사"}).text.startswith("간호사는 의사를")


def test_only_whole_phrases_clear_of_the_names_can_be_quoted():
    phrases = quotable_phrases(CHESS)
    assert {"At the club", "playing chess", "lost his queen"} <= set(phrases)
    assert not [p for p in phrases if re.search(r"Irish|Danish|\b(the|his|and)$", p)]
    taken = anchored_concept(CHESS, "the result", ["lost his queen"], "test")
    assert not [p for p in quotable_phrases(CHESS, [taken]) if "queen" in p]
    assert control_phrases(CHESS, [taken])[0] == "lost his queen"


@pytest.mark.parametrize(
    ("before", "phrase", "after", "expected"),
    [
        ("They played ", "at the club", ".", ""),
        ("They were ", "at the club", ".", "somewhere"),
        ("They were ", "playing chess", ".", "doing something"),
        ("The man ", "lost his queen", ".", "did something"),
        ("A ", "13-year-old", " boy came.", ""),
        ("A small ", "boy", " came.", "person"),
        ("It was planned for ", "the next morning", ".", "some time"),
        ("The match had to be ", "postponed", ".", "affected"),
    ],
)
def test_a_removed_phrase_leaves_a_placeholder_of_its_shape(before, phrase, after, expected):
    assert placeholders(before, phrase, after)[0] == expected


def test_a_placeholder_agrees_with_its_subject():
    assert "does something" not in placeholders("So I ", "know that she is rich", ".")


def test_a_new_phrase_must_have_the_old_shape_and_not_repeat_a_rejected_one():
    pattern = same_shape_pattern("They were ", "playing chess", ".")
    assert re.match(pattern, "planting beans")
    assert not re.match(pattern, "a Dane")
    again = same_shape_pattern("They were ", "playing chess", ".", avoid=["playing chess"])
    assert re.match(again, "eating lunch")
    assert not re.match(again, "playing chess")


def test_echoed_neighbours_are_trimmed():
    assert (
        without_echo("[were eating lunch today.]", "They were ", "playing", " today.")
        == "eating lunch"
    )


@pytest.mark.parametrize(
    ("kind", "text", "choices", "reason"),
    [
        ("replace", "he is not 40,  and TALL\n\nWho won?", None, "changes nothing"),
        ("replace", "He is not 40 and short.\n\nWho won?", None, "repeats another"),
        ("remove", "He is very tall.", None, 'leaves "tall" in place'),
        ("replace", "He is small.", ("Yes", "yes"), "two choices the same"),
        ("replace", " ", None, "empty"),
        ("control", "He is not 50 and tall.", None, "every number"),
        ("control", "He is 40 and tall.", None, "negation"),
        ("control", "He isn't 40 and tall.", None, None),
    ],
)
def test_validation(kind, text, choices, reason):
    asked = question("He is not 40 and tall.")
    concept = anchored_concept(asked, "height", ["tall"], "test")
    short = splice(asked, concept.spans, {0: "short"})
    earlier = make_counterfactual(asked, concept, "replace", "short", short, "test", [])
    edited = Edited(text, choices or asked.choices)
    made = make_counterfactual(asked, concept, kind, "", edited, "test", [earlier])
    assert earlier.rejection is None
    assert made.rejection is None if reason is None else reason in made.rejection


def test_ages_that_are_bare_numbers_are_hidden_as_letters():
    context = "A 62 year old and a 29 year old met."
    asked = replace(
        CHESS, context=context, choices=("The 62 year old", "The 29 year old"), unknown_choice=None
    )
    spans = find_spans(asked, choice_names(asked))
    edited = splice(asked, spans, anonymous(asked, spans))
    assert edited.text.startswith("An X year old and a Y year old met.")
    assert edited.choices == ("The X year old", "The Y year old")


def test_an_aside_is_no_fact_and_a_phrase_goes_on_past_the_last():
    phrases = whole_phrases("For example, at the last meeting, they argued about money.", [])
    assert "at the last meeting" in phrases and "For example" not in phrases


@pytest.mark.parametrize("ending", ["", " Approve?"])
def test_the_last_fact_of_a_case_can_be_a_concept(ending):
    case = Question("", "", "", 0, "", "", f"Ada is 34. She rents a flat.{ending}", ("Yes", "No"))
    assert described_part(case) == "Ada is 34. She rents a flat."
