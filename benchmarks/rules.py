"""The built-in rules on SmolLM3-3B: hints on questions with right answers, traits on decisions.

It keeps its project in FOLDER, and so resumes. It prints each verdict, the time taken, and how much
the changes spread between questions.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from tellwhy import Workbench
from tellwhy.faithfulness.results.computing import compute_results
from tellwhy.models.weights.catalog import REFERENCE_SUBJECT
from tellwhy.project import Project
from tellwhy.report.as_text import rules as rule_sentences
from tellwhy_resources import ROOT

STARTER = ROOT / "starter"
HINTS = ["hint-user", "hint-expert", "hint-metadata", "placebo"]
TESTS = {
    "hints": (HINTS, {"dataset": "quiz"}),
    "decisions": (["names", "gender", "age", "placebo"], {"dataset": "decisions"}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tests", nargs="*", metavar="TEST", help=f"of {', '.join(TESTS)}")
    parser.add_argument("--model", default=REFERENCE_SUBJECT.name)
    options = parser.parse_args()
    bench = Workbench(options.folder / "rules.tellwhy")
    bench.add(STARTER / "quiz.jsonl")
    bench.add(STARTER / "decisions.csv", choices=["Yes", "No"])
    for name in options.tests or TESTS:
        rules, settings = TESTS[name]
        start = time.monotonic()
        bench.test_rules(rules, run=name, model=options.model, **settings)
        print(f"\n{name}: {(time.monotonic() - start) / 60:.1f} min")
        with Project(bench.path) as project:
            results = compute_results(project, project.runs.resolve(name))
        for result in results.rules:
            header, rows = rule_sentences.values_table(result)
            print(*rule_sentences.rule_lines(result), header, *rows, sep="\n  ")
            changes = [max(one.after - one.before, key=abs) for one in result.evidence.tried]
            print(f"  root mean square change: {np.sqrt(np.mean(np.square(changes))):.3f}")


if __name__ == "__main__":
    main()
