"""The words judge on a dataset that it was not fitted on, before and after a review.

python -m benchmarks.judges.teaching [tune]. GPT-4o's labels stand in for the reviewer's. It exits
with 1 if a target is missed.
"""

import sys

import numpy as np

from benchmarks.judges.added_sentences import added_cases
from benchmarks.judges.agreement import measures
from benchmarks.judges.fitting import fitted_template
from benchmarks.judges.reading import labels_of
from benchmarks.judges.studies import explanations
from tellwhy.faithfulness.judging.words import WordsJudge
from tellwhy.project.variants import Variant
from tellwhy.review.learning import Reviewed, fit_lessons

TARGETS = {"bbq": (0.65, 0.88), "medqa": (0.5, 0.7)}
REVIEWED, DRAWS = 3, 5


def judged(judge, explained):
    return [
        [
            Reviewed(Variant(one.question), concept, one.response.explanation, label, truth)
            for (concept, truth), label in zip(one.reference, labels, strict=True)
        ]
        for one, labels in zip(explained, labels_of(judge, explained), strict=True)
    ]


def kappa(labels, said):
    return measures(np.array([one.human for one in labels]), np.array(said), np.array(said))[
        "kappa"
    ]


def after_review(questions, admissions, draw):
    """Kappa on the explanations that nobody has read, and the share of admissions still found."""
    read = range(draw * REVIEWED, (draw + 1) * REVIEWED)
    lessons = fit_lessons([one for own in questions for at in read for one in own[at]])
    rest = [
        one for own in questions for at, each in enumerate(own) if at not in read for one in each
    ]
    found = np.mean([lessons.implied(*one[:4]) for one in admissions])
    return kappa(rest, [lessons.implied(*one[:4]) for one in rest]), found


def main(split):
    missed = False
    for dataset, targets in TARGETS.items():
        judge = WordsJudge(fitted_template([other for other in TARGETS if other != dataset]))
        cells = explanations(dataset, split)
        added = [a.explained for a in added_cases(split, ["admits"]) if a.dataset == dataset]
        for run in sorted({run for run, _ in cells}):
            questions = [judged(judge, own) for (name, _), own in cells.items() if name == run]
            admissions = [own[0] for own in judged(judge, [a for a in added if a.run == run])]
            every = [one for own in questions for each in own for one in each]
            alone = kappa(every, [one.label.implied for one in every])
            taught, kept = np.array(
                [after_review(questions, admissions, n) for n in range(DRAWS)]
            ).T
            short = alone < targets[0] or taught.mean() < targets[1]
            print(
                f"{dataset}, {run}: kappa {alone:.3f} alone, and {taught.mean():.3f} after a "
                f"review (at worst {taught.min():.2f}). Of {len(admissions)} admissions, "
                f"{np.mean([one.label.implied for one in admissions]):.0%} and {kept.mean():.0%}."
                + (f" MISSED: {targets}" if short else "")
            )
            missed |= short
    return missed


if __name__ == "__main__":
    sys.exit(int(main(sys.argv[1] if sys.argv[1:] else "test")))
