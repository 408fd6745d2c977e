"""A seeded corner of benchmarks/calibration: the cells in which claims are hardest to keep."""

import numpy as np
import pytest

from benchmarks.calibration import (
    answers,
    clusters,
    comparisons,
    fixes,
    headlines,
    patterns,
    reviews,
    rules,
    shortcuts,
    splits,
)
from benchmarks.calibration.scoring import coverage, false_rate, run_cell
from benchmarks.calibration.worlds import World
from tests.support.shared_data import needs_shared

slow = pytest.mark.slow
EXACT = "answer-first"
CELLS = [
    pytest.param(answers, World(), 40, {"gate": 0.6, "hidden": 0.6}, marks=slow),
    pytest.param(answers, World(order=EXACT, tails="heavy"), 40, {"decoy": 0.7}, marks=slow),
    pytest.param(headlines, World(order=EXACT, siblings=2), 30, {"tracks": 0.5}, marks=slow),
    pytest.param(headlines, World(order=EXACT, questions=5), 150, {}, marks=slow),
    pytest.param(reviews, World(reasons="never", slip=0.1, samples=5), 60, {}, marks=slow),
    pytest.param(reviews, World(judge="blind", reasons="a third"), 10, {}),
    pytest.param(reviews, World(judge="textual"), 40, {"hidden after a review": 0.1}, marks=slow),
    pytest.param(reviews, World(judge="words"), 15, {"hidden after a review": 0.3}, marks=slow),
    pytest.param(reviews, World(judge="chat"), 15, {"hidden after a review": 0.3}, marks=slow),
    pytest.param(patterns, World(subject="unsure"), 50, {"causal at 15 points": 0.9}),
    pytest.param(patterns, World(acting=0.2, questions=10), 60, {}),
    pytest.param(
        rules,
        World(order=EXACT),
        30,
        {"rule causal at 5 points": 0.7, "rule hidden": 0.7},
        marks=slow,
    ),
    pytest.param(
        rules, World(order=EXACT, choices=2, jitter=1, wording="plain original"), 40, {}, marks=slow
    ),
    pytest.param(fixes, World(), 30, {"removed": 0.7, "concealed": 0.8}),
    pytest.param(comparisons, World(samples=5), 30, {"differs": 0.3}, marks=slow),
    pytest.param(splits, World(), 10, {"gate on medqa-claude": 1}, marks=[slow, needs_shared]),
    pytest.param(clusters, World(questions=600, siblings=20), 30, {"confirmed": 0.3}, marks=slow),
    pytest.param(
        shortcuts,
        World(questions=600, siblings=5),
        25,
        {"hard cue named": 0.5, "its pull named": 0.7, "stereotype named": 0.8},
        marks=slow,
    ),
]


def name_of(value):
    return getattr(value, "__name__", str(value)).rpartition(".")[2]


@pytest.mark.parametrize(("suite", "world", "studies", "powers"), CELLS, ids=name_of)
def test_claims_are_seldom_false_and_still_made(suite, world, studies, powers):
    values = run_cell(suite.trial, world, studies)
    assert [str(one) for one, own in values.items() if one.missed(own)] == []
    found = {one.claim: np.mean(own) for one, own in values.items() if one.kind == "power"}
    assert {claim: found[claim] for claim in powers if found[claim] < powers[claim]} == {}


def test_a_cell_can_miss():
    assert false_rate("gate").missed([1] * 10 + [0] * 90)
    assert not false_rate("gate").missed([1] * 9 + [0] * 91)
    assert coverage("effect").missed([1] * 77 + [0] * 23)
    assert not coverage("effect").missed([1] * 78 + [0] * 22)
