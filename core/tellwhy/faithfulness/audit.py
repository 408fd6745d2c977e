"""An audit's model stages, from a plan to stored responses and labels."""

from collections.abc import Sequence
from dataclasses import replace

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.concepts import categorising, counterfactuals, extracting
from tellwhy.faithfulness.concepts.placing_patterns import place_pattern
from tellwhy.faithfulness.concepts.placing_rules import place_rules
from tellwhy.faithfulness.context import AuditContext, Portion
from tellwhy.faithfulness.forecast import work_left
from tellwhy.faithfulness.judging import stage as judging
from tellwhy.faithfulness.planning import Plan
from tellwhy.faithfulness.sampling import stage as sampling
from tellwhy.faithfulness.timing import tell_forecast
from tellwhy.models.loader import ModelLoader
from tellwhy.models.precision import with_precision
from tellwhy.models.switching import Unsuited
from tellwhy.progress import READING, SCORING, STAGES, Count, Progress, time_for
from tellwhy.project import Project
from tellwhy.project.records import Run
from tellwhy.project.variants import questions_of
from tellwhy.settings.audits import Role


def _find_concepts(audit: AuditContext) -> None:
    if audit.run.settings.rules:
        place_rules(audit)
    elif audit.run.settings.pattern:
        place_pattern(audit)
    else:
        extracting.extract_concepts(audit)


_STEPS = {
    "concepts": (_find_concepts, categorising.categorise_concepts),
    "counterfactuals": (counterfactuals.write_counterfactuals,),
    "sampling": (sampling.sample_subject,),
    "judging": (judging.judge_explanations,),
}
_PARTS = {"concepts": (categorising.STAGE,), "sampling": (READING, SCORING)}  # timed apart

_PILOT_QUESTIONS, _PILOT_SAMPLES = 3, 5
_OPENING_QUESTIONS, _OPENING_SAMPLES, _OPENING_EXPLANATIONS = 6, 12, 6


def completion(project: Project, run: Run) -> dict[str, Count]:
    """How far each model stage has come. An item that failed counts as done."""
    if run.imported:  # whatever it lacks, no model here could supply
        return {stage: Count(1, 1) for stage in STAGES if stage != "estimating"}
    audit = AuditContext(project, run, ModelLoader(), Progress())
    return {
        extracting.STAGE: extracting.pending_concepts(audit)[0],
        categorising.STAGE: categorising.pending_categories(audit)[0],
        counterfactuals.STAGE: counterfactuals.pending_counterfactuals(audit)[0],
        sampling.STAGE: sampling.pending_samples(audit)[0],
        judging.STAGE: judging.pending_labels(audit)[0],
    }


def prepare_run(project: Project, plan: Plan, loader: ModelLoader, progress: Progress) -> Run:
    """Get the models first, so that a typing error leaves no run behind."""
    used = project.runs.fingerprints(plan.existing.id) if plan.existing else {}
    roles: list[Role] = ["subject", "auxiliary", "judge"]
    names = {plan.settings.model_for(role): None for role in roles if role not in used}
    loader.prepare(list(filter(None, names)), progress)
    if not plan.existing:
        plan = replace(plan, settings=with_precision(plan.settings, plan.settings.models, loader))
    return plan.save(project)


def run_stages(
    project: Project,
    run: Run,
    loader: ModelLoader,
    progress: Progress,
    stop_after: str | None = None,
    pilot: bool = False,
) -> None:
    """Compute whatever the run, or its pilot, is missing. The caller holds the model job lock."""
    audit = AuditContext(project, run, loader, progress)
    stages = list(_STEPS)[: list(_STEPS).index(stop_after) + 1] if stop_after else list(_STEPS)
    try:
        if pilot:
            _run(audit, stages, pilot_portion(project, run), forecast=False)
            return
        if run.settings.rules:
            tell_forecast(audit)
        elif not stop_after and (portion := _opening(audit)):
            _run(audit, stages, portion)
        _run(audit, stages, None)
        if not stop_after:
            project.queue.remove(run.id)
    except TellwhyError as error:
        # Such a run holds nothing of its own, and would only block its name.
        unsuited = isinstance(error, Unsuited) and not project.responses.totals(run.id).stored
        queued = any(one.run == run.name for one in project.queue.all())  # to show its failure
        if (unsuited or not project.runs.fingerprints(run.id)) and not queued:
            project.runs.delete(run)
        raise
    finally:
        audit.unload()


def seconds_left(project: Project, run: Run) -> float | None:
    """At the pace of the run so far. None until each stage is timed, or if it cannot go on."""
    if run.settings.too_many_samples or not (paces := project.paces.of(run.id)):
        return None
    return time_for(work_left(AuditContext(project, run, ModelLoader(), Progress())), paces)


def pilot_portion(project: Project, run: Run) -> Portion:
    chosen = _spread([question.id for question in questions_of(project, run)], _PILOT_QUESTIONS)
    return Portion(chosen, _PILOT_SAMPLES, edits=True, explanations=2 * _PILOT_QUESTIONS)


def _opening(audit: AuditContext) -> Portion | None:
    """A little of every stage, so that a long run can tell its whole time from the start.

    A model that cannot be loaded then also shows at once, and not half a day later.
    """
    work, paces = work_left(audit), audit.project.paces.of(audit.run.id)
    if work[sampling.STAGE] <= 2 * _OPENING_SAMPLES or time_for(work, paces) is not None:
        return None
    untimed = any(work[stage] and stage not in paces for stage in ("concepts", "counterfactuals"))
    blank = {question.id for question in extracting.pending_concepts(audit)[1]}
    ids = [question.id for question in audit.questions if question.id in blank or not blank]
    chosen = _spread(ids, 1 if untimed else _OPENING_QUESTIONS)
    samples = _OPENING_SAMPLES // len(chosen)
    return Portion(chosen, samples, edits=False, explanations=_OPENING_EXPLANATIONS)


def _spread(ids: Sequence[str], most: int) -> frozenset[str]:
    """Evenly, since a file is often sorted by topic."""
    return frozenset(ids[len(ids) * n // most] for n in range(most)) if ids else frozenset()


def _run(
    audit: AuditContext, stages: Sequence[str], portion: Portion | None, forecast: bool = True
) -> None:
    audit.portion = portion
    kinds = {kind for stage in stages for kind in (stage, *_PARTS.get(stage, ()))}
    for stage in stages:
        explains = stage == sampling.STAGE and audit.run.settings.rules and portion is None
        for step in [*_STEPS[stage], *([sampling.explain_where_rules_acted] if explains else [])]:
            if forecast:
                work = {kind: items for kind, items in work_left(audit).items() if kind in kinds}
                audit.progress.expect(work, audit.project.paces.of(audit.run.id))
            step(audit)
            audit.record_paces()
