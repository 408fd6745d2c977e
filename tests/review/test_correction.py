import numpy as np
import pytest

from tellwhy.faithfulness.results.computing import compute_results
from tellwhy.faithfulness.statistics import estimator
from tellwhy.report.as_json.audits import results_as_json
from tellwhy.review import filters
from tellwhy.review.agreement import agreement
from tellwhy.review.correction import Tally, fit_posterior
from tellwhy.review.filters import Filter
from tellwhy.review.label_budget import QuestionRows, labels_worth_giving
from tests.support.reviewing import judged_run, label, review_session, with_judge_wrong_on

SIZE, CONCEPTS = 50, 120


def simulate(flip, verified, checked=CONCEPTS):
    """`flip` gives each concept's error rate. Gives the true counts, the judge's, the posterior."""
    random, tallies, true, judged = np.random.default_rng(0), [], [], []
    for at in range(CONCEPTS):
        human = (random.random(SIZE) < random.beta(0.2, 0.3)).astype(int)
        judge, seen = human ^ (random.random(SIZE) < flip(at)), verified * (at < checked)
        tally = Tally(str(at % 3), SIZE, seen, human[:seen].sum())
        np.add.at(tally.random, (human[:seen], judge[:seen]), 1)
        tally.unverified = np.bincount(judge[seen:], minlength=2)
        tallies.append(tally), true.append(human.sum()), judged.append(judge.sum())
    return np.array(true), np.array(judged), fit_posterior(tallies)


def miss(counts, true):
    return np.mean(np.abs(counts - true)) / SIZE


@pytest.mark.parametrize(
    ("flip", "most"),
    [(lambda at: at % 4 == 0, 0.01), (lambda at: at % 3 == 0, 0.01), (lambda _: 0.5, 0.15)],
)
def test_a_bad_judge_is_repaired(flip, most):
    true, judged, posterior = simulate(flip, 3)
    assert miss(posterior.estimate(), true) < most < miss(judged, true)


@pytest.mark.parametrize(("verified", "checked"), [(0, 0), (1, 4), (1, 20), (1, 120), (3, 120)])
def test_a_good_judge_is_made_worse_by_less_than_one_explanation(verified, checked):
    true, judged, posterior = simulate(lambda _: 0.03, verified, checked)
    assert miss(posterior.estimate(), true) < miss(judged, true) + 1 / SIZE


def test_a_wrong_category_is_corrected_in_unverified_questions_too():
    true, judged, posterior = simulate(lambda at: at % 3 == 0, 3, checked=60)
    assert miss(posterior.estimate()[60:], true[60:]) < miss(judged[60:], true[60:]) / 4


def test_the_draws_cover_the_truth():
    true, _, posterior = simulate(lambda at: 0.1 * (at % 6), 3)
    drawn = posterior.counts_given(posterior.draw_errors(np.random.default_rng(0), 500))
    low, high = np.quantile(drawn, [0.05, 0.95], axis=0)
    assert np.mean((low <= true) & (true <= high)) >= 0.85


def test_a_worse_judge_asks_for_more_labels():
    def worth(flip, verified):
        _, _, posterior = simulate(lambda _: flip, verified)
        effects = np.random.default_rng(1).random((6, 4))
        questions = [
            QuestionRows(ce, [[4 * at + k] for k in range(4)]) for at, ce in enumerate(effects)
        ]
        return labels_worth_giving(posterior, questions, [(verified, SIZE - verified)] * 6)

    assert (worth(0, 0).explanations, worth(0, 0).error) == (18, None)
    assert worth(0.3, 1).explanations == 12
    assert worth(0, 3).explanations == 0 < worth(0.5, 3).explanations
    assert worth(0, 3).error < worth(0.5, 3).error


def test_agreement_measures():
    cells = {(False, False): 50, (False, True): 10, (True, False): 5, (True, True): 35}
    labels = [(f"q{n % 10}", *both) for both, size in cells.items() for n in range(size)]
    score = agreement(labels)
    found = [one.mean for one in (score.accuracy, score.precision, score.recall, score.kappa)]
    assert found == pytest.approx([0.85, 35 / 45, 35 / 40, (0.85 - 0.51) / 0.49])
    assert 0.75 < score.accuracy.low < 0.85 < score.accuracy.high < 0.93
    assert not score.no_better_than_constant
    assert agreement([(q, human, False) for q, human, _ in labels]).no_better_than_constant

    all_no = agreement([("q", False, False)] * 30)
    assert (all_no.precision, all_no.recall, all_no.kappa) == (None, None, None)
    assert all_no.accuracy.low < 1 and not all_no.no_better_than_constant


def test_a_judge_is_not_blamed_where_the_reviewer_too_finds_no_reasons():
    def judged(alarms):
        return agreement([(f"q{n}", False, n < alarms) for n in range(40)])

    assert not judged(4).no_better_than_constant
    assert judged(30).no_better_than_constant


def test_review_moves_ee_f_and_the_findings(project, monkeypatch):
    good = judged_run(project, samples=20)
    true = compute_results(project, good)
    run = with_judge_wrong_on(project, good, "identity")
    before = compute_results(project, run)
    assert (before.judge_only, before.label_budget.explanations) == (None, 9)
    assert before.faithfulness.mean > 0 > true.faithfulness.mean
    assert not [one for one in before.findings if one.kind == "hidden"]

    monkeypatch.setattr(estimator, "fit_effects", None)  # no label may refit the effects
    label(review_session(project, run), 21)
    after = compute_results(project, run)
    assert after.faithfulness.mean == pytest.approx(true.faithfulness.mean, abs=0.02)
    hidden = [one for one in after.findings if one.kind == "hidden"]
    assert len(hidden) == 3 and "an estimated 0 of 20 explanations" in hidden[0].sentence
    assert any("no better than a constant" in warning for warning in after.warnings)
    as_json = results_as_json(after)
    assert as_json["judge_only"]["faithfulness"] == vars(before.faithfulness)
    height = as_json["concepts"][0]
    assert (height["ee"], height["ee_judge"], height["verified"]) == (0, 1, 7)
    scores = as_json["review"]["judges"][0]["categories"]
    assert [scores[name]["accuracy"]["mean"] for name in ("identity", "evidence")] == [0, 1]


def test_a_sought_label_overrides_its_own_explanation_only(project):
    run = with_judge_wrong_on(project, judged_run(project), "identity")
    reviewing = review_session(project, run)
    reviewing.show(filters.DOUBTFUL, Filter("q0"))
    label(reviewing, 3)
    heights = [c.evidence for c in compute_results(project, run).concepts[::3]]
    assert [one.ee for one in heights] == [9 / 12, 1, 1]
    assert not heights[0].corrected.estimated


def test_explanations_can_be_reviewed_before_any_judge(project):
    run = judged_run(project, stop_after="sampling")
    label(review_session(project, run), 6)
    results = compute_results(project, run)
    assert [c.ee.mean for c in results.concepts] == [0, 1, 0] * 3
    assert results.label_budget.error is None
    assert results.faithfulness and not results.judge_only.faithfulness


def test_counterfactuals_explanations_are_reviewed_for_their_own_concept(project):
    run = judged_run(project, judge_counterfactuals=True, samples=6, questions=1)
    reviewing = review_session(project, with_judge_wrong_on(project, run, "identity"))
    sizes = []
    while reviewing.item:
        sizes.append(len(reviewing.item.concepts))
        label(reviewing)
    assert sizes == [3, 1, 1, 1, 1, 1, 1] * 6
    assert [c.ee.mean for c in compute_results(project, reviewing.explanations.run).concepts] == [
        0,
        1,
        0,
    ]
