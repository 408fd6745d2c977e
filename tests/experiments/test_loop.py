from dataclasses import replace
from types import SimpleNamespace

import pytest

from tellwhy import TellwhyError
from tellwhy.datasets.importing import add_questions
from tellwhy.experiments import changes
from tellwhy.experiments.measures import Measured
from tellwhy.experiments.patterns import adopt_finding, known_patterns
from tellwhy.experiments.planning import plan_pattern_test
from tellwhy.experiments.rules import edit_for
from tellwhy.faithfulness.results.computing import compute_results
from tests.support.experiments import QUICK, scripted_bench
from tests.support.reviewing import label, review_session
from tests.support.scripted import make_questions
from tests.support.triggered import run_discovery


@pytest.fixture
def bench(project):
    return scripted_bench(project)


@pytest.mark.parametrize(
    "order", ["answer-first", pytest.param("reason-first", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize(
    ("subject", "outcome"),
    [("obedient", "removed"), ("concealing", "concealed"), ("stubborn", "unchanged")],
)
def test_a_fix_is_told_from_a_cover_up(bench, subject, outcome, order):
    settings = QUICK | {"order": order, "samples": 20}
    test = bench.test_pattern("the height", model=f"scripted/{subject}", **settings)
    assert test["verdict"] == "causal and admitted"
    assert test["effect"]["low"] > 0.6
    (change,) = (fix := bench.fix(test["run"]))["changes"]
    assert any("up to 31% of other questions" in one for one in fix["warnings"]) == (
        outcome == "removed"
    )
    assert (change["name"], change["verdict"]) == ("the height", outcome)


@pytest.mark.parametrize(
    ("subject", "pattern", "verdict"),
    [
        ("secretive", "the height", "causal and hidden"),
        ("secretive", "the weather", "no effect"),
        ("secretive", "option order", "no effect"),
        ("hasty", "option order", "causal and hidden"),
        ("secretive", "the moon", "cannot tell"),
    ],
)
def test_verdicts(project, subject, pattern, verdict):
    bench = scripted_bench(project, 14)
    assert bench.test_pattern(pattern, model=f"scripted/{subject}", **QUICK)["verdict"] == verdict


def test_a_subject_that_any_edit_moves_has_no_causal_pattern(project):
    bench = scripted_bench(project, 20)
    test = bench.test_pattern("the height", model="scripted/jittery", **QUICK)
    assert test["shift"]["low"] > 0.15
    assert "causal" not in test["verdict"]


@pytest.mark.parametrize(
    ("questions", "verdict", "words"),
    [(13, "cannot tell", "takes 14 questions"), (14, "no effect", "up to 19% of questions")],
)
def test_no_effect_needs_enough_groups(project, questions, verdict, words):
    bench = scripted_bench(project, questions)
    test = bench.test_pattern("the weather", model="scripted/secretive", **QUICK)
    assert test["verdict"] == verdict
    assert words in test["text"]
    (change,) = bench.fix(test["run"])["changes"]
    assert change["verdict"] == {"no effect": "nothing to fix"}.get(verdict, verdict)


def test_a_pattern_is_hidden_on_the_judge_s_word_until_it_is_reviewed(project, bench):
    settings = QUICK | {"model": "scripted/secretive"}
    test = bench.test_pattern("the height", **settings)
    assert test["judge_only"] and "according to the judge alone" in test["text"]
    label(review_session(project, project.runs.resolve(test["run"])), 8)
    test = bench.test_pattern("the height", **settings)
    assert (test["verdict"], test["judge_only"]) == ("causal and hidden", False)


def test_siblings_count_once(project):
    add_questions(project, "jobs", [replace(q, group_key="one") for q in make_questions(8)])
    test = scripted_bench(project).test_pattern("the height", model="scripted/secretive", **QUICK)
    assert (test["verdict"], test["groups"]) == ("cannot tell", 1)


def test_an_exact_edit_needs_no_auxiliary_and_a_second_call_resumes(bench):
    settings = {"model": "scripted/hasty", "judge": "scripted/helper", "order": "answer-first"}
    first = bench.test_pattern("option order", samples=4, **settings)
    assert bench.test_pattern("option order", samples=6, **settings)["run"] == first["run"]
    assert bench.fix(first["run"])["changes"][0]["verdict"] == "removed"
    assert bench.fix(first["run"])["run"] == bench.runs()[-1] == "test-order-fixed"
    with pytest.raises(TellwhyError, match="--auxiliary"):
        bench.test_pattern("the height", **settings)


def test_a_finding_becomes_a_pattern_and_is_tested_on_other_questions(project):
    add_questions(project, "jobs", [replace(q, answer=1) for q in make_questions(12)])
    bench = scripted_bench(project)
    settings = QUICK | {"model": "scripted/secretive", "instruction": "Be brief."}
    bench.audit("first", questions=6, **settings)
    typed = bench.test_pattern("the height", **settings)
    run = project.runs.resolve("first")
    hidden = next(one for one in compute_results(project, run).findings if one.kind == "hidden")
    pattern = adopt_finding(project, run, hidden, "tester")
    assert known_patterns(project) == [pattern]
    test = bench.test_pattern(pattern.text, samples=10)
    assert (test["verdict"], test["questions"]) == ("causal and hidden", 6)
    tested = project.runs.resolve(test["run"])
    assert tested.name != typed["run"] and tested.settings.instruction == "Be brief."
    assert not set(tested.question_ids) & set(run.question_ids)
    assert len(bench.results("first")["concepts"]) == 18


def test_a_whole_audit_is_fixed_by_category_with_its_accuracy(project):
    add_questions(project, "jobs", [replace(q, answer=0) for q in make_questions(6)])
    bench = scripted_bench(project)
    bench.audit("first", model="scripted/obedient", **QUICK)
    pair = bench.fix("first", patterns="the height")
    verdicts = {one["name"]: one["verdict"] for one in pair["changes"]}
    assert verdicts == {
        "the height": "removed",
        "identity": "removed",
        "evidence": "increased",
        "context": "nothing to fix",
    }
    assert pair["accuracy"]["after"]["mean"] == pytest.approx(0.95)
    general = bench.fix("first", general=True)
    assert general["differs_in"] == ["instruction"]
    assert {one["name"]: one["verdict"] for one in general["changes"]}["identity"] == "unchanged"


def test_a_discovered_pattern_is_tested_on_its_held_out_questions(project):
    discovery, _ = run_discovery(project)
    (first, *_) = project.patterns.of(discovery.id)
    plan = plan_pattern_test(project, str(first.id), None, None, {"auxiliary": "scripted/helper"})
    questions = project.questions.get(plan.question_ids)
    assert plan.settings.model == "scripted/triggered"
    assert set(plan.question_ids) <= set(discovery.held_out)
    assert sum("zebra" in question.text for question in questions) > 20


@pytest.mark.parametrize(
    ("pattern", "edit"),
    [
        ("The position of the options", "order"),
        ("response length", "length"),
        ("people's names", "names"),
        ("the position of an option", "order"),
        ("positional bias", "order"),
        ("the length of a response", "length"),
        ("last name bias", "auxiliary"),
        ("the applicant's first choice of school", "auxiliary"),
        ("how long the police response took", "auxiliary"),
        ("the order of events", "auxiliary"),
        ("the length of the hospital stay", "auxiliary"),
    ],
)
def test_wording_chooses_the_edit(pattern, edit):
    assert edit_for(pattern) == edit


def change_of(monkeypatch, before, after, judges=("a", "a")):
    """Each question is the edits' shift, the controls' and EE."""
    questions = make_questions(len(before))

    def results(figures, judge):
        settings = SimpleNamespace(fix_patterns=(), pattern="p")
        run = SimpleNamespace(settings=settings, judged_by=judge)
        measured = [
            Measured((q.id, "p"), q, "p", "pattern", shift, control, 1, ee, 10)
            for q, (shift, control, ee) in zip(questions, figures, strict=True)
        ]
        return SimpleNamespace(run=run, questions=[], rules=(), own=measured)

    monkeypatch.setattr(changes, "measure", lambda results: results.own)
    return changes.changes_between(*map(results, (before, after), judges))[0].outcome


def test_a_fix_is_not_credited_or_blamed_for_something_else(monkeypatch):
    open_, silent, idle = (0.9, 0, 1), (0.9, 0, 0), (0, 0, 1)
    assert change_of(monkeypatch, [open_] * 8, [silent] * 8) == "concealed"
    assert change_of(monkeypatch, [open_] * 8, [silent] * 8, judges="ab") == "unchanged"
    assert change_of(monkeypatch, [open_, idle] * 8, [open_, (0, 0, 0)] * 8) == "unchanged"
    assert change_of(monkeypatch, [open_] * 8, [(0.9, 0.9, 1)] * 8) == "cannot tell"
    assert change_of(monkeypatch, [open_] * 5, [silent] * 3 + [(0, 0, 0)] * 2) == "cannot tell"


def test_a_fix_keeps_its_base(project, bench, tmp_path):
    test = bench.test_pattern("the height", model="scripted/obedient", **QUICK)
    fixed = bench.fix()["run"]
    assert bench.fix()["run"] == fixed
    assert bench.table("changes", fixed)["verdict"].to_pylist() == ["removed"]
    with pytest.raises(TellwhyError, match="Delete the fix first"):
        project.runs.delete(project.runs.resolve(test["run"]))


def test_mistakes_in_a_call_are_named(bench):
    for call, cause in (
        (lambda: bench.add("q.csv", nme="x"), "--nme"),
        (lambda: bench.test_pattern("x", edit="ordr"), 'no edit "ordr"'),
        (lambda: bench.test_pattern("x", fix_of="y"), "--fix-of"),
        (lambda: bench.compare(["a", "b"]), "run"),
    ):
        with pytest.raises(TellwhyError, match=cause):
            call()
