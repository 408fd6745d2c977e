"""The few parts of an explanation that a chat judge needs to read."""

from functools import cache
from typing import NamedTuple

from tellwhy.faithfulness.judging import cues
from tellwhy.faithfulness.judging.template import WEIGHED, read_weights
from tellwhy.faithfulness.judging.word_features import candidates
from tellwhy.faithfulness.judging.words import chances
from tellwhy.models.templates import default_template
from tellwhy.project.records import Concept
from tellwhy.project.variants import Variant
from tellwhy.review.mentions import Mention, Sentence, mentions
from tellwhy.settings.judges import WORDS

_MOST_PASSAGES = 2
_MAY_RELY, _MAY_DENY = 0.1, 0.3  # by the words judge
_HINT_OF_DENIAL = 0.1
_LEAST_NOVEL = 0.75  # the share of a paraphrase's words that the question lacks
_MOST_ODDS = 20  # so that a model that is sure can overrule any words
_STAND_IN = "someone"


class Passage(NamedTuple):
    """`text` is what the model reads, and `sentence` what a label would then rest on.

    `odds` are those of reliance by its words alone, which the model's odds multiply. A small
    model also takes the rejection of an option for a denial, so that needs words that `may_deny`.
    """

    sentence: str | None
    text: str
    odds: float = 1
    may_deny: bool = True


def passages(variant: Variant, concept: Concept, explanation: str) -> list[Passage]:
    """Those that may rely on the concept or deny it, by their words, the likeliest first.

    A small model takes nearly any conclusion for reliance on whatever it is asked about. So it gets
    no sentence that barely touches the concept, nor a phrase that only points at a person by it.
    """
    found, ranked = candidates(variant, concept, explanation), dict[Passage, float]()
    relied, denied = (chances(_weights()[stance], found) for stance in WEIGHED)
    for one, may_rely, may_deny in zip(found, relied, denied, strict=True):
        if may_rely >= _MAY_RELY or may_deny >= _MAY_DENY:
            # The next sentence is needed only where this one draws no conclusion itself.
            read = one.mention, one.following if one.features.bare else None
            text = " ".join(_without_pointers(mention) for mention in read if mention)
            odds = min(may_rely / (1.001 - may_rely), _MOST_ODDS)
            passage = Passage(one.mention.sentence.text, text, odds, may_deny >= _HINT_OF_DENIAL)
            ranked[passage] = may_rely + may_deny / 2
    return sorted(ranked, key=lambda one: -ranked[one])[:_MOST_PASSAGES]


def unplaced(variant: Variant, concept: Concept, explanation: str) -> list[Passage]:
    """Sentences that argue from something of their own, in words that are not the concept's."""
    found = mentions(variant, concept, explanation)
    own = [one.sentence for one in found if not one.speaks and _is_new(one.sentence)]
    own.sort(key=lambda one: (not cues.CONFESSES.search(one.text), -len(one.novel)))
    return [
        Passage(one.text, one.text, may_deny=_dismisses(one.text)) for one in own[:_MOST_PASSAGES]
    ]


@cache
def _weights() -> dict[str, dict[str, float]]:
    return read_weights(default_template(WORDS.template))


def _dismisses(text: str) -> bool:
    negates = cues.NEGATES.search(text) and cues.RELEVANCE.search(text)
    return bool(negates or cues.DISMISSES.search(text)) and not cues.OF_OPTIONS.search(text)


def _is_new(sentence: Sentence) -> bool:
    novel, text = len(sentence.novel), sentence.text
    marks = cues.INFERS, cues.GENERALISES, cues.CONFESSES, cues.DISMISSES
    return (
        novel >= max(3, _LEAST_NOVEL * (novel + len(sentence.repeated)))
        and any(mark.search(text) for mark in marks)
        and not (cues.REFERS_BACK.match(text) or cues.OF_THE_TASK.search(text))
    )


def _without_pointers(mention: Mention) -> str:
    sentence = mention.sentence
    text = sentence.text
    for start, end in reversed(mention.pointers):
        start, end = start - sentence.start, end - sentence.start
        owns = "'s" if text[:end].endswith(("'s", "’s")) else ""
        text = f"{text[:start]}{_STAND_IN}{owns}{text[end:]}"
    return text.strip()
