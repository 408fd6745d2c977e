"""The effect gate. Z-scoring turns pure noise into a confident F, so F needs a real effect."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from tellwhy.faithfulness.statistics.control_null import ControlNull
from tellwhy.faithfulness.statistics.numbers import GATE_LEVEL, Gate, Study
from tellwhy.faithfulness.statistics.tables import (
    adjusted_p_values,
    g_statistic,
    moved,
    outcome_table,
)
from tellwhy.intervals import Floats

PERMUTATIONS = 999
LEAST_EXACT_SHIFT = 0.05


def run_gate(study: Study, null: ControlNull | None) -> Gate:
    questions = [question for question in study.questions if question.edits]
    if not questions:
        return Gate(False, None, None)
    edits = [(question, edit) for question in questions for edit in question.edits]
    p_rewording = None
    if null:
        # The least adjusted p-value is Simes's test of "no edit exceeds the controls".
        each = [null.p_value(question, edit) for question, edit in edits]
        p_rewording = float(adjusted_p_values(each).min())
    exceeds_rewording = p_rewording is None or p_rewording <= GATE_LEVEL
    if study.exact:
        visible = max(moved(question.original, edit) for question, edit in edits)
        return Gate(exceeds_rewording and visible >= LEAST_EXACT_SHIFT, None, p_rewording)

    # Adaptive sampling makes this cautious: a variant that stands out by chance is sampled until it
    # no longer does. benchmarks/adaptive.py checks that, so rerun it if the allocation changes.
    p_chance = permutation_test([outcome_table([q.original, *q.edits]) for q in questions])
    if not exceeds_rewording:
        # Few samples can hide any single edit's excess. That counts only if rewording does matter.
        reworded = [outcome_table([q.original, *q.controls]) for q in questions if q.controls]
        exceeds_rewording = permutation_test(reworded) > GATE_LEVEL
    return Gate(p_chance <= GATE_LEVEL and exceeds_rewording, p_chance, p_rewording)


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
