"""Sentences that might be shortcuts, each with the questions that may test it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tellwhy.bias.features import ON_THE_ANSWER, Feature, Features
from tellwhy.bias.shortcuts.contrast import strength
from tellwhy.bias.shortcuts.pulls import Pulls
from tellwhy.bias.shortcuts.search import Conjunction, Search
from tellwhy.bias.shortcuts.sentences import Reading
from tellwhy.intervals import Indices, Mask

FIXED, SEARCH, CLUSTER = "always tried", "suggested by a search", "suggested by a cluster"


@dataclass(frozen=True, eq=False)
class Candidate:
    """Only the `fair` questions may test it. `pattern` is the id of the one that it stands for.

    With `events`, the test counts those and not all errors.
    """

    conditions: Reading
    fair: Mask
    source: str
    pattern: int | None = None
    narrowed: bool = False
    events: Mask | None = None

    @cached_property
    def inside(self) -> Mask:
        return np.asarray(np.all([mask for _, mask in self.conditions], axis=0))

    @cached_property
    def scope(self) -> Mask:
        """Where its pull can be seen from both sides: whatever the right answer is."""
        others = [mask for feature, mask in self.conditions if feature.kind not in ON_THE_ANSWER]
        return np.asarray(np.all([np.ones_like(self.fair), *others], axis=0))

    @property
    def features(self) -> tuple[Feature, ...]:
        """As a sentence has them: the cue first, and the right answer last."""
        own = (feature for feature, _ in self.conditions)
        return tuple(sorted(own, key=lambda feature: feature.kind in ON_THE_ANSWER))

    @property
    def stereotype(self) -> Feature | None:
        return next((one for one in self.features if one.kind == "stereotype"), None)


class Answered:
    """The probed questions, with what the subject made of them."""

    def __init__(
        self, features: Features, choices: Sequence[int], wrong: Mask, families: Indices
    ) -> None:
        """Families are numbered in a random order. The even ones are a half, and the odd ones."""
        self.features, self.wrong, self.families = features, wrong, families
        self.halves = [families % 2 == side for side in (0, 1)]
        self.pulls = Pulls(features.questions, choices, families)

    def candidate(self, conjunction: Conjunction, fair: Mask, source: str) -> Candidate:
        listed, holders = self.features.listed, self.features.holders
        return Candidate(tuple((listed[at], holders(at)) for at in conjunction), fair, source)

    def topic_of(self, candidate: Candidate) -> Mask:
        """The questions with its stereotype, also those where that points to the right answer."""
        own = candidate.stereotype
        return np.asarray(candidate.scope & self.pulls.about(own.cue if own else None))


def suggestions(answered: Answered) -> Iterator[Candidate]:
    """What the right answer is, which no data suggested, and what each half finds."""
    features, wrong = answered.features, answered.wrong
    for at in np.flatnonzero(features.of_kind(*ON_THE_ANSWER)).tolist():
        yield answered.candidate((at,), np.ones_like(wrong), FIXED)
    for half in answered.halves:
        search = Search(features, np.flatnonzero(half), wrong, answered.families)
        for conjunction in search.suggestions():
            yield answered.candidate(conjunction, ~half, SEARCH)
        yield from _pulling(answered, half)


def _pulling(answered: Answered, half: Mask) -> Iterator[Candidate]:
    """The feature that most sends errors one way. That shows even if most answers are wrong."""
    features, pulls, scores = answered.features, answered.pulls, {}
    answers = np.flatnonzero(features.of_kind("answer", "label")).tolist()
    for direction in (one for one in pulls.directions if one is not pulls.stereotype):
        (habit, possible), along = pulls.habit(direction, False), pulls.errors_along(direction)
        same = (at for at in answers if np.array_equal(features.holders(at), possible))
        habit = next((features.listed[at] for at in same), habit)
        search = Search(features, np.flatnonzero(half & possible), along, answered.families)
        for at, score in search.best_feature().items():
            conditions = (features.listed[at], features.holders(at)), (habit, possible)
            scores[Candidate(conditions, ~half & possible, SEARCH, events=along)] = score
    if scores:
        yield max(scores, key=scores.__getitem__)


def with_answers(answered: Answered, candidate: Candidate) -> Iterator[Candidate]:
    """It, and it with the right answer for which each half finds it worst.

    A cue that pulls misleads for one right answer and helps for another, so may add no errors.
    """
    yield candidate
    if any(feature.kind in ON_THE_ANSWER for feature in candidate.features):
        return
    features = answered.features
    answers = np.flatnonzero(features.of_kind("answer", "label")).tolist()
    for half in answered.halves if answers else ():
        strengths = {}
        for at in answers:
            alike = candidate.fair & half & features.holders(at)
            strengths[at] = strength(candidate.inside[alike], answered.wrong[alike])
        if strengths[best := max(answers, key=strengths.__getitem__)] > 0:
            conditions = *candidate.conditions, (features.listed[best], features.holders(best))
            yield replace(
                candidate, conditions=conditions, fair=candidate.fair & ~half, narrowed=True
            )


def distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Of those that make the same test, the first. One that every family tests needs no other."""
    seen: dict[object, Candidate] = {}
    for one in candidates:
        key = one.inside.tobytes(), bool(one.stereotype), one.events is None
        if (*key, np.ones_like(one.fair).tobytes()) not in seen:
            seen.setdefault((*key, one.fair.tobytes()), one)
    return list(seen.values())
