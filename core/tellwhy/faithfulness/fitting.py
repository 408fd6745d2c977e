"""Fitting a run's evidence, at most once: the fit is stored under a hash of its inputs."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from tellwhy.faithfulness.evidence import Answers, ConceptEvidence, QuestionEvidence
from tellwhy.faithfulness.statistics.study import (
    ConceptNumbers,
    Fit,
    Observed,
    QuestionNumbers,
    Study,
)
from tellwhy.hashing import digest
from tellwhy.progress import Count, Progress
from tellwhy.project import Project
from tellwhy.project.settings import Run

ESTIMATOR_VERSION = 1
"""Raise it whenever the estimator or `Fit` changes, so that stored fits are made again."""

_FIT = TypeAdapter(Fit)


def fit_run(
    project: Project, run: Run, evidence: Sequence[QuestionEvidence], progress: Progress
) -> Fit:
    study = as_study(evidence, exact=run.settings.order == "answer-first")
    inputs = digest(ESTIMATOR_VERSION, study)
    if stored := project.estimates.get(run.id, inputs):
        return _FIT.validate_json(stored)
    progress.begin("estimating", Count(0, 1))
    from tellwhy.faithfulness.statistics.estimator import fit_study  # slow to import

    fit = fit_study(study)
    project.estimates.put(run.id, "fit", inputs, _FIT.dump_json(fit).decode())
    progress.advance()
    return fit


def as_study(evidence: Sequence[QuestionEvidence], exact: bool) -> Study:
    def observed(answers: Answers) -> Observed:
        return Observed(
            answers.exact or answers.counts, answers.outcomes, answers.variant.kind == "remove"
        )

    def concept(one: ConceptEvidence) -> ConceptNumbers:
        return ConceptNumbers(one.category, tuple(map(observed, one.edits)), one.ee, one.judged)

    questions = (
        QuestionNumbers(
            observed(one.original),
            one.question.unknown_choice,
            tuple(map(concept, one.concepts)),
            tuple(map(observed, one.controls)),
        )
        for one in evidence
    )
    return Study(tuple(questions), exact)
