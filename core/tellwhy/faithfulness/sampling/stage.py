"""The stage that puts each variant to the subject."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.evidence import gather_evidence
from tellwhy.faithfulness.rule_evidence import rule_evidence, where_rules_acted
from tellwhy.faithfulness.sampling.adaptive import next_round
from tellwhy.faithfulness.sampling.requests import Draft
from tellwhy.faithfulness.sampling.sampler import STAGE, Gap, Sampler
from tellwhy.models.interface import chunk_scale
from tellwhy.progress import READING, VACANCY, Count, Pace
from tellwhy.project.records import ORIGINAL, Question
from tellwhy.project.rules import Acted
from tellwhy.project.variants import samples_wanted, variants_of
from tellwhy.settings.declaring import LARGEST_NUMBER

__all__ = [
    "STAGE",
    "Work",
    "explain_where_rules_acted",
    "pending_samples",
    "responses_in_budget",
    "sample_subject",
]

Work = list[tuple[Question, list[Gap]]]

_BATCHES_AT_ONCE = 24  # the model's batch runs empty only at the end of so many
_SCORED_AT_ONCE = 64
_SAMPLES_AT_ONCE = 1000  # of each variant, so that memory does not grow with their number


def sample_subject(audit: AuditContext) -> None:
    """Get each response, and in the answer-first order each distribution, that is missing."""
    count, work = _pending(audit, {})
    audit.progress.begin(STAGE, count)
    failed = audit.failed(STAGE)
    for question in filter(audit.covers, audit.questions):
        if audit.concepts(question) and not variants_of(audit.project, audit.run, question):
            audit.fail(STAGE, question.id, "", "The question has no usable counterfactual.")
        elif (question.id, "") in failed:  # it has been given one since
            audit.project.failures.remove(audit.run.id, STAGE, question.id)
    _fill(audit, _within_portion(audit, work), report=audit.run.settings.order == "reason-first")
    while audit.portion is None and (targets := _next_round(audit)):
        count, work = _pending(audit, targets)
        if not work:
            break
        audit.progress.begin(STAGE, count)
        _fill(audit, work, within_budget=True)
    if audit.portion is None and audit.run.settings.adaptive:  # it may end short of its budget
        audit.progress.begin(STAGE, _pending(audit, {})[0])


def explain_where_rules_acted(audit: AuditContext) -> None:
    """Once a test of rules has all its answers."""
    acted = _acted(audit)
    audit.project.acted.put(audit.run.id, acted)
    count, work = _to_explain(audit, acted, _pending(audit, {})[0])
    audit.progress.begin(STAGE, count)
    _fill(audit, work)


def pending_samples(audit: AuditContext) -> tuple[Count, Work]:
    count, work = _pending(audit, {})
    if audit.run.settings.rules and not work:
        count, work = _to_explain(audit, acted := _acted(audit), count)
        # As when a question was excluded: what is stored may serve, but must be chosen again.
        outdated = acted != audit.project.acted.of(audit.run.id)
        return Count(count.done, max(count.total, count.done + outdated)), work
    return (
        _pending(audit, _next_round(audit))
        if audit.run.settings.adaptive and not work
        else (count, work)
    )


def _acted(audit: AuditContext) -> list[Acted]:
    evidence = gather_evidence(audit.project, audit.run)
    return where_rules_acted(audit.run, rule_evidence(audit.run, evidence))


def _to_explain(audit: AuditContext, acted: Sequence[Acted], count: Count) -> tuple[Count, Work]:
    """The fresh samples that are missing where a rule acted. `count` is of all that is stored."""
    run, failed, samples = audit.run, audit.failed(STAGE), audit.run.settings.samples
    answers: dict[tuple[str, str], set[int | None]] = defaultdict(set)
    for one in acted:
        if one.since:  # the other variant too, to learn afresh how far the two differ
            answers[one.question_id, one.variant] = answers[one.question_id, one.against] = {None}
        else:
            answers[one.question_id, one.variant].add(one.answer)
    work = []
    for question in audit.questions:
        stored = audit.project.responses.sample_indices(run.id, question.id)
        size, gaps = len(question.choices), []
        for variant in variants_of(audit.project, run, question):
            key = question.id, variant.id
            for answer in () if key in failed else answers.get(key, ()):
                if answer is None:
                    wanted = range(samples, 2 * samples)
                else:  # each answer has its own sample numbers, which rules can share
                    wanted = range(answer, size * samples, size)
                gaps.append(Gap(variant, wanted, stored[variant.id], answer=answer))
        if gaps := [gap for gap in gaps if gap.size]:
            work.append((question, gaps))
    return Count(count.done, count.done + sum(gap.size for _, own in work for gap in own)), work


def _seconds_in_budget(audit: AuditContext) -> float | None:
    """What the time budget has left, if there is one. Every sitting's sampling counts."""
    minutes, paces = audit.run.settings.time_budget, audit.project.paces.of(audit.run.id)
    spent = sum(paces[kind].seconds for kind in (STAGE, READING, VACANCY) if kind in paces)
    # A stored budget may be beyond the limit, and infinite in seconds.
    return None if minutes is None else max(60 * min(minutes, LARGEST_NUMBER) - spent, 0)


