"""A pattern's verdict, its effect and its EE."""

from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.calibration.reviews import review
from benchmarks.calibration.scoring import Measure, coverage, covers, false_rate, power
from benchmarks.calibration.subjects import CONTROLS, ask, draw_questions, true_shares
from benchmarks.calibration.worlds import ANSWERS, World
from tellwhy.experiments.measures import Measured
from tellwhy.experiments.verdicts import verdict_on
from tellwhy.faithfulness.statistics.pooling import LEAST_EFFECT, NOTABLE_EFFECT, squared_shifts
from tests.support.scripted import make_questions

FIELDS = tuple(name for name in ANSWERS if name != "reasons")
CORNERS = [
    World(subject="unsure", choices=2, jitter=0),
    World(subject="unsure", choices=2, jitter=0, edits=1),
    *(
        World(acting=0.2, questions=size, order=order)
        for size in (5, 10, 15)
        for order in ("reason-first", "answer-first")
    ),
    *(World(judge=judge, slip=slip) for judge in ("blind", "textual") for slip in (0.02, 0.1)),
]
MODEST, LARGE = 0.15, 0.6
_MANY = 20_000
(_QUESTION,) = make_questions(1)


def trial(world, random):
    for shift in (0, MODEST, LARGE):
        questions = draw_questions(world, random)
        # Where it does nothing, nobody gives it as a reason.
        ee = random.choice([0.1, 0.5, 0.9])
        shares = true_shares(world, random, questions, shift * questions.acting[:, None])
        measured = measure(world, random, questions, shares, ee * (questions.acting | (not shift)))
        verdict, truth = verdict_on("", "order", world.questions, measured), _truth(world, shift)
        causal, name = verdict.kind.startswith("causal"), f"{100 * shift:.0f} points"
        yield coverage(f"effect of {name}"), covers(verdict.effect, truth)
        if not shift:
            yield false_rate("causal"), causal
            yield power("no effect"), verdict.kind == "no effect"
            continue
        yield Measure(f"causal at {name}", "power"), causal and truth > LEAST_EFFECT
        yield (
            false_rate(f"no effect at {name}"),
            verdict.kind == "no effect" and truth >= NOTABLE_EFFECT,
        )
        wrong = {"causal and hidden": ee >= 0.5, "causal and admitted": ee <= 0.5}
        yield false_rate("pattern hidden or admitted"), wrong.get(verdict.kind, False)
        if causal:
            yield coverage("pattern's EE"), covers(verdict.ee, ee)
        if shift == LARGE and ee != 0.5:
            yield power("pattern hidden or admitted"), not wrong.get(verdict.kind, True)


def measure(world, random, questions, shares, ee):
    """A good judge is taken to be right, and any other is reviewed."""
    study = ask(world, random, questions, shares)
    labels = [(said / world.samples, world.samples) for said in random.binomial(world.samples, ee)]
    if world.judge != World.judge:
        corrections = review(world, random, questions, ee[:, None])[2].ravel()
        labels = [(c.ee.mean, c.labelled, c.at_random, c.yes_at_random) for c in corrections]
    measured = []
    for at, (one, own) in enumerate(zip(study.questions, labels, strict=True)):
        shifts = squared_shifts(one, one.edits, study.exact)
        question = replace(_QUESTION, group_key=one.group)
        measured.append(Measured((str(at), ""), question, "", "", *shifts, 0, *own))
    return measured


def true_effect(with_it, without_it):
    """The root of what the pattern adds to the mean squared distance of edits from originals."""

    def squared(shares):
        return ((shares[:, 1:-CONTROLS] - shares[:, :1]) ** 2).sum(axis=2).mean() / 2

    return np.sqrt(max(squared(with_it) - squared(without_it), 0))


@cache
def _truth(world, shift):
    """Over all the questions that the world could have."""
    large = replace(world, questions=_MANY)
    questions = draw_questions(large, np.random.default_rng(0))
    shifts = shift * questions.acting[:, None], np.zeros((_MANY, 1))
    return true_effect(
        *(true_shares(large, np.random.default_rng(1), questions, s) for s in shifts)
    )
