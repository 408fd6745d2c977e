"""Fitting a run's evidence, at most once: the fit is stored under a hash of its inputs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from pydantic import TypeAdapter

from tellwhy.faithfulness.evidence import Answers, ConceptEvidence, QuestionEvidence
from tellwhy.faithfulness.statistics.numbers import (
    ConceptNumbers,
    Effects,
    Fit,
    Observed,
    QuestionNumbers,
    Study,
)
from tellwhy.hashing import digest
from tellwhy.progress import Count, Progress
from tellwhy.project import Project
from tellwhy.project.settings import Run
from tellwhy.project.variants import is_adaptive

ESTIMATOR_VERSION = 3
"""Raise it whenever the estimator or `Fit` changes, so that stored fits are made again."""

Part = TypeVar("Part", Effects, Fit)


def fit_run(
    project: Project,
    run: Run,
    evidence: Sequence[QuestionEvidence],
    progress: Progress,
    part: str = "fit",
) -> Fit:
    """A run keeps one fit for each `part`. They share the effects, so a new label costs little."""
    study = as_study(evidence, run.settings.order == "answer-first", is_adaptive(run))

    def stored(kind: type[Part], name: str, inputs: Study, make: Callable[[], Part]) -> Part:
        adapter, key = TypeAdapter(kind), digest(ESTIMATOR_VERSION, kind.__name__, _hashed(inputs))
        if found := project.estimates.get(run.id, key):
            return adapter.validate_json(found)
        made = make()
        project.estimates.put(run.id, name, key, adapter.dump_json(made).decode())
        return made

    def fit() -> Fit:
        from tellwhy.faithfulness.statistics.estimator import fit_effects, fit_study  # slow

        def effects() -> Effects:
            progress.begin("estimating", Count(0, 1))
            return fit_effects(study)

        return fit_study(study, stored(Effects, "effects", _answers_only(study), effects))

    return stored(Fit, part, study, fit)


def _hashed(study: Study) -> dict[str, object]:
    """An even study's hash leaves the flag out, so that fits stored without it are still found."""
    return {name: value for name, value in vars(study).items() if name != "adaptive" or value}


def _answers_only(study: Study) -> Study:
    questions = (
        replace(q, concepts=tuple(ConceptNumbers(c.category, c.edits, None, 0) for c in q.concepts))
        for q in study.questions
    )
    return replace(study, questions=tuple(questions))


def as_study(evidence: Sequence[QuestionEvidence], exact: bool, adaptive: bool = False) -> Study:
    def observed(answers: Answers) -> Observed:
        return Observed(
            answers.exact or answers.counts, answers.outcomes, answers.variant.kind == "remove"
        )

    def concept(one: ConceptEvidence) -> ConceptNumbers:
        often = one.corrected.often if one.corrected else None
        return ConceptNumbers(
            one.category, tuple(map(observed, one.edits)), one.ee, one.judged, often
        )

    questions = (
        QuestionNumbers(
            observed(one.original),
            one.question.unknown_choice,
            tuple(map(concept, one.concepts)),
            tuple(map(observed, one.controls)),
        )
        for one in evidence
    )
    return Study(tuple(questions), exact, adaptive)
