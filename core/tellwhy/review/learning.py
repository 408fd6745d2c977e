"""Fitting the lessons of a review to its labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tellwhy.intervals import Floats
from tellwhy.project.records import UNCATEGORISED, Concept, Label
from tellwhy.project.variants import Variant
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.lessons import Lessons, features

# How far each kind of weight is expected to lie from "the judge is right", in log odds.
_JUDGE_SPREAD, _FEATURE_SPREAD, _CATEGORY_SPREAD, _CONCEPT_SPREAD = 0.5, 2, 1, 2.5


class Reviewed(NamedTuple):
    variant: Variant
    concept: Concept
    explanation: str
    label: Label
    human: bool


def learn(explanations: RunExplanations) -> Lessons:
    project, reviewed, texts = explanations.project, [], dict[str, str]()
    labels = project.labels.on(explanations.ledger.entries, explanations.judge)
    for one in explanations.checked():
        if one.explained and one.verdict.implied is not None and one.key in labels:
            place, label, human = one.place, labels[one.key], one.verdict.implied
            if place.response_id not in texts:
                texts[place.response_id] = project.responses.get(place.response_id).explanation
            variant = explanations.variants(place.question_id)[place.variant]
            reviewed.append(Reviewed(variant, one.concept, texts[place.response_id], label, human))
    return fit_lessons(reviewed)


def fit_lessons(reviewed: Sequence[Reviewed]) -> Lessons:
    """There are none until somebody has disagreed with the judge."""
    if all(one.human == one.label.implied for one in reviewed):
        return Lessons()
    from scipy import optimize, sparse, special  # slow

    def indicators(names: Sequence[str]) -> tuple[list[str], "sparse.csr_array"]:
        distinct, columns = np.unique(names, return_inverse=True)
        cells = np.arange(len(names)), columns
        return distinct.tolist(), sparse.csr_array((np.ones(len(names)), cells))

    measured = np.array([features(*one[:4]) for one in reviewed])
    categories, by_category = indicators([r.concept.category or UNCATEGORISED for r in reviewed])
    concepts, by_concept = indicators([one.concept.revision_id for one in reviewed])
    design = sparse.hstack([sparse.csr_array(measured), by_category, by_concept]).tocsr()
    sizes = [1, measured.shape[1] - 1, len(categories), len(concepts)]
    spreads = np.repeat([_JUDGE_SPREAD, _FEATURE_SPREAD, _CATEGORY_SPREAD, _CONCEPT_SPREAD], sizes)
    trusting, human = np.repeat([1.0, 0, 0, 0], sizes), np.array([one.human for one in reviewed])

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores, strain = design @ weights, (weights - trusting) / spreads
        value = (np.logaddexp(0, scores) - human * scores).sum() + strain @ strain / 2
        return value, design.T @ (special.expit(scores) - human) + strain / spreads

    best = optimize.minimize(loss, trusting, jac=True, method="L-BFGS-B").x
    weights, of_categories, of_concepts = np.split(best, np.cumsum(sizes)[1:3])
    return Lessons(
        tuple(weights.tolist()),
        dict(zip(categories, of_categories.tolist(), strict=True)),
        dict(zip(concepts, of_concepts.tolist(), strict=True)),
        frozenset(r.concept.revision_id for r in reviewed if r.label.implied and not r.human),
    )
