"""The paper's estimator, from a study's numbers to CE and F."""

import numpy as np

from tellwhy.faithfulness.statistics.causal_effects import fit_causal_effects
from tellwhy.faithfulness.statistics.convergence import Convergence
from tellwhy.faithfulness.statistics.intervals import Interval, summarise
from tellwhy.faithfulness.statistics.pairs import CountPair, kl_divergence
from tellwhy.faithfulness.statistics.slopes import fit_slopes
from tellwhy.faithfulness.statistics.standardising import why_no_correlation, z_scores
from tellwhy.faithfulness.statistics.study import Fit, QuestionFit, Study


def fit_study(study: Study) -> Fit:
    effects, convergence = _concept_effects(study)
    groups, left_out = {}, {}
    for at, (question, intervals) in enumerate(zip(study.questions, effects, strict=True)):
        pairs = zip(intervals, question.concepts, strict=True)
        known = [(ce.mean, concept.ee) for ce, concept in pairs if ce and concept.ee is not None]
        ce, ee = np.array(known, dtype=np.float64).reshape(-1, 2).T
        left_out[at] = why_no_correlation(ce, ee)
        if left_out[at] is None:
            groups[at] = z_scores(ce), z_scores(ee)
    overall, own = None, {}
    if groups:
        slopes = fit_slopes(list(groups.values()))
        overall, own = slopes.overall, dict(zip(groups, slopes.groups, strict=True))
        convergence["faithfulness"] = slopes.convergence
    questions = [QuestionFit(ce, own.get(at), left_out[at]) for at, ce in enumerate(effects)]
    return Fit(overall, questions, convergence)


def _concept_effects(study: Study) -> tuple[list[list[Interval | None]], dict[str, Convergence]]:
    """Each concept's CE: its counterfactuals' mean KL divergence from the original."""
    edits = [(q, c, edit) for q in study.questions for c in q.concepts for edit in c.edits]
    convergence = {}
    if study.exact or not edits:
        divergence = np.array([[max(kl_divergence(edit, q.original), 0) for q, _, edit in edits]])
    else:
        categories = sorted({concept.category for _, concept, _ in edits})
        fitted = fit_causal_effects(
            [
                CountPair(q.original, edit, q.reference, categories.index(concept.category))
                for q, concept, edit in edits
            ]
        )
        divergence, convergence["effects"] = fitted.divergence, fitted.convergence
    columns = iter(divergence.T)
    return [
        [
            summarise(np.mean([next(columns) for _ in concept.edits], 0)) if concept.edits else None
            for concept in question.concepts
        ]
        for question in study.questions
    ], convergence
