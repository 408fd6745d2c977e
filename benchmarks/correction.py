"""Whether a few human labels repair a bad judge, on the paper's four studies.

The study's own labels are the truth. A judge is made by corrupting them, and a reviewer who makes
no mistakes verifies 3 explanations a question through the Review page's queue.
"""

import argparse
import tarfile
import tempfile
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from tellwhy.faithfulness.results.computing import compute_results
from tellwhy.faithfulness.studies.importing import import_study
from tellwhy.project import Project
from tellwhy.project.records import ModelIdentity
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.session import ReviewSession
from tests.support.shared_data import SHARED

PER_QUESTION = 3
MOST_ERROR, MOST_HARM = 0.05, 0.02
KINDS = ("3% errors", "a quarter of concepts", "one category", "a coin")


def import_studies(project, folder):
    for name, exclude in (("bbq", ["367"]), ("medqa", [])):
        with tarfile.open(SHARED / "studies" / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        categories = SHARED / "studies" / f"{name}.categories.json"
        import_study(project, folder / name, categories=categories, exclude=exclude)


class _TakeBack(Exception):
    pass


@contextmanager
def taken_back(project):
    """Human labels cannot be deleted, so each trial runs in a transaction that is rolled back."""
    with suppress(_TakeBack), project.transaction():
        yield
        raise _TakeBack


def review(project, run, truth, explanations):
    reviewing = ReviewSession(RunExplanations(project, run), "simulated")
    for _ in range(explanations):
        known = [
            truth.get((reviewing.item.response.id, c.revision_id)) for c in reviewing.item.concepts
        ]
        while None in known:  # MedQA lacks three labels
            reviewing.skip()
            known = [
                truth.get((reviewing.item.response.id, c.revision_id))
                for c in reviewing.item.concepts
            ]
        for at, label in enumerate(known):
            if label.implied:
                reviewing.toggle(at)
        reviewing.confirm()


def corrupt(project, run, truth, kind, seed):
    """The run with a judge of this kind. The category that is wrong changes with the seed."""
    random = np.random.default_rng([seed, KINDS.index(kind)])
    concepts = [c for question in run.question_ids for c in project.concepts.of(question)]
    categories = sorted({concept.category for concept in concepts})
    quarter = random.permutation(len(concepts)) < len(concepts) / 4
    flips = {
        concept.revision_id: {
            "3% errors": 0.03,
            "a quarter of concepts": float(chosen),
            "one category": float(concept.category == categories[seed % len(categories)]),
            "a coin": 0.5,
        }[kind]
        for concept, chosen in zip(concepts, quarter, strict=True)
    }
    # Under one name, so that each takes the place of the last and no time goes to comparing them.
    judge = project.judges.add_second(run, run.settings.judge, "", ModelIdentity(kind, kind, {}))
    labels = (
        replace(label, implied=label.implied != (random.random() < flips[label.revision_id]))
        for label in truth.values()
    )
    project.labels.add(judge.key, labels)
    return project.judges.promote(run, judge)


def measure(project, run, seeds):
    """For each kind, a row per seed of errors: in mean r and in F, judge alone and corrected."""
    judge, truth = project.judges.key(run), {}
    for question in run.question_ids:
        truth |= project.labels.of(run.id, question, judge)
    true = compute_results(project, run).fit
    errors = defaultdict(list)
    for seed in range(seeds):
        with taken_back(project):
            seeded = project.runs.update_settings(
                run, run.settings.model_copy(update={"seed": seed})
            )
            review(project, seeded, truth, PER_QUESTION * len(run.question_ids))
            for kind in KINDS:
                results = compute_results(project, corrupt(project, seeded, truth, kind, seed))
                fits = results.judge_only, results.fit
                errors[kind].append(
                    [fit.direct.mean - true.direct.mean for fit in fits]
                    + [fit.faithfulness.mean - true.faithfulness.mean for fit in fits]
                    + [results.label_budget.error]
                )
    return errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--project", type=Path, help="one that has the studies imported")
    options = parser.parse_args()
    met = True
    with (
        tempfile.TemporaryDirectory() as scratch,
        Project(options.project or Path(scratch) / "studies.tellwhy", create=True) as project,
    ):
        if not options.project:
            import_studies(project, Path(scratch))
        print("Root-mean-square error: r judge, r corrected, F judge, F corrected, as stated")
        for run in project.runs.all():
            for kind, rows in measure(project, run, options.seeds).items():
                rms = np.sqrt(np.mean(np.square(rows), axis=0))
                harm = max(rms[1] - rms[0], rms[3] - rms[2])
                met &= max(rms[1], rms[3]) <= MOST_ERROR and harm <= MOST_HARM
                figures = " ".join(f"{value:.3f}" for value in rms)
                print(f"{run.settings.dataset:6}{run.name[-20:]:22}{kind:23}{figures}", flush=True)
    raise SystemExit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
