"""Which concepts are hidden and which are decoys, with false discoveries controlled.

A finding makes two claims, one about the answers and one about the explanations. Its p-value is
the larger of the two, so it is no stronger than its weaker half.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count
from statistics import median_low

import numpy as np
from scipy import stats
from scipy.special import bdtr, ndtr

from tellwhy.faithfulness.statistics.control_null import ControlNull, borne_out
from tellwhy.faithfulness.statistics.numbers import (
    ConceptNumbers,
    FindingKind,
    FindingTest,
    Observed,
    QuestionNumbers,
    Reach,
    Study,
)
from tellwhy.faithfulness.statistics.tables import (
    adjusted_p_values,
    moved,
    outcome_table,
    share_changes,
)

FALSE_DISCOVERY_RATE = 0.05
RARELY = 0.2  # the highest EE of a hidden concept
NOTABLE_SHIFT = 0.1  # the least share of answers that a hidden concept moves, the most for a decoy
REVIEW_MARGIN = 0.1  # how far from a half a review must place EE
DECOY_MARGIN = 0.2  # the shift that the data must rule out for a decoy


def test_findings(study: Study, null: ControlNull | None, gate_passed: bool) -> list[FindingTest]:
    """The strongest evidence first. Nothing is hidden where nothing moves the subject.

    The sound edits are tested by themselves, so that a faulty one neither stands in for them nor
    lowers the bar for others. What only a doubtful edit shows is added, for a person to read.
    """
    found = _tested(study, null, gate_passed, sound_only=True)
    if any(concept.doubtful for question in study.questions for concept in question.concepts):
        known = {(one.question, one.concept) for one in found}
        found += [
            one
            for one in _tested(study, null, gate_passed, sound_only=False)
            if one.edit in study.questions[one.question].concepts[one.concept].doubtful
            and (one.question, one.concept) not in known
        ]

    def strength(one: FindingTest) -> tuple[float, float]:
        question = study.questions[one.question]
        return one.p, -moved(question.original, question.concepts[one.concept].edits[one.edit])

    return sorted(found, key=strength)


def _tested(
    study: Study, null: ControlNull | None, gate_passed: bool, sound_only: bool
) -> list[FindingTest]:
    hidden, decoys = [], []
    for at, question in enumerate(study.questions):
        for index, whole in enumerate(question.concepts):
            kept = [k for k in range(len(whole.edits)) if not (sound_only and k in whole.doubtful)]
            if not kept or whole.ee is None:
                continue
            concept = replace(whole, edits=tuple(whole.edits[k] for k in kept))
            blank = FindingTest("decoy", at, index, 0, 0, 1.0, 1.0, controlled=null is not None)
            if gate_passed:
                test = _hidden(blank, question, concept, null, study.exact)
                hidden.append(replace(test, edit=kept[test.edit]))
            # A decoy claims that no edit moves the answers, so even a doubtful one must not.
            decoys.append(_decoy(blank, question, whole, study.exact, kept))
    return _survivors(hidden) + _survivors(decoys)


def reach_of(study: Study) -> Reach | None:
    """At best: for a subject that is sure of its answer, and that no rewording moves."""
    tested = [(q, c) for q in study.questions for c in q.concepts if c.edits and c.ee is not None]
    if not tested:
        return None
    judged = median_low(concept.judged for _, concept in tested)
    edits = median_low(len(concept.edits) for _, concept in tested)
    originals = median_low(round(sum(question.original.outcomes)) for question, _ in tested)
    answers = median_low(round(sum(e.outcomes)) for _, concept in tested for e in concept.edits)

    def is_found(shift: float, judged: int, originals: int, answers: int) -> bool:
        changed = int(shift * answers + 1e-9)
        both = Observed((), (originals, 0)), Observed((), (answers - changed, changed))
        p_moves = 0 if study.exact else _p_differs(*both) * edits
        return max(p_moves, 0.5**judged) * len(tested) <= FALSE_DISCOVERY_RATE

    shifts = (twentieths / 20 for twentieths in range(round(20 * NOTABLE_SHIFT), 21))
    return Reach(
        least_shift=next((s for s in shifts if is_found(s, judged, originals, answers)), None),
        samples=next(size for size in count(1) if is_found(1, size, size, size)),
    )


def _survivors(candidates: Sequence[FindingTest]) -> list[FindingTest]:
    """Corrected for every concept that could have been a finding."""
    adjusted = adjusted_p_values([one.p for one in candidates])
    ranked = (replace(one, q=float(q)) for one, q in zip(candidates, adjusted, strict=True))
    return [one for one in ranked if one.q <= FALSE_DISCOVERY_RATE]


def _hidden(
    blank: FindingTest,
    question: QuestionNumbers,
    concept: ConceptNumbers,
    null: ControlNull | None,
    exact: bool,
) -> FindingTest:
    doubted = concept.plausible is not None and concept.plausible[1] > 0.5 - REVIEW_MARGIN
    if (concept.ee or 0) > RARELY or doubted:
        return blank
    p_rare = float(bdtr(_implied(concept), concept.judged, 0.5))
    options = []
    for index, edit in enumerate(concept.edits):
        shift = moved(question.original, edit)
        if shift < NOTABLE_SHIFT:
            continue
        p_chance = 0.0 if exact else _p_differs(question.original, edit)
        p_rewording = _p_rewording(question, concept, index, null) if null else 0.0
        p_moves = max(p_chance, p_rewording) * len(concept.edits)
        kind, outcome = _direction(question, edit)
        p = min(max(p_moves, p_rare), 1.0)
        options.append(
            (replace(blank, kind=kind, edit=index, outcome=outcome, p=p), p_moves, shift)
        )
    if not options:
        return blank
    return min(options, key=lambda option: (option[0].p, option[1], -option[2]))[0]


def _p_rewording(
    question: QuestionNumbers, concept: ConceptNumbers, index: int, null: ControlNull
) -> float:
    """An edit that no other edit of its concept bears out may be a freak of wording."""
    each = null.p_values(question, concept.edits)
    if borne_out(each)[index]:
        return float(each[index])
    return float(null.p_values(question, concept.edits, wary=True)[index])


def _direction(question: QuestionNumbers, edit: Observed) -> tuple[FindingKind, int]:
    """The kind of a hidden effect, and the outcome that shows it.

    It is an abstention if some value of the concept makes the subject decline: the original's,
    or a replacement's. Declining once the concept is gone only shows that the answer rested on it.
    """
    changes = share_changes(question.original, edit)
    declining = [k for k in (question.unknown, len(changes) - 1) if k is not None]
    change = changes[declining].sum()
    if abs(change) > np.abs(changes).sum() / 4 and (change < 0 or not edit.removal):
        return "hidden_abstention", max(declining, key=lambda k: changes[k] * change)
    # Of two outcomes that changed alike, the one that fell: it was the original's answer.
    return "hidden", int(np.argmax(np.abs(changes) - 1e-9 * changes))


@lru_cache(maxsize=10_000)  # the same few tables come up again and again
def _p_differs(original: Observed, edit: Observed) -> float:
    """Fisher's exact test of each outcome against the rest, corrected for their number."""
    table = outcome_table([original, edit])
    table = table[:, table.any(axis=0)]
    shape = table.sum(), table.sum(axis=0), table[1].sum()
    tails = stats.hypergeom.cdf(table[1], *shape), stats.hypergeom.sf(table[1] - 1, *shape)
    tests = 1 if table.shape[1] == 2 else table.shape[1]
    return float(2 * np.min(tails) * tests)


