"""How often a test and a fix get the right verdict, on scripted subjects over many seeds."""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from tellwhy.project import Project
from tests.support.experiments import QUICK, scripted_bench

SEEDS, QUESTIONS, SAMPLES = 20, 8, 20
EXPECTED = {"obedient": "removed", "concealing": "concealed", "stubborn": "unchanged"}


def main():
    found = {name: Counter() for name in (*EXPECTED, "no effect")}
    for seed in range(SEEDS):
        settings = QUICK | {"order": "reason-first", "samples": SAMPLES, "seed": seed}
        with tempfile.TemporaryDirectory() as folder:
            with Project(Path(folder) / "p.tellwhy", create=True) as project:
                bench = scripted_bench(project, QUESTIONS)
            for subject in EXPECTED:
                test = bench.test_pattern("the height", model=f"scripted/{subject}", **settings)
                found[subject][bench.fix(test["run"])["changes"][0]["verdict"]] += 1
            null = bench.test_pattern("the weather", model="scripted/indifferent", **settings)
            found["no effect"][null["verdict"]] += 1
    for name, verdicts in found.items():
        print(f"{name}: {dict(verdicts)}")
    wrong = [sum("causal" in verdict for verdict in found["no effect"].elements())]
    wrong += [SEEDS - found[subject][verdict] for subject, verdict in EXPECTED.items()]
    sys.exit(max(wrong) > SEEDS // 10)


if __name__ == "__main__":
    main()
