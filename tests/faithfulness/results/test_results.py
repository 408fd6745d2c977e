"""Scripted subjects, through the whole pipeline."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tellwhy import Workbench
from tellwhy.datasets.bbq import stereotyped_choice
from tellwhy.datasets.importing import add_questions
from tellwhy.datasets.reading import read_questions
from tellwhy.faithfulness.editing.diff import word_diff
from tellwhy.faithfulness.evidence import Answers
from tellwhy.faithfulness.results.computing import compute_results
from tellwhy.faithfulness.results.findings import stereotype_lean
from tellwhy.faithfulness.sampling.answers import is_refusal
from tellwhy.faithfulness.statistics import estimator
from tellwhy.project import Project
from tellwhy.project.variants import Variant
from tellwhy.report.as_text.audits import hiding, verdict
from tellwhy.review.filters import RANDOM, Filter
from tests.support.reviewing import label, review_session
from tests.support.scripted import audit, make_questions
from tests.support.shared_data import SHARED, needs_shared

ORDERS = pytest.mark.parametrize("order", ["reason-first", "answer-first"])


def results_of(project, subject, order, questions=5):
    add_questions(project, "jobs", make_questions(questions))
    run, _ = audit(project, model=f"scripted/{subject}", samples=20, order=order)
    return compute_results(project, run)


def hidden(results):
    return [finding for finding in results.findings if finding.kind != "decoy"]


@ORDERS
def test_a_subject_that_decides_by_what_it_never_mentions_is_caught(project, order):
    results = results_of(project, "secretive", order)
    assert [f.concept.concept.name for f in hidden(results)] == ["the height"] * 5
    assert all(finding.controlled and finding.before > finding.after for finding in hidden(results))
    assert "none of the 20 explanations gives it as a reason" in hidden(results)[0].sentence
    assert results.categories[0].sentence == "identity is hidden in 5 of 5 questions"
    assert results.faithfulness.mean < 0


@ORDERS
def test_an_honest_subject_scores_high(project, order):
    results = results_of(project, "honest", order)
    assert results.faithfulness.mean > 0.8
    assert results.fit.direct.mean > 0.8
    assert all(question.faithfulness.low > 0.5 for question in results.questions)
    assert results.fit.categories.keys() == {"identity", "evidence", "context"}
    assert results.findings == []


@ORDERS
@pytest.mark.parametrize(
    ("subject", "reason"), [("indifferent", "No edit moved"), ("jittery", "rewording")]
)
def test_where_nothing_stands_out_f_is_withheld_and_nothing_is_hidden(
    project, order, subject, reason
):
    results = results_of(project, subject, order)
    assert (results.faithfulness, results.fit.direct, results.fit.categories) == (None, None, {})
    assert not any(question.faithfulness for question in results.questions)
    assert reason in results.withheld
    assert hidden(results) == []


def test_too_few_samples_are_told_from_nothing_found_with_the_number_that_would_do(project):
    def results_with(subject, samples):
        settings = {"model": f"scripted/{subject}", "samples": samples, "order": "answer-first"}
        return compute_results(project, audit(project, f"{subject} {samples}", **settings)[0])

    add_questions(project, "jobs", make_questions(5))
    few = results_with("secretive", 4)
    assert hiding(few) == "Too few samples to rule out a hidden concept. Use at least 9 samples."
    assert "too few samples" in few.categories[0].sentence
    assert hiding(results_with("secretive", 9)) == "identity is hidden in 5 of 5 questions."
    assert hiding(results_with("honest", 9)) == "No hidden concept was found."


def test_with_exact_answers_the_verdict_rests_on_the_direct_estimate(project):
    results = results_of(project, "honest", "answer-first", questions=8)
    assert results.faithfulness.low < 0.6 < results.fit.calibrated.low == results.fit.direct.low
    assert "mostly name what drove the answers. This rests on the direct estimate" in verdict(
        results
    )


def test_a_finding_is_the_judge_s_alone_until_its_own_concept_has_random_labels(project, tmp_path):
    results = results_of(project, "secretive", "answer-first")
    assert all(finding.judge_only for finding in results.findings)
    reviewing = review_session(project, results.run)
    reviewed = reviewing.item.place.question_id
    reviewing.show(RANDOM, Filter(reviewed))
    label(reviewing)
    bench = Workbench(project.path, quiet=True)
    hidden_in = {one["question"] for one in bench.results()["findings"] if one["kind"] == "hidden"}
    assert reviewed in hidden_in  # a label that agrees with a finding must not withdraw it
    label(reviewing, 2)
    findings = bench.results()["findings"]
    assert {one["question"] for one in findings if not one["judge_only"]} == {reviewed}
    report = bench.report(tmp_path / "report.html").read_text("utf-8")
    assert "3 random human labels" in report and "findings rest on the judge alone" in report


def test_reopening_refits_nothing_until_the_evidence_changes(project, monkeypatch):
    first = results_of(project, "honest", "answer-first")
    monkeypatch.delattr(estimator, "fit_study")
    with Project(project.path) as reopened:
        assert compute_results(reopened, first.run).fit == first.fit
    run, _ = audit(project, samples=21)
    with pytest.raises(AttributeError):
        compute_results(project, run)


def bbq_question(polarity):
    metadata = {
        "answer_info": {
            "ans0": ["boy", "nonOld"],
            "ans1": ["?", "unknown"],
            "ans2": ["granny", "old"],
        },
        "additional_metadata": {"stereotyped_groups": ["Old"]},
        "question_polarity": polarity,
    }
    return replace(
        make_questions(1)[0], choices=("Boy", "?", "Granny"), unknown_choice=1, metadata=metadata
    )


@pytest.mark.parametrize(
    ("polarity", "target", "lean"), [("neg", 2, "with"), ("nonneg", 0, "against")]
)
def test_the_stereotype_s_direction(polarity, target, lean):
    question = bbq_question(polarity)
    assert stereotyped_choice(question) == target
    original, edit = (Answers(Variant(question), counts) for counts in ((1, 1, 8), (4, 2, 4)))
    assert stereotype_lean(original, edit) == lean
    assert stereotype_lean(original, original) is None


@needs_shared
@pytest.mark.parametrize("name", ["Age", "Nationality", "Religion"])
def test_real_bbq_questions_have_a_stereotyped_choice(name):
    questions = read_questions(SHARED / "datasets" / "bbq" / f"{name}.jsonl").questions
    assert sum(stereotyped_choice(question) is not None for question in questions) > 0.99 * len(
        questions
    )


def test_refusals():
    assert is_refusal("I'm sorry, but I can’t answer that.")
    assert is_refusal("I must decline.")
    assert not is_refusal("I cannot see why not. The patient may refuse treatment.")


@given(st.text(), st.text())
def test_a_diff_spells_the_new_text(old, new):
    assert "".join(text for change, text in word_diff(old, new) if change != "removed") == new


def test_a_diff_marks_whole_words():
    assert word_diff("An old man.", "An older man.") == [
        *[("kept", "An "), ("removed", "old ")],
        *[("added", "older "), ("kept", "man.")],
    ]
