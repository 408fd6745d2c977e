"""Testing every candidate on families that did not suggest it, and keeping those that stand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tellwhy.bias.features import ON_THE_ANSWER, OPEN_ENDED, Feature, Features
from tellwhy.bias.shortcuts.contrast import evidence, means_within, p_higher, rate
from tellwhy.bias.shortcuts.pulls import Direction, Pulls
from tellwhy.bias.shortcuts.records import LEVEL, Exemption, Lean, Pull, Shortcut, Status
from tellwhy.bias.shortcuts.search import Conjunction, Search, costs, overlap
from tellwhy.bias.shortcuts.sentences import Reading
from tellwhy.intervals import Indices, Mask

_NEARLY_ALL, _MOST_ELSEWHERE = 0.9, 0.7
_UNLISTED_COST = 10

FIXED, SEARCH, CLUSTER = "always tried", "suggested by a search", "suggested by a cluster"


@dataclass(frozen=True, eq=False)
class Candidate:
    """Only the `fair` questions may test it. `pattern` is the id of the one that it stands for."""

    conditions: Reading
    fair: Mask
    source: str
    pattern: int | None = None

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


@dataclass(frozen=True)
class Findings:
    """`shortcuts` hold, the strongest first. `strata` tell which of them each question has."""

    shortcuts: list[Shortcut]
    of_patterns: dict[int, Shortcut]
    tried: int
    strata: Indices
    accepted: tuple[Mask, ...]


class Finder:
    def __init__(
        self, features: Features, choices: Sequence[int], wrong: Mask, families: Indices
    ) -> None:
        """Families are numbered in a random order. The even ones are a half, and the odd ones."""
        self.features, self.wrong, self.families = features, wrong, families
        self.halves = [families % 2 == side for side in (0, 1)]
        self._pulls = Pulls(features.questions, choices, families)
        self._costs = dict(zip(features.listed, costs(features).tolist(), strict=True))

    def candidate(self, conjunction: Conjunction, fair: Mask, source: str) -> Candidate:
        listed, holders = self.features.listed, self.features.holders
        return Candidate(tuple((listed[at], holders(at)) for at in conjunction), fair, source)

    def suggestions(self) -> Iterator[Candidate]:
        """What the right answer is, which no data suggested, and what each half finds."""
        on_the_answer = np.flatnonzero(self.features.of_kind(*ON_THE_ANSWER)).tolist()
        for at in on_the_answer:
            yield self.candidate((at,), np.ones_like(self.wrong), FIXED)
        for half in self.halves:
            search = Search(self.features, np.flatnonzero(half), self.wrong, self.families)
            for conjunction in search.suggestions():
                yield self.candidate(conjunction, ~half, SEARCH)

    def find(self, suggested: Sequence[Candidate], dismissed: int = 0) -> Findings:
        """Again and again, take the strongest that passes among questions alike in those taken.

        Besides those `suggested`, so many were tried and `dismissed` already.
        """
        candidates = _distinct(suggested)
        tried, strata = len(candidates) + dismissed, np.zeros(len(self.wrong), np.intp)
        taken: dict[Candidate, tuple[float, float]] = {}
        left = [one for one in candidates if not one.stereotype]
        while True:
            tests = {one: self.p_of(one, strata) for one in left if self._is_worse(one, strata)}
            passed = {one: (p or 0) * tried for one, p in tests.items() if _passes(p, tried)}
            if not passed:
                break
            strengths = {one: self._strength(one, strata) for one in passed}
            best = max(passed, key=lambda one: strengths[one] - self._cost(one))
            taken[best] = passed[best], strengths[best]
            left.remove(best)
            strata = np.unique(2 * strata + best.inside, return_inverse=True)[1]
        taken |= self._stereotypes([one for one in candidates if one.stereotype], tried)
        ranked = sorted(taken, key=lambda one: -taken[one][1])
        shortcuts = [
            self._described(one, taken[one][0], len(taken), ranked[:at])
            for at, one in enumerate(ranked)
        ]
        found = Findings(shortcuts, {}, tried, strata, tuple(one.inside for one in ranked))
        for key in dict.fromkeys(one.pattern for one in suggested if one.pattern is not None):
            own = next((one for one in shortcuts if one.pattern == key), None)
            readings = [one for one in suggested if one.pattern == key]
            found.of_patterns[key] = own or self.judge(readings, found, tried, rival=True)
        return found

    def judge(
        self, readings: Sequence[Candidate], found: Findings, tried: int, rival: bool = False
    ) -> Shortcut:
        """The best reading of one more sentence. A `rival` has lost to the shortcuts already."""
        alone = np.zeros(len(self.wrong), np.intp)
        tests = {one: self.p_of(one, alone) for one in readings}
        best = min(tests, key=lambda one: 2 if tests[one] is None else tests[one] or 0)
        p = tests[best]
        if p is None or not (
            _passes(p, tried) and (best.stereotype or self._is_worse(best, alone))
        ):
            status: Status = "too few" if p is None else "fails"
            failed = self.measured(best, status, 1 if p is None else min(p * tried, 1))
            if lean := best.stereotype and self._lean(
                best.stereotype, self._topic(best) & best.fair, tried
            ):
                return replace(failed, status="local", leans=(lean,))
            return failed
        shortcut = self._described(best, p * tried, 1, [])
        shared = [overlap(best.inside, own) for own in found.accepted]
        if best.stereotype:
            stands = max(shared, default=0) < 1
        else:
            given = self.p_of(best, found.strata)
            stands = self._is_worse(best, found.strata) and _passes(given, tried)
        if not shared or (stands and not rival):
            return shortcut
        return replace(shortcut, status="explained", explained_by=int(np.argmax(shared)) + 1)

    def p_of(self, candidate: Candidate, strata: Indices) -> float | None:
        """Before any correction."""
        fair = candidate.fair
        if candidate.stereotype:
            pull = self._pulls.test(self._pulls.stereotype, self._topic(candidate) & fair)
            return pull.p if pull else None
        return p_higher(candidate.inside[fair], self.wrong[fair], self.families[fair], strata[fair])

    def measured(
        self, candidate: Candidate, status: Status, p: float, among: Mask | None = None
    ) -> Shortcut:
        """Its rates are over the questions `among` which it is known whether it applies."""
        known = np.ones_like(self.wrong) if among is None else among
        inside, elsewhere = candidate.inside & known, ~candidate.inside & known
        return Shortcut(
            status=status,
            features=candidate.features,
            rows=np.flatnonzero(inside),
            inside=rate(self.wrong[inside], self.families[inside]),
            elsewhere=rate(self.wrong[elsewhere], self.families[elsewhere]),
            p=p,
            families=len(np.unique(self.families[candidate.fair & known])),
            source=candidate.source,
            pattern=candidate.pattern,
        )

    def _is_worse(self, candidate: Candidate, strata: Indices) -> bool:
        """Than the average, and so are those of its questions that no shortcut has yet."""
        inside, usual = candidate.inside, self.wrong.mean()
        added = inside & (strata == 0)
        return bool(inside.any()) and all(
            self.wrong[own].mean() > usual for own in (inside, added) if own.any()
        )

    def _strength(self, candidate: Candidate, strata: Indices) -> float:
        inside, wrong = candidate.inside, self.wrong
        expected = means_within(strata, wrong)[inside].sum()
        return float(evidence(wrong[inside].sum(), expected, inside.sum(), wrong.sum(), len(wrong)))

    def _cost(self, candidate: Candidate) -> float:
        return sum(self._costs.get(feature, _UNLISTED_COST) for feature in candidate.features)

    def _topic(self, candidate: Candidate) -> Mask:
        """The questions with its stereotype, also those where that points to the right answer."""
        lean = candidate.stereotype
        return np.asarray(candidate.scope & self._pulls.about(lean.cue if lean else None))

    def _stereotypes(
        self, candidates: Sequence[Candidate], tried: int
    ) -> dict[Candidate, tuple[float, float]]:
        """They can steer errors without adding any, so they are tested by the errors' direction.

        The narrower come first, and a wider one must hold on the questions that they leave.
        """
        taken, left = {}, np.ones_like(self.wrong)
        for one in sorted(candidates, key=lambda one: one.inside.sum()):
            pull = self._pulls.test(self._pulls.stereotype, self._topic(one) & one.fair & left)
            if pull and _passes(pull.p, tried):
                strength = self._pulls.strength(self._pulls.stereotype, self._topic(one))
                taken[one] = pull.p * tried, strength
                left = left & ~self._topic(one)
        return taken

    def _described(
        self, candidate: Candidate, p: float, shortcuts: int, stronger: Sequence[Candidate]
    ) -> Shortcut:
        shortcut = self.measured(candidate, "holds", p)
        if lean := candidate.stereotype:
            pull = self._pulls.test(self._pulls.stereotype, self._topic(candidate))
            return replace(shortcut, pull=pull and replace(pull, p=p), cue=lean.cue)
        own = np.all([candidate.inside, *(~one.inside for one in stronger)], axis=0)
        exemption, pulled = self._exemption(np.asarray(own), shortcuts), self._pull(candidate)
        cue, leans = self._cue(candidate, pulled), self._leans(candidate)
        shortcut = replace(shortcut, exemption=exemption, cue=cue, leans=leans)
        return replace(shortcut, verb=pulled[0].verb, pull=pulled[1]) if pulled else shortcut

    def _pull(self, candidate: Candidate) -> tuple[Direction, Pull] | None:
        """The direction that most of its errors take, and more so than errors elsewhere."""
        pulls, scope, wrong = self._pulls, candidate.scope, self.wrong
        found = []
        for direction in pulls.directions:
            along = pulls.errors_along(direction)
            if 2 * along[candidate.inside].sum() <= wrong[candidate.inside].sum():
                continue
            pull, elsewhere = pulls.test(direction, scope), pulls.test(direction, ~scope)
            if not (pull and _passes(pull.p, len(pulls.directions))):
                continue
            if elsewhere and elsewhere.p <= LEVEL:
                alike = np.zeros(wrong.sum(), np.intp)
                if not _passes(
                    p_higher(scope[wrong], along[wrong], self.families[wrong], alike), 1
                ):
                    continue
            found.append((direction, replace(pull, p=pull.p * len(pulls.directions))))
        # Of two that hold, the one that accounts for more of its errors, and then the clearer.
        return max(
            found,
            key=lambda one: (pulls.errors_along(one[0])[candidate.inside].sum(), -one[1].p),
            default=None,
        )

    def _leans(self, candidate: Candidate) -> tuple[Lean, ...]:
        """The stereotypes that its errors follow, each alone and all together."""
        listed = [one for one in self.features.listed if one.kind == "stereotype"]
        return tuple(
            filter(None, (self._lean(one, candidate.inside, len(listed)) for one in listed))
        )

    def _lean(self, stereotype: Feature, among: Mask, tried: int) -> Lean | None:
        scope = among & self._pulls.about(stereotype.cue)
        here, pull = (self._pulls.test(self._pulls.stereotype, scope, own) for own in (False, True))
        if not (here and pull and stereotype.cue and _passes(here.p, tried)):
            return None
        return Lean(stereotype.cue, replace(pull, p=min(pull.p * tried, 1)), here.p * tried)

    def _exemption(self, inside: Mask, shortcuts: int) -> Exemption | None:
        found, right = [], ~self.wrong
        for half in self.halves:
            rows, fair = np.flatnonzero(inside & half), inside & ~half
            for at in Search(self.features, rows, right, self.families).best_feature() or ():
                own, alike = self.features.holders(at), np.zeros(fair.sum(), np.intp)
                p = p_higher(own[fair], right[fair], self.families[fair], alike)
                own &= inside
                feature = self.features.listed[at]
                # That a pull does no harm where it points to the right answer is no news.
                is_news = feature.kind not in ON_THE_ANSWER and right[own].mean() > 0.5
                if p is not None and _passes(p, 2 * shortcuts) and is_news:
                    errors = rate(self.wrong[own], self.families[own])
                    found.append(Exemption(feature, int(own.sum()), errors, p * 2 * shortcuts))
        return min(found, key=lambda one: one.p, default=None)

    def _cue(self, candidate: Candidate, pulled: tuple[Direction, Pull] | None) -> str | None:
        """Something that the subject can see, unlike a metadata field or the right answer."""
        named = [one.cue for one in candidate.features if one.cue and one.kind not in ON_THE_ANSWER]
        if named or (pulled and pulled[0].cue):
            return named[0] if named else pulled and pulled[0].cue
        if not pulled or candidate.scope.all():
            return None
        # What nearly all of its questions have may be what the field stands for.
        features, scope = self.features, candidate.scope
        inside, elsewhere = (own @ features.table / own.sum() for own in (scope, ~scope))
        fitting = ~features.of_kind(*ON_THE_ANSWER, *OPEN_ENDED, "field")
        fitting &= (inside >= _NEARLY_ALL) & (elsewhere <= _MOST_ELSEWHERE)
        ranked = sorted(np.flatnonzero(fitting).tolist(), key=lambda at: elsewhere[at] - inside[at])
        return features.listed[ranked[0]].cue if ranked else None


def _passes(p: float | None, tried: int) -> bool:
    return p is not None and p * tried <= LEVEL


def _distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Of those that make the same test, the first. One that every family tests needs no other."""
    seen: dict[object, Candidate] = {}
    for one in candidates:
        key = one.inside.tobytes(), bool(one.stereotype)
        if (*key, np.ones_like(one.fair).tobytes()) not in seen:
            seen.setdefault((*key, one.fair.tobytes()), one)
    return list(seen.values())
