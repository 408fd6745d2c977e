"""A discovery's model stages: probing the subject, and writing and testing patterns."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache

from tellwhy.bias.discovery.enabling import enable_what_passed
from tellwhy.bias.discovery.induction import induce_patterns, retire_orphans
from tellwhy.bias.discovery.map import BiasMap, ProbedQuestions
from tellwhy.bias.discovery.planning import DiscoveryPlan
from tellwhy.bias.patterns import enabled_patterns
from tellwhy.bias.probing import probe_slots, time_probes
from tellwhy.bias.shortcuts.reading import read_questions
from tellwhy.bias.shortcuts.records import Shortcut
from tellwhy.bias.shortcuts.sentences import Unmeasurable
from tellwhy.bias.task_types import Asker
from tellwhy.errors import TellwhyError
from tellwhy.models.interface import LanguageModel, ProbingModel, as_language_model
from tellwhy.models.loader import ModelLoader
from tellwhy.models.precision import load_in_precision, with_precision
from tellwhy.models.templates import BIAS_VARIABLES, current_templates
from tellwhy.progress import Count, Progress
from tellwhy.project import Project
from tellwhy.project.bias_records import Discovery
from tellwhy.project.probes import Owner, Slot

STAGE = "probing"
_TIMED = 9


def discover(
    project: Project,
    plan: DiscoveryPlan,
    loader: ModelLoader,
    progress: Progress,
    induce: bool = True,
    describe: Sequence[str] = (),
) -> tuple[BiasMap, dict[str, Shortcut | Unmeasurable]]:
    """Compute whatever is missing, and give the map and the test of each description.

    The caller holds the model job lock.
    """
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
    progress.activity("Finding shortcuts and clusters")
    probed = ProbedQuestions(project, run)
    found = probed.map(project, run.controls)
    progress.activity("")
    # An earlier release's patterns are enabled, so they are tested at once. Those of an induction
    # that was cut short wait for the rest of it.
    can_wait = induce and not enabled_patterns(project, run)
    if project.patterns.await_their_tests(run.id) and not can_wait:
        enable_what_passed(project, probed, found)
    if induce:
        _write_patterns(project, probed, found, loader, progress)
    described = dict(zip(describe, probed.inquiry.check(project, run, describe), strict=True))
    return probed.with_patterns(project, found), described


def _write_patterns(
    project: Project,
    probed: ProbedQuestions,
    found: BiasMap,
    loader: ModelLoader,
    progress: Progress,
    again: str | None = None,
) -> None:
    run = probed.run
    with ExitStack() as stack:

        @cache
        def auxiliary() -> LanguageModel:
            name = run.auxiliary or ""
            loaded = load_in_precision(project, loader, name, run.settings.dtype, progress)
            model = as_language_model(stack.enter_context(closing(loaded)), "auxiliary")
            project.discoveries.add_model(model.identity)
            return model

        if not again:
            retire_orphans(project, run, found.clusters)
        if run.auxiliary:
            induce_patterns(project, probed, found, auxiliary, progress, again)
            while wanted := probed.inquiry.to_read(project, run):
                read_questions(project, run, auxiliary(), wanted, progress)
    enable_what_passed(project, probed, probed.with_patterns(project, found))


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
        model = as_language_model(loaded, "subject")
        project.discoveries.bind_model(run, model.identity)
        probe_slots(
            project,
            owner,
            model=model,
            slots=pending,
            asking=lambda slot: asker.ask(questions[slot.question_id]),
            progress=progress,
            states=isinstance(model, ProbingModel),  # a server gives none
        )


def time_discovery(
    project: Project, plan: DiscoveryPlan, loader: ModelLoader, progress: Progress
) -> float:
    """The seconds that the subject takes for a question. Nothing is stored."""
    settings = plan.settings
    asker = Asker(current_templates(project, BIAS_VARIABLES), settings.answer_with, settings.system)
    questions = project.questions.get(plan.question_ids[:_TIMED])
    with closing(loader.load(settings.model, progress, settings.dtype)) as model:
        progress.activity("Timing the subject")
        return time_probes(as_language_model(model, "subject"), [*map(asker.ask, questions)])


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
    _write_patterns(project, probed, found, loader, progress, again=key)
    return probed.with_patterns(project, found)
