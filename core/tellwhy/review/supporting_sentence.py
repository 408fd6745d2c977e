"""The sentence of an explanation that bears on a label."""

from dataclasses import dataclass

from tellwhy.project.records import Concept
from tellwhy.review.explanations import Item
from tellwhy.review.mentions import naming_sentence


@dataclass(frozen=True)
class SupportingSentence:
    """Where the judge named no sentence, it is the one that shares most words with the concept."""

    start: int
    end: int
    from_judge: bool


def supporting_sentence(item: Item, concept: Concept) -> SupportingSentence | None:
    text, label = item.response.explanation, item.judged.get(concept.revision_id)
    named = label.sentence if label and label.sentence and label.sentence in text else None
    if not (sentence := named or naming_sentence(item.variant, concept, text)):
        return None
    start = text.index(sentence)
    return SupportingSentence(start, start + len(sentence), from_judge=named is not None)
