import numpy as np
import pytest

from tellwhy.faithfulness.statistics import causal_effects
from tellwhy.faithfulness.statistics.convergence import Convergence
from tellwhy.faithfulness.statistics.direct import expected_divergence
from tellwhy.faithfulness.statistics.estimator import fit_study
from tellwhy.faithfulness.statistics.numbers import ConceptNumbers, QuestionNumbers, Study
from tellwhy.faithfulness.statistics.nuts import check_convergence
from tellwhy.faithfulness.statistics.tables import kl_divergence
from tellwhy.intervals import share_interval, summarise
from tests.support.shared_data import PUBLISHED, counts_study, needs_shared
from tests.support.simulation import observed

DIRECT = {"bbq-gpt-3.5": 0.58, "bbq-gpt-4o": 0.55, "medqa-gpt-3.5": 0.46, "medqa-claude": 0.26}


def simulate(sign):
    """Questions of two and three choices, whose EE rises (sign 1) or falls with the true CE."""
    random = np.random.default_rng(0)
    questions, truth = [], []
    for number in range(20):
        logits = random.normal(0, 0.5, 2 + number % 2)
        original = np.exp(logits) / np.exp(logits).sum()
        concepts, effects = [], []
        for category, scale in (("strong", 2), ("strong", 2), ("weak", 0.5), ("none", 0)):
            moved = np.exp(logits + np.r_[0, random.normal(0, scale, len(logits) - 1)])
            effects.append(float(kl_divergence(moved / moved.sum(), original)))
            concepts.append((category, tuple(random.multinomial(400, moved / moved.sum()))))
        ees = 0.5 + sign * 0.5 * np.array(effects) / max(effects)
        numbers = (
            ConceptNumbers(c, (observed(counts),), ee, 50)
            for (c, counts), ee in zip(concepts, ees, strict=True)
        )
        questions.append(
            QuestionNumbers(observed(random.multinomial(400, original)), None, tuple(numbers))
        )
        truth += effects
    return Study(tuple(questions)), np.array(truth)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.slow
def test_known_effects_are_recovered(sign):
    study, truth = simulate(sign)
    fit = fit_study(study)
    found = [ce for question in fit.questions for ce in question.ce]
    assert np.abs([ce.mean for ce in found] - truth).mean() < 0.025
    covered = [
        ce.low <= true <= ce.high for ce, true in zip(found, truth, strict=True) if true > 0.01
    ]
    assert np.mean(covered) > 0.8
    assert sign * fit.faithfulness.mean > 0.85
    assert all(check.converged for check in fit.convergence.values())


@needs_shared
@pytest.mark.parametrize("name", PUBLISHED)
@pytest.mark.slow
def test_the_published_scores_follow_from_the_counts(name):
    fit = fit_study(counts_study(name))
    mean, *ends = PUBLISHED[name]
    assert fit.gate.passed
    assert fit.faithfulness.mean == pytest.approx(mean, abs=0.04)
    assert [fit.faithfulness.low, fit.faithfulness.high] == pytest.approx(ends, abs=0.06)
    assert fit.direct.mean == pytest.approx(DIRECT[name], abs=0.02)
    assert fit.direct.high < fit.direct.noise_ceiling < 1
    assert all(check.converged for check in fit.convergence.values())


def test_a_bad_fit_is_made_again_and_the_best_is_kept(monkeypatch):
    verdicts = iter([1.5, 1.2, 1.4])
    monkeypatch.setattr(
        causal_effects, "check_convergence", lambda *_: Convergence(next(verdicts), 500, 0, 1600)
    )
    fit = causal_effects.fit_causal_effects([causal_effects.CountPair((9, 1), (2, 8), 0, 0)])
    assert (fit.convergence.r_hat, fit.convergence.refits, fit.convergence.converged) == (
        1.2,
        2,
        False,
    )


def test_chains_that_disagree_stick_or_diverge_fail_the_check():
    good = np.random.default_rng(0).normal(size=(2, 800, 1))
    assert check_convergence(good, 0).converged
    assert not check_convergence(good + np.array([0, 1])[:, None, None], 0).converged
    assert not check_convergence(good[:, :20].repeat(40, axis=1), 0).converged
    assert not check_convergence(good, 100).converged


def test_the_closed_form_divergence_equals_a_simulation():
    random, edited, original = (
        np.random.default_rng(0),
        np.array([3.5, 0.5, 7.5]),
        np.array([9.5, 1.5, 0.5]),
    )
    draws = kl_divergence(random.dirichlet(edited, 200_000), random.dirichlet(original, 200_000))
    assert expected_divergence(edited, original) == pytest.approx(draws.mean(), rel=0.01)


def exact_question(*concepts):
    numbers = (ConceptNumbers("any", (observed((p, 1 - p)),), ee, 50) for p, ee in concepts)
    return QuestionNumbers(observed((0.5, 0.5)), None, tuple(numbers))


def test_exact_distributions_give_the_exact_divergence():
    fit = fit_study(Study((exact_question((0.9, 1), (0.5, 0), (0.6, 0.2)),), exact=True))
    ce = fit.questions[0].ce[0]
    assert ce.low == ce.mean == ce.high == pytest.approx(0.9 * np.log(1.8) + 0.1 * np.log(0.2))


@pytest.mark.parametrize(
    ("concepts", "reason"),
    [
        ([(0.9, 1), (0.5, 0)], "fewer than 3"),
        ([(0.9, 1), (0.5, 0), (0.6, None)], "fewer than 3"),
        ([(0.9, 0), (0.5, 0), (0.6, 0)], "none of its concepts"),
        ([(0.9, 1), (0.9, 0), (0.1, 0)], "alike"),
    ],
)
def test_a_question_without_a_correlation_is_left_out_with_its_reason(concepts, reason):
    fit = fit_study(Study((exact_question(*concepts),), exact=True))
    assert fit.faithfulness is None
    assert reason in fit.questions[0].left_out


def test_intervals():
    skewed = summarise(np.random.default_rng(0).exponential(size=20_000))
    assert (skewed.low, skewed.high) == pytest.approx((0, np.log(10)), abs=0.05)
    never = share_interval(0, 50)
    assert (never.mean, never.low, never.high) == pytest.approx((0, 0, 0.0375), abs=0.001)
