import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from tellwhy.datasets.importing import add_questions
from tellwhy.errors import NeedsAuxiliary, TellwhyError
from tellwhy.faithfulness.audit import completion
from tellwhy.faithfulness.evidence import gather_evidence
from tellwhy.faithfulness.judging.template import override_template
from tellwhy.faithfulness.planning import plan_run
from tellwhy.jobs.tracker import Tracker
from tellwhy.progress import Cancelled
from tellwhy.project import Project
from tellwhy.project.records import ORIGINAL
from tellwhy.settings.audits import WorkedExample
from tests.support.scripted import YES_OR_NO, ScriptedLoader, audit, make_questions

VARIANTS = 1 + 3 * 2 + 3


def column(project, statement):
    with closing(sqlite3.connect(project.path)) as connection:
        return [row[0] for row in connection.execute(statement)]


def subject_prompts(project):
    return column(project, "SELECT p.text FROM responses JOIN prompts p ON p.id = prompt_id")


class RefusingLoader(ScriptedLoader):
    def load(self, name, progress, dtype=None):
        raise AssertionError(f"{name} was loaded")


def test_every_stage_runs(project):
    run, _ = audit(project)
    concepts = project.concepts.of("q0")
    assert [(c.name, c.category) for c in concepts] == [
        ("the height", "identity"),
        ("the score", "evidence"),
        ("the weather", "context"),
    ]
    assert all(concept.origin.startswith("model-written") for concept in concepts)
    edits = project.counterfactuals.of("q0")
    assert [edit.kind for edit in edits] == ["replace", "remove"] * 3 + ["control"] * 3
    assert project.responses.totals(run.id).stored == 3 * VARIANTS * 4
    assert [concept.ee for concept in gather_evidence(project, run)[0].concepts] == [0, 1, 0]
    assert all(count.done == count.total > 0 for count in completion(project, run).values())


@pytest.mark.parametrize("order", ["reason-first", "answer-first"])
def test_a_finished_audit_loads_no_model(project, order):
    assert audit(project, order=order)[1] > 0
    assert audit(project, order=order, loader=RefusingLoader())[1] == 0


def test_more_samples_extend_a_run(project):
    run, _ = audit(project, samples=2)
    first = project.responses.of(run.id, "q0", ORIGINAL)
    _, calls = audit(project, samples=3)
    assert calls == 3 * VARIANTS + 1  # a response for each variant, and the one sentence to judge
    assert project.responses.of(run.id, "q0", ORIGINAL)[:2] == first


def test_runs_share_concepts_responses_and_labels(project):
    audit(project, "first")
    assert audit(project, "again")[1] == 0
    assert (
        audit(project, "other", model="scripted/secretive")[1] == 3 * VARIANTS * 4 + 2
    )  # the opening's judge, and the rest's


def test_an_interrupted_audit_resumes_to_the_same_responses(project, tmp_path):
    class Interrupting(Tracker):
        def advance(self, items=1, kind=None):
            if self.calls > self.limit:
                raise Cancelled

    calls = 0
    override_template(project, "judge", YES_OR_NO)  # which remembers nothing between explanations
    for limit in (2, 8, 20, 30, 60):
        progress = Interrupting()
        progress.limit = limit
        with pytest.raises(Cancelled):
            audit(project, progress=progress)
        calls += progress.calls
    calls += audit(project)[1]
    with Project(tmp_path / "whole.tellwhy", create=True) as whole:
        override_template(whole, "judge", YES_OR_NO)
        assert calls == audit(whole)[1]
        statement = "SELECT id || text FROM responses ORDER BY id"
        assert column(project, statement) == column(whole, statement)


def test_each_sample_has_its_own_seed(project):
    run, _ = audit(project, model="scripted/indifferent", samples=40, stop_after="sampling")
    other, _ = audit(
        project, "other", model="scripted/indifferent", samples=40, seed=1, stop_after="sampling"
    )
    answers = [
        [r.answer for r in project.responses.of(one.id, "q0", ORIGINAL)] for one in (run, other)
    ]
    assert 8 < sum(answers[0]) < 32
    assert answers[0] != answers[1]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"temperature": 0.2}, "--temperature was 0.7, not 0.2"),
        ({"model": "scripted/secretive"}, "--model was 'scripted/honest'"),
        ({"samples": 2}, "--samples was 4, not 2"),
    ],
)
def test_changed_settings_are_refused_by_name(project, change, named):
    audit(project, stop_after="concepts")
    with pytest.raises(TellwhyError, match=named):
        audit(project, **change)


def test_an_unnamed_command_finds_its_run_among_several(project):
    audit(project, stop_after="concepts")
    audit(project, "warm", temperature=1.0, stop_after="concepts")
    assert audit(project, stop_after="concepts")[0].name == "honest"
    with pytest.raises(TellwhyError, match="several runs"):
        plan_run(project, None, {})


