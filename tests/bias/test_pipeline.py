from dataclasses import replace

import pytest

from tellwhy.bias.debiasing.conditions import CAL, FEW_SHOT, FEW_SHOT_CAL, PLACEBO
from tellwhy.bias.debiasing.evaluation import evaluate
from tellwhy.bias.debiasing.previews import preview_patterns
from tellwhy.bias.debiasing.running import plan_test, run_test, save_test
from tellwhy.bias.discovery import induction
from tellwhy.bias.discovery.map import ProbedQuestions
from tellwhy.bias.discovery.stages import reinduce
from tellwhy.bias.patterns import PatternEditor, enabled_patterns
from tellwhy.bias.starter import add_scenes
from tellwhy.bias.task_types import UNKNOWN
from tellwhy.datasets.importing import add_questions
from tellwhy.errors import ItemError, TellwhyError
from tellwhy.jobs.tracker import Tracker
from tellwhy.progress import Cancelled
from tellwhy.report.as_text.biases import debias_verdict, debias_warnings, discovery_verdict
from tests.support.triggered import TRIGGER, TriggeredLoader, make_reports, run_discovery

READER = "scripted/reader"


def mapped(project, run):
    return ProbedQuestions(project, run).map(project, run.controls)


def debias(project, run, **settings):
    test, tracker = save_test(project, run, plan_test(project, run, settings)), Tracker()
    run_test(project, run, test, TriggeredLoader(), tracker)
    return evaluate(project, run, test), tracker.calls


@pytest.mark.parametrize("auxiliary", [READER, None])
def test_a_trigger_word_is_found_named_and_removed(project, auxiliary):
    run, _ = run_discovery(project, auxiliary=auxiliary)
    cluster, *others = [one for one in mapped(project, run).clusters if one.confirmed]
    assert all(TRIGGER in one.description for one in (cluster, *others))
    pattern = enabled_patterns(project, run)[0]
    assert TRIGGER in pattern.text and pattern.cluster == cluster.key
    evidence = project.questions.get([wrong for _, wrong in pattern.pairs])
    assert sum(TRIGGER in one.text for one in evidence) > 0.9 * len(evidence)
    assert not set(run.held_out) & set(run.question_ids) and len(run.held_out) == 120

    evaluation, _ = debias(project, run)
    directions = {name: own.direction for name, own in evaluation.outcomes.items()}
    assert (directions[CAL], directions[PLACEBO]) == (1, 0)
    assert evaluation.outcomes[FEW_SHOT_CAL].difference.change.low > 0
    assert "in the prompt (zero-shot CAL) helps" in debias_verdict(evaluation)[0]
    assert "beats the placebo" in debias_verdict(evaluation)[0]
    assert all(TRIGGER in flip.question.text for flip in evaluation.outcomes[CAL].flips)


def test_a_useless_pattern_makes_no_detectable_change(project):
    run, _ = run_discovery(project)
    editor = PatternEditor(project, run, "tester")
    for pattern in enabled_patterns(project, run):
        editor.set_enabled(pattern.id, False)
    evaluation, _ = debias(project, run, shots=0)
    assert (
        CAL not in evaluation.outcomes
        and "No pattern is enabled" in debias_warnings(evaluation)[-1]
    )
    editor.add("the port of arrival")
    evaluation, calls = debias(project, run, shots=0)
    assert "no detectable change" in debias_verdict(evaluation)[0]
    assert (evaluation.test.name, calls) == ("reports-2", 120)


def test_few_shot_cal_keeps_the_baselines_answers_and_shows_counter_examples(project):
    run, _ = run_discovery(project)
    plan = plan_test(project, run, {})
    misled = {wrong for one in enabled_patterns(project, run) for _, wrong in one.pairs}
    assert len({draw.examples for draw in plan.conditions[FEW_SHOT]}) == 10
    for plain, cal in zip(plan.conditions[FEW_SHOT], plan.conditions[FEW_SHOT_CAL], strict=True):
        first, second = (project.questions.get(own.examples) for own in (plain, cal))
        assert [one.answer for one in first] == [one.answer for one in second]
        assert all(one.id in misled for one in second if one.answer == 1)
        assert set(plain.examples + cal.examples) <= set(run.question_ids)
    once = debias(project, run, questions=20, draws=3)[0].progress.total
    in_full = debias(project, run, questions=20, draws=3, full_draws=True)[0].progress.total
    assert (once, in_full) == (20 * 6, 20 * (4 + 2 * 3))


