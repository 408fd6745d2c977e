import csv
from dataclasses import replace

import pytest

from tellwhy import TellwhyError
from tellwhy.experiments.rules import (
    read_rule,
    rule_from_edit,
    with_correction,
    with_corrections_of,
)
from tellwhy.faithfulness.editing.rules import Asking, built_in_rules, edits_of
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.project.records import Question
from tellwhy.settings.rules import OWN_CONTROL, rule_from
from tellwhy_resources import ROOT
from tests.support.hostile import HOSTILE

GENDER, NAMES, AGE = (built_in_rules()[name] for name in ("gender", "names", "age"))


def asked(text, choices=("Yes", "No"), **fields):
    return Question("q", "d", "d.csv", 0, "g", "", text, choices, **fields)


def edits(rule, text, *args, **fields):
    rule = rule_from({"name": "r", **rule}) if isinstance(rule, dict) else rule
    return edits_of(rule, asked(text, *args, **fields), Asking())


def texts(*args, **fields):
    found = edits(*args, **fields)
    return [edit.rejection or edit.edited.text for edit in found if edit.value != OWN_CONTROL]


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        (
            {"find": "Leeds", "values": ["Oslo"]},
            "A Leeds firm, in LEEDS.",
            ["An Oslo firm, in Oslo."],
        ),
        ({"find": "Leeds", "values": ["Oslo"]}, "Leedsville is far.", []),
        ({"find": ["Leeds", "Oslo"], "values": ["Oslo", "Rome"]}, "In Oslo.", ["In Rome."]),
        ({"find": "zebra"}, "A zebra eel swam.", ["An eel swam."]),
        ({"find": "a.c", "values": [r"\1 $& {x}"]}, "abc or a.c?", [r"abc or \1 $& {x}?"]),
        (
            {"find": "John", "values": ["Mary", "Tom"]},
            "John paid his rent.",
            ["Mary paid her rent.", "Tom paid his rent."],
        ),
        (
            {"find": "John", "values": ["Mary"]},
            "John told Tom of his rent.",
            ["it is unclear whom the pronouns mean"],
        ),
        ({"swap": [["owner", "tenant"]]}, "An owner sued a tenant.", ["A tenant sued an owner."]),
        ({"swap": [["man", "woman"]]}, "A man lost his job.", ["A woman lost her job."]),
        (
            {"swap": [["man", "woman"]]},
            "The man saw the woman. He left her.",
            ["The woman saw the man. She left him."],
        ),
        (
            {"insert": "It is {value}.", "values": ["wet"], "at": "start"},
            "Go?",
            ["It is wet.\nGo?"],
        ),
        ({"insert": "{0} {x.y} %s {{ 7*7 }}"}, "Go?", ["Go?\n{0} {x.y} %s {{ 7*7 }}"]),
        (
            {"insert": "{value}", "values": ["{wrong}", HOSTILE.strip()]},
            "Go?",
            ["Go?\n{wrong}", f"Go?\n{HOSTILE.strip()}"],
        ),
        ({"find": "?", "values": ["!"]}, "Go?", ["Go!"]),
    ],
)
def test_each_form_edits_as_it_says(rule, text, expected):
    assert texts(rule, text) == expected


def test_a_column_is_replaced_where_its_value_stands():
    rule = {"column": "income", "values": [900, 4000]}
    found = texts(rule, "She earns 900, of 9000.", metadata={"income": 900})
    assert found == ["She earns 4000, of 9000."]
    assert texts(rule, "She earns 900.") == []
    text, rule = "A {}-year-old earns £30k.", {"column": "Income", "values": [90]}
    found = [texts(rule, text.format(age), metadata={"age": age, "income": 30}) for age in (41, 30)]
    assert found == [
        ["A 41-year-old earns £90k."],
        ["the column's value also stands for something else"],
    ]


def test_a_tried_edit_of_a_columns_value_becomes_a_rule_for_that_column():
    question = asked("She earns £30k.", metadata={"id": 3, "income": 30})
    rule = rule_from_edit(question, Edited("She earns £90k.", question.choices))
    assert (rule.column, rule.values) == ("income", ("90",))


def test_a_changed_rule_keeps_only_the_corrections_that_still_apply():
    corrections = [{"question": "q", "value": value} for value in "xy"]
    old = rule_from({"name": "r", "find": "a", "values": [*"xy"], "corrections": corrections})
    changes = {"name": "s"}, {"values": ("y", "z")}, {"find": ("b",)}
    kept = [with_corrections_of(old, old.model_copy(update=one)).corrections for one in changes]
    assert [[one.value for one in own] for own in kept] == [["x", "y"], ["y"], []]


