"""From a study's numbers to CE, F and the findings."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from tellwhy.faithfulness.statistics.control_null import fit_control_null
from tellwhy.faithfulness.statistics.convergence import Convergence
from tellwhy.faithfulness.statistics.direct import direct_estimate
from tellwhy.faithfulness.statistics.finding_tests import reach_of, test_findings
from tellwhy.faithfulness.statistics.gate import run_gate
from tellwhy.faithfulness.statistics.numbers import (
    Direct,
    Effects,
    Fit,
    Gate,
    QuestionFit,
    QuestionNumbers,
    Study,
)
from tellwhy.faithfulness.statistics.slopes import fit_slopes
from tellwhy.faithfulness.statistics.standardising import MIN_CONCEPTS, why_no_correlation, z_scores
from tellwhy.faithfulness.statistics.tables import kl_divergence
from tellwhy.intervals import Interval, summarise

Key = TypeVar("Key", bound=Hashable)
Point = tuple[float, float]

_GROUPS_FOR_DIRECT = 8  # fewer too often all happen to be faithful, and give a narrow interval


def fit_gate(study: Study) -> Gate:
    return run_gate(study, fit_control_null(study))


def fit_study(study: Study, known: Effects | None = None, gate: Gate | None = None) -> Fit:
    """The effects and the gate take most of the time, and a fit to the same answers has them."""
    known, gate = known or fit_effects(study), gate or fit_gate(study)
    effects, convergence = known.ce, dict(known.convergence)
    scored = [_standardised(*pair) for pair in zip(study.questions, effects, strict=True)]

    by_question: dict[int, list[Point]] = defaultdict(list)
    by_category: dict[str, list[Point]] = defaultdict(list)
    for at, (question, (points, _)) in enumerate(zip(study.questions, scored, strict=True)):
        for concept, point in zip(question.concepts, points, strict=True):
            if point and gate.passed:
                by_question[at].append(point)
                by_category[concept.category].append(point)
    overall, own = _slopes(by_question, convergence, "faithfulness")
    large = {name: points for name, points in by_category.items() if len(points) >= MIN_CONCEPTS}
    direct = direct_estimate(study) if overall else None
    return Fit(
        gate=gate,
        faithfulness=overall,
        direct=direct,
        calibrated=_calibrated(overall, direct, study.exact),
        categories=_slopes(large, convergence, "categories")[1],
        questions=[
            QuestionFit(ce, points, own.get(at), left_out)
            for at, (ce, (points, left_out)) in enumerate(zip(effects, scored, strict=True))
        ],
        discoveries=test_findings(study, fit_control_null(study), gate.passed),
        reach=reach_of(study),
        convergence=convergence,
    )


def _calibrated(overall: Interval | None, direct: Direct | None, exact: bool) -> Interval | None:
    """The direct estimate where CE is exact. Noise in CE biases it, so elsewhere the paper's.

    That takes siblings for independent, so it is made at least as wide as the direct one.
    """
    if not overall or not direct:
        return overall
    if direct.low is None or direct.high is None:
        return Interval(overall.mean, min(overall.low, -1), max(overall.high, 1))
    if exact and direct.groups >= _GROUPS_FOR_DIRECT:
        return Interval(direct.mean, direct.low, direct.high)
    half = max(direct.mean - direct.low, direct.high - direct.mean)
    low, high = min(overall.low, overall.mean - half), max(overall.high, overall.mean + half)
    return Interval(overall.mean, low, high)


def fit_effects(study: Study) -> Effects:
    """Each concept's CE: its counterfactuals' mean KL divergence from the original."""
    edits = [(q, c, edit) for q in study.questions for c in q.concepts for edit in c.answered_edits]
    convergence = {}
    if study.exact or not edits:
        divergence = np.array([[kl_divergence(e.counts, q.original.counts) for q, _, e in edits]])
    else:
        # JAX takes seconds to import, and an exact study never needs it.
        from tellwhy.faithfulness.statistics.causal_effects import CountPair, fit_causal_effects

        categories = sorted({concept.category for _, concept, _ in edits})
        fitted = fit_causal_effects(
            [
                CountPair(q.original.counts, e.counts, q.unknown or 0, categories.index(c.category))
                for q, c, e in edits
            ]
        )
        divergence, convergence["effects"] = fitted.divergence, fitted.convergence
    columns = iter(divergence.T)

    def mean_of_next(count: int) -> Interval | None:
        return summarise(np.mean([next(columns) for _ in range(count)], 0)) if count else None

    effects = [[mean_of_next(len(c.answered_edits)) for c in q.concepts] for q in study.questions]
    return Effects(effects, convergence)


def _standardised(
    question: QuestionNumbers, effects: Sequence[Interval | None]
) -> tuple[list[Point | None], str | None]:
    """Each concept's z-scored (CE, EE), and the reason if the question has none."""
    known = {
        at: (ce.mean, concept.ee)
        for at, (ce, concept) in enumerate(zip(effects, question.concepts, strict=True))
        if ce and concept.ee is not None
    }
    ce, ee = np.array(list(known.values()), dtype=np.float64).reshape(-1, 2).T
    points: dict[int, Point] = {}
    if (left_out := why_no_correlation(ce, ee)) is None:
        both = zip(z_scores(ce).tolist(), z_scores(ee).tolist(), strict=True)
        points = dict(zip(known, both, strict=True))
    return [points.get(at) for at in range(len(effects))], left_out


def _slopes(
    groups: Mapping[Key, Sequence[Point]], convergence: dict[str, Convergence], name: str
) -> tuple[Interval | None, dict[Key, Interval]]:
    """The overall slope and each group's. The fit's checks are filed under `name`."""
    if not groups:
        return None, {}
    slopes = fit_slopes([np.array(points) for points in groups.values()])
    convergence[name] = slopes.convergence
    return slopes.overall, dict(zip(groups, slopes.groups, strict=True))
