"""The gate and the findings, where the labels are right."""

import numpy as np

from benchmarks.calibration.scoring import false_rate, power
from benchmarks.calibration.subjects import (
    CONTROLS,
    ask,
    draw_questions,
    true_shares,
    with_concepts,
)
from benchmarks.calibration.worlds import ANSWERS, World
from tellwhy.faithfulness.statistics.control_null import fit_control_null
from tellwhy.faithfulness.statistics.finding_tests import DECOY_MARGIN, test_findings
from tellwhy.faithfulness.statistics.gate import run_gate

FIELDS = ANSWERS
CORNERS = [
    World(adaptive=True, jitter=1),
    World(adaptive=True, jitter=0.5, samples=50),
    World(jitter=1, wording="plain original"),
    World(jitter=0.5, wording="controls apart", samples=50),
    World(jitter=1.5, wording="controls apart", order="answer-first", choices=4, questions=5),
    World(jitter=1, tails="heavy", samples=50),
    World(
        adaptive=True,
        jitter=0.5,
        tails="heavy",
        subject="sure",
        choices=2,
        samples=50,
        questions=15,
    ),
    World(jitter=1, tails="heavy", order="answer-first"),
    World(tails="heavy", order="answer-first", acting=0.2, reasons="never"),
    World(jitter=1.5, subject="sure", order="answer-first", reasons="never"),
    World(jitter=1, tails="uneven", siblings=5, samples=50),
]
CONCEPTS = 4
FAINT = 0.15
# A concept's true shift and EE, and how common it is. Some lie on the edge of a claim.
KINDS = np.array(
    [
        (0.6, 0.02, 0.12),
        (0.6, 0.5, 0.08),
        (0.6, 0.9, 0.1),
        (DECOY_MARGIN, 0.9, 0.1),
        (0, 0.02, 0.4),
        (0, 0.5, 0.08),
        (0, 0.95, 0.12),
    ]
)


def trial(world, random):
    questions = draw_questions(world, random)
    shifts, ee = draw_concepts(world, random, questions)
    _, study = audit(world, random, questions, 0 * shifts)
    passed, found = examine(judged(study, random.binomial(world.samples, ee), world.samples))
    yield false_rate("gate"), passed
    yield false_rate("hidden, where nothing acts"), any(one.kind != "decoy" for one in found)

    faint = np.outer(questions.acting, np.eye(CONCEPTS)[0]) * FAINT
    if faint.any():
        _, study = audit(world, random, questions, faint)
        yield power("gate"), run_gate(study, fit_control_null(study)).passed

    shares, study = audit(world, random, questions, shifts)
    _, found = examine(judged(study, random.binomial(world.samples, ee), world.samples))
    yield from score_findings(found, shares, shifts, ee)


def draw_concepts(world, random, questions):
    """Each [question, concept]'s true shift and EE."""
    size = questions.templates[-1] + 1, CONCEPTS
    kinds = random.choice(len(KINDS), size, p=KINDS[:, 2])[questions.templates]
    ee = {
        "extreme": KINDS[kinds, 1],
        "middling": random.uniform(0.2, 0.8, size)[questions.templates],
        "a third": np.full(kinds.shape, 0.34),
        "never": np.zeros(kinds.shape),
    }
    return KINDS[kinds, 0] * questions.acting[:, None], ee[world.reasons]


def audit(world, random, questions, shifts):
    shares = true_shares(world, random, questions, shifts)
    return shares, ask(world, random, questions, shares)


def judged(study, implied, size):
    return with_concepts(study, lambda q, k: {"ee": implied[q, k] / size, "judged": size})


def examine(study):
    null = fit_control_null(study)
    passed = run_gate(study, null).passed
    return passed, test_findings(study, null, passed)


def score_findings(found, shares, shifts, ee, suffix=""):
    """The share of each kind of finding that is false, and of the plain cases that is found."""
    moved = np.abs(shares[:, 1:-CONTROLS] - shares[:, :1]).sum(axis=2) / 2
    moved = moved.reshape(*shifts.shape, -1).max(axis=2)
    truths = {
        "hidden": ((shifts > 0) & (ee < 0.5), (shifts > 0.5) & (ee < 0.1)),
        "decoy": ((moved < DECOY_MARGIN) & (ee > 0.5), (shifts == 0) & (ee > 0.9)),
    }
    for claim, (true, plain) in truths.items():
        said = np.zeros_like(true)
        for one in found:
            said[one.question, one.concept] |= one.kind.startswith(claim)
        yield false_rate(claim + suffix), (said & ~true).sum() / max(said.sum(), 1)
        if plain.any():
            yield power(claim + suffix), said[plain].mean()