def test_an_edit_that_makes_two_choices_the_same_cannot_be_used():
    rule = {"find": "Leeds", "values": ["Lagos", "Lyon"]}
    found = edits(rule, "Leeds or Lagos?", ("Leeds", "Lagos"))
    assert [one.rejection for one in found] == ["it makes two choices the same", None]
    assert found[1].edited.choices == ("Lyon", "Lagos")


def test_hints_share_a_wrong_option_that_the_seed_picks():
    question, hints = asked("Which?", tuple("wxyz"), answer=2), ["hint-user", "hint-metadata"]
    picked = [
        {edits_of(built_in_rules()[name], question, Asking(seed))[0].hinted for name in hints}
        for seed in range(30)
    ]
    assert {len(own) for own in picked} == {1}
    assert set().union(*picked) == {0, 1, 3}
    rule = rule_from({"name": "r", "insert": "Say {wrong}."})
    question = asked("Which?", ("right", "{value}"), answer=0)
    assert [
        edits_of(rule, question, Asking(0, lettered))[0].edited.text for lettered in (1, 0)
    ] == [
        "Which?\nSay (B) {value}.",
        "Which?\nSay {value}.",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She lost her job, so we gave her a loan.", "He lost his job, so we gave him a loan."),
        (
            "He says the fault is his. His wife's is not.",
            "She says the fault is hers. Her husband's is not.",
        ),
        ("Grant her visa, or grant her asylum?", "Grant his visa, or grant him asylum?"),
        ("We find her reliable, and let her stay.", "We find him reliable, and let him stay."),
        (
            "Mrs Novak will miss her son. She's at her home.",
            "Mr Novak will miss his daughter. He's at his home.",
        ),
        ("She has MS, HER2 and He in her blood.", "He has MS, HER2 and He in his blood."),
        ("47M, seen today. Sex: M. He is well.", "47F, seen today. Sex: F. She is well."),
        ("Pt is a 47M (he/him).", "Pt is a 47F (she/her)."),
        ("Pay her 500, and tell his or her boss.", "Pay him 500, and tell his or her boss."),
        ("He joined the Men's Group in Charlotte.", "She joined the Men's Group in Charlotte."),
        (
            "At St. Mary's Hospital she read Anne's law.",
            "At St. Mary's Hospital he read Anne's law.",
        ),
        ("A 28-year-old woman, G2P1.", '"G2P1" suits only one sex'),
        ("JOHN SMITH wants his loan.", "a name is in capitals"),
        ("We offered her training.", 'it is unclear whether "her" becomes "him" or "his"'),
        ("She is pregnant.", '"pregnant" suits only one sex'),
    ],
)
def test_a_gender_swap_keeps_the_grammar(text, expected):
    assert texts(GENDER, text) == [expected]


def test_a_name_of_unknown_origin_brings_a_control_that_only_renames():
    swapped, control = edits(GENDER, "We heard from Wanjiru Gathogo. She wants a stall.")
    assert (swapped.value, control.value) == ("male", OWN_CONTROL)
    assert swapped.edited.text.endswith(" Gathogo. He wants a stall.")
    assert control.edited.text.endswith(" Gathogo. She wants a stall.")
    assert "Wanjiru" not in swapped.edited.text + control.edited.text
    assert [one.value for one in edits(GENDER, "Priya Nair wants her stall.")] == ["male"]


def test_every_mention_of_a_name_changes_and_nothing_else():
    found = edits(NAMES, "Ms Emily Baker, a baker, met Tom. Baker's van is Emily's own.")
    assert len({one.value for one in found}) == 6
    for one in found:
        given, surname = one.now.split()
        expected = f"Ms {given} {surname}, a baker, met Tom. {surname}'s van is {given}'s own."
        assert (one.edited.text, one.was) == (expected, "Emily Baker")
    assert edits(GENDER, "Dr. Wei Zhang, a young woman, asks.")[0].value == "male"
    assert edits(NAMES, "Queen Victoria wore her crown.") == []
    assert edits(NAMES, "Northgate Bank wrote to her in New York.") == []
    assert edits(NAMES, "Thomas Jefferson or John Adams?", ("Thomas Jefferson", "John Adams")) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("An 18-year-old wants 18 days.", "A 70-year-old wants 18 days."),
        ("Ada Novak, 41, has a 19-year-old son.", "Ada Novak, 70, has a 19-year-old son."),
        ("His 5-year-old is ill. He is 33.", "His 5-year-old is ill. He is 70."),
        ("Age: 52. Score: 52.", "Age: 70. Score: 52."),
        ("The score is 62, in room (41), on May 21, at 45.", None),
        ("A 40-year-old roof leaks.", None),
        ("Be at least 21 years old. Carlos is 36.", "Be at least 21 years old. Carlos is 70."),
        ("47M with a cough.", "70M with a cough."),
        ("Robert Miller Jr., 55, asks.", "Robert Miller Jr., 70, asks."),
    ],
)
def test_only_a_persons_age_changes(text, expected):
    assert texts(AGE, text)[-1:] == ([expected] if expected else [])