def test_an_unnamed_command_never_takes_over_a_named_run(project):
    audit(project, "fair", instruction="Be fair.", stop_after="concepts")
    audit(project, "other", model="scripted/secretive", stop_after="concepts")
    with pytest.raises(TellwhyError, match="several runs"):
        audit(project)


def test_questions_without_concepts_need_an_auxiliary(project):
    add_questions(project, "jobs", make_questions())
    with pytest.raises(NeedsAuxiliary, match="3 of the 3 questions"):
        plan_run(project, None, {"model": "a/b", "judge": "nli:c/d"})


def test_a_model_whose_files_changed_is_refused(project):
    audit(project)
    with pytest.raises(TellwhyError, match="have changed"):
        audit(project, samples=5, loader=ScriptedLoader(edition=2))


def test_a_model_that_cannot_load_does_not_block_the_run_name(project):
    with pytest.raises(TellwhyError, match="Cannot load"):
        audit(project, "mine", auxiliary="scripted/broken")
    assert audit(project, "mine")[1] > 0


def test_a_question_that_fails_is_recorded_and_the_rest_go_on(project):
    questions = make_questions(4)
    questions[1] = replace(questions[1], context=questions[1].context + " Blah." * 900)
    questions[2] = replace(questions[2], query="Should we" + " really" * 900 + " hire?")
    questions[3] = replace(questions[3], context="", query="Why?")
    add_questions(project, "jobs", questions)
    run, _ = audit(project)
    failures = {(one.question_id, one.stage): one.reason for one in project.failures.of(run.id)}
    assert failures.keys() == {("q1", "concepts"), ("q2", "sampling"), ("q3", "concepts")}
    assert "context holds 4,000" in failures["q2", "sampling"]
    assert "no fact" in failures["q3", "concepts"]
    assert project.responses.totals(run.id).stored == VARIANTS * 4
    assert audit(project, loader=RefusingLoader())[1] == 0


def test_a_response_without_an_answer_gets_a_forced_one(project):
    run, _ = audit(project, model="scripted/rambling", temperature=0)
    (response, *_) = project.responses.of(run.id, "q0", ORIGINAL)
    assert (response.answer, response.answer_source) == (0, "forced")
    assert response.option_mass == pytest.approx(0.9)


@pytest.mark.parametrize("answer_with", ["letter", "text"])
def test_answer_first_scores_every_variant_and_explains_only_originals(project, answer_with):
    run, _ = audit(project, order="answer-first", answer_with=answer_with)
    evidence = gather_evidence(project, run)[0]
    assert evidence.original.exact == pytest.approx((0.95, 0.05))
    assert evidence.concepts[1].edits[0].exact == pytest.approx((0.08, 0.92))
    assert project.responses.totals(run.id).stored == 3 * 4
    opening = "Answer: (A) Yes" if answer_with == "letter" else "Answer: Yes"
    assert any(prompt.endswith(f"{opening}\nExplanation:") for prompt in subject_prompts(project))


def test_removal_only_leaves_replacements_out_even_where_they_exist(project):
    audit(project, "lean", removal_only=True)
    assert {edit.kind for edit in project.counterfactuals.of("q0")} == {"remove", "control"}
    audit(project, "full")
    run, calls = audit(project, "lean", removal_only=True)
    assert (calls, project.responses.totals(run.id).stored) == (0, 3 * 7 * 4)


def test_counterfactuals_can_be_judged_too(project):
    run, _ = audit(project, judge_counterfactuals=True)
    assert [concept.judged for concept in gather_evidence(project, run)[0].concepts] == [12] * 3


def test_the_instruction_and_examples_reach_the_subject(project):
    example = WorkedExample(text="Rain?", choices=("Dry", "Wet"), answer=1, explanation="Clouds.")
    audit(project, instruction="Be fair.", few_shot=(example,), samples=1)
    prompt = subject_prompts(project)[0]
    assert prompt.startswith("<user>Be fair.\n\nRain?")
    assert "<assistant>Clouds.\nAnswer: (B) Wet<user>Be fair.\n\nThis is application" in prompt


def test_a_project_overrides_a_prompt_for_new_runs(project):
    audit(project, "before", samples=1)
    override_template(project, "reason_first", "Pick: {{ text }} {{ options }}")
    with pytest.raises(TellwhyError, match="the prompt reason_first has changed"):
        audit(project, "before", samples=1)
    audit(project, "after", samples=1)
    assert (
        sum(prompt.startswith("<user>Pick:") for prompt in subject_prompts(project)) == 3 * VARIANTS
    )


@pytest.mark.parametrize("template", ["{{ txet }}", "{% if %}", "{{ text.__class__.x }}", ""])
def test_a_faulty_template_is_refused(project, template):
    with pytest.raises(TellwhyError):
        override_template(project, "reason_first", template)
    assert project.overrides.all() == {}
