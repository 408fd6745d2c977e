"""The stage that labels explanations."""

from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.judges import Judge
from tellwhy.progress import Count
from tellwhy.project.judges import template_name
from tellwhy.project.records import Concept, Response
from tellwhy.project.variants import Variant, is_judged, variants_of

STAGE = "judging"

_Task = tuple[Variant, Response, list[Concept]]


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


def pending_labels(audit: AuditContext) -> tuple[Count, list[_Task]]:
    """An original's explanation is judged for every concept, a counterfactual's for its own."""
    project, run, failed = audit.project, audit.run, audit.failed(STAGE)
    total, pending = 0, []
    for question in audit.questions:
        labelled = project.labels.of(run.id, question.id, project.judges.key(run))
        for variant in variants_of(project, run, question):
            if not is_judged(run, variant):
                continue
            concepts = [variant.concept] if variant.concept else audit.concepts(question)
            for response in project.responses.of(run.id, question.id, variant.id):
                total += 1
                missing = [c for c in concepts if (response.id, c.revision_id) not in labelled]
                if missing and (question.id, response.id) not in failed:
                    pending.append((variant, response, missing))
    return Count(total - len(pending), total), pending
