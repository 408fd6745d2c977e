"""Adaptive runs of scripted subjects."""

from dataclasses import replace

import pytest

from tellwhy.datasets.importing import add_questions
from tellwhy.faithfulness.curation.concepts import exclude_question
from tellwhy.faithfulness.curation.counterfactuals import write_counterfactual
from tellwhy.faithfulness.editing.splicing import Edited
from tellwhy.faithfulness.evidence import gather_evidence
from tellwhy.faithfulness.results.accounting import take_account
from tellwhy.faithfulness.results.caveats import warnings_about
from tellwhy.faithfulness.results.computing import fit_run
from tellwhy.faithfulness.sampling.adaptive import next_round, standard_deviations
from tellwhy.faithfulness.statistics import estimator
from tellwhy.faithfulness.statistics.numbers import Effects, Fit, Gate
from tellwhy.progress import Progress
from tellwhy.project.records import ORIGINAL, Failure
from tellwhy.project.variants import variants_of
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.quality import summarise_review
from tests.support import scripted

GATE = Gate(True, 0.001, 0.001)
NO_FIT = Fit(GATE, None, None, {}, [], [], {})


def audit(project, name="run", size=1, **settings):
    if not project.questions.ids():
        add_questions(project, "jobs", scripted.make_questions(size))
    return scripted.audit(project, name, **{"stop_after": "sampling", "adaptive": True} | settings)


def stored(project, run):
    return {
        (question, variant): indices
        for question in run.question_ids
        for variant, indices in project.responses.sample_indices(run.id, question).items()
    }


def total(project, run):
    return sum(map(len, stored(project, run).values()))


def changed(run, **settings):
    return replace(run, settings=run.settings.model_copy(update=settings))


def caveats(project, run):
    evidence = gather_evidence(project, run)
    account, review = (
        take_account(project, run, evidence),
        summarise_review(RunExplanations(project, run)),
    )
    return " ".join(warnings_about(run, NO_FIT, account, evidence, review))


def test_the_budget_is_spent_on_the_concept_that_decides(project):
    run, _ = audit(project, samples=35, stop_after=None)
    assert total(project, run) == 35 * len(stored(project, run))
    for one in gather_evidence(project, run):
        height, score, weather = (sum(e.responses for e in c.edits) for c in one.concepts)
        assert score > max(height, weather)
        assert one.concepts[0].judged == one.original.responses >= 35
    assert next_round(project, run) == {}
    assert "Sampling was adaptive" in caveats(project, run)
    assert "illustrative" not in caveats(project, run)


def test_a_run_stopped_in_mid_round_and_then_extended_ends_as_an_unbroken_one(project):
    whole, _ = audit(project, "whole", samples=35)
    run, _ = audit(project, samples=22)
    asked = next_round(project, changed(run, samples=35))
    for (question, variant), size in list(asked.items())[::2]:  # only its last response ended
        last = project.responses.ids(whole.id, question, variant)[size - 1]
        project.responses.link(run.id, question, variant, {size - 1: last})
    assert next_round(project, changed(run, samples=35)).items() <= asked.items()
    run, _ = audit(project, samples=35)
    assert stored(project, run) == stored(project, whole)


def test_a_precision_stops_a_run_early_and_a_finer_one_extends_it(project):
    sizes = []
    for precision in (0.45, 0.3):
        run, _ = audit(project, samples=80, precision=precision)
        assert standard_deviations(gather_evidence(project, run)).max() <= precision
        assert "short of its precision" not in caveats(project, run)
        sizes.append(total(project, run) / len(stored(project, run)))
    assert 10 < sizes[0] < sizes[1] < 60


def test_a_run_that_stops_short_says_so(project):
    run, _ = audit(project, samples=16, precision=0.01)
    assert "above 0.01 nats for 3 of 3 concepts" in caveats(project, run)
    assert "Raise --samples" in caveats(project, run)
    assert "illustrative: 1 question with 16 responses" in caveats(project, run)
    run, _ = audit(project, "hurried", samples=30, time_budget=1e-9, seed=1)
    assert "ended sampling at a mean of 10 samples" in caveats(project, run)


@pytest.mark.parametrize("original", [False, True])
def test_a_variant_that_failed_is_not_asked_for_again(project, original):
    run = changed(audit(project, size=2, samples=10)[0], samples=30)
    before = next_round(project, run)
    key = next(key for key in before if (key[1] == ORIGINAL) == original)
    project.failures.add(run.id, Failure("sampling", *key, "The server refused."))
    after = next_round(project, run)
    assert after
    assert key not in after
    assert any(question == key[0] for question, _ in after) != original


def test_excluding_a_question_leaves_a_finished_run_finished(project):
    run, _ = audit(project, size=2, samples=16)
    exclude_question(project, "ann", "q0")
    assert next_round(project, run) == {}
    assert {question for question, _ in next_round(project, changed(run, samples=30))} == {"q1"}


def test_an_edited_counterfactual_takes_over_the_old_one_s_share_of_the_budget(project):
    run, _ = audit(project, samples=35)
    (question,) = project.questions.get(["q0"])
    before = stored(project, run)
    edits = [one for one in variants_of(project, run, question) if one.concept]
    old = max(edits, key=lambda one: len(before["q0", one.id]))
    edited = Edited(old.text + " Really.", old.choices)
    (stale,) = write_counterfactual(
        project, "ann", "q0", old.concept, old.kind, edited, replacing=old.counterfactual
    ).stale
    assert "has at least 10 responses to sample" in str(stale)
    _, calls = audit(project, samples=35)
    assert 10 < calls <= len(before["q0", old.id])


def test_only_an_adaptive_run_is_fitted_as_one(project, monkeypatch):
    fitted = []
    monkeypatch.setattr(estimator, "fit_effects", lambda study: Effects([], {}))
    monkeypatch.setattr(estimator, "fit_study", lambda study, *_: fitted.append(study) or NO_FIT)
    run, _ = audit(project, samples=4)
    for one in (run, changed(run, adaptive=False)):
        fit_run(project, one, gather_evidence(project, run), Progress())
    assert [study.adaptive for study in fitted] == [True, False]


def test_effects_are_measured_on_samples_that_the_answers_did_not_choose(project):
    run, _ = audit(project, samples=35)
    variants = [one for question in gather_evidence(project, run) for one in question.variants]
    sizes = [sum(one.outcomes) for one in variants]
    assert {sum(one.first_outcomes) for one in variants} == {min(sizes)} != {max(sizes)}
