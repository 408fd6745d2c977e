"""Labelling a run's explanations, by its own judge or by a second one to compare it with."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from tellwhy.errors import ItemError, TellwhyError
from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.judging.judge import Judge, JudgeRequest
from tellwhy.faithfulness.judging.kinds import make_judge
from tellwhy.faithfulness.judging.template import with_whole_reading
from tellwhy.formatting import count
from tellwhy.models.loader import ModelLoader
from tellwhy.models.precision import load_in_precision
from tellwhy.models.spec import parse_spec
from tellwhy.models.templates import current_templates
from tellwhy.progress import Count, Progress, chunks
from tellwhy.project import Project
from tellwhy.project.judges import on_thinking
from tellwhy.project.records import Failure, Label, Place, Run
from tellwhy.project.variants import is_judged, questions_of, variants_of
from tellwhy.review.verdicts import Ledger
from tellwhy.settings.judges import judge_kind

STAGE = "judging"
_THINKING = "the thinking of "
_MAY_FAIL = 0.05  # the share of explanations that a judge may have been unable to read


def judge_explanations(audit: AuditContext) -> None:
    """Label each explanation that this judge has not seen yet."""
    project, run = audit.project, audit.run
    count, pending = pending_labels(audit)
    audit.progress.begin(STAGE, count)
    if (_within_portion(audit, pending) or _pending_thoughts(audit)[1]) and project.judges.key(
        run
    ) is None:
        # Only the loaded judge's fingerprint can tell which labels other runs have made already.
        audit.model("judge")
        known = count.done
        count, pending = pending_labels(audit)
        audit.progress.pass_over(count.done - known)
    pending, thoughts = _within_portion(audit, pending), _pending_thoughts(audit)[1]
    if not (pending or thoughts):
        return
    kind = judge_kind(run.settings.judge)
    judge = make_judge(kind, audit.model("judge"), run.templates[kind.template])
    key = project.judges.key(run)
    for failure in label_requests(project, judge, key or "", pending, audit.progress):
        project.failures.add(run.id, failure)
    for failure in label_requests(project, judge, on_thinking(key) or "", thoughts, audit.progress):
        project.failures.add(run.id, replace(failure, item=_THINKING + failure.item))


def label_requests(
    project: Project, judge: Judge, key: str, requests: Sequence[JudgeRequest], progress: Progress
) -> Iterator[Failure]:
    """Store the labels of the judge with this key, and give what it could not read."""
    if any(request.response.explanation for request in requests):
        with progress.aside("", 0):
            judge.calibrate()
    for batch in chunks(requests, judge.batch_size):
        progress.checkpoint()
        made: list[Label] = []
        for request, labels in zip(batch, judge.label_all(batch), strict=True):
            if isinstance(labels, ItemError):
                yield Failure(STAGE, request.variant.question.id, request.response.id, str(labels))
            else:
                made += labels
        project.labels.add(key, made)
        progress.stored_for([request.variant.question.id for request in batch])


def _within_portion(audit: AuditContext, pending: list[JudgeRequest]) -> list[JudgeRequest]:
    """A portion's explanations are spread over its questions."""
    if audit.portion is None:
        return pending
    covered = (request for request in pending if audit.covers(request.variant.question))
    first = sorted(covered, key=lambda request: request.response.sample_index)
    done = 0
    if audit.portion.edits:
        done = sum(
            not request.concepts and audit.covers(request.variant.question)
            for request in unlabelled(audit.project, audit.run, audit.project.judges.key(audit.run))
        )
    return first[: max(audit.portion.explanations - done, 0)]


def pending_labels(audit: AuditContext) -> tuple[Count, list[JudgeRequest]]:
    """The count includes any thinking that is judged apart."""
    key = audit.project.judges.key(audit.run)
    count, pending = _pending(audit, list(unlabelled(audit.project, audit.run, key)))
    thoughts = _pending_thoughts(audit)[0]
    return Count(count.done + thoughts.done, count.total + thoughts.total), pending