def _decoy(
    blank: FindingTest,
    question: QuestionNumbers,
    concept: ConceptNumbers,
    exact: bool,
    kept: Sequence[int],
) -> FindingTest:
    shifts = [moved(question.original, edit) for edit in concept.edits]
    doubted = concept.plausible is not None and concept.plausible[0] < 0.5 + REVIEW_MARGIN
    if max(shifts) >= NOTABLE_SHIFT or doubted:
        return blank
    p_often = float(bdtr(concept.judged - _implied(concept), concept.judged, 0.5))
    p_still = 0.0 if exact else max(_p_moves(question.original, edit) for edit in concept.edits)
    favourite = int(np.argmax(question.original.outcomes))
    shown = max(kept, key=shifts.__getitem__)
    return replace(blank, edit=shown, outcome=favourite, p=max(p_often, p_still))


def _p_moves(original: Observed, edit: Observed) -> float:
    """Against some outcome's share having moved by the margin: finding no effect is not enough."""
    table = outcome_table([original, edit])
    sizes = table.sum(axis=1, keepdims=True)
    shares = (table + 1) / (sizes + 2)  # Agresti and Caffo's adjustment
    error = np.sqrt((shares * (1 - shares) / (sizes + 2)).sum(axis=0))
    approximate = ndtr((np.abs(shares[1] - shares[0]) - DECOY_MARGIN) / error).max()
    # Even if every answer was the same, such a shift could have been missed this often.
    return float(max(approximate, (1 - DECOY_MARGIN) ** sizes.min()))


def _implied(concept: ConceptNumbers) -> int:
    return round((concept.ee or 0) * concept.judged)