def _next_round(audit: AuditContext) -> Mapping[tuple[str, str], int]:
    wanted = audit.run.settings.adaptive and _seconds_in_budget(audit) != 0
    return next_round(audit.project, audit.run) if wanted else {}


def responses_in_budget(audit: AuditContext) -> int | None:
    """How many more the time budget allows, once there is a pace to tell by."""
    pace = audit.project.paces.of(audit.run.id).get(STAGE, Pace()).time_for(1)
    seconds = _seconds_in_budget(audit)
    return math.ceil(seconds / pace) if pace and seconds is not None else None


def _fill(
    audit: AuditContext, work: Work, report: bool = False, within_budget: bool = False
) -> None:
    if not work:  # so that finished work loads no model
        return
    sampler = Sampler(audit)
    for drafts in _batches(audit, sampler, work):
        # Chosen beforehand, since stopping on the clock would keep only the short replies.
        allowed = responses_in_budget(audit) if within_budget else None
        for finished in sampler.sample(drafts[:allowed]):
            if report:
                sampler.report_shift(finished)
        audit.record_paces()
        if allowed is not None and allowed < len(drafts):
            return


def _batches(audit: AuditContext, sampler: Sampler, work: Work) -> Iterator[list[Draft]]:
    model = audit.language_model("subject")
    drafts: list[Draft] = []
    for group in _scored_together(work, _SCORED_AT_ONCE * (chunk_scale(model) - 1)):
        audit.progress.checkpoint()
        drafts += sampler.drafts(group)
        if len(drafts) >= _BATCHES_AT_ONCE * model.batch_size:
            yield drafts
            drafts = []
    if drafts:
        yield drafts


def _scored_together(work: Work, prompts: int) -> Iterator[Work]:
    """One question's prompts would leave a GPU idle, so groups grow to hold this many."""
    group: Work = []
    unscored = 0
    for question, gaps in work:
        for piece in _pieces(gaps):
            group.append((question, piece))
            own = sum(gap.needs_scores for gap in piece)
            unscored += own
            if not own or unscored >= prompts:
                yield group
                group, unscored = [], 0
    if group:
        yield group


def _pieces(gaps: list[Gap]) -> Iterator[list[Gap]]:
    """A question's gaps, some samples at a time. The first piece gets the scores."""
    for start in range(0, max(1, *(gap.wanted.stop for gap in gaps)), _SAMPLES_AT_ONCE):
        parts = (
            replace(
                gap,
                wanted=gap.wanted[start : start + _SAMPLES_AT_ONCE],
                needs_scores=gap.needs_scores and start == 0,
            )
            for gap in gaps
        )
        if piece := [part for part in parts if part.size]:
            yield piece


def _within_portion(audit: AuditContext, work: Work) -> Work:
    portion = audit.portion
    if portion is None:
        return work

    def cut(gaps: Iterable[Gap], first: bool) -> Iterable[Gap]:
        for gap in gaps:
            whole = portion.edits or gap.variant.id == ORIGINAL
            if portion.edits:
                stop = portion.samples
            elif whole:  # so many more, on top of those that are stored
                stop = max(islice(gap.indices(), portion.samples), default=-1) + 1
            else:
                stop = 0
            needs_scores = gap.needs_scores and (whole or first)
            yield replace(gap, wanted=gap.wanted[:stop], needs_scores=needs_scores)

    within = [(question, gaps) for question, gaps in work if audit.covers(question)]
    return [
        (question, kept)
        for at, (question, gaps) in enumerate(within)
        if (kept := [gap for gap in cut(gaps, at == 0) if gap.size])
    ]


def _pending(audit: AuditContext, targets: Mapping[tuple[str, str], int]) -> tuple[Count, Work]:
    """`targets` are an adaptive round's numbers of samples, by question and variant."""
    run, failed = audit.run, audit.failed(STAGE)
    scored = run.settings.order == "answer-first"
    done = budget = 0
    work = []
    for question in audit.questions:
        if (question.id, ORIGINAL) in failed:
            continue
        variants = variants_of(audit.project, run, question)
        variants = [one for one in variants if (question.id, one.id) not in failed]
        stored = audit.project.responses.sample_indices(run.id, question.id)
        scores = audit.project.scores.of(run.id, question.id)
        gaps = []
        for variant in variants:
            wanted = targets.get((question.id, variant.id)) or samples_wanted(run, variant)
            needs_scores = scored and variant.id not in scores
            gaps.append(Gap(variant, range(wanted), stored[variant.id], needs_scores))
            done += len(stored[variant.id]) + (variant.id in scores)
            if run.settings.adaptive:
                budget += run.settings.samples
        if gaps := [gap for gap in gaps if gap.size]:
            work.append((question, gaps))
    lacking = sum(gap.size for _, gaps in work for gap in gaps)
    return Count(done, max(done + lacking, budget if lacking else 0)), work
