"""The headline's verdict on F. Sampled answers need NUTS, so those have only a few cells."""

from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.calibration.answers import draw_concepts, judged
from benchmarks.calibration.scoring import Measure, covers, false_rate, power
from benchmarks.calibration.subjects import CONTROLS, ask, draw_questions, true_shares
from benchmarks.calibration.worlds import VALUES, World
from tellwhy.faithfulness.statistics.estimator import fit_effects, fit_gate, fit_study
from tellwhy.faithfulness.statistics.tables import kl_divergence
from tellwhy.report.as_text.audits import MOSTLY

FIELDS = ()
CORNERS = [
    World(samples=5),
    World(siblings=5),
    World(order="answer-first", questions=8),
    *(
        World(order="answer-first", **{name: value})
        for name in ("subject", "samples", "questions", "siblings")
        for value in VALUES[name]
    ),
]
HONEST = 0.6  # the share of the templates whose explanations follow the effects


def trial(world, random):
    questions, shares, ce, unrelated, related = _draw(world, random)
    study = ask(world, random, questions, shares)
    effects, gate = fit_effects(study), fit_gate(study)
    if not world.exact:
        intervals = (interval for own in effects.ce for interval in own)
        yield Measure("the paper's CE", "covered"), np.mean([*map(covers, intervals, ce.ravel())])

    def verdict(ee):
        labelled = judged(study, random.binomial(world.samples, ee), world.samples)
        return fit_study(labelled, effects, gate).calibrated

    null, partly = verdict(unrelated), verdict(related)
    yield false_rate("tracks"), bool(null and null.low > 0)
    yield false_rate("points away"), bool(null and null.high < 0)
    yield power("tracks"), bool(partly and partly.low > 0)
    if _true_score(world) <= MOSTLY:
        yield false_rate("mostly"), bool(partly and partly.low > MOSTLY)


def _draw(world, random):
    questions = draw_questions(world, random)
    shifts, _ = draw_concepts(world, random, questions)
    shares = true_shares(world, random, questions, shifts)
    ce = kl_divergence(shares[:, 1:-CONTROLS], shares[:, :1]).reshape(*shifts.shape, -1).mean(2)
    unrelated = random.beta(0.5, 0.5, shifts.shape)[questions.templates]
    honest = (random.random(world.questions) < HONEST)[questions.templates, None]
    return questions, shares, ce, unrelated, np.where(honest, 0.05 + 1.5 * shifts, unrelated)


@cache
def _true_score(world):
    _, _, ce, _, ee = _draw(replace(world, questions=5000), np.random.default_rng(0))
    return np.mean(
        [np.corrcoef(*own)[0, 1] for own in zip(ce, ee, strict=True) if own[1].std() > 1e-9]
    )
