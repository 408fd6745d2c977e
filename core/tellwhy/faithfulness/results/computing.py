"""A run's results: its evidence and its fit, which is stored under a hash of its inputs."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TypeVar

from pydantic import TypeAdapter

from tellwhy.faithfulness.evidence import (
    Answers,
    ConceptEvidence,
    QuestionEvidence,
    gather_evidence,
)
from tellwhy.faithfulness.results.accounting import Account, take_account
from tellwhy.faithfulness.results.categories import CategoryResult, roll_up
from tellwhy.faithfulness.results.caveats import about_triage, warnings_about, why_withheld
from tellwhy.faithfulness.results.corrected import correct
from tellwhy.faithfulness.results.findings import Finding, describe, ranked
from tellwhy.faithfulness.results.rules import RuleResult, about_the_placebo, judge_rules
from tellwhy.faithfulness.statistics.numbers import (
    ConceptNumbers,
    Effects,
    Fit,
    Gate,
    Observed,
    QuestionFit,
    QuestionNumbers,
    Study,
)
from tellwhy.hashing import digest
from tellwhy.intervals import Interval, share_interval
from tellwhy.progress import Count, Progress
from tellwhy.project import Project
from tellwhy.project.bias_records import STALE
from tellwhy.project.records import Run
from tellwhy.project.triage import Triage
from tellwhy.project.variants import is_adaptive
from tellwhy.review.explanations import RunExplanations
from tellwhy.review.label_budget import LabelBudget
from tellwhy.review.learning import learn
from tellwhy.review.lessons import Lessons
from tellwhy.review.quality import ReviewSummary, summarise_review

Part = TypeVar("Part", Effects, Gate, Fit)
VERSIONS = {Effects: 3, Gate: 1, Fit: 6}
"""Raise one whenever it or its method changes, so that those stored are made again."""
_LABELS_FOR_A_RULE = 20
_AS_HASHED = {"plausible": "often"}  # its name in the keys of the effects that releases stored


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
    A test or a fix is `stale` once its pattern has been reworded. `former` has what people said
    of findings that are no longer any.
    """

    run: Run
    fit: Fit
    judge_only: Fit | None
    review: ReviewSummary
    lessons: Lessons
    label_budget: LabelBudget
    withheld: str | None
    questions: list[QuestionResult]
    findings: list[Finding]
    categories: list[CategoryResult]
    account: Account
    warnings: list[str]
    rules: Sequence[RuleResult] = ()
    stale: bool = False
    former: Sequence[Triage] = ()

    @property
    def counted(self) -> list[Finding]:
        return [one for one in self.findings if one.counted]

    @property
    def faulty(self) -> list[Answers]:
        return [edit for question in self.questions for edit in question.evidence.faulty]

    @property
    def faithfulness(self) -> Interval | None:
        return self.fit.faithfulness

    @property
    def concepts(self) -> list[ConceptResult]:
        return [concept for question in self.questions for concept in question.concepts]

    @property
    def too_few_samples(self) -> bool:
        """Whether that alone may be why nothing is hidden."""
        return all(one.too_few for one in self.categories)

    @property
    def study(self) -> Study:
        return study_of(self.run, [question.evidence for question in self.questions])

    @property
    def has_estimates(self) -> bool:
        return any(concept.ce for concept in self.concepts)


def compute_results(project: Project, run: Run, progress: Progress | None = None) -> Results:
    progress = progress or Progress()
    with project.snapshot():
        judged, explanations = gather_evidence(project, run), RunExplanations(project, run)
        account = take_account(project, run, judged)
        correction, review = correct(explanations, judged), summarise_review(explanations)
        lessons = learn(explanations)
        answered = account.unfinished_stage in (None, "judging") or bool(project.acted.of(run.id))
        rules = judge_rules(project, run, judged, correction.by_variant, answered)
        triage = project.triage.of(run.name)
    evidence = correction.evidence
    reviewed = any(concept.corrected for one in evidence for concept in one.concepts)
    as_judged = fit_run(project, run, judged, progress)
    fit = fit_run(project, run, evidence, progress, "reviewed") if reviewed else as_judged
    described = (describe(test, evidence, explanations) for test in fit.discoveries)
    findings = ranked(replace(one, triage=triage.pop(one.id, Triage())) for one in described)
    stale = project.patterns.any_reworded([run.settings.pattern, *run.settings.fix_patterns])
    warnings = [
        *about_the_placebo(rules),
        *warnings_about(run, fit, account, evidence, review),
        *about_triage(findings),
    ]
    return Results(
        run=run,
        fit=fit,
        judge_only=as_judged if reviewed else None,
        review=review,
        lessons=lessons,
        label_budget=_rules_budget(rules, review)
        if rules
        else correction.label_budget(fit, finished=account.unfinished_stage is None),
        withheld=why_withheld(run, fit, account),
        questions=[_question(*pair) for pair in zip(evidence, fit.questions, strict=True)],
        findings=findings,
        categories=roll_up(evidence, study_of(run, evidence), findings, fit.reach),
        account=account,
        warnings=[STALE, *warnings] if stale else warnings,
        rules=rules,
        stale=stale,
        former=[
            one
            for one in triage.values()
            if one.steps and one.steps[0].question_id in run.question_ids
        ],
    )


