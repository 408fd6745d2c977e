from dataclasses import replace

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

from tellwhy.bias.discovery import clustering
from tellwhy.bias.discovery.geometry import Geometry
from tellwhy.bias.discovery.pairs import find_pairs
from tellwhy.settings.biases import Controls
from tests.support.planted import discover, naive_pairs, plant, recovery


def as_set(pairs):
    return set(zip(pairs.right.tolist(), pairs.wrong.tolist(), strict=True))


@pytest.mark.parametrize("raw", [False, True])
def test_pairs_equal_a_naive_loops(raw):
    probes, _ = plant(0, size=200, width=40)
    controls = Controls(partners=100, raw_cosine=raw)
    states = probes.compared(controls)
    pairs = find_pairs(probes, states, controls)
    assert as_set(pairs) == naive_pairs(probes, states, pairs.tau, pairs.tau_p)
    assert len(pairs) > 100


def test_the_funnel_counts_what_each_criterion_leaves():
    probes, _ = plant(1, size=120, width=40)
    pairs = find_pairs(probes, probes.centred, Controls(partners=2))
    right, gold = probes.right, probes.gold
    differ = gold[:, None] != gold
    influenced = differ & right[:, None] & ~right & (probes.gold_probability < pairs.tau_p)
    assert list(pairs.funnel.values())[:5] == [
        differ.sum() // 2,
        (differ & (right[:, None] | right)).sum() // 2,
        influenced.sum(),
        (influenced & (probes.predicted[:, None] == probes.predicted)).sum(),
        len(naive_pairs(probes, probes.centred, pairs.tau, pairs.tau_p)),
    ]
    assert np.bincount([*pairs.right, *pairs.wrong]).max() == 2


def test_a_bias_vector_keeps_fifteen_percent_whatever_the_signs():
    vectors = Geometry(plant(0, size=400, width=200)[0]).vectors(Controls())
    rows = vectors[np.arange(len(vectors.pairs))]
    assert np.mean(rows != 0) == pytest.approx(0.15, abs=0.01)
    assert np.mean(rows < 0) == pytest.approx(0.075, abs=0.02)


def test_planted_cues_are_recovered_with_the_defaults():
    scores = []
    for seed in range(5):
        probes, cue = plant(seed)
        layout, tests = discover(probes, seed)
        scores.append(recovery(layout, cue))
        assert any(test.confirmed for test in tests)
    assert np.mean(scores) >= 0.9


def test_a_cue_that_is_cut_in_pieces_is_joined_and_other_cues_are_not():
    probes, cue = plant(0)
    geometry = Geometry(probes)
    used = geometry.lay_out(Controls()).used
    controls = Controls(eps=used.eps / 6, min_samples=5)
    pairs, joined = geometry.lay_out(controls).pairs, geometry.clusters(controls)
    cues = [
        set(cue[pairs.wrong[rows]].tolist()) for rows in joined if cue[pairs.wrong[rows]].min() >= 0
    ]
    assert len(geometry.lay_out(controls).clusters) > 6 and sorted(cues, key=min) == [{0}, {1}, {2}]


def test_dropping_the_strongest_directions_undoes_correlated_noise():
    probes, cue = plant(0, correlated=2)
    assert recovery(discover(probes)[0], cue) < 0.2
    assert recovery(discover(probes, drop=10)[0], cue) > 0.9


@pytest.mark.parametrize("cued", [0, 0.45])
def test_no_bias_is_reported_without_a_cue_or_with_shuffled_answers(cued):
    silent = clusters = 0
    for seed in range(20):
        probes, _ = plant(seed, size=800, width=120, cued=cued)
        if cued:
            probes = replace(probes, gold=np.random.default_rng(seed).permutation(probes.gold))
        _, tests = discover(probes, seed)
        clusters += sum(test is not None for test in tests)
        silent += not any(test and test.confirmed for test in tests)
    assert silent >= 18 and clusters >= 20


def test_merging_points_bounds_the_neighbours_and_keeps_the_clusters(monkeypatch):
    random = np.random.default_rng(0)
    points = random.normal(size=(3000, 2)) + 9 * random.integers(3, size=(3000, 1))
    exact = DBSCAN(0.8, min_samples=20).fit_predict(points)
    assert adjusted_rand_score(exact, clustering.cluster(points, 0.8, 20)) == 1
    monkeypatch.setattr(clustering, "_MOST_NEIGHBOURS", 50_000)
    assert adjusted_rand_score(exact, clustering.cluster(points, 0.8, 20)) > 0.98
    sizes, fit = [], DBSCAN.fit_predict
    monkeypatch.setattr(
        DBSCAN, "fit_predict", lambda own, x, **k: sizes.append(len(x)) or fit(own, x, **k)
    )
    assert set(clustering.cluster(points, 1e6, 20)) == {0}
    assert sizes == [1]
