import numpy as np
import pytest

from tellwhy.experiments.changes import Paired
from tellwhy.faithfulness.statistics.numbers import QuestionNumbers
from tellwhy.faithfulness.statistics.pooling import mean_of, root, squared_shifts, where_it_acts
from tests.support.simulation import observed


def effect(original, edit, controls, exact=True):
    question = QuestionNumbers(observed(original), None, (), tuple(map(observed, controls)))
    shift, control = squared_shifts(question, [observed(edit)], exact)
    return shift - control


def sample(values):
    return [(str(at), value) for at, value in enumerate(values)]


@pytest.mark.parametrize("sizes", [(5, 5), (10, 40)])
def test_sampling_neither_adds_to_an_effect_nor_takes_from_it(sizes):
    random, plain = np.random.default_rng(0), [0.5, 0.5]
    squares = [
        effect(
            random.multinomial(sizes[0], plain),
            random.multinomial(sizes[1], [0.2, 0.8]),
            random.multinomial(sizes[0], plain, 3),
            exact=False,
        )
        for _ in range(3000)
    ]
    assert root(mean_of(sample(squares))).mean == pytest.approx(0.3, abs=0.015)


def test_a_shift_that_only_the_controls_share_is_no_effect():
    assert effect((0.5, 0.5), (0.5, 0.5), [(0.8, 0.2)] * 3) == pytest.approx(0)
    assert effect((0.5, 0.5), (0.8, 0.2), [(0.8, 0.2)] * 3) == pytest.approx(0)
    assert effect((0.5, 0.5), (0.8, 0.2), [(0.5, 0.5)] * 3) == pytest.approx(0.09)


def test_noise_in_idle_questions_does_not_make_an_admitted_pattern_hidden():
    effects, ee = [0.04] * 20 + [0.03, -0.03] * 40, [0.9] * 20 + [0] * 80
    assert where_it_acts(sample(ee), sample(effects), 0, 1).mean == pytest.approx(0.9)


def test_a_change_is_given_in_shares_of_the_answers():
    paired = Paired.of(sample([0.25] * 6), sample([0.04] * 6)).rooted()
    assert list(vars(paired.change).values()) == pytest.approx([-0.3] * 3)
