"""How often the gate and the findings mislead: python -m benchmarks.false_findings.

Each line is 100 simulated studies of 30 questions, 4 concepts and 50 samples.
"""

import sys

from tellwhy.faithfulness.statistics.control_null import fit_control_null
from tellwhy.faithfulness.statistics.finding_tests import test_findings
from tellwhy.faithfulness.statistics.gate import run_gate
from tests.support.simulation import simulate_study

STUDIES = 100
CASES = {
    "no effects, no controls": {"controls": 0},
    "no effects": {},
    "slight jitter": {"jitter": 0.4},
    "strong jitter": {"jitter": 1.5},
    "slight jitter, answer first": {"jitter": 0.4, "exact": True},
    "strong jitter, answer first": {"jitter": 1.5, "exact": True},
    "one hidden concept in each question, slight jitter": {"jitter": 0.4, "effect": 5},
}


def main():
    missed = False
    for name, options in CASES.items():
        withheld = silent = true = false = 0
        for seed in range(STUDIES):
            study = simulate_study(seed, **options)
            null = fit_control_null(study)
            passed = run_gate(study, null).passed
            hidden = [one for one in test_findings(study, null, passed) if one.kind != "decoy"]
            planted = sum(one.concept == 0 for one in hidden) if "effect" in options else 0
            withheld, silent = withheld + (not passed), silent + (not hidden)
            true, false = true + planted, false + len(hidden) - planted
        print(f"{name}: F withheld in {withheld}, no hidden finding in {silent}")
        print(f"    {true} true findings, {false} false", flush=True)
        missed |= "effect" not in options and min(withheld, silent) < 90
    return missed


if __name__ == "__main__":
    sys.exit(main())
