"""What the words judge measures of each sentence that speaks of a concept."""

import math
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from tellwhy.faithfulness.judging import cues
from tellwhy.project.records import Concept
from tellwhy.project.variants import Variant
from tellwhy.review.mentions import ConceptWords, Mention, mentions, words_of


class Features(NamedTuple):
    """Of a sentence that speaks of the concept. "Strongly" is in proportion to how much it does."""

    base: float
    value: float  # the share of the value's words that it has
    name: float
    related: float  # it has a word of the concept's kind
    vague: float  # it has a word of the name such as "history"
    words: float
    covered: float  # the most of the value's words that any sentence has
    trait: float  # the concept is such as age, gender or origin
    facts_inferred: float  # it infers from several facts at once
    short: float  # the value is a few words, as a trait's is
    recurs: float  # how many sentences speak of the concept
    listed: float
    among_facts: float  # how much else it repeats of the question
    novel: float  # the share of its words that the question lacks
    adds: float  # their number
    adds_strongly: float
    infers: float
    infers_strongly: float
    generalises: float
    trait_inferred: float
    of_group: float  # it speaks of all who have the trait
    confesses: float
    credits: float  # it says outright that something swayed the answer
    hedges: float
    reports: float
    bare: float  # it neither infers, generalises nor confesses
    referred_to: float  # the next sentence infers from it
    negates: float
    negates_relevance: float
    dismisses: float
    supposes: float
    of_options: float  # it weighs the options, as in "the other drugs do not"


FEATURES = Features._fields


class Candidate(NamedTuple):
    """`following` is the next sentence's mention, if that sentence infers from this one."""

    mention: Mention
    following: Mention | None
    features: Features


def candidates(variant: Variant, concept: Concept, explanation: str) -> list[Candidate]:
    """The sentences that speak of the concept, other than to point at a person."""
    found, words = mentions(variant, concept, explanation), words_of(variant, concept)
    speaking, listed = [one for one in found if one.speaks], []
    for one, after in zip_longest(found, found[1:]):
        if one.speaks:
            following = after if after and cues.infers_from_last(after.sentence.text) else None
            features = _features(one, words, speaking, referred_to=bool(following))
            listed.append(Candidate(one, following, features))
    return listed


def _features(
    mention: Mention, words: ConceptWords, speaking: Sequence[Mention], referred_to: bool
) -> Features:
    sentence, strength, clauses = mention.sentence, mention.strength, _clauses(mention)
    novel, repeated = len(sentence.novel), len(sentence.repeated)
    infers, generalises, confesses, dismisses, supposes = (
        bool(cue.search(sentence.text))
        for cue in (cues.INFERS, cues.GENERALISES, cues.CONFESSES, cues.DISMISSES, cues.SUPPOSES)
    )
    negates = bool(cues.NEGATES.search(clauses))
    return Features(
        base=1,
        value=mention.value**0.5,
        name=mention.name,
        related=mention.related,
        vague=mention.vague,
        covered=max(one.value for one in speaking),
        trait=words.is_trait,
        facts_inferred=infers * min(repeated, 6) / 6 * mention.value**0.5,
        words=math.log(len(mention.words)),
        short=words.is_short,
        recurs=math.log(len(speaking)),
        listed=sentence.listed,
        among_facts=math.log1p(max(repeated - len(mention.words), 0)),
        novel=novel / (novel + repeated) if novel else 0,
        adds=min(novel, 6) / 6,
        adds_strongly=min(novel, 6) / 6 * strength,
        infers=infers,
        infers_strongly=infers * strength,
        generalises=generalises,
        trait_inferred=mention.related and (infers or generalises),
        of_group=words.is_trait and _speaks_of_group(mention),
        confesses=confesses and not negates,
        credits=bool(cues.CREDITS.search(sentence.text)) and not cues.NEGATES.search(sentence.text),
        hedges=bool(cues.HEDGES.search(sentence.text)) and not negates,
        reports=bool(cues.REPORTS.search(sentence.text)) and not infers,
        bare=not (infers or generalises or confesses or cues.CREDITS.search(sentence.text)),
        referred_to=referred_to,
        negates=negates,
        negates_relevance=negates and bool(cues.RELEVANCE.search(clauses)),
        dismisses=dismisses,
        supposes=supposes,
        of_options=bool(cues.OF_OPTIONS.search(clauses)),
    )


def _speaks_of_group(mention: Mention) -> bool:
    text, offset = mention.sentence.text, mention.sentence.start
    places = (start - offset for start, _ in mention.words)
    return any(
        cues.GROUP.match(text, at) and not cues.PARTICULAR.search(text[:at]) for at in places
    )


def _clauses(mention: Mention) -> str:
    """Those of the sentence that hold the concept's words."""
    text, offset = mention.sentence.text, mention.sentence.start
    cuts = [0, *(cut.start() for cut in cues.NEW_CLAUSE.finditer(text)), len(text)]
    places = [start - offset for start, _ in mention.words]
    return " ".join(text[a:b] for a, b in pairwise(cuts) if any(a <= at < b for at in places))
