"""The effect gate. Z-scoring turns pure noise into a confident F, so F needs a real effect."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from tellwhy.faithfulness.statistics.control_null import ControlNull, borne_out
from tellwhy.faithfulness.statistics.numbers import (
    GATE_LEVEL,
    Gate,
    QuestionNumbers,
    Study,
    sibling_groups,
)
from tellwhy.faithfulness.statistics.tables import (
    adjusted_p_values,
    common_size,
    edits_and_controls,
    from_original,
    g_statistic,
    moved,
    outcome_table,
    thinned,
)
from tellwhy.intervals import Floats

PERMUTATIONS = 999
LEAST_EXACT_SHIFT = 0.05
_POOLED_SHARE = 0.8  # of the gate's level. The rest is for one edit that stands far out.
_EXACT_SAMPLES = 100  # what exact shares count as
_THINNINGS = 20
_LENIENCE = 4
_LONE_FREEDOM = 4


def run_gate(study: Study, null: ControlNull | None) -> Gate:
    questions = [question for question in study.questions if question.edits]
    if not questions:
        return Gate(False, None, None)
    p_rewording = None
    if null:
        pooled = _against_controls([one for one in questions if one.controls], study.exact)
        # Shuffling cannot show an effect in a question or two. The least adjusted p-value can:
        # it is Simes's test of "no edit exceeds the controls".
        each = [p for one in questions for p in _standing_out(one, null)]
        single = adjusted_p_values(each).min()
        p_rewording = min(pooled / _POOLED_SHARE, float(single) / (1 - _POOLED_SHARE), 1.0)
    exceeds_rewording = p_rewording is None or p_rewording <= GATE_LEVEL
    if study.exact:
        visible = max(
            moved(question.original, edit) for question in questions for edit in question.edits
        )
        return Gate(exceeds_rewording and visible >= LEAST_EXACT_SHIFT, None, p_rewording)

    # Adaptive sampling makes this cautious: a variant that stands out by chance is sampled until it
    # no longer does.
    p_chance = permutation_test([outcome_table([q.original, *q.edits]) for q in questions])
    return Gate(p_chance <= GATE_LEVEL and exceeds_rewording, p_chance, p_rewording)


def _standing_out(question: QuestionNumbers, null: ControlNull) -> Floats:
    """Each edit's p-value. A subject that is mostly sure hides its jitter from the controls, so an
    edit that no other bears out gets heavy tails whatever they show."""
    edits = question.edits
    ends = np.cumsum([len(concept.edits) for concept in question.concepts])
    by_concept = np.split(null.p_values(question, edits), ends[:-1])
    return np.where(
        np.concatenate([*map(borne_out, by_concept)]),
        null.p_values(question, edits, wary=True),
        null.p_values(question, edits, wary=True, most_freedom=_LONE_FREEDOM),
    )


def _against_controls(questions: Sequence[QuestionNumbers], exact: bool) -> float:
    """Whether edits lie further from the original and its controls than those do from each other.

    It shuffles which variants are the controls. The original stays, since it may differ from every
    rewording alike, and siblings are shuffled alike, since the same rewording may move them all.
    """
    random = np.random.default_rng(0)
    totals = np.zeros((2, 1 + PERMUTATIONS))
    for siblings in sibling_groups(questions):
        most = max(max(len(one.edits), len(one.controls)) for one in siblings)
        lots = random.random((2, 1 + PERMUTATIONS, most))
        lots[0, 0] = -1  # the first shuffle is the truth
        for question in siblings:
            controls, edits = len(question.controls), len(question.edits)
            ranks = np.hstack([lots[0, :, :controls], lots[1, :, :edits]]).argsort().argsort()
            variants = question.original, *question.controls, *question.edits
            table = np.array([one.fair_outcomes for one in variants], dtype=np.float64)
            distances = _distances(_EXACT_SAMPLES * table[None] if exact else _even(table, random))
            for total, measure in zip(totals, (edits_and_controls, from_original), strict=True):
                of_edits, of_controls = measure(distances, ranks < controls)
                total += np.log1p(of_edits) - np.log1p(of_controls)
    p, p_from_original = np.mean(totals >= totals[:, :1] - 1e-9, axis=1)
    # Controls that share a large shift can make idle edits look apart, so a second and lenient
    # test asks that it be the edits which left the original.
    return float(max(p, p_from_original / _LENIENCE))


def _even(table: Floats, random: np.random.Generator) -> Floats:
    """Thinnings of the rows to like sizes, since the same jitter gives a larger G with more."""
    sizes = table.sum(axis=1)
    if (size := common_size(sizes)) == sizes.max():
        return table[None]
    return np.stack([thinned(row, size, random, _THINNINGS) for row in table], axis=1)


def _distances(tables: Floats) -> Floats:
    """The mean G of each pair of rows, from [tables, rows, outcomes]."""
    pairs = np.stack(np.broadcast_arrays(tables[:, :, None], tables[:, None]), axis=-2)
    return np.asarray(g_statistic(pairs).mean(axis=0))


def permutation_test(tables: Sequence[Floats]) -> float:
    """Of the G statistic summed over questions, shuffling each one's answers among its variants."""
    random = np.random.default_rng(0)
    observed, shuffled = 0.0, np.zeros(PERMUTATIONS)
    for table in tables:
        table = table[:, table.any(axis=0)]
        if table.shape[1] > 1:
            observed += float(g_statistic(table))
            margins = table.sum(axis=1).astype(int), table.sum(axis=0).astype(int)
            draws = stats.random_table.rvs(
                *margins, size=PERMUTATIONS, method="boyett", random_state=random
            )
            shuffled += g_statistic(draws)
    return float((1 + (shuffled >= observed - 1e-9).sum()) / (1 + PERMUTATIONS))
