"""Testing every candidate on families that did not suggest it, and keeping those that stand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tellwhy.bias.shortcuts.candidates import Answered, Candidate, distinct
from tellwhy.bias.shortcuts.contrast import p_higher, strength
from tellwhy.bias.shortcuts.describing import described, lean_of, measured
from tellwhy.bias.shortcuts.records import Shortcut, passes
from tellwhy.bias.shortcuts.search import costs, overlap
from tellwhy.intervals import Indices


@dataclass(frozen=True)
class Findings:
    """`shortcuts` hold, the strongest first. `strata` tell which of them each question has."""

    shortcuts: list[Shortcut]
    of_patterns: dict[int, Shortcut]
    tried: int
    strata: Indices


@dataclass(frozen=True)
class _Taken:
    candidate: Candidate
    p: float
    strength: float


def find(answered: Answered, suggested: Sequence[Candidate], dismissed: int = 0) -> Findings:
    """Besides those `suggested`, so many were tried and `dismissed` already."""
    candidates = distinct(suggested)
    tried = len(candidates) + dismissed
    taken, strata = _in_turn(answered, [one for one in candidates if not one.stereotype], tried)
    taken += _stereotypes(answered, [one for one in candidates if one.stereotype], tried)
    taken.sort(key=lambda one: -one.strength)
    ranked = [one.candidate for one in taken]
    shortcuts = [
        described(answered, one.candidate, one.p, ranked[:at], len(taken))
        for at, one in enumerate(taken)
    ]
    found = Findings(shortcuts, {}, tried, strata)
    for key in dict.fromkeys(one.pattern for one in suggested if one.pattern is not None):
        own = next((one for one in shortcuts if one.pattern == key), None)
        readings = [one for one in suggested if one.pattern == key]
        found.of_patterns[key] = own or judge(answered, readings, found, tried, has_lost=True)
    return found


def judge(
    answered: Answered,
    readings: Sequence[Candidate],
    found: Findings,
    tried: int,
    has_lost: bool = False,
) -> Shortcut:
    """One more sentence, in the plainest of its readings that holds, or else the plainest of all.

    One that `has_lost` was among the candidates, and was not taken.
    """
    tests = {one: p_of(answered, one) for one in readings}
    holding = [one for one in readings if passes(tests[one], tried) and _is_worse(answered, one)]
    best = min(holding or readings, key=lambda one: (len(one.conditions), _or_more(tests[one])))
    p = min(_or_more(tests[best]) * tried, 1)
    if not holding:
        failed = measured(answered, best, "too few" if tests[best] is None else "fails", p)
        return _by_direction(answered, best, failed, found, tried)
    shortcut, rows = described(answered, best, p), np.arange(len(answered.wrong))
    shared = [overlap(best.inside, np.isin(rows, one.rows)) for one in found.shortcuts]
    if best.stereotype:
        adds = max(shared, default=0) < 1
    else:
        adds = _adds(answered, best, found.strata, tried) is not None
    if not shared or (adds and not has_lost):
        return shortcut
    return replace(shortcut, status="explained", explained_by=int(np.argmax(shared)) + 1)


def p_of(answered: Answered, candidate: Candidate, strata: Indices | None = None) -> float | None:
    """Before any correction. None if too few families can test it."""
    fair, pulls = candidate.fair, answered.pulls
    if candidate.stereotype:
        pull = pulls.test(pulls.stereotype, answered.topic_of(candidate) & fair)
        return pull.p if pull else None
    alike = None if strata is None else strata[fair]
    events = answered.wrong if candidate.events is None else candidate.events
    return p_higher(candidate.inside[fair], events[fair], answered.families[fair], alike)


def _by_direction(
    answered: Answered, candidate: Candidate, failed: Shortcut, found: Findings, tried: int
) -> Shortcut:
    """A sentence that claims a direction may be true of the errors, though it adds none."""
    pulls = answered.pulls
    for direction in filter(None, map(pulls.habits.get, candidate.features)):
        pull = pulls.test(direction, candidate.scope & candidate.fair)
        if pull and passes(pull.p, 2 * tried):  # this is the sentence's second test
            within = int(pulls.errors_along(direction)[candidate.inside].sum())
            pull = replace(pull, p=pull.p * 2 * tried, errors_within=within)
            return replace(
                failed,
                status="holds",
                p=pull.p,
                verb=direction.verb,
                pulls=(pull,),
                by_direction=True,
            )
    among = answered.topic_of(candidate) & candidate.fair
    if not (
        candidate.stereotype and (lean := lean_of(answered, candidate.stereotype, among, tried))
    ):
        return failed
    for number, one in enumerate(found.shortcuts, 1):  # among its errors, it may hold
        if general := tuple(own for own in one.leans if own.cue == lean.cue and own.general):
            return replace(failed, status="explained", explained_by=number, leans=general)
    return replace(failed, status="local", leans=(lean,))


def _in_turn(
    answered: Answered, candidates: Sequence[Candidate], tried: int
) -> tuple[list[_Taken], Indices]:
    """Again and again, take the strongest that passes among questions alike in those taken."""
    prices = dict(zip(answered.features.listed, costs(answered.features).tolist(), strict=True))
    dearest = max(prices.values(), default=0) + 1  # so on a tie, what code can measure wins

    def worth(one: _Taken) -> float:
        return one.strength - sum(prices.get(own, dearest) for own in one.candidate.features)

    taken, strata = [], np.zeros(len(answered.wrong), np.intp)
    while passed := [
        _Taken(one, p, strength(one.inside, answered.wrong, strata))
        for one in candidates
        if (p := _adds(answered, one, strata, tried)) is not None
    ]:
        taken.append(best := max(passed, key=worth))
        strata = np.unique(2 * strata + best.candidate.inside, return_inverse=True)[1]
    return taken, strata


def _adds(answered: Answered, candidate: Candidate, strata: Indices, tried: int) -> float | None:
    """Its corrected p, if it passes beside the shortcuts that made the `strata`."""
    p = p_of(answered, candidate, strata) if _is_worse(answered, candidate, strata) else None
    return p * tried if p is not None and passes(p, tried) else None


def _is_worse(answered: Answered, candidate: Candidate, strata: Indices | None = None) -> bool:
    """Than the average, and so are those of its questions that no shortcut has yet."""
    inside, wrong = candidate.inside, answered.wrong
    groups = [inside] if strata is None else [inside, inside & (strata == 0)]
    worse = [wrong[own].mean() > wrong.mean() for own in groups if own.any()]
    return bool(candidate.stereotype or (worse and all(worse)))


def _stereotypes(answered: Answered, candidates: Sequence[Candidate], tried: int) -> list[_Taken]:
    """They can steer errors without adding any, so they are tested by the errors' direction.

    The narrower come first, and a wider one must hold on the questions that they leave.
    """
    taken, pulls, left = [], answered.pulls, np.ones_like(answered.wrong)
    for one in sorted(candidates, key=lambda one: one.inside.sum()):
        topic = answered.topic_of(one)
        pull = pulls.test(pulls.stereotype, topic & one.fair & left)
        if pull and passes(pull.p, tried):
            taken.append(_Taken(one, pull.p * tried, pulls.strength(pulls.stereotype, topic)))
            left = left & ~topic
    return taken


def _or_more(p: float | None) -> float:
    return 2 if p is None else p
