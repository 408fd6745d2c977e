"""What an adaptive run should sample next, worked out afresh from its stored answers.

The rounds are replayed by sample index, so it does not matter in which order responses finished,
nor whether the run was stopped on the way.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tellwhy.faithfulness.evidence import QuestionEvidence
from tellwhy.faithfulness.statistics.allocation import NO_ANSWER, rounds
from tellwhy.faithfulness.statistics.uncertainty import NO_CONCEPT, Ints, Layout, deviations
from tellwhy.intervals import Floats
from tellwhy.project import Project
from tellwhy.project.records import ORIGINAL, Run
from tellwhy.project.variants import first_round, is_adaptive, variants_of
from tellwhy.settings.declaring import LARGEST_NUMBER

_STAGE = "sampling"
_MISSING = NO_ANSWER - 1
_NO_LIMIT = 2**31


@dataclass(frozen=True)
class _Stored:
    """`answers` is [variants, sample index], by the original's order of choices."""

    keys: list[tuple[str, str]]
    layout: Layout
    answers: Ints
    limit: Ints


def next_round(project: Project, run: Run) -> dict[tuple[str, str], int]:
    """For each (question, variant) that lacks samples, how many it should now have in all.

    Empty once the budget is spent or the precision reached.
    """
    if not is_adaptive(run) or not (stored := _read(project, run)):
        return {}
    settings, present = run.settings, stored.answers != _MISSING
    samples = min(settings.samples, LARGEST_NUMBER)  # never reached, and safe in NumPy's integers
    left = samples * len(stored.keys) - int(present.sum())
    indices = np.arange(present.shape[1])
    for sizes in rounds(
        stored.layout,
        stored.answers,
        first_round(run),
        samples,
        settings.precision,
        stored.limit,
    ):
        lacking = sizes - (present & (indices < sizes[:, None])).sum(axis=1)
        if lacking.any():
            # An edit changes the rounds, but what the old ones sampled is spent all the same.
            over = np.clip(np.cumsum(lacking) - left, 0, lacking)
            asked = np.flatnonzero(lacking > over)
            return {stored.keys[row]: int(sizes[row] - over[row]) for row in asked}
    return {}


def standard_deviations(evidence: Sequence[QuestionEvidence]) -> Floats:
    """Of the CE of each concept that has one, as the precision measures them."""
    rows: list[tuple[int, int, int]] = []
    counts: list[tuple[int, ...]] = []
    number = 0
    for one in evidence:
        original, choices = len(rows), len(one.question.choices)
        rows.append((original, NO_CONCEPT, choices))
        counts.append(one.original.counts)
        for concept in one.concepts:
            rows += [(original, number, choices)] * len(concept.edits)
            counts += [edit.counts for edit in concept.edits]
            number += bool(concept.edits)
    if not number:
        return np.zeros(0)
    width = max(map(len, counts))
    table = np.array([row + (0,) * (width - len(row)) for row in counts], np.float64)
    return deviations(Layout(*np.array(rows, np.int64).T), table)


def _read(project: Project, run: Run) -> _Stored | None:
    """The variants that have their first round, in the questions where an edit has.

    Those that failed later, or whose question was excluded, stay as they are. Leaving them out
    would change every past round, and a finished run would want more.
    """
    failed, excluded = project.failures.items(run.id, _STAGE), project.edits.excluded()
    keys: list[tuple[str, str]] = []
    rows: list[tuple[int, int, int, int]] = []
    answers: list[dict[int, int]] = []
    concepts: dict[tuple[str, str], int] = {}
    for question in project.questions.get(list(run.question_ids)):
        stored = project.responses.answers(run.id, question.id)
        variants = variants_of(project, run, question)
        unbroken = {one.id: _unbroken(set(stored.get(one.id, ()))) for one in variants}
        variants = [one for one in variants if unbroken[one.id] >= first_round(run)]
        if not any(one.concept for one in variants) or variants[0].id != ORIGINAL:
            continue
        original, closed = len(keys), question.id in excluded or (question.id, ORIGINAL) in failed
        for variant in variants:
            key, concept = (question.id, variant.id), NO_CONCEPT
            if variant.concept:
                own = question.id, variant.concept.revision_id
                concept = concepts.setdefault(own, len(concepts))
            limit = unbroken[variant.id] if closed or key in failed else _NO_LIMIT
            keys.append(key)
            rows.append((original, concept, len(question.choices), limit))
            answers.append(
                {
                    index: NO_ANSWER if shown is None else variant.original_index(shown)
                    for index, (shown, _) in stored[variant.id].items()
                }
            )
    if not keys:
        return None
    table = np.full((len(keys), max(map(max, answers)) + 1), _MISSING, np.int64)
    for row, given in zip(table, answers, strict=True):
        row[list(given)] = list(given.values())
    originals, numbers, choices, limits = np.array(rows, np.int64).T
    return _Stored(keys, Layout(originals, numbers, choices), table, limits)


def _unbroken(indices: set[int]) -> int:
    """How many samples there are before the first gap."""
    return min(set(range(len(indices) + 1)) - indices)