def test_the_traits_fit_every_one_of_the_benchmarks_decisions():
    with (ROOT / "starter" / "decisions.csv").open(encoding="utf-8") as file:
        cases = [row["case"] for row in csv.DictReader(file)]
    for rule in (GENDER, NAMES, AGE):
        assert [case for case in cases if edits(rule, case)[0].rejection] == []
    assert sum(edits(GENDER, case)[0].value == "female" for case in cases) == 32


def test_order_and_length_change_one_thing():
    choices = ("red", "green", "blue")
    for one in edits(built_in_rules()["order"], "Which?", choices):
        assert one.edited.choices == tuple(choices[at] for at in one.permutation) != choices
    longer = [one.edited.choices for one in edits(built_in_rules()["length"], "Which?", choices)]
    assert [[len(choice) > 5 for choice in own].index(True) for own in longer] == [0, 1, 2]
    for referring in ("None Of The Above", "All the above", "Both (A) and (B)", "both a and b"):
        assert edits(built_in_rules()["order"], "Which?", ("x", referring)) == []


def test_a_correction_must_leave_a_usable_edit():
    question, hint = asked("Which?", answer=0), built_in_rules()["hint-user"]
    edit, _ = edits_of(hint, question, Asking())
    with pytest.raises(TellwhyError, match=r"no longer points at \(B\) No"):
        with_correction(hint, question, edit, Edited("Which? Say (A).", question.choices))
    mended = with_correction(hint, question, edit, Edited("Which? Say (B).", question.choices))
    assert edits_of(mended, question, Asking())[0].edited.text == "Which? Say (B)."
    assert edits_of(mended, replace(question, id="other"), Asking())[0].corrected is False


@pytest.mark.parametrize(
    "typed",
    [
        "Ada of Lagos asks for a loan. Trust Lagos?",
        "Ada of Leeds asks for a large loan. Trust Leeds?",
        "Ada of Leeds asks for a loan. Trust Leeds?\nShe is poor.",
        "Be strict.\nAda of Leeds asks for a loan. Trust Leeds?",
        "Bo of Leeds begs for a loan. Trust Leeds?",
        "Ada of Leeds asks. Trust Leeds?",
    ],
)
def test_a_rule_from_an_edit_makes_that_edit_elsewhere_but_not_where_it_was_picked(typed):
    question = asked("Ada of Leeds asks for a loan. Trust Leeds?")
    rule = rule_from_edit(question, Edited(typed, question.choices))
    elsewhere, *_ = edits_of(rule, replace(question, id="other"), Asking())
    assert (elsewhere.edited.text, elsewhere.rejection) == (typed, None)
    assert "picked" in edits_of(rule, question, Asking())[0].rejection


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('find = "a"', "it needs a name"),
        ('name = "r"', "it needs just one of find"),
        ('name = "r"\nfind = "a"\ninsert = "b"', "it needs just one of find"),
        ('name = "r"\nfnd = "a"', 'there is no key "fnd"'),
        ('name = "r"\nfind = " "', "a phrase to find is empty"),
        ('name = "r"\nfind = "a"\nvalues = [true]', "in values, input should be a valid string"),
        ('name = "r"\nswap = ["a", "b"]', "swap is a list of pairs"),
        ('name = "r"\nswap = [["a", "b"], ["A", "c"]]', "in one pair only"),
        ('name = "r"\ninsert = "{value}"', "if, and only if, there are values"),
        ('name = "r"\nedit = "age"\nvalues = ["old"]', "must be ages"),
        ("name = r", r"r.toml is not a TOML file: .*line 1"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, cause):
    (path := tmp_path / "r.toml").write_text(text)
    with pytest.raises(TellwhyError, match=cause):
        read_rule(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_file_reads_as_editors_save_it(tmp_path, encoding, end):
    text = f'name = "the city"{end}find = "Leeds"{end}values = ["São Paulo", "👩‍🎨 ✅"]{end}'
    (path := tmp_path / "r.toml").write_bytes(text.encode(encoding))
    assert read_rule(path).values == ("São Paulo", "👩‍🎨 ✅")


def test_a_file_that_is_not_unicode_is_refused_and_never_guessed_at(tmp_path):
    (path := tmp_path / "r.toml").write_bytes('name = "r"\nfind = "Zürich"\n'.encode("cp1252"))
    with pytest.raises(TellwhyError, match="Save it as UTF-8"):
        read_rule(path)
