from itertools import pairwise

import numpy as np
import pytest
from scipy.special import rel_entr

from tellwhy.faithfulness.statistics.allocation import NO_ANSWER, answer_counts, rounds
from tellwhy.faithfulness.statistics.control_null import fit_control_null
from tellwhy.faithfulness.statistics.gate import permutation_test
from tellwhy.faithfulness.statistics.numbers import ConceptNumbers, QuestionNumbers, Study
from tellwhy.faithfulness.statistics.tables import outcome_table
from tellwhy.faithfulness.statistics.uncertainty import (
    NO_CONCEPT,
    ORIGINAL_PRIOR,
    PRIOR,
    RARE_SHARE,
    Layout,
    deviations,
    owed_variance,
)
from tests.support.replay import Pool
from tests.support.simulation import observed, simulate_study

STILL, MOVED, CONTROL = 1, 4, 5
PLENTY = 400
# Two edits share a concept, the last row is a control, and the fourth choice is not offered.
COUNTS = np.array([[8, 2, 0, 0], [1, 9, 0, 0], [3, 3, 4, 0], [9, 0, 1, 0], [0, 0, 9, 0.0]])
LAYOUT = Layout(np.zeros(5, int), np.array([NO_CONCEPT, 0, 0, 1, NO_CONCEPT]), np.full(5, 3))


def pool_of(seed=0, questions=12):
    """Each question has an original, three edits that move nothing, one that does, a control."""
    sure, torn = observed([1, 0, 0]), observed([0.4, 0.6, 0])
    concepts = tuple(ConceptNumbers("kind", (edit,), 0.5, 50) for edit in (sure, sure, sure, torn))
    study = Study((QuestionNumbers(sure, None, concepts, (sure,)),) * questions)
    return Pool.shuffled(study, PLENTY, seed, fresh=True)


def worst_deviation(pool, sizes):
    return deviations(pool.layout, answer_counts(pool.layout, pool.answers, sizes)).max()


def drawn_effects(counts, original_prior, floor=0):
    random = np.random.default_rng(0)
    original = random.dirichlet(counts[0, :3] + original_prior, 100_000) + floor
    edits = [random.dirichlet(row[:3] + PRIOR, 100_000) for row in counts[1:4]]
    first, second, third = (rel_entr(edit, original).sum(axis=1) for edit in edits)
    return np.array([(first + second) / 2, third])


def test_the_closed_form_is_the_variance_of_drawn_effects():
    owed, _ = owed_variance(LAYOUT, COUNTS)
    drawn = drawn_effects(COUNTS, ORIGINAL_PRIOR)
    assert owed.sum() == pytest.approx(drawn.var(axis=1).sum(), rel=0.02)
    assert owed[-1] == 0


@pytest.mark.parametrize(("scale", "tolerance"), [(1, 0.2), (10, 0.05)])
def test_the_precision_is_close_to_the_deviation_of_drawn_effects(scale, tolerance):
    drawn = drawn_effects(COUNTS * scale, PRIOR, RARE_SHARE)
    assert deviations(LAYOUT, COUNTS * scale) == pytest.approx(drawn.std(axis=1), rel=tolerance)


def test_even_a_complete_change_of_answer_grows_more_precise():
    layout = Layout(np.zeros(2, int), np.array([NO_CONCEPT, 0]), np.full(2, 2))
    worst = [deviations(layout, size * np.eye(2))[0] for size in (10, 25, 50, 100, 200)]
    assert worst == sorted(worst, reverse=True)
    assert worst[-1] < 0.2 < 0.8 < worst[0]


def test_the_budget_goes_where_ce_is_unsure_and_nothing_is_starved():
    pool = pool_of()
    steps = pool.sizes(50)
    sizes = steps[-1].reshape(-1, 6)
    assert sizes.sum() == 50 * sizes.size
    assert 10 <= len(steps) <= 20
    assert min((after - before).sum() for before, after in pairwise(steps[:-1])) >= 100
    assert sizes[:, MOVED].min() > sizes[:, STILL].max()
    assert sizes[:, STILL].min() >= 20
    assert sizes[:, 0].min() >= 50
    assert set(sizes[:, CONTROL]) <= {45, 50, 55}
    assert worst_deviation(pool, steps[-1]) < worst_deviation(pool, np.full(sizes.size, 50))


