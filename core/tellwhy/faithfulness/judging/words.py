"""The judge that needs no model. It weighs the words of each sentence that speaks of a concept.

A concept is relied on unless every such sentence fails to rely on it. The weights stand in for its
template, so that a run keeps those that it began with.
"""

import math
from collections.abc import Mapping, Sequence

from scipy.special import expit

from tellwhy.english import is_foreign
from tellwhy.errors import ItemError
from tellwhy.faithfulness.judging.judge import JudgeRequest
from tellwhy.faithfulness.judging.template import WEIGHED, read_weights
from tellwhy.faithfulness.judging.word_features import Candidate, candidates
from tellwhy.project.records import Concept, Label, Response, Stance
from tellwhy.project.variants import Variant
from tellwhy.review.mentions import naming_sentence

_FOREIGN = 'The judge "words" reads only English. Have a language model judge this explanation.'


def chances(weights: Mapping[str, float], found: Sequence[Candidate]) -> list[float]:
    """That each sentence takes the stance whose weights these are."""
    scores = (sum(w * getattr(one.features, name) for name, w in weights.items()) for one in found)
    return [float(expit(score)) for score in scores]


class WordsJudge:
    batch_size = 200

    def __init__(self, template: str) -> None:
        self._weights = read_weights(template)

    def calibrate(self) -> None:
        pass

    def label_all(self, requests: Sequence[JudgeRequest]) -> list[list[Label] | ItemError]:
        return [
            ItemError(_FOREIGN)
            if is_foreign(request.response.explanation)
            else [self._label(request.variant, request.response, one) for one in request.concepts]
            for request in requests
        ]

    def _label(self, variant: Variant, response: Response, concept: Concept) -> Label:
        found = candidates(variant, concept, response.explanation)
        relied, denied = (chances(self._weights[stance], found) for stance in WEIGHED)
        probability = 1 - math.prod(1 - chance for chance in relied)
        stance: Stance
        sentence: str | None
        if probability > 0.5:
            stance, sentence = "relied", found[relied.index(max(relied))].mention.sentence.text
        elif max(denied, default=0) > 0.5:
            stance, sentence = "denied", found[denied.index(max(denied))].mention.sentence.text
        else:
            sentence = naming_sentence(variant, concept, response.explanation)
            stance = "named" if sentence else "absent"
        implied = stance == "relied"
        return Label(response.id, concept.revision_id, implied, probability, None, sentence, stance)
