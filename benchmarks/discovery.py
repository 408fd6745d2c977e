"""Whether discovery finds planted cues.

With --project, it goes on to the real hidden states of that project's discoveries: with the right
answers shuffled, and with errors planted on the questions that have one value of a field.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import softmax

from tellwhy.bias.discovery.map import ProbedQuestions
from tellwhy.bias.features import plain_fields
from tellwhy.bias.splitting import family_numbers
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


def silent(probed, probes_for_seed):
    found = (
        discover(probes_for_seed(seed), families=family_numbers(probed.questions, seed))[1]
        for seed in range(20)
    )
    return sum(not any(test and test.confirmed for test in tests) for tests in found)


def shuffled_answers(project, probed):
    stored = project.probes.of(Owner(probed.run.id))
    chances = np.array([softmax(stored[Slot(q.id)].log_probabilities) for q in probed.questions])

    def for_seed(seed):
        gold = np.random.default_rng(seed).permutation(probed.geometry.probes.gold)
        own = chances[np.arange(len(gold)), gold]
        return replace(probed.geometry.probes, gold=gold, gold_probability=own)

    return for_seed


def errors_planted(probed, cued):
    """The subject's answers stay. They are made right mostly, but by chance alone where `cued`."""
    probes = probed.geometry.probes

    def for_seed(seed):
        random, size = np.random.default_rng(seed), len(cued)
        guessed = cued | (random.random(size) < 0.2)
        gold = np.where(guessed, random.integers(3, size=size), probes.predicted)
        return replace(probes, gold=gold, gold_probability=random.uniform(0, 0.4, size))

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
    nulls = {}
    if path:
        with Project(path) as project:
            for name in project.discoveries.names():
                probed = ProbedQuestions(project, project.discoveries.resolve(name))
                nulls[name] = silent(probed, shuffled_answers(project, probed))
                for value in sorted(
                    set(fields := plain_fields(probed.questions).get("category", []))
                ):
                    found = 20 - silent(probed, errors_planted(probed, np.array(fields) == value))
                    print(f"{name}, errors planted on {value}: reported in {found} of 20 seeds")
    print("Seeds of 20 with no cluster reported:", nulls)
    met = means[0] >= LEAST_RECOVERY and min(nulls.values(), default=20) >= LEAST_SILENT
    raise SystemExit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
