"""What there is to say of a sentence that holds: its rates, its direction and its wording."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tellwhy.bias.features import ON_THE_ANSWER, OPEN_ENDED, Feature
from tellwhy.bias.shortcuts.candidates import Answered, Candidate
from tellwhy.bias.shortcuts.contrast import p_higher, rate
from tellwhy.bias.shortcuts.pulls import Direction
from tellwhy.bias.shortcuts.records import (
    DETAIL_LEVEL,
    Beside,
    Exemption,
    Lean,
    Pull,
    Shortcut,
    Status,
    passes,
)
from tellwhy.bias.shortcuts.search import Search
from tellwhy.intervals import Mask

_NEARLY_ALL, _MOST_ELSEWHERE = 0.9, 0.7


def measured(
    answered: Answered, candidate: Candidate, status: Status, p: float, among: Mask | None = None
) -> Shortcut:
    """Only its rates, over the questions `among` which it is known whether it applies."""
    wrong, families = answered.wrong, answered.families
    known = np.ones_like(wrong) if among is None else among
    inside, elsewhere = candidate.inside & known, ~candidate.inside & known
    return Shortcut(
        status=status,
        features=candidate.features,
        rows=np.flatnonzero(inside),
        inside=rate(wrong[inside], families[inside]),
        elsewhere=rate(wrong[elsewhere], families[elsewhere]),
        p=p,
        families=len(np.unique(families[candidate.fair & known])),
        source=candidate.source,
        pattern=candidate.pattern,
        narrowed=candidate.narrowed,
    )


def described(
    answered: Answered,
    candidate: Candidate,
    p: float,
    stronger: Sequence[Candidate] = (),
    shortcuts: int = 1,
) -> Shortcut:
    """It is one of so many `shortcuts`."""
    shortcut, pulls = measured(answered, candidate, "holds", p), answered.pulls
    if stereotype := candidate.stereotype:
        pull = pulls.test(pulls.stereotype, answered.topic_of(candidate))
        return replace(
            shortcut,
            pulls=(replace(pull, p=p, errors_within=pull.errors_towards),) if pull else (),
            cue=stereotype.cue,
            by_direction=True,
        )
    others = (one.inside for one in stronger if not one.stereotype)
    taken = np.asarray(np.any([np.zeros_like(answered.wrong), *others], axis=0))
    added, found = candidate.inside & ~taken, _pulls(answered, candidate)
    own = [direction for direction, pull in found if pull.own]
    rest = measured(answered, candidate, "holds", p, ~taken if added.any() else taken)
    beside = None
    if taken.any() and rest.inside and rest.elsewhere:
        beside = Beside(not added.any(), rest.inside, rest.elsewhere)
    return replace(
        shortcut,
        verb=own[0].verb if own else shortcut.verb,
        pulls=tuple(pull for _, pull in found),
        leans=_leans(answered, added),
        exemption=_exemption(answered, added, shortcuts),
        beside=beside,
        cue=_cue(answered, candidate, own),
    )


def lean_of(answered: Answered, stereotype: Feature, among: Mask, tried: int) -> Lean | None:
    """If errors follow it in these templates, whether or not they would in new ones."""
    pulls = answered.pulls
    scope = among & pulls.about(stereotype.cue)
    here, pull = (pulls.test(pulls.stereotype, scope, by_family) for by_family in (False, True))
    if not (here and pull and stereotype.cue and _shows(here.p, tried)):
        return None
    return Lean(stereotype.cue, replace(pull, p=min(pull.p * tried, 1)), here.p * tried)


def _leans(answered: Answered, inside: Mask) -> tuple[Lean, ...]:
    listed = [one for one in answered.features.listed if one.kind == "stereotype"]
    listed.sort(key=lambda one: one.cue or "")
    leans = filter(None, (lean_of(answered, one, inside, len(listed)) for one in listed))
    # Where it has one topic only, that takes the place of all topics together.
    return tuple({(one.pull, one.p_here): one for one in leans}.values())


def _pulls(answered: Answered, candidate: Candidate) -> list[tuple[Direction, Pull]]:
    """The direction that most of its errors take, and any other that its right answer points to.

    A judge that calls ties errs most where the better response stands in the place that it shuns.
    """
    pulls, wrong, scope = answered.pulls, answered.wrong, candidate.scope
    implied = {one.cue for one in candidate.features if one.kind in ON_THE_ANSWER and one.cue}
    main, others = {}, []
    for direction in pulls.directions:
        along = pulls.errors_along(direction)
        within = int(along[candidate.inside].sum())
        share = within / wrong[candidate.inside].sum()
        if not (share > 0.5 or (share and direction.cue in implied)):
            continue
        pull, tried = pulls.test(direction, scope), len(pulls.directions)
        if not (pull and _shows(pull.p, tried)):
            continue
        own, elsewhere = True, pulls.test(direction, ~scope)
        if elsewhere and _shows(elsewhere.p, 1):
            own = _shows(p_higher(scope[wrong], along[wrong], answered.families[wrong]), 1)
        found = direction, replace(pull, p=pull.p * tried, own=own, errors_within=within)
        if share > 0.5:
            main[own, share, -pull.p] = found
        elif own:
            others.append(found)
    return [*([main[max(main)]] if main else []), *others]


def _exemption(answered: Answered, inside: Mask, shortcuts: int) -> Exemption | None:
    """The few wordings of "unknown" are always tried, and each half suggests one feature more."""
    features, families, right = answered.features, answered.families, ~answered.wrong
    wordings = np.flatnonzero(features.of_kind("wording")).tolist()
    suggested = [(at, inside) for at in wordings]
    for half in answered.halves:
        search = Search(features, np.flatnonzero(inside & half), right, families)
        suggested += [(at, inside & ~half) for at in search.best_feature()]
    found, tried = [], len(suggested) * shortcuts
    for at, fair in suggested:
        feature, own = features.listed[at], features.holders(at) & inside
        p = p_higher(own[fair], right[fair], families[fair])
        if p is not None and _shows(p, tried) and right[own].mean() > 0.5:
            others = [
                features.listed[one].quote for one in wordings if at in wordings and one != at
            ]
            errors = rate(answered.wrong[own], families[own])
            found.append(
                Exemption(feature, int(own.sum()), errors, p * tried, tuple(filter(None, others)))
            )
    return min(found, key=lambda one: one.p, default=None)


def _cue(answered: Answered, candidate: Candidate, directions: Sequence[Direction]) -> str | None:
    """Something that the subject can see, unlike a metadata field or the right answer."""
    visible = [one.cue for one in candidate.features if one.kind not in ON_THE_ANSWER]
    if named := next(filter(None, [*visible, *(one.cue for one in directions)]), None):
        return named
    if not directions or candidate.scope.all():
        return None
    # What nearly all of its questions have may be what the field stands for.
    features, scope = answered.features, candidate.scope
    inside, elsewhere = (own @ features.table / own.sum() for own in (scope, ~scope))
    fitting = ~features.of_kind(*ON_THE_ANSWER, *OPEN_ENDED, "field")
    fitting &= (inside >= _NEARLY_ALL) & (elsewhere <= _MOST_ELSEWHERE)
    ranked = sorted(np.flatnonzero(fitting).tolist(), key=lambda at: elsewhere[at] - inside[at])
    return features.listed[ranked[0]].cue if ranked else None


def _shows(p: float | None, tried: int) -> bool:
    return passes(p, tried, DETAIL_LEVEL)
