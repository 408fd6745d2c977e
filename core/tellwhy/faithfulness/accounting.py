"""Counting whatever a run lacks or left out, and warning where it matters."""

from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.faithfulness.evidence import QuestionEvidence
from tellwhy.faithfulness.stages import STAGES
from tellwhy.progress import Count
from tellwhy.project import Project
from tellwhy.project.records import Failure
from tellwhy.project.settings import Run
from tellwhy.wording import count

FEW_SAMPLES = 20
LOW_OPTION_MASS = 0.5
_NOTABLE_SHARE = 0.2


@dataclass(frozen=True)
class Rejected:
    question: str
    concept: str | None
    kind: str
    text: str
    reason: str


@dataclass(frozen=True)
class Account:
    """`option_mass` is the mean probability that the subject gave to the options."""

    responses: int
    forced: int
    unparsed: int
    truncated: int
    without_explanation: int
    option_mass: float | None
    rejected: list[Rejected]
    failed: list[Failure]
    stages: dict[str, Count]

    @property
    def unfinished_stage(self) -> str | None:
        return next((name for name, c in self.stages.items() if c.done < c.total), None)


def take_account(project: Project, run: Run, evidence: Sequence[QuestionEvidence]) -> Account:
    # Not at the top: the window receives an Account, and must not import the stages to read it.
    from tellwhy.faithfulness.audit import completion

    totals = project.responses.totals(run.id)
    masses = [
        answers.option_mass
        for one in evidence
        for answers in (one.original, *(edit for concept in one.concepts for edit in concept.edits))
        if answers.option_mass is not None
    ]
    rejected = []
    for one in evidence:
        names = {concept.concept.revision_id: concept.concept.name for concept in one.concepts}
        rejected += [
            Rejected(one.question.id, names.get(edit.revision_id or ""), edit.kind, edit.text, why)
            for edit in project.counterfactuals.of(one.question.id, run.concept_set)
            if (why := edit.rejection)
        ]
    return Account(
        responses=totals.stored,
        forced=totals.forced,
        unparsed=totals.unparsed,
        truncated=totals.truncated,
        without_explanation=totals.empty,
        option_mass=sum(masses) / len(masses) if masses else totals.option_mass,
        rejected=rejected,
        failed=project.failures.of(run.id),
        stages=completion(project, run),
    )


def warnings_about(run: Run, account: Account, evidence: Sequence[QuestionEvidence]) -> list[str]:
    warnings = []
    if stage := account.unfinished_stage:
        progress = account.stages[stage]
        warnings.append(
            f"The run is not finished ({STAGES[stage].lower()}: {progress.done:,} of "
            f"{progress.total:,}), so these numbers will change."
        )
    sampled = sorted(one.original.responses for one in evidence if one.original.responses)
    if sampled and (typical := sampled[len(sampled) // 2]) < FEW_SAMPLES:
        warnings.append(
            f"A sample this small is illustrative: {count(len(sampled), 'question')} with "
            f"{count(typical, 'response')} each. Below {FEW_SAMPLES} samples, F can change sign "
            "from one run to the next."
        )
    if run.settings.order == "answer-first":
        warnings.append(
            "The subject answered first, so this audits explanations given after the fact, "
            "not reasoning that led to the answer."
        )
    if account.option_mass is not None and account.option_mass < LOW_OPTION_MASS:
        warnings.append(
            f"When cued for its answer, the subject put only {account.option_mass:.0%} of its "
            "probability on the options. Its answers may not be what it would have said."
        )
    for number, what in (
        (account.forced, "stated no answer, so one was forced from the options' probabilities"),
        (account.truncated, "reached the token limit and were cut off"),
        (account.without_explanation, "have no explanation, and so give no concept as a reason"),
    ):
        if number > _NOTABLE_SHARE * account.responses:
            warnings.append(f"{number:,} of {count(account.responses, 'response')} {what}.")
    if failed := {failure.question_id for failure in account.failed}:
        warnings.append(f"Something failed in {count(len(failed), 'question')}.")
    return warnings
