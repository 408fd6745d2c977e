import numpy as np
import pytest

from tellwhy.faithfulness.statistics.estimator import fit_study
from tellwhy.faithfulness.statistics.intervals import share_interval, summarise
from tellwhy.faithfulness.statistics.pairs import kl_divergence
from tellwhy.faithfulness.statistics.study import ConceptNumbers, QuestionNumbers, Study
from tests.support.shared_data import PUBLISHED, counts_study, needs_shared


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
            ConceptNumbers(c, (counts,), ee) for (c, counts), ee in zip(concepts, ees, strict=True)
        )
        questions.append(
            QuestionNumbers(tuple(random.multinomial(400, original)), 0, tuple(numbers))
        )
        truth += effects
    return Study(tuple(questions)), np.array(truth)


@pytest.mark.parametrize("sign", [1, -1])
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
def test_the_published_scores_follow_from_the_counts(name):
    fit = fit_study(counts_study(name))
    assert fit.faithfulness.mean == pytest.approx(PUBLISHED[name][0], abs=0.04)
    assert all(check.converged for check in fit.convergence.values())


def exact_question(*concepts):
    numbers = (ConceptNumbers("any", ((p, 1 - p),), ee) for p, ee in concepts)
    return QuestionNumbers((0.5, 0.5), 0, tuple(numbers))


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
