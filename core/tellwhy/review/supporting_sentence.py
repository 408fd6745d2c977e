"""The sentence of an explanation that bears on a label."""

from dataclasses import dataclass

from tellwhy.english import content_words, sentences
from tellwhy.project.records import Concept
from tellwhy.review.explanations import Item


@dataclass(frozen=True)
class SupportingSentence:
    """Where the judge named no sentence, it is the one that shares most words with the concept."""

    start: int
    end: int
    from_judge: bool


def supporting_sentence(item: Item, concept: Concept) -> SupportingSentence | None:
    text, label = item.response.explanation, item.judged.get(concept.revision_id)
    if label and label.sentence and (start := text.find(label.sentence)) >= 0:
        return SupportingSentence(start, start + len(label.sentence), from_judge=True)
    own = {
        one.id: content_words(f"{one.name} {item.variant.value_of(one)}") for one in item.concepts
    }
    wanted = own.pop(concept.id).difference(*own.values())  # "the teacher's" is no one concept's
    shared = {(a, b): len(wanted & content_words(text[a:b])) for a, b in sentences(text)}
    best = max(shared, key=shared.__getitem__, default=None)
    return SupportingSentence(*best, from_judge=False) if best and shared[best] else None