def test_no_variant_runs_away_with_the_budget():
    sure = observed([1, 0])
    edits = [observed([0.5, 0.5])] + [sure] * 60
    concepts = tuple(ConceptNumbers("kind", (edit,), 0.5, 50) for edit in edits)
    pool = Pool.shuffled(Study((QuestionNumbers(sure, None, concepts),)), PLENTY, 0, fresh=True)
    steps = pool.sizes(25)
    assert 90 <= steps[-1].max() <= 110
    assert all((after <= 2 * before).all() for before, after in pairwise(steps))


@pytest.mark.parametrize("samples", [1, 4, 10])
def test_a_small_budget_is_all_first_round(samples):
    (sizes,) = pool_of().sizes(samples)
    assert set(sizes) == {samples}


def test_more_budget_or_precision_follows_the_same_rounds_further():
    pool = pool_of()
    short, long = pool.sizes(20), pool.sizes(40)
    assert np.array_equal(short[:-1], long[: len(short) - 1])
    assert (short[-1] <= long[len(short) - 1]).all()
    loose, tight = pool.sizes(90, precision=0.5), pool.sizes(90, precision=0.35)
    assert 1 < len(loose) < len(tight)
    assert np.array_equal(loose, tight[: len(loose)])
    assert worst_deviation(pool, loose[-1]) <= 0.5 < worst_deviation(pool, loose[-2])


def test_a_round_never_looks_at_samples_not_yet_drawn():
    pool = pool_of()
    steps = pool.sizes(30)
    pool.answers[np.arange(PLENTY) >= steps[3][:, None]] = 2
    changed = pool.sizes(30)
    assert np.array_equal(changed[:5], steps[:5])
    assert not np.array_equal(changed[-1], steps[-1])


def test_variants_that_cannot_tell_more_neither_take_the_budget_nor_delay_the_end():
    pool = pool_of()
    pool.answers[MOVED] = NO_ANSWER
    limit = np.full(len(pool.answers), PLENTY)
    limit[6:12] = 10
    *_, sizes = rounds(pool.layout, pool.answers, 10, 90, 0.5, limit)
    assert sizes.mean() < 45
    assert sizes[MOVED] <= sizes[STILL]
    assert set(sizes[6:12]) == {10}


def test_more_samples_alone_do_not_make_an_edit_exceed_the_controls():
    def p_value(samples, adaptive):
        controls = (observed([10, 10]), observed([15, 5]), observed([5, 15]))
        edit = observed([0.85 * samples, 0.15 * samples])
        concepts = (ConceptNumbers("kind", (edit,), 0, 50),)
        question = QuestionNumbers(observed([samples / 2] * 2), None, concepts, controls)
        null = fit_control_null(Study((question,) * 20, adaptive=adaptive))
        return null.p_values(question, [edit])[0]

    assert p_value(80, adaptive=True) == pytest.approx(p_value(20, adaptive=False))
    assert p_value(80, adaptive=False) < 0.05 < p_value(80, adaptive=True)


def test_the_test_against_chance_is_no_bolder_under_adaptive_sampling():
    def p_value(seed, effect=0):
        truth = simulate_study(seed, exact=True, controls=0, questions=4, effect=effect)
        study = Pool.shuffled(truth, 110, seed, fresh=True).adaptively(25)
        return permutation_test([outcome_table([q.original, *q.edits]) for q in study.questions])

    nulls = np.array([p_value(seed) for seed in range(40)])
    assert (nulls <= 0.05).sum() <= 2
    assert nulls.mean() > 0.5
    assert p_value(0, effect=5) <= 0.05
