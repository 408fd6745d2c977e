"""The stage that puts each variant to the subject."""

from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.sampler import STAGE, Gap, Sampler
from tellwhy.progress import Count
from tellwhy.project.records import ORIGINAL, Question
from tellwhy.project.variants import samples_wanted, variants_of

__all__ = ["STAGE", "pending_samples", "sample_subject"]


def sample_subject(audit: AuditContext) -> None:
    """Get each response, and in the answer-first order each distribution, that is missing."""
    count, work = pending_samples(audit)
    audit.progress.begin(STAGE, count)
    failed = audit.failed(STAGE)
    for question in audit.questions:
        if audit.concepts(question) and not variants_of(audit.project, audit.run, question):
            audit.fail(STAGE, question.id, "", "The question has no usable counterfactual.")
        elif (question.id, "") in failed:  # it has been given one since
            audit.project.failures.remove(audit.run.id, STAGE, question.id)
    for question, gaps in work:
        audit.progress.checkpoint()
        Sampler(audit, question).fill(gaps)


def pending_samples(audit: AuditContext) -> tuple[Count, list[tuple[Question, list[Gap]]]]:
    run, failed = audit.run, audit.failed(STAGE)
    scored = run.settings.order == "answer-first"
    total, work = 0, []
    for question in audit.questions:
        if (question.id, ORIGINAL) in failed:
            continue
        variants = variants_of(audit.project, run, question)
        variants = [one for one in variants if (question.id, one.id) not in failed]
        stored = audit.project.responses.sample_indices(run.id, question.id)
        scores = audit.project.scores.of(run.id, question.id)
        gaps = []
        for variant in variants:
            wanted = samples_wanted(run, variant)
            total += wanted + scored
            missing = sorted(set(range(wanted)) - stored[variant.id])
            gaps.append(Gap(variant, missing, scored and variant.id not in scores))
        if gaps := [gap for gap in gaps if gap.size]:
            work.append((question, gaps))
    return Count(total - sum(gap.size for _, gaps in work for gap in gaps), total), work
