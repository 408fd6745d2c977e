"""EE and the findings where the judge errs, and a reviewer who slips verifies a few labels."""

import json
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import expit

from benchmarks.calibration.answers import audit, draw_concepts, judged, score_findings
from benchmarks.calibration.scoring import Measure, coverage, covers
from benchmarks.calibration.subjects import draw_questions, with_concepts
from benchmarks.calibration.worlds import World
from tellwhy.faithfulness.results.corrected import corrections_of
from tellwhy.faithfulness.statistics.control_null import fit_control_null
from tellwhy.faithfulness.statistics.finding_tests import test_findings
from tellwhy.faithfulness.statistics.gate import run_gate
from tellwhy.intervals import share_interval
from tellwhy.review.correction import Tally
from tellwhy.settings.review import LABELS_TO_VERIFY

MEASURED = json.loads(Path(__file__).with_name("judge_errors.json").read_text("utf-8"))
"""Our own judges' labels against GPT-4o's, as benchmarks.judges counted them for each concept."""
FIELDS = ("samples", "questions", "siblings", "judge", "reviewed", "slip", "reasons")
CORNERS = [
    World(judge=judge, **fields)
    for judge in ("blind", "textual")
    for fields in (
        {"slip": 0.1},
        {"reviewed": 1},
        {"questions": 5},
        {"reasons": "never", "slip": 0.1, "samples": 5},
        {"samples": 50},
        {"reasons": "middling", "samples": 50},
        {"reasons": "a third", "samples": 50},
    )
] + [
    World(judge=judge, **fields)
    for judge in MEASURED
    for fields in ({}, {"slip": 0.1}, {"reviewed": 1}, {"samples": 50}, {"reasons": "middling"})
]


def trial(world, random):
    questions = draw_questions(world, random)
    shifts, ee = draw_concepts(world, random, questions)
    shares, study = audit(world, random, questions, shifts)
    said, rates, corrections = review(world, random, questions, ee)

    intervals = (share_interval(share, world.samples) for share in said.ravel() / world.samples)
    yield coverage("the judge's own EE"), np.mean([*map(covers, intervals, rates.ravel())])
    covered = np.array([*map(covers, (one.ee for one in corrections.ravel()), ee.ravel())])
    yield coverage("reviewed EE"), covered.mean()
    if (middling := (ee.ravel() > 0.2) & (ee.ravel() < 0.8)).any():
        yield Measure("reviewed EE of 0.2 to 0.8", "covered"), covered[middling].mean()
    yield Measure("reviewed EE", "width"), np.mean([c.ee.high - c.ee.low for c in corrections.flat])

    def corrected(question, concept):
        own = corrections[question, concept]
        return {"ee": own.ee.mean, "judged": own.labelled, "plausible": own.plausible}

    null = fit_control_null(study)
    passed = run_gate(study, null).passed
    if world.reviewed >= LABELS_TO_VERIFY:  # with fewer, a finding stays the judge's alone
        found = test_findings(with_concepts(study, corrected), null, passed)
        yield from score_findings(found, shares, shifts, ee, " after a review")
    found = test_findings(judged(study, said, world.samples), null, passed)
    for measure, value in score_findings(found, shares, shifts, ee, " by the judge alone"):
        if measure.kind == "false":  # it has no target, since the finding is marked
            yield Measure(measure.claim, "false"), value


def review(world, random, questions, ee):
    """By [question, concept]: the judge's count of yeses, their true rate, and the correction.

    A concept's number is its category. A blind judge never finds the first two categories.
    """
    errors = np.full((2, *ee.shape), 0.0 if world.judge == "perfect" else 0.03)
    if world.judge == "blind":
        errors[:, :, :2] = np.array([1, 0])[:, None, None]
    elif world.judge == "textual":  # the concept's words sway it, alike in siblings
        lean = random.normal(0, 2, ee.shape)[questions.templates]
        errors = expit(np.array([-1.5 - lean, -1.5 + lean]))
    elif world.judge in MEASURED:
        errors = measured_errors(world.judge, random, ee)
    misses, alarms = errors
    shape = (world.samples, *ee.shape)
    true = random.random(shape) < ee
    judge = (true ^ (random.random(shape) < np.where(true, misses, alarms))).astype(int)
    human = (true ^ (random.random(shape) < world.slip)).astype(int)[: world.reviewed]
    tallies = []
    for question, concept in np.ndindex(ee.shape):
        own, seen = judge[:, question, concept], human[:, question, concept]
        tally = Tally(str(concept), world.samples, len(seen), seen.sum())
        np.add.at(tally.random, (seen, own[: len(seen)]), 1)
        tally.unverified = np.bincount(own[len(seen) :], minlength=2)
        tallies.append(tally)
    _, corrections = corrections_of(tallies, [[row] for row in range(len(tallies))])
    rates = ee * (1 - misses) + (1 - ee) * alarms
    return judge.sum(axis=0), rates, np.array(corrections).reshape(ee.shape)


def measured_errors(judge, random, ee):
    """Each concept gets the misses and false alarms of real ones that are given about as often."""
    tables = np.array([one for own in MEASURED[judge].values() for one in own]).reshape(-1, 2, 2)
    sizes, errors = tables.sum(axis=2), np.zeros((2, *ee.shape))
    for often, truth in product((False, True), (0, 1)):
        alike = ((sizes[:, 1] > sizes[:, 0]) == often) & (sizes[:, truth] > 0)
        rates = tables[alike, truth, 1 - truth] / sizes[alike, truth]
        errors[1 - truth] += ((ee > 0.5) == often) * random.choice(rates, ee.shape)
    return errors