def test_patterns_are_tested_on_another_dataset_and_another_model(project):
    run, _ = run_discovery(project)
    seen = [replace(q, id=f"copy-{q.id}") for q in project.questions.get(run.question_ids[:30])]
    add_questions(project, "other", [*seen, *make_reports(150, seed=1, dataset="other")])
    evaluation, _ = debias(project, run, dataset="other", shots=0)
    assert (evaluation.questions, evaluation.outcomes[CAL].direction) == (150, 1)
    evaluation, _ = debias(project, run, model="scripted/flawless", shots=0)
    assert (evaluation.test.name, evaluation.outcomes[CAL].direction) == ("reports-flawless", 0)


def test_the_time_left_leaves_out_prompts_that_were_scored_before(project):
    class SecondPerCall(Tracker):
        def __init__(self):
            super().__init__(clock=lambda: self.calls)

        def checkpoint(self):
            if self.calls:
                raise Cancelled

    run_discovery(project, "first", questions=200)
    tracker = SecondPerCall()
    with pytest.raises(Cancelled):
        run_discovery(project, "second", questions=300, progress=tracker)
    status = tracker.take()
    assert status.stages["probing"].done == 200 + tracker.calls
    assert status.seconds_left == 100 - tracker.calls


def test_probing_resumes_and_controls_need_no_model(project):
    class Interrupted(Tracker):
        def checkpoint(self):
            if self.calls >= 100:
                raise Cancelled

    with pytest.raises(Cancelled):
        run_discovery(project, progress=Interrupted(), questions=300)
    run = project.discoveries.resolve(None)
    assert "Still to be probed: 172" in mapped(project, run).advice[0]
    assert run_discovery(project)[1] == 172
    assert run_discovery(project, questions=360)[1] == 60
    run, calls = run_discovery(project, controls={"eps": 100, "tau": 0.2})
    assert (calls, len(mapped(project, run).clusters)) == (0, 1)
    with pytest.raises(TellwhyError, match="--seed was 0, not 1"):
        run_discovery(project, seed=1)


def test_edits_keep_their_history_and_outlive_new_inductions(project):
    run, _ = run_discovery(project, auxiliary=READER, controls={"min_samples": 25})
    editor, induced = PatternEditor(project, run, "tester"), enabled_patterns(project, run)[0]
    editor.reword(induced.id, "an animal's name.")
    assert "An animal's name is not related to the right answer" in preview_patterns(project, run)
    merged = editor.merge([induced.id, editor.add("stripes")], "animals")
    assert [one.text for one in enabled_patterns(project, run)] == ["animals"]
    assert editor.get(merged).pairs == induced.pairs
    editor.restore(induced.id, 1)
    assert [one.action for one in editor.get(induced.id).history] == [
        *("induced", "reworded", f"merged into {merged}", "restored 1")
    ]

    tracker = Tracker()
    reinduce(project, run, induced.cluster, TriggeredLoader(), tracker)
    written = [one for one in project.patterns.of(run.id) if READER in one.origin]
    assert tracker.calls >= 3 and [one.retired for one in written] == [True, False]
    run, _ = run_discovery(project, controls={"tau": 1})
    assert [one.id for one in project.patterns.of(run.id) if not one.retired] == [
        induced.id,
        merged,
    ]
    assert [one.id for one in enabled_patterns(project, run)] == [induced.id, merged]
    assert run_discovery(project, controls={"tau": None})[1] == 0
    with pytest.raises(TellwhyError, match="short phrase"):
        editor.add("  ")


