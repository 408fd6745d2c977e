"""A discovery's model stages: probing the subject, and inducing patterns for its clusters."""

from contextlib import closing
from dataclasses import replace

from tellwhy.bias.discovery.induction import induce_patterns
from tellwhy.bias.discovery.map import BiasMap, ProbedQuestions
from tellwhy.bias.discovery.planning import DiscoveryPlan
from tellwhy.bias.probing import as_subject, probe_slots
from tellwhy.bias.task_types import Asker
from tellwhy.errors import TellwhyError
from tellwhy.models.loader import ModelLoader
from tellwhy.models.precision import load_in_precision, with_precision
from tellwhy.progress import Count, Progress
from tellwhy.project import Project
from tellwhy.project.bias_records import Discovery
from tellwhy.project.probes import Owner, Slot

STAGE = "probing"


def discover(
    project: Project,
    plan: DiscoveryPlan,
    loader: ModelLoader,
    progress: Progress,
    induce: bool = True,
) -> BiasMap:
    """Compute whatever is missing, and give the map. The caller holds the model job lock."""
    known = plan.existing
    wanted = [] if known and known.fingerprint else [plan.settings.model]
    if plan.auxiliary and not (known and known.auxiliary == plan.auxiliary):
        wanted.append(plan.auxiliary)
    loader.prepare(wanted, progress)
    if not known:
        models = plan.settings.model, plan.auxiliary
        plan = replace(plan, settings=with_precision(plan.settings, models, loader))
    run = plan.save(project)
    try:
        probe_questions(project, run, loader, progress)
    except TellwhyError:
        project.discoveries.discard_unused(run)
        raise
    run = project.discoveries.resolve(run.name)
    progress.activity("Finding pairs and clusters")
    probed = ProbedQuestions(project, run)
    found = probed.map(project, run.controls)
    progress.activity("")
    if induce:
        induce_patterns(project, run, probed, found.clusters, loader, progress)
    return replace(found, inductions=project.patterns.inductions(run.id))


def probe_questions(
    project: Project, run: Discovery, loader: ModelLoader, progress: Progress
) -> None:
    owner = Owner(run.id)
    done = project.probes.of(owner)
    pending = [Slot(key) for key in run.question_ids if Slot(key) not in done]
    progress.begin(STAGE, Count(len(run.question_ids) - len(pending), len(run.question_ids)))
    if not pending:
        return
    questions = {q.id: q for q in project.questions.get([slot.question_id for slot in pending])}
    settings = run.settings
    asker = Asker(run.templates, settings.answer_with, settings.system)
    loaded = load_in_precision(
        project, loader, settings.model, settings.dtype, progress, run.fingerprint
    )
    with closing(loaded):
        model = as_subject(loaded)
        project.discoveries.bind_model(run, model.identity)
        probe_slots(
            project,
            owner,
            model=model,
            slots=pending,
            asking=lambda slot: asker.ask(questions[slot.question_id]),
            progress=progress,
            states=True,
        )


def reinduce(
    project: Project, run: Discovery, cluster: str, loader: ModelLoader, progress: Progress
) -> BiasMap:
    """`cluster` is a key, a name or a number on the present map."""
    probed = ProbedQuestions(project, run)
    found = probed.map(project, run.controls)
    names = {cluster, f"Cluster {cluster}"}
    key = next((one.key for one in found.clusters if names & {one.key, one.name}), None)
    if key is None:
        raise TellwhyError(f'The map of "{run.name}" has no cluster "{cluster}" as it now stands.')
    induce_patterns(project, run, probed, found.clusters, loader, progress, again=key)
    return replace(found, inductions=project.patterns.inductions(run.id))
