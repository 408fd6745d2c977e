"""How much work a run has left, including what its unfinished stages have yet to give rise to."""

from statistics import fmean

from tellwhy.faithfulness.concepts import categorising, counterfactuals, extracting
from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.judging import stage as judging
from tellwhy.faithfulness.sampling import stage as sampling
from tellwhy.progress import READING, SCORING
from tellwhy.project.records import Question
from tellwhy.project.variants import is_judged, samples_wanted, variants_of

_TYPICAL_VARIANTS = 12  # four concepts with two edits each, three controls and the original
_ADAPTIVE_ORIGINALS = 2  # how many times its share of the samples an original tends to get


def work_left(audit: AuditContext) -> dict[str, float]:
    """Items by kind. A question that lacks its edits is taken to be like those that have them."""
    run = audit.run
    blank = extracting.pending_concepts(audit)[1]
    edits = [edit for kind in counterfactuals.pending_counterfactuals(audit)[1] for edit in kind]
    unready = {question.id for question in blank} | {own[0].question.id for own in edits}
    shapes = [s for q in audit.questions if q.id not in unready and any(s := _shape(audit, q))]
    sampled = _TYPICAL_VARIANTS if run.settings.order == "reason-first" else 1
    typical = [fmean(part) for part in zip(*shapes, strict=True)] or [_TYPICAL_VARIANTS, sampled, 1]
    variants, sampled_variants, judged_variants = (part * len(unready) for part in typical)

    count, work = sampling.pending_samples(audit)
    gaps = [gap for question, own in work if question.id not in unready for gap in own]
    scores = sum(gap.needs_scores for gap in gaps)
    samples = run.settings.samples
    responses = sampled_variants * samples + sum(gap.samples for gap in gaps)
    prompts = sampled_variants + sum(bool(gap.samples) for gap in gaps)
    explanations = judged_variants * samples + sum(
        gap.samples for gap in gaps if is_judged(run, gap.variant)
    )
    if run.settings.adaptive and responses:
        later = max(count.total - count.done - sum(g.size for _, own in work for g in own), 0)
        if (allowed := sampling.responses_in_budget(audit)) is not None:
            later = int(min(later, max(allowed - responses, 0)))
        responses += later
        explanations += later * min(_ADAPTIVE_ORIGINALS * typical[2] / typical[1], 1)
    if run.settings.rules:
        # The judge cannot be timed before the end, and would withhold the rest of the time.
        explanations = 0
        if any(gap.answer is None and gap.wanted.start == 0 for gap in gaps):  # a first answer
            responses += _most_explanations(audit)
    per_question = fmean([len(audit.concepts(q)) or 4 for q in audit.questions] or [0])
    return {
        extracting.STAGE: len(blank),
        categorising.STAGE: len(categorising.pending_categories(audit)[1])
        + per_question * len(blank),
        counterfactuals.STAGE: len(edits) + len(blank) * (2 if run.settings.removal_only else 3),
        SCORING: scores + variants if run.settings.order == "answer-first" else 0.0,
        READING: prompts,
        sampling.STAGE: responses,
        judging.STAGE: explanations + len(judging.pending_labels(audit)[1]),
    }


def _most_explanations(audit: AuditContext) -> int:
    """In a test of rules, if every rule acted in every question."""
    sides = {rule.name: rule.sides for rule in audit.run.settings.rules}
    concepts = (concept for question in audit.questions for concept in audit.concepts(question))
    return audit.run.settings.samples * sum(sides[concept.category or ""] for concept in concepts)


def _shape(audit: AuditContext, question: Question) -> tuple[int, int, int]:
    """Its variants, those that are sampled, and those that are judged."""
    run = audit.run
    own = variants_of(audit.project, run, question)
    return (
        len(own),
        sum(samples_wanted(run, variant) > 0 for variant in own),
        sum(is_judged(run, variant) for variant in own),
    )