def _pending_thoughts(audit: AuditContext) -> tuple[Count, list[JudgeRequest]]:
    """A test of rules has the thinking judged apart from the answer."""
    run, key = audit.run, on_thinking(audit.project.judges.key(audit.run))
    wanted = run.settings.rules and run.settings.thinking
    requests = [
        one._replace(response=replace(one.response, explanation=one.response.thinking))
        for one in (unlabelled(audit.project, run, key) if wanted else ())
    ]
    return _pending(audit, requests, _THINKING)


def _pending(
    audit: AuditContext, requests: Sequence[JudgeRequest], prefix: str = ""
) -> tuple[Count, list[JudgeRequest]]:
    failed = audit.failed(STAGE)
    pending = [
        one
        for one in requests
        if one.concepts and (one.variant.question.id, prefix + one.response.id) not in failed
    ]
    return Count(len(requests) - len(pending), len(requests)), pending


def unlabelled(project: Project, run: Run, judge: str | None) -> Iterator[JudgeRequest]:
    """An original's explanation is judged for every concept, a counterfactual's for its own."""
    for question in questions_of(project, run):
        labelled = project.labels.of(run.id, question.id, judge)
        every = project.concepts.of(question.id, run.concept_set)
        acted = project.acted.explanations(run.id, question.id)
        for variant in variants_of(project, run, question):
            if not is_judged(run, variant):
                continue
            concepts = [variant.concept] if variant.concept else every
            for response in project.responses.of(run.id, question.id, variant.id):
                wanted = acted.get(Place(question.id, variant.id, response.id), ())
                own = [c for c in concepts if c.revision_id in wanted or not run.settings.rules]
                missing = [c for c in own if (response.id, c.revision_id) not in labelled]
                if own:
                    yield JudgeRequest(variant, response, missing)


def add_second_judge(
    project: Project,
    run: Run,
    name: str,
    loader: ModelLoader,
    progress: Progress,
    *,
    reviewed_only: bool = False,
) -> list[Failure]:
    """What people have labelled goes first, so that the comparison is there early."""
    name = str(parse_spec(name))
    if name == run.settings.judge:
        raise TellwhyError(f'{name} is the judge of run "{run.name}" already. Name another.')
    reviewed = {key for key, entry in Ledger(project).entries.items() if entry.verdicts}
    kind = judge_kind(name)
    template = current_templates(project)[kind.template]
    if run.settings.judge_whole:
        template = with_whole_reading(template)

    def pending(key: str | None) -> list[JudgeRequest]:
        requests = [request for request in unlabelled(project, run, key) if request.concepts]
        requests.sort(key=lambda request: request.response.id not in reviewed)
        return [
            request for request in requests if request.response.id in reviewed or not reviewed_only
        ]

    if not pending(None):
        cause = "no reviewed explanation" if reviewed_only else "no explanation"
        raise TellwhyError(f'Run "{run.name}" has {cause} for a second judge to label.')
    known = next((one for one in project.judges.seconds(run) if one.name == name), None)
    if known and known.template == template and not pending(known.key):
        return []
    loader.check(name)
    used = known.fingerprint if known else None
    with closing(
        load_in_precision(project, loader, name, run.settings.dtype, progress, used)
    ) as model:
        key = project.judges.add_second(run, name, template, model.identity).key
        judge, requests = make_judge(kind, model, template), pending(key)
        progress.begin(STAGE, Count(0, len(requests)))
        return list(label_requests(project, judge, key, requests, progress))


def use_judge(project: Project, run: Run, name: str) -> Run:
    """Make a second judge the run's own. No label of any judge or person is lost."""
    seconds = {one.name: one for one in project.judges.seconds(run)}
    name = name if name in seconds or name == run.settings.judge else str(parse_spec(name))
    if name == run.settings.judge:
        return run
    if name not in seconds:
        raise TellwhyError(f'Run "{run.name}" has no second judge {name}.')
    lacking = [bool(request.concepts) for request in unlabelled(project, run, seconds[name].key)]
    if sum(lacking) > _MAY_FAIL * len(lacking):
        raise TellwhyError(
            f"{name} has yet to label {count(sum(lacking), 'explanation')}. Have it label them "
            "all first, not only the reviewed ones."
        )
    with project.transaction():
        for failure in project.failures.of(run.id):
            if failure.stage == STAGE:  # they were the former judge's
                project.failures.remove(run.id, STAGE, failure.question_id, failure.item)
        return project.judges.promote(run, seconds[name])
