"""A fix's verdict and its change in the effect, both about the questions that it asked again."""

import numpy as np

from benchmarks.calibration import patterns
from benchmarks.calibration.scoring import coverage, covers, false_rate, power
from benchmarks.calibration.subjects import draw_questions, true_shares
from benchmarks.calibration.worlds import World
from tellwhy.experiments.changes import change_in
from tellwhy.faithfulness.statistics.pooling import NOTABLE_EFFECT

FIELDS = tuple(name for name in patterns.FIELDS if name not in ("tails", "choices", "edits"))
CORNERS = [World(acting=0.2, questions=10), World(judge="textual")]
EE = 0.8
_REWORDINGS = 30
# The shift before and after, the share of the templates that the fix reaches, and EE after it.
FIXES = {
    "removed": (0.5, 0, 1, 0),
    "concealed": (0.5, 0.5, 1, 0.1),
    "unchanged": (0.5, 0.5, 1, EE),
    "cut to 12 points": (0.5, 0.12, 1, EE),
    "removed from a few": (0.5, 0, 0.2, 0),
    "removed from most": (0.5, 0, 0.8, 0),
    "faint and unchanged": (0.15, 0.15, 1, EE),
}


def trial(world, random):
    questions = draw_questions(world, random)
    for name, (shift, left, reach, later_ee) in FIXES.items():
        reached = (random.random(world.questions) < reach)[questions.templates]
        shifts = [own * questions.acting for own in (shift, np.where(reached, left, shift))]
        sides, truths = [], []
        for own, ee in zip(shifts, (EE, np.where(reached, later_ee, EE)), strict=True):
            shares = true_shares(world, random, questions, own[:, None])
            sides.append(patterns.measure(world, random, questions, shares, ee * questions.acting))
            truths.append(_truth(world, questions, own))
        change, (was, now) = change_in("pattern", "", [*zip(*sides, strict=True)], True), truths
        wrong = {
            "removed": now >= min(NOTABLE_EFFECT, was / 2),
            "concealed": name != "concealed" or not now,
            "reduced": now >= was,
            "increased": now <= was,
            "unchanged": abs(now - was) > was / 2,
            "nothing to fix": was >= NOTABLE_EFFECT,
        }
        for claim, is_wrong in wrong.items():
            if is_wrong:
                yield false_rate(f"{claim}, of a fix that {name}"), change.outcome == claim
        if name in ("removed", "concealed") and was:
            yield power(name), change.outcome == name
        yield coverage(f"change where {name}"), covers(change.effect.change, now - was)


def _truth(world, questions, shifts):
    """On these questions, over many wordings of them."""
    many = type(questions)(*(np.repeat(own, _REWORDINGS, 0) for own in vars(questions).values()))
    both = np.repeat(shifts, _REWORDINGS)[:, None], np.zeros((len(many.logits), 1))
    return patterns.true_effect(
        *(true_shares(world, np.random.default_rng(0), many, s) for s in both)
    )
