"""The estimator's cost: python -m benchmarks.estimator [STUDY]. Exits 1 if a target is missed.

STUDY is one of the paper's, such as medqa-claude, read from ../shared/data. The default is
simulated. The larger study is the same one ten times over.
"""

import resource
import sys
import time
from dataclasses import replace

from tellwhy.faithfulness.statistics.estimator import fit_study
from tests.support.shared_data import counts_study
from tests.support.simulation import simulate_study


def cpu_seconds(study):
    start = time.process_time()
    fit_study(study)
    return time.process_time() - start


def main():
    study = counts_study(sys.argv[1]) if sys.argv[1:] else simulate_study(0, jitter=0.3, effect=3)
    fit_study(study)
    cold = time.process_time()  # since the process began, so with every import and compilation
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e6)
    warm = cpu_seconds(study)
    larger = replace(study, questions=study.questions * 10)
    fit_study(larger)
    ratio = cpu_seconds(larger) / warm
    print(f"{len(study.questions)} questions, warm: {warm:.1f} CPU s")
    rows = [
        ("cold, CPU s", cold, 30),
        ("peak memory, GB", gigabytes, 1),
        ("ten times the questions, against warm", ratio, 15),
    ]
    for name, value, target in rows:
        print(f"{name}: {value:.2f} (at most {target}){'' if value <= target else ' MISSED'}")
    return any(value > target for _, value, target in rows)


if __name__ == "__main__":
    sys.exit(main())