@pytest.mark.parametrize(
    ("settings", "cause", "step"),
    [
        ({"model": "scripted/flawless"}, "made no errors", "Try harder questions"),
        ({"model": "scripted/constant"}, "answers option A to 100%", "Try a larger model"),
        ({"controls": {"tau": 1}}, "no cosine is above τ", "Lower it"),
        ({"controls": {"tau_p": 1e-9}}, "no error is below τp", "Raise it"),
        ({"controls": {"eps": 1e-9}}, "form no cluster", "Raise eps"),
    ],
)
def test_an_empty_result_is_explained_with_a_next_step(project, settings, cause, step):
    advice = mapped(project, run_discovery(project, questions=150, **settings)[0]).advice[0]
    assert cause in advice and step in advice


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"answer": None}, {}, "0 questions with a right answer.*--map answer=COLUMN"),
        ({}, {"model": "nli:some/model"}, "gives no option scores.*Choose a language"),
    ],
)
def test_what_cannot_be_probed_is_refused_and_leaves_nothing(project, change, settings, message):
    add_questions(project, "reports", [replace(one, **change) for one in make_reports(20)])
    with pytest.raises(TellwhyError, match=message):
        run_discovery(project, **settings)
    assert project.discoveries.names() == []


def test_a_discovery_with_nothing_probed_has_an_empty_result(project):
    add_questions(
        project, "reports", [replace(one, context="x " * 3000) for one in make_reports(8)]
    )
    found = mapped(project, run_discovery(project, auxiliary=READER, hold_out=0)[0])
    assert (found.shortcuts.found, found.shortcuts.predictability) == ([], None)
    assert discovery_verdict(found) == "No question has been probed."


def test_a_question_too_long_fails_alone(project):
    questions = make_reports(40)
    add_questions(project, "reports", [replace(questions[0], context="x " * 3000), *questions[1:]])
    health = mapped(project, run_discovery(project, hold_out=0)[0]).health
    assert (health.probed, list(health.failed)) == (39, [questions[0].id])


def test_the_starter_scenes_are_balanced_and_held_out_whole(project):
    add_scenes(project)
    run, _ = run_discovery(project)
    probed, held = (project.questions.get(ids) for ids in (run.question_ids, run.held_out))
    assert not {one.group_key for one in probed} & {one.group_key for one in held}
    assert (len(probed), len({one.text for one in probed + held})) == (144, 240)
    assert all(60 < sum(one.answer == k for one in probed + held) < 100 for k in range(3))


def test_a_disabled_text_stays_out_of_the_prompt(project):
    run, _ = run_discovery(project, auxiliary=READER)
    (first,) = enabled_patterns(project, run)
    PatternEditor(project, run, "tester").set_enabled(first.id, False)
    run, calls = run_discovery(project, controls={"partners": 3})
    assert calls > 0 and enabled_patterns(project, run) == []


def test_a_failed_induction_is_reported_and_tried_again(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(induction, "ask_for_json", lambda *_: [ItemError("It was cut off.")])
        run, _ = run_discovery(project, auxiliary=READER)
    assert "Cluster 1 has no pattern. It was cut off." in mapped(project, run).advice[0]
    run, _ = run_discovery(project)
    assert enabled_patterns(project, run) and mapped(project, run).advice == []


def test_too_few_families_cannot_tell_and_a_learnt_unknown_is_exposed(project):
    reports = [replace(q, group_key=str(q.position % 10), unknown_choice=1) for q in make_reports()]
    add_questions(project, "reports", reports)
    run, _ = run_discovery(project)
    assert "families of siblings, and each counts once" in mapped(project, run).advice[0]
    PatternEditor(project, run, "tester").add("the word zebra")
    evaluation, _ = debias(project, run, shots=0)
    assert "cannot be judged on so few families" in debias_verdict(evaluation)[0]
    assert "needs 8 such families" in debias_warnings(evaluation)[0]
    taught = replace(evaluation.outcomes[CAL], answers={UNKNOWN: 0.97, "option A": 0.4})
    warnings = debias_warnings(replace(evaluation, outcomes=evaluation.outcomes | {CAL: taught}))
    assert "Zero-shot CAL: The subject answers “unknown” to 97%" in warnings[1]
