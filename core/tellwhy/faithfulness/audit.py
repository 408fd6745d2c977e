"""An audit's model stages, from a plan to stored responses and labels."""

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness import categories, concepts, counterfactuals, judging, sampling
from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.planning import Plan
from tellwhy.faithfulness.stages import STAGES
from tellwhy.models.loader import ModelLoader
from tellwhy.progress import Count, Progress
from tellwhy.project import Project
from tellwhy.project.settings import Role, Run

_STEPS = {
    "concepts": (concepts.extract_concepts, categories.categorise_concepts),
    "counterfactuals": (counterfactuals.write_counterfactuals,),
    "sampling": (sampling.sample_subject,),
    "judging": (judging.judge_explanations,),
}


def completion(project: Project, run: Run) -> dict[str, Count]:
    """How far each model stage has come. An item that failed counts as done."""
    if run.imported:  # whatever it lacks, no model here could supply
        return {stage: Count(1, 1) for stage in STAGES if stage != "estimating"}
    audit = AuditContext(project, run, ModelLoader(), Progress())
    return {
        concepts.STAGE: concepts.pending_concepts(audit)[0],
        categories.STAGE: categories.pending_categories(audit)[0],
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
    return plan.save(project)


def run_stages(
    project: Project,
    run: Run,
    loader: ModelLoader,
    progress: Progress,
    stop_after: str | None = None,
) -> None:
    """Compute whatever the run is missing. The caller holds the project's model job lock."""
    audit = AuditContext(project, run, loader, progress)
    try:
        for stage, steps in _STEPS.items():
            for step in steps:
                step(audit)
            if stage == stop_after:
                break
    except TellwhyError:
        # A run whose first model never loaded holds nothing, and would only block its name.
        if not project.runs.fingerprints(run.id):
            project.runs.delete(run)
        raise
    finally:
        audit.unload()
