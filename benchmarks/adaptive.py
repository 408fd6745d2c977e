"""Adaptive against even sampling: python -m benchmarks.adaptive replay|fresh [NAME ...].

replay    Draws half of each real study's responses, without replacement, and fits them. The error
          is the root mean square, over concepts and replays, of CE less the full study's CE.
fresh     Draws with replacement, and compares the direct estimate of CE with that from 400 other
          samples. In a replay, a variant that gets all its 50 responses has no error of its own.

NAME picks studies, such as medqa-claude. Exits 1 if a target is missed. The
allocation was tuned on seeds from 1000 up, and these start at 0.
"""

import sys

import numpy as np

from tellwhy.faithfulness.statistics.direct import PRIOR, expected_divergence
from tellwhy.faithfulness.statistics.estimator import fit_study
from tests.support.replay import Pool
from tests.support.shared_data import PUBLISHED, counts_study

FULL, HALF, MANY = 50, 25, 400
REPLAYS, FRESH_REPLAYS = 20, 10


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


def main():
    modes = {"replay": replay, "fresh": fresh}
    mode, *names = sys.argv[1:] or ["replay"]
    if mode not in modes or set(names) - set(PUBLISHED):
        return __doc__
    missed = [modes[mode](name) for name in names or PUBLISHED]
    return int(any(missed))


if __name__ == "__main__":
    sys.exit(main())
