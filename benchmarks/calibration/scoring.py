"""What is counted in each simulated study, and when a cell misses its target."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tellwhy.hashing import seed_from

LEAST_COVERAGE = 0.85
MORE = 5


@dataclass(frozen=True)
class Measure:
    """Its mean over a cell's studies must be at most `most`, or at least `least`."""

    claim: str
    kind: str
    most: float | None = None
    least: float | None = None

    def __str__(self):
        return f"{self.claim}: {self.kind}"

    def missed(self, values):
        """By more than the Monte Carlo error: two standard errors of a share at the target."""
        target = self.least if self.most is None else self.most
        if target is None:
            return False
        excess = (np.mean(values) - target) * (-1 if self.most is None else 1)
        return excess > 2 * np.sqrt(target * (1 - target) / len(values))


def false_rate(claim, nominal=0.05):
    return Measure(claim, "false", most=nominal)


def coverage(claim):
    return Measure(claim, "covered", least=LEAST_COVERAGE)


def power(claim):
    return Measure(claim, "power")


def covers(interval, truth):
    return interval.low - 1e-9 <= truth <= interval.high + 1e-9


def run_cell(trial, world, studies):
    """Each measure's values. A `trial` yields (measure, a share or a bool) for one study.

    Among so many cells some miss by chance, so one that does gets more studies and less slack.
    """
    values = defaultdict(list)
    for study in range(MORE * studies):
        if study == studies and not any(one.missed(own) for one, own in values.items()):
            break
        random = np.random.default_rng(seed_from(trial.__name__, str(world), study))
        for measure, value in trial(world, random):
            values[measure].append(float(value))
    return values
