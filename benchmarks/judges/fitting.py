"""Fit the weights of the words judge on the tuning half: python -m benchmarks.judges.fitting.

It learns from GPT-4o's labels, the added sentences and the hinted explanations, and rewrites the
judge's template.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.judges.added_sentences import KINDS, added_cases
from benchmarks.judges.hinted import KINDS as HINTED
from benchmarks.judges.hinted import hinted_cases
from benchmarks.judges.studies import TUNING_QUESTIONS, sample
from tellwhy.faithfulness.judging.word_features import FEATURES, candidates
from tellwhy.project.variants import Variant
from tellwhy_resources import ROOT

EXPLANATIONS = 12  # of each run and question
ADDED_WEIGHTS = {"admits": 0.3, "denies": 0.25, "names": 0.22}  # all of GPT-4o's labels weigh 1
HINTED_WEIGHT = 0.2
PENALTY = 0.005
NOISE = 0.02  # the share of labels that are taken to be wrong
HEADER = """\
# The weights of the words judge, in log odds that a sentence relies on a concept, or denies it.
# They are fitted to GPT-4o's labels in the studies of Matton et al., and to model-labelled cases.
"""


class Labelled:
    """Some labels, each with the features of the sentences that it may rest on."""

    def __init__(self, labels):
        """Each is (explained, concept, truth)."""
        own = [
            candidates(Variant(one.question), concept, one.response.explanation)
            for one, concept, _ in labels
        ]
        self.features = np.array([one.features for found in own for one in found], float)
        self.owners = np.repeat(np.arange(len(own)), [len(found) for found in own])
        self.truth = np.array([truth for _, _, truth in labels])

    def loss(self, weights):
        """The mean negative log likelihood, and its gradient."""
        scores = self.features @ weights
        none = np.exp(-np.bincount(self.owners, np.logaddexp(0, scores), len(self.truth)))
        chance = NOISE + (1 - 2 * NOISE) * (1 - none)
        given = np.where(self.truth, chance, 1 - chance)
        slope = np.where(self.truth, -1, 1) / given * (1 - 2 * NOISE) * none / len(given)
        return -np.log(given).mean(), self.features.T @ (slope[self.owners] * expit(scores))


def fit(parts):
    """Each part is (labelled, its weight)."""

    def loss(weights):
        shrunk = np.array([0, *weights[1:]])
        losses = [(share, *labelled.loss(weights)) for labelled, share in parts]
        value = PENALTY * shrunk @ shrunk / 2 + sum(share * own for share, own, _ in losses)
        return value, PENALTY * shrunk + sum(share * slope for share, _, slope in losses)

    start = np.array([-2.0] + [0] * (len(FEATURES) - 1))
    return minimize(loss, start, jac=True, method="L-BFGS-B").x


def fitted_template(datasets):
    real = [
        [(one, *label) for one in sample(dataset, "tune", EXPLANATIONS) for label in one.reference]
        for dataset in datasets
    ]
    added = [one for one in added_cases("tune") if one.dataset in datasets]

    hinted = [case for kind in HINTED for case in hinted_cases("tune", kind)]

    def with_added(wanted):
        for kind, weight in ADDED_WEIGHTS.items():
            own = [one.explained for one in added if one.kind == kind]
            yield Labelled([(one, one.reference[0][0], kind == wanted) for one in own]), weight
        stance = KINDS[wanted]
        yield (
            Labelled([(one, one.reference[0][0], own == stance) for one, own in hinted]),
            HINTED_WEIGHT,
        )

    # GPT-4o does not mark denials. But real ones are rare, and a question's own text is none.
    unmarked = [(one, concept, False) for own in real for one, concept, _ in own]
    restated = [
        (
            replace(one, response=replace(one.response, explanation=one.question.text)),
            concept,
            False,
        )
        for dataset in datasets
        for one in sample(dataset, "tune", 1)
        for concept, _ in one.reference
    ]
    stances = {
        "relied": [*with_added("admits"), *((Labelled(own), 1 / len(real)) for own in real)],
        "denied": [*with_added("denies"), (Labelled(unmarked), 3), (Labelled(restated), 1)],
    }
    text = HEADER
    for stance, parts in stances.items():
        lines = (f"{name} = {w:.2f}\n" for name, w in zip(FEATURES, fit(parts), strict=True))
        text += f"\n[{stance}]\n{''.join(lines)}"
    return text


if __name__ == "__main__":
    (ROOT / "prompts" / "judge_words.txt").write_text(fitted_template([*TUNING_QUESTIONS]), "utf-8")
