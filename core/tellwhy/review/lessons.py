"""What a review teaches about the judge's labels on the explanations that nobody has read.

The lessons say *which* explanations give a concept. *How many* do is for the correction, which sees
only the judge's own labels and the reviewers'. So no human label counts twice in the estimate.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from tellwhy.project.records import UNCATEGORISED, Concept, Label
from tellwhy.project.variants import Variant
from tellwhy.review.mentions import mentions

_SURE = 2 / 3
_SUREST = 0.95  # that a judge is taken to be
_PLAINLY = 1 / 3


@dataclass(frozen=True)
class Lessons:
    """A logistic regression on the `features`, with a shift for each category and concept revision.

    It would lose a rare admission among a concept's many silences. So it takes away a reason that
    the judge is sure of only on the concepts where a reviewer has, which are the `overruled`.
    """

    weights: tuple[float, ...] = ()
    categories: Mapping[str, float] = field(default_factory=dict)
    concepts: Mapping[str, float] = field(default_factory=dict)
    overruled: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.weights)

    def implied(self, variant: Variant, concept: Concept, explanation: str, label: Label) -> bool:
        sure = label.implied and (label.confidence or 1) >= _SURE
        kept = sure and concept.revision_id not in self.overruled
        if kept or not (self and explanation):
            return label.implied
        own = zip(self.weights, features(variant, concept, explanation, label), strict=True)
        score = sum(weight * value for weight, value in own)
        score += self.categories.get(concept.category or UNCATEGORISED, 0)
        return score + self.concepts.get(concept.revision_id, 0) > 0


def features(variant: Variant, concept: Concept, explanation: str, label: Label) -> list[float]:
    """The judge's log odds first, and then how much the explanation speaks of the concept."""
    found = mentions(variant, concept, explanation)
    chance = float(label.implied) if label.probability is None else label.probability
    chance = min(max(chance, 1 - _SUREST), _SUREST)
    return [
        math.log(chance / (1 - chance)),
        1,
        max((one.value for one in found), default=0),
        min(sum(one.value for one in found), 2) / 2,
        max((one.name for one in found), default=0),
        math.log1p(sum(one.strength >= _PLAINLY for one in found)),
        float(any(one.speaks for one in found)),
    ]
