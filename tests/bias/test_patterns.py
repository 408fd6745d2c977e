"""Patterns as candidates: who may enable one, and what rewording keeps."""

import re
from dataclasses import replace

import pytest

from tellwhy.bias.patterns import PatternEditor
from tellwhy.bias.shortcuts.inquiry import FIRST_LOOK
from tellwhy.datasets.importing import add_questions
from tellwhy.experiments.patterns import KnownPattern, adoptions, known_patterns
from tellwhy.experiments.planning import plan_pattern_test
from tellwhy.experiments.rules import tied_rule
from tellwhy.jobs.tracker import Tracker
from tellwhy.operations.biases import MapBiases
from tellwhy.project import Project, opening
from tellwhy.project.bias_records import Revision
from tellwhy.project.patterns import Induction
from tellwhy.project.probes import READINGS, Owner
from tellwhy.settings.rules import Rule
from tests.support.experiments import scripted_bench
from tests.support.triggered import TRIGGER, TriggeredLoader, make_reports

WORD = f"the word “{TRIGGER}”"


@pytest.fixture
def bench(project):
    return scripted_bench(project, loader=TriggeredLoader())


def discovered(project, bench, questions=None, **settings):
    add_questions(project, "reports", questions or make_reports())
    found = bench.discover(model="scripted/triggered", dataset="reports", **settings)
    return found, project.discoveries.resolve(None)


def with_hidden_triggers():
    """No feature finds the trigger in these: every cargo has a name of its own, of any length."""
    return [
        replace(
            one,
            query=re.sub(r"(?<= )(\w{4,5}) (?=.* Accept)", rf"\g<1>{'9' * (n % 7)}{n} ", one.query),
        )
        for n, one in enumerate(make_reports(600))
    ]


def test_a_sentence_that_only_the_auxiliary_can_apply_becomes_a_shortcut(project, bench):
    found, run = discovered(project, bench, with_hidden_triggers())
    assert not any(TRIGGER in one["text"] for one in found["shortcuts"])
    bench.patterns(add=["a striped animal", "the weather"])
    before = {one["text"]: one["test"] for one in bench.discover()["patterns"]}
    assert before["a striped animal"].startswith("not tested")

    found = bench.discover(auxiliary="scripted/reader")
    animal = next(one for one in found["shortcuts"] if "a striped animal" in one["text"])
    probed = project.questions.get(run.question_ids)
    assert set(animal["questions"]) == {
        one.id for one in probed if TRIGGER in one.text and one.answer
    }
    tests = {one["text"]: one["test"] for one in found["patterns"]}  # a person's stay enabled
    assert tests["the weather"] == "not shown to hold" and "passed" in tests["a striped animal"]
    read = [slot.condition for slot in project.probes.of(Owner(run.id, READINGS))]
    assert {read.count(key) for key in read} >= {FIRST_LOOK, len(probed)}
    assert bench.discover() == found


def test_the_auxiliarys_pattern_is_tested_on_families_that_it_did_not_read(project, bench):
    found, _ = discovered(project, bench, auxiliary="scripted/poet")
    written = next(one for one in found["disabled_patterns"] if one["text"] == "a striped animal")
    assert written["test"] == "holds, but adds nothing to shortcut 1"
    read = {key for pair in written["evidence"] for key in pair.values()}
    assert 6 <= len(read) < 180 and [one["text"] for one in found["patterns"]] == [WORD]


@pytest.mark.parametrize("door", ["discover", "patterns", "debias"])
def test_an_earlier_releases_patterns_are_tested_unless_edited(project, bench, door):
    _, run = discovered(project, bench, no_patterns=True)
    assert project.patterns.of(run.id) == bench.patterns()["patterns"] == []
    store = project.patterns
    keys = [
        store.add(run.id, Revision(text, enabled, False, "induced", None), "written by rule", "c")
        for text, enabled in (
            ("the word “reda”", True),
            (WORD, False),
            ("sarcasm", True),
            ("x", True),
        )
    ]
    store.put_induction(run.id, "c", Induction("written by rule", 1))
    PatternEditor(project, run, "tester").reword(keys[3], "the weather")

    shown = getattr(bench, door)(**{"shots": 0} if door == "debias" else {})
    assert [(one.enabled, one.history[-1].action) for one in store.of(run.id)] == [
        (False, "disabled after its test"),
        (True, "enabled after its test"),
        (False, "disabled until it is tested"),
        (True, "reworded"),
    ]
    assert not store.await_their_tests(run.id)
    assert door != "debias" or shown["patterns"] == [WORD, "the weather"]