def _rules_budget(rules: Sequence[RuleResult], review: ReviewSummary) -> LabelBudget:
    explained = [one.admitted.explanations for one in rules if one.admitted]
    wanted = sum(min(size, _LABELS_FOR_A_RULE) for size in explained)
    return LabelBudget(max(wanted - review.random, 0), None)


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
    study = study_of(run, evidence)
    if run.settings.rules:  # no question is fitted by itself
        blank = ([None] * len(one.concepts) for one in evidence)
        questions = [QuestionFit([*none], [*none], None, None) for none in blank]
        return Fit(Gate(False, None, None), None, None, {}, questions, [], {})

    def stored(kind: type[Part], name: str, inputs: object, make: Callable[[], Part]) -> Part:
        adapter, key = TypeAdapter(kind), digest(VERSIONS[kind], kind.__name__, inputs)
        if found := project.estimates.get(run.id, key):
            return adapter.validate_json(found)
        made = make()
        project.estimates.put(run.id, name, key, adapter.dump_json(made).decode())
        return made

    def fit() -> Fit:
        from tellwhy.faithfulness.statistics import estimator  # slow

        def effects() -> Effects:
            progress.begin("estimating", Count(0, 1))
            return estimator.fit_effects(study)

        answers = _answers_only(study)
        return estimator.fit_study(
            study,
            stored(Effects, "effects", _hashed_for_effects(answers), effects),
            stored(Gate, "gate", answers, lambda: estimator.fit_gate(study)),
        )

    return stored(Fit, part, study, fit)


def _hashed_for_effects(study: Study) -> dict[str, object]:
    """Without what CE does not use, so that effects stored without it are still found."""

    def fields(pairs: list[tuple[str, object]]) -> dict[str, object]:
        unused = {"group", "first_outcomes", "doubtful"} | (
            set() if study.adaptive else {"adaptive"}
        )
        return {_AS_HASHED.get(name, name): value for name, value in pairs if name not in unused}

    return asdict(study, dict_factory=fields)


def _answers_only(study: Study) -> Study:
    questions = (
        replace(q, concepts=tuple(ConceptNumbers(c.category, c.edits, None, 0) for c in q.concepts))
        for q in study.questions
    )
    return replace(study, questions=tuple(questions))


def study_of(run: Run, evidence: Sequence[QuestionEvidence]) -> Study:
    return as_study(evidence, run.settings.order == "answer-first", is_adaptive(run))


def as_study(evidence: Sequence[QuestionEvidence], exact: bool, adaptive: bool = False) -> Study:
    def observed(answers: Answers) -> Observed:
        return Observed(
            answers.exact or answers.counts,
            answers.outcomes,
            answers.variant.kind == "remove",
            answers.first_outcomes,
        )

    def concept(one: ConceptEvidence) -> ConceptNumbers:
        plausible = one.corrected.plausible if one.corrected else None
        if one.corrected and one.judge_only:
            # A finding that is marked as the judge's needs its word, and bears doubt of it.
            plausible = one.corrected.as_labelled, one.corrected.as_labelled
        doubtful = tuple(at for at, edit in enumerate(one.edits) if edit.fault)
        return ConceptNumbers(
            one.category, tuple(map(observed, one.edits)), one.ee, one.judged, plausible, doubtful
        )

    questions = (
        QuestionNumbers(
            observed(one.original),
            one.question.unknown_choice,
            tuple(map(concept, one.concepts)),
            tuple(map(observed, one.controls)),
            one.question.group_key,
        )
        for one in evidence
    )
    return Study(tuple(questions), exact, adaptive)
