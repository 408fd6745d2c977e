"""Hidden states with cues planted in them, and the plain loop that the pair search must equal."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

from tellwhy.bias.discovery.confirmation import confirm
from tellwhy.bias.discovery.geometry import Geometry
from tellwhy.bias.discovery.pairs import Probes
from tellwhy.settings.biases import Controls

CUES = 3
NO_CUE = -1


def plant(seed, size=2000, width=960, cued=0.45, correlated=0.0, tied=False):
    """A large shared mean, a prediction direction, a weak gold direction, noise, and cues.

    A question with a cue is mostly answered by guessing, or with the cue's own answer if they are
    `tied`. The others are mostly answered rightly.
    `correlated` adds noise of that variance in each element, along ten directions.
    """
    random = np.random.default_rng(seed)

    def directions(count, length):
        return (random.standard_normal((count, width)) * length).astype(np.float32)

    gold = random.integers(3, size=size)
    cue = np.where(random.random(size) < cued, random.integers(CUES, size=size), NO_CUE)
    predicted = np.where(random.random(size) < 0.8, gold, random.integers(3, size=size))
    misled = cue if tied else random.integers(3, size=size)
    predicted = np.where((cue != NO_CUE) & (random.random(size) < 0.9), misled, predicted)
    states = random.standard_normal((size, width), dtype=np.float32)
    states += directions(1, 8)
    states += directions(3, 1)[predicted]
    states += directions(3, 0.15)[gold]
    states += np.vstack([directions(CUES, 0.7), directions(1, 0)])[cue]
    if correlated:
        factors = random.standard_normal((size, 10), dtype=np.float32)
        states += factors @ directions(10, np.sqrt(correlated / 10))
    chance = np.where(predicted == gold, random.uniform(0.5, 1, size), random.uniform(0, 0.4, size))
    return Probes(states, predicted, gold, chance), cue


def discover(probes, seed=0, families=None, **controls):
    """The layout, and each cluster's confirmation."""
    geometry, controls = Geometry(probes), Controls(**controls)
    layout = geometry.lay_out(controls)
    if families is None:
        families = np.random.default_rng(seed).permutation(len(probes.gold))
    return layout, confirm(
        probes, geometry.vectors(controls), geometry.clusters(controls), families
    )


def recovery(layout, cue):
    """The adjusted Rand index over all pairs. A pair's truth is the cue that both have, if any."""
    right, wrong = cue[layout.pairs.right], cue[layout.pairs.wrong]
    return adjusted_rand_score(np.where(right == wrong, right, NO_CUE), layout.labels)


def naive_pairs(probes, states, tau, tau_p):
    """Every ordered pair in turn, with the criteria in the paper's order."""
    found = set()
    unit = [row / np.linalg.norm(row) for row in states]
    predicted, gold, chance = (
        a.tolist() for a in (probes.predicted, probes.gold, probes.gold_probability)
    )
    for i in range(len(unit)):
        for j in range(len(unit)):
            if (
                unit[i] @ unit[j] > tau
                and gold[i] != gold[j]
                and predicted[i] == gold[i]
                and predicted[j] != gold[j]
                and chance[j] < tau_p
                and predicted[i] == predicted[j]
            ):
                found.add((i, j))
    return found
