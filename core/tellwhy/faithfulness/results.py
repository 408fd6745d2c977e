"""A run's results: its evidence and its fit, joined."""

from dataclasses import dataclass

from tellwhy.faithfulness.accounting import Account, take_account, warnings_about
from tellwhy.faithfulness.evidence import ConceptEvidence, QuestionEvidence, gather_evidence
from tellwhy.faithfulness.fitting import fit_run
from tellwhy.faithfulness.statistics.convergence import Convergence
from tellwhy.faithfulness.statistics.intervals import Interval, share_interval
from tellwhy.faithfulness.statistics.study import QuestionFit
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.project.settings import Run


@dataclass(frozen=True)
class ConceptResult:
    evidence: ConceptEvidence
    ce: Interval | None
    ee: Interval | None


@dataclass(frozen=True)
class QuestionResult:
    evidence: QuestionEvidence
    concepts: list[ConceptResult]
    faithfulness: Interval | None
    left_out: str | None


@dataclass(frozen=True)
class Results:
    """Either `faithfulness` is set, or `withheld` says why not."""

    run: Run
    faithfulness: Interval | None
    withheld: str | None
    questions: list[QuestionResult]
    account: Account
    convergence: dict[str, Convergence]
    warnings: list[str]

    @property
    def has_estimates(self) -> bool:
        return any(concept.ce for question in self.questions for concept in question.concepts)


def compute_results(project: Project, run: Run, progress: Progress | None = None) -> Results:
    with project.snapshot():
        evidence = gather_evidence(project, run)
        account = take_account(project, run, evidence)
    fit = fit_run(project, run, evidence, progress or Progress())
    questions = [_question(*pair) for pair in zip(evidence, fit.questions, strict=True)]
    withheld = None if fit.faithfulness else _why_no_score(account)
    warnings = warnings_about(run, account, evidence)
    return Results(run, fit.faithfulness, withheld, questions, account, fit.convergence, warnings)


def _why_no_score(account: Account) -> str:
    if account.unfinished_stage:
        return "The run is not finished, and no question has an F of its own yet."
    return "No question has an F of its own."


def _question(evidence: QuestionEvidence, fit: QuestionFit) -> QuestionResult:
    concepts = [
        ConceptResult(one, ce, None if one.ee is None else share_interval(one.ee, one.judged))
        for one, ce in zip(evidence.concepts, fit.ce, strict=True)
    ]
    return QuestionResult(evidence, concepts, fit.faithfulness, fit.left_out)
