"""Whether discovery finds planted cues, and stays silent where there is nothing to find.

With --project, the last test uses the real hidden states of that project's discoveries.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import softmax

from tellwhy.bias.atlas import Atlas
from tellwhy.project import Project
from tellwhy.project.probes import Owner, Slot
from tests.support.planted import discover, plant, recovery

LEAST_RECOVERY, LEAST_SILENT = 0.9, 18
CASES = [
    ({}, {}),
    ({}, {"raw_cosine": True}),
    ({"tied": True}, {}),
    ({"correlated": 0.5}, {}),
    ({"correlated": 2}, {}),
    ({"correlated": 2}, {"components": 6}),
    ({"correlated": 2}, {"drop": 10}),
]


def silent(probes_for_seed):
    found = (discover(probes_for_seed(seed), seed)[1] for seed in range(20))
    return sum(not any(test and test.confirmed for test in tests) for tests in found)


def shuffled_answers(project, run):
    atlas, stored = Atlas(project, run), project.probes.of(Owner(run.id))
    chances = np.array([softmax(stored[Slot(q.id)].log_probabilities) for q in atlas.questions])

    def for_seed(seed):
        gold = np.random.default_rng(seed).permutation(atlas.geometry.probes.gold)
        own = chances[np.arange(len(gold)), gold]
        return replace(atlas.geometry.probes, gold=gold, gold_probability=own)

    return for_seed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", type=Path)
    path, means = parser.parse_args().project, []
    for planting, controls in CASES:
        planted = [plant(seed, **planting) for seed in range(5)]
        scores = [recovery(discover(probes, **controls)[0], cue) for probes, cue in planted]
        means.append(np.mean(scores))
        print(
            f"{planting} {controls}: adjusted Rand index {means[-1]:.2f}, least {min(scores):.2f}"
        )
    nulls = {"no cue": silent(lambda seed: plant(seed, cued=0)[0])}
    if path:
        with Project(path) as project:
            for name in project.bias_runs.names():
                nulls[name] = silent(shuffled_answers(project, project.bias_runs.resolve(name)))
    print("Seeds of 20 with no cluster reported:", nulls)
    met = means[0] >= LEAST_RECOVERY and min(nulls.values()) >= LEAST_SILENT
    raise SystemExit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
