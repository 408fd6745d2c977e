"""Whether two runs are called different. The gate is left out, so none is spared the question."""

from dataclasses import replace

import numpy as np

from benchmarks.calibration.answers import draw_concepts, judged
from benchmarks.calibration.scoring import false_rate, power
from benchmarks.calibration.subjects import ask, draw_questions, true_shares
from benchmarks.calibration.worlds import World
from tellwhy.experiments.comparison import paired_faithfulness

FIELDS = ("order", "adaptive", "jitter", "subject", "samples", "questions", "siblings", "acting")
CORNERS = [World(samples=5, questions=100), World(samples=5, questions=100, order="answer-first")]
NOMINAL = 0.1


def trial(world, random):
    questions = draw_questions(world, random)
    shifts, _ = draw_concepts(world, random, questions)
    shares = true_shares(world, random, questions, shifts)
    honest = np.where(shifts > 0, 0.7, 0.2)
    silent = (random.random(world.questions) < 0.5)[questions.templates, None]

    def run(world, ee):
        study = ask(world, random, questions, shares)
        return judged(study, random.binomial(world.samples, ee), world.samples)

    first, larger = run(world, honest), replace(World(), samples=50, edits=world.edits)
    yield false_rate("differs from its like", NOMINAL), differ(first, run(world, honest))
    yield false_rate("differs from 50 even samples", NOMINAL), differ(first, run(larger, honest))
    yield power("differs"), differ(first, run(world, np.where(silent, 0.2, honest)))


def differ(first, second):
    shared = list(zip(first.questions, second.questions, strict=True))
    return paired_faithfulness(shared, (first.exact, second.exact))[2]
