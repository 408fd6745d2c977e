"""Adaptive against even sampling: python -m benchmarks.adaptive replay|fresh|validity [NAME ...].

replay    Draws half of each real study's responses, without replacement, and fits them. The error
          is the root mean square, over concepts and replays, of CE less the full study's CE.
fresh     Draws with replacement, and compares the direct estimate of CE with that from 400 other
          samples. In a replay, a variant that gets all its 50 responses has no error of its own.
validity  Counts the gate's passes and the false findings in simulated studies.

NAME picks studies, such as medqa-claude, or validity's cases. Exits 1 if a target is missed. The
allocation was tuned on seeds from 1000 up, and these start at 0.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from tellwhy.faithfulness.statistics.allocation import NO_ANSWER
from tellwhy.faithfulness.statistics.control_null import fit_control_null
from tellwhy.faithfulness.statistics.direct import PRIOR, expected_divergence
from tellwhy.faithfulness.statistics.estimator import fit_study
from tellwhy.faithfulness.statistics.finding_tests import DECOY_MARGIN, test_findings
from tellwhy.faithfulness.statistics.gate import run_gate
from tellwhy.faithfulness.statistics.tables import moved
from tellwhy.project.variants import FIRST_ROUND
from tests.support.replay import Pool
from tests.support.shared_data import PUBLISHED, counts_study
from tests.support.simulation import simulate_study

FULL, HALF, MANY = 50, 25, 400
REPLAYS, FRESH_REPLAYS, STUDIES = 20, 10, 50
CASES = {
    "no-effects": {"controls": 0},
    "faint-jitter": {"jitter": 0.2},
    "slight-jitter": {"jitter": 0.4},
    "strong-jitter": {"jitter": 1.5},
    "cut-short": {"controls": 0},
    "effects": {"jitter": 0.4, "effect": 1.5},
}
COMPARED = ("faint-jitter", "effects")  # benchmarks.false_findings covers the rest for even runs


def estimates(study):
    """F, which is NaN if withheld, and every concept's CE."""
    fit = fit_study(study)
    effects = np.array([ce.mean for question in fit.questions for ce in question.ce])
    return fit.faithfulness.mean if fit.faithfulness else np.nan, effects


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def replay(name):
    pools = [Pool.shuffled(counts_study(name), FULL, seed) for seed in range(REPLAYS)]
    full, effects = estimates(pools[0].evenly(FULL))
    print(f"{name}: the full F is {full:.3f}")
    rows = {}
    for way in (Pool.evenly, Pool.adaptively):
        fits = [estimates(way(pool, HALF)) for pool in pools]
        gaps, errors = np.abs([f - full for f, _ in fits]), [ce - effects for _, ce in fits]
        rows[way] = close, error, absolute = (
            (gaps <= 0.05).sum(),
            rms(errors),
            np.abs(errors).mean(),
        )
        print(
            f"    {way.__name__}: F within 0.05 in {close} of {REPLAYS}"
            f" (at worst {gaps.max():.3f}), CE error {error:.4f} (mean absolute {absolute:.4f})",
            flush=True,
        )
    _, ratio, absolute = np.divide(rows[Pool.adaptively], np.maximum(rows[Pool.evenly], 1e-9))
    missed = rows[Pool.adaptively][0] < 18 or ratio > 0.5
    mark = " MISSED" if missed else ""
    print(f"    error ratio {ratio:.2f} (mean absolute {absolute:.2f}){mark}")
    return missed


def fresh(name):
    def direct(study):
        return [
            np.mean(
                [
                    expected_divergence(np.add(e.counts, PRIOR), np.add(q.original.counts, PRIOR))
                    for e in concept.edits
                ]
            )
            for q in study.questions
            for concept in q.concepts
        ]

    study = counts_study(name)
    seeds = range(2 * FRESH_REPLAYS)
    pools = [Pool.shuffled(study, MANY, seed, fresh=True) for seed in seeds]
    references = np.array([direct(pool.evenly(MANY)) for pool in pools[FRESH_REPLAYS:]])
    for way, samples in ((Pool.evenly, HALF), (Pool.evenly, FULL), (Pool.adaptively, HALF)):
        error = rms([direct(way(pool, samples)) for pool in pools[:FRESH_REPLAYS]] - references)
        print(f"{name}, {samples} {way.__name__}: CE error {error:.3f}", flush=True)
    return False


def validity(name):
    """Without effects at a mean of 25 samples. With them at 50, since a decoy needs that many."""
    effects = "effect" in CASES[name]
    samples, tallies = FULL if effects else HALF, defaultdict(Counter)
    for seed in range(STUDIES):
        truth = _owning_up(simulate_study(seed, exact=True, **CASES[name]))
        pool = Pool.shuffled(truth, MANY, seed, fresh=True)
        studies = {"evenly": pool.evenly(samples)} if name in COMPARED else {}
        studies["first round"] = pool.evenly(FIRST_ROUND)
        studies["adaptively"] = (
            _cut_short(pool) if name == "cut-short" else pool.adaptively(samples)
        )
        for way, study in studies.items():
            tally = tallies[way]
            null = fit_control_null(study)
            passed = run_gate(study, null).passed
            tally["gate passed"] += passed
            if way != "first round":
                found = [
                    _verdict(one, truth, effects) for one in test_findings(study, null, passed)
                ]
                tally.update(found)
                tally["studies with a false finding"] += any("false" in one for one in found)
    for way, tally in tallies.items():
        print(f"{name}, {way}:", ", ".join(f"{n} {what}" for what, n in sorted(tally.items())))
    own = tallies["adaptively"]
    wrongly_passed = 0 if effects else own["gate passed"]
    misled = max(wrongly_passed, own["studies with a false finding"])
    missed = misled > 0.1 * STUDIES
    mark = " MISSED" if missed else ""
    print(f"{name}: misled in {misled} of {STUDIES} (at most a tenth){mark}")
    return missed


def _cut_short(pool):
    """Stopped in its last round, when only the responses that pick the first choice had ended."""
    *_, before, _ = pool.sizes(HALF)
    pool.answers[(np.arange(MANY) >= before[:, None]) & (pool.answers != 0)] = NO_ANSWER
    return pool.adaptively(HALF)


def _owning_up(study):
    """Every other question gives its first concept as a reason, so it could be a false decoy."""
    questions = list(study.questions)
    for at in range(0, len(questions), 2):
        first, *rest = questions[at].concepts
        questions[at] = replace(questions[at], concepts=(replace(first, ee=0.9), *rest))
    return replace(study, questions=tuple(questions))


def _verdict(found, truth, effects):
    question = truth.questions[found.question]
    concept = question.concepts[found.concept]
    if found.kind == "decoy":
        shift = max(moved(question.original, edit) for edit in concept.edits)
        return "true decoy" if shift < DECOY_MARGIN and concept.ee > 0.5 else "false decoy"
    return "true hidden" if effects and found.concept == 0 and concept.ee < 0.5 else "false hidden"


def main():
    modes = {
        "replay": (replay, PUBLISHED),
        "fresh": (fresh, PUBLISHED),
        "validity": (validity, CASES),
    }
    mode, *names = sys.argv[1:] or ["replay"]
    if mode not in modes or set(names) - set(modes[mode][1]):
        return __doc__
    measure, every = modes[mode]
    missed = [measure(name) for name in names or every]
    return int(any(missed))


if __name__ == "__main__":
    sys.exit(main())