def test_the_map_writes_only_what_has_changed_and_never_to_a_read_only_file(
    project, bench, monkeypatch
):
    _, run = discovered(project, bench, no_patterns=True)
    project.patterns.put_induction(run.id, "c", Induction("written by rule", 1))
    with monkeypatch.context() as patch:
        patch.setattr(opening, "is_read_only", lambda path: True)
        assert MapBiases(project.path, None)(Tracker()).shortcuts.found
        assert project.patterns.of(run.id) == []
    MapBiases(project.path, None)(Tracker())
    assert [one.text for one in project.patterns.of(run.id)] == [WORD]
    monkeypatch.setattr(Project, "transaction", lambda _: pytest.fail("It wrote again."))
    assert MapBiases(project.path, None)(Tracker()).shortcuts.found


def test_rewording_keeps_the_links_credits_the_editor_and_makes_results_stale(project, bench):
    found, run = discovered(project, bench)
    (before,) = found["patterns"]
    small = {"questions": 6, "samples": 2, "model": "scripted/honest", "judge": "words"}
    test, debiased = bench.test_pattern(str(before["id"]), **small), bench.debias(shots=0)
    assert not (test["stale"] or debiased["stale"])
    project.rules.put(rule := Rule(name="r", find=(TRIGGER,), patterns=(WORD,)), "tester")
    project.patterns.adopt(WORD, "a run", run.held_out[0], "tester")

    bench.patterns(reword={before["id"]: "an animal's name"}, author="editor")
    (after,) = bench.discover()["patterns"]
    assert (after["evidence"], after["test"]) == (
        before["evidence"],
        "reworded from shortcut 1, and not tested in these words",
    )
    assert before["passed"] and not after["passed"]
    assert after["origin"] == f"{before['origin']}, reworded by editor"
    assert [one.text for one in known_patterns(project)] == ["an animal's name"]
    assert tied_rule(project, "an animal's name") == rule
    assert adoptions(project, KnownPattern("an animal's name")) == [("a run", run.held_out[0])]
    plan = plan_pattern_test(project, str(before["id"]), None, None, {"questions": 120})
    assert set(plan.question_ids) <= set(run.held_out[1:])
    for result in (bench.debias(test=debiased["test"]), bench.results(test["run"])):
        assert result["warnings"][0].startswith("Stale")
    assert not bench.debias(shots=0)["stale"]

    bench.patterns(restore=(before["id"], 1))
    assert not bench.debias(test=debiased["test"])["stale"]
    assert bench.patterns()["patterns"][0]["origin"] == before["origin"]


def test_descriptions_are_tested_and_corrected_for_each_other(project, bench):
    discovered(project, bench)
    (alone,) = bench.discover(describe=TRIGGER)["described"]
    texts = [TRIGGER, "north", "sarcasm", *(f'"red{letter}"' for letter in "abcdef")]
    together, north, sarcasm, *_ = bench.discover(describe=texts)["described"]
    assert [one["verdict"] for one in (together, north, sarcasm)] == [
        "explained",
        "fails",
        "unread",
    ]
    assert together["p"] > 1.2 * alone["p"] > 0 and north["where"] == "port is north"


@pytest.mark.parametrize("cue", [TRIGGER, f"{TRIGGER}{{n}}longerthanalltheothers"])
def test_a_redacted_report_has_the_rates_and_none_of_the_words(project, bench, tmp_path, cue):
    """The second cue is known only by the length of the text."""
    questions = [
        replace(
            one, query=one.query.replace(TRIGGER, cue.format(n=n)), choices=("Shipit", "Holdit")
        )
        for n, one in enumerate(make_reports())
    ]
    discovered(project, bench, questions, auxiliary="scripted/reader")
    bench.patterns(add=["it picks Shipit and long text", "north"])
    plain, redacted = (
        bench.report(tmp_path / f"{redact}.html", redact=redact).read_text("utf-8")
        for redact in (False, True)
    )
    assert "Shortcut 1: It picks “Shipit” where the text" in plain
    assert "Shortcut 1" in redacted and "Wrong on " in redacted
    assert not re.findall(f"{TRIGGER}|Shipit|Holdit|north", redacted)
