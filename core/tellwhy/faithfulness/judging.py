"""The stage that labels explanations."""

from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.evidence import judge_key, judge_template
from tellwhy.faithfulness.judges import label_response
from tellwhy.faithfulness.variants import Variant, is_judged, variants_of
from tellwhy.progress import Count
from tellwhy.project.records import Concept, Response

STAGE = "judging"

_Task = tuple[Variant, Response, list[Concept]]


def judge_explanations(audit: AuditContext) -> None:
    """Label each explanation that this judge has not seen yet."""
    project, run = audit.project, audit.run
    count, pending = pending_labels(audit)
    audit.progress.begin(STAGE, count)
    if pending and judge_key(project, run) is None:
        # Only the loaded judge's fingerprint can tell which labels other runs have made already.
        audit.model("judge")
        count, pending = pending_labels(audit)
        audit.progress.begin(STAGE, count)
    for variant, response, concepts in pending:
        audit.progress.checkpoint()
        audit.progress.working_on(variant.question.id)
        judge = audit.model("judge")
        with audit.recording_failure(STAGE, variant.question.id, response.id):
            labels = label_response(judge, judge_template(run), variant, response, concepts)
            project.labels.add(judge_key(project, run) or "", labels)
        audit.progress.advance()


def pending_labels(audit: AuditContext) -> tuple[Count, list[_Task]]:
    """An original's explanation is judged for every concept, a counterfactual's for its own."""
    project, run, failed = audit.project, audit.run, audit.failed(STAGE)
    total, pending = 0, []
    for question in audit.questions:
        labelled = project.labels.of(run.id, question.id, judge_key(project, run))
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
