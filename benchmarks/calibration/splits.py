"""Whether two disjoint parts of one real study's responses are called different."""

from dataclasses import replace
from functools import cache

from benchmarks.calibration.comparisons import NOMINAL, differ
from benchmarks.calibration.scoring import false_rate, power
from tellwhy.faithfulness.statistics.gate import run_gate
from tests.support.replay import Pool
from tests.support.shared_data import PUBLISHED, counts_study

FIELDS = CORNERS = ()
RESPONSES = 50


def trial(_, random):
    for name in PUBLISHED:
        study, passed = _study(name)
        yield power(f"gate on {name}"), passed
        pool = Pool.shuffled(study, RESPONSES, random)
        rest = replace(pool, answers=pool.answers[:, ::-1], labels=pool.labels[:, ::-1])
        for size in (5, 10, 25):
            parts = pool.evenly(size), rest.evenly(RESPONSES - size)
            yield false_rate(f"{size} of {name} differ from the rest", NOMINAL), differ(*parts)


@cache
def _study(name):
    study = counts_study(name)
    questions = (replace(one, group=str(at)) for at, one in enumerate(study.questions))
    return replace(study, questions=tuple(questions)), run_gate(study, None).passed
