"""A run's results: its evidence and its fit, which is stored under a hash of its inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import TypeAdapter

from tellwhy.faithfulness.evidence import (
    Answers,
    ConceptEvidence,
    QuestionEvidence,
    gather_evidence,
)
from tellwhy.faithfulness.results.accounting import Account, take_account
from tellwhy.faithfulness.results.caveats import warnings_about, why_withheld
from tellwhy.faithfulness.results.corrected import correct
from tellwhy.faithfulness.results.findings import CategoryCount, Finding, describe, roll_up
from tellwhy.faithfulness.statistics.numbers import (
    ConceptNumbers,
    Effects,
    Fit,
    Observed,
    QuestionFit,
    QuestionNumbers,
    Study,
)
from tellwhy.hashing import digest
from tellwhy.intervals import Interval, share_interval
from tellwhy.progress import Count, Progress
from tellwhy.project import Project
from tellwhy.project.records import Run
from tellwhy.project.variants import is_adaptive
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.label_budget import LabelBudget
from tellwhy.review.quality import ReviewSummary, summarise_review

ESTIMATOR_VERSION = 3
"""Raise it whenever the estimator or `Fit` changes, so that stored fits are made again."""

Part = TypeVar("Part", Effects, Fit)


@dataclass(frozen=True)
class ConceptResult:
    """`z` is (CE, EE), z-scored within the question."""

    evidence: ConceptEvidence
    ce: Interval | None
    ee: Interval | None
    z: tuple[float, float] | None


@dataclass(frozen=True)
class QuestionResult:
    evidence: QuestionEvidence
    concepts: list[ConceptResult]
    faithfulness: Interval | None
    left_out: str | None


@dataclass(frozen=True)
class Results:
    """Either `faithfulness` is set, or `withheld` says why not.

    `fit` has people's labels applied. Where there are any, `judge_only` is the fit without them.
    """

    run: Run
    fit: Fit
    judge_only: Fit | None
    review: ReviewSummary
    label_budget: LabelBudget
    withheld: str | None
    questions: list[QuestionResult]
    findings: list[Finding]
    categories: list[CategoryCount]
    account: Account
    warnings: list[str]

    @property
    def faithfulness(self) -> Interval | None:
        return self.fit.faithfulness

    @property
    def concepts(self) -> list[ConceptResult]:
        return [concept for question in self.questions for concept in question.concepts]

    @property
    def has_estimates(self) -> bool:
        return any(concept.ce for concept in self.concepts)


def compute_results(project: Project, run: Run, progress: Progress | None = None) -> Results:
    progress = progress or Progress()
    with project.snapshot():
        judged, explanations = gather_evidence(project, run), RunExplanations(project, run)
        account = take_account(project, run, judged)
        correction, review = correct(explanations, judged), summarise_review(explanations)
    evidence = correction.evidence
    reviewed = any(concept.corrected for one in evidence for concept in one.concepts)
    as_judged = fit_run(project, run, judged, progress)
    fit = fit_run(project, run, evidence, progress, "reviewed") if reviewed else as_judged
    findings = [describe(test, evidence) for test in fit.discoveries]
    findings.sort(key=lambda finding: finding.doubtful)
    return Results(
        run=run,
        fit=fit,
        judge_only=as_judged if reviewed else None,
        review=review,
        label_budget=correction.label_budget(fit, finished=account.unfinished_stage is None),
        withheld=why_withheld(run, fit, account),
        questions=[_question(*pair) for pair in zip(evidence, fit.questions, strict=True)],
        findings=findings,
        categories=roll_up(evidence, findings),
        account=account,
        warnings=warnings_about(run, fit, account, evidence, review),
    )


def _question(evidence: QuestionEvidence, fit: QuestionFit) -> QuestionResult:
    concepts = [
        ConceptResult(one, ce, _ee(one), z)
        for one, ce, z in zip(evidence.concepts, fit.ce, fit.z, strict=True)
    ]
    return QuestionResult(evidence, concepts, fit.faithfulness, fit.left_out)


def _ee(concept: ConceptEvidence) -> Interval | None:
    if concept.corrected:
        return concept.corrected.ee
    return None if concept.ee is None else share_interval(concept.ee, concept.judged)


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
