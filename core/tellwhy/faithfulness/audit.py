"""An audit's model stages, from a plan to stored responses and labels."""

from tellwhy.errors import TellwhyError
from tellwhy.faithfulness.categories import categorise_concepts
from tellwhy.faithfulness.concepts import extract_concepts
from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.counterfactuals import write_counterfactuals
from tellwhy.faithfulness.judging import judge_explanations
from tellwhy.faithfulness.planning import Plan
from tellwhy.faithfulness.sampling import sample_subject
from tellwhy.models.loader import ModelLoader
from tellwhy.progress import Progress
from tellwhy.project import Project
from tellwhy.project.settings import Role, Run

_STEPS = {
    "concepts": (extract_concepts, categorise_concepts),
    "counterfactuals": (write_counterfactuals,),
    "sampling": (sample_subject,),
    "judging": (judge_explanations,),
}


def prepare_run(project: Project, plan: Plan, loader: ModelLoader, progress: Progress) -> Run:
    """Get the models first, so that a typing error costs seconds and leaves no run behind."""
    used = project.runs.fingerprints(plan.existing.id) if plan.existing else {}
    roles: list[Role] = ["subject", "auxiliary", "judge"]
    names = {plan.settings.model_for(role): None for role in roles if role not in used}
    progress.activity("Looking for the models")
    for name in filter(None, names):
        loader.check(name)
    progress.activity("")
    for name in filter(None, names):
        loader.fetch(name, progress)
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
