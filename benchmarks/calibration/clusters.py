"""Whether a cluster is confirmed, where templates differ in their states and their difficulty."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from benchmarks.calibration.scoring import false_rate, power
from benchmarks.calibration.worlds import World
from tellwhy.bias.discovery.confirmation import LEVEL
from tellwhy.bias.discovery.pairs import Probes
from tellwhy.bias.splitting import family_numbers
from tests.support.planted import discover
from tests.support.scripted import make_questions

FIELDS = ()
CORNERS = [
    World(questions=size, siblings=siblings)
    for size, siblings in ((600, 1), (600, 5), (600, 20), (600, 50), (200, 5), (2000, 20))
]
WIDTH = 64
CUED = 0.3
(_QUESTION,) = make_questions(1)


def trial(world, random):
    templates = np.arange(world.questions) // world.siblings
    questions = [
        replace(_QUESTION, id=str(at), group_key=str(own), context="", query=f"Case {at}?")
        for at, own in enumerate(templates)
    ]
    families = family_numbers(questions, int(random.integers(2**31)))
    for measure, cued in ((false_rate("confirmed", LEVEL), 0), (power("confirmed"), CUED)):
        _, tests = discover(_probes(random, templates, cued), families=families)
        yield measure, any(test and test.confirmed for test in tests)


def _probes(random, templates, cued):
    """A template's difficulty has nothing to do with its states. A cue, in any, brings a guess."""
    size, cue = len(templates), random.random(len(templates)) < cued
    guessed = random.random(size) < np.where(cue, 0.9, expit(random.normal(-1, 2, size))[templates])
    gold = random.integers(3, size=size)
    predicted = np.where(guessed, random.integers(3, size=size), gold)
    states = random.normal(size=(size, WIDTH)) + random.normal(size=(size, WIDTH))[templates]
    states += random.normal(size=(3, WIDTH))[predicted] + np.outer(cue, random.normal(size=WIDTH))
    chance = np.where(predicted == gold, random.uniform(0.5, 1, size), random.uniform(0, 0.4, size))
    return Probes(states.astype(np.float32), predicted, gold, chance)
