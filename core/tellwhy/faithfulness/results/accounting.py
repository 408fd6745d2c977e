"""Counting whatever a run lacks or left out."""

from collections.abc import Sequence
from dataclasses import dataclass

from tellwhy.faithfulness.evidence import QuestionEvidence
from tellwhy.progress import Count
from tellwhy.project import Project
from tellwhy.project.edits import Entry
from tellwhy.project.records import Failure, Run
from tellwhy.project.responses import ResponseTotals
from tellwhy.project.variants import variants_of


@dataclass(frozen=True)
class Rejected:
    question: str
    concept: str | None
    kind: str
    text: str
    reason: str


@dataclass(frozen=True)
class Account:
    """`option_mass` is the mean probability that the subject gave to the options.

    `superseded` responses answer a variant that has since been edited or taken out, or a question
    that a person has since `excluded`. `remapped` has the question of each edit whose options a
    person remapped.
    """

    totals: ResponseTotals
    superseded: int
    option_mass: float | None
    excluded: list[str]
    rejected: list[Rejected]
    remapped: list[tuple[str, Entry]]
    failed: list[Failure]
    stages: dict[str, Count]
    seconds_left: float | None

    @property
    def unfinished_stage(self) -> str | None:
        return next((name for name, c in self.stages.items() if c.done < c.total), None)


def take_account(project: Project, run: Run, evidence: Sequence[QuestionEvidence]) -> Account:
    # Not at the top: the window receives an Account, and must not import the stages to read it.
    from tellwhy.faithfulness.audit import completion, seconds_left

    totals = project.responses.totals(run.id)
    masses = [
        answers.option_mass
        for one in evidence
        for answers in (one.original, *(edit for concept in one.concepts for edit in concept.edits))
        if answers.option_mass is not None
    ]
    rejected, current, excluded = [], 0, project.edits.excluded()
    asked: set[str] = set()
    for one in evidence:
        stored = project.responses.sample_indices(run.id, one.question.id)
        variants = [variant.id for variant in variants_of(project, run, one.question)]
        asked.update(variants)
        current += sum(len(stored[key]) for key in variants)
        names = {concept.concept.revision_id: concept.concept.name for concept in one.concepts}
        rejected += [
            Rejected(one.question.id, names.get(edit.revision_id or ""), edit.kind, edit.text, why)
            for edit in project.counterfactuals.of(one.question.id, run.concept_set)
            if (why := edit.rejection)
        ]
    stages = completion(project, run)
    unfinished = any(count.done < count.total for count in stages.values())
    return Account(
        totals=totals,
        superseded=totals.stored - current,
        option_mass=sum(masses) / len(masses) if masses else totals.option_mass,
        excluded=[key for key in run.question_ids if key in excluded],
        rejected=rejected,
        remapped=[
            (cell.question_id, entry) for entry, cell in project.edits.remaps() if cell.key in asked
        ],
        failed=[one for one in project.failures.of(run.id) if one.question_id not in excluded],
        stages=stages,
        seconds_left=seconds_left(project, run) if unfinished else None,
    )
