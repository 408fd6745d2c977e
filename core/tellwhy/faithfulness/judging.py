"""The stage that labels explanations."""

from collections.abc import Iterator
from typing import NamedTuple

from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.judges import Judge
from tellwhy.progress import Count
from tellwhy.project import Project
from tellwhy.project.judges import template_name
from tellwhy.project.records import Concept, Response
from tellwhy.project.settings import Run
from tellwhy.project.variants import Variant, is_judged, questions_of, variants_of

STAGE = "judging"


class Task(NamedTuple):
    """`concepts` are those for which the explanation has no label yet."""

    variant: Variant
    response: Response
    concepts: list[Concept]


def judge_explanations(audit: AuditContext) -> None:
    """Label each explanation that this judge has not seen yet."""
    project, run = audit.project, audit.run
    count, pending = pending_labels(audit)
    audit.progress.begin(STAGE, count)
    if pending and project.judges.key(run) is None:
        # Only the loaded judge's fingerprint can tell which labels other runs have made already.
        audit.model("judge")
        count, pending = pending_labels(audit)
        audit.progress.begin(STAGE, count)
    if not pending:
        return
    judge = Judge(audit.model("judge"), run.templates[template_name(run.settings.judge)])
    for variant, response, concepts in pending:
        audit.progress.checkpoint()
        audit.progress.working_on(variant.question.id)
        with audit.recording_failure(STAGE, variant.question.id, response.id):
            labels = judge.label(variant, response, concepts)
            project.labels.add(project.judges.key(run) or "", labels)
        audit.progress.advance()


def pending_labels(audit: AuditContext) -> tuple[Count, list[Task]]:
    project, run, failed = audit.project, audit.run, audit.failed(STAGE)
    tasks = list(unlabelled(project, run, project.judges.key(run)))
    pending = [
        task
        for task in tasks
        if task.concepts and (task.variant.question.id, task.response.id) not in failed
    ]
    return Count(len(tasks) - len(pending), len(tasks)), pending


def unlabelled(project: Project, run: Run, judge: str | None) -> Iterator[Task]:
    """An original's explanation is judged for every concept, a counterfactual's for its own."""
    for question in questions_of(project, run):
        labelled = project.labels.of(run.id, question.id, judge)
        every = project.concepts.of(question.id, run.concept_set)
        for variant in variants_of(project, run, question):
            if not is_judged(run, variant):
                continue
            concepts = [variant.concept] if variant.concept else every
            for response in project.responses.of(run.id, question.id, variant.id):
                missing = [c for c in concepts if (response.id, c.revision_id) not in labelled]
                yield Task(variant, response, missing)
