"""Planning a debiasing test, and putting its prompts to the subject."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

from tellwhy.bias.debiasing.conditions import build_conditions
from tellwhy.bias.discovery.planning import labelled_questions, language_model
from tellwhy.bias.patterns import distinct, enabled_patterns
from tellwhy.bias.probing import probe_slots
from tellwhy.bias.splitting import twin_key, unseen
from tellwhy.bias.task_types import Asker, Asking
from tellwhy.datasets.sampling import sampling_order
from tellwhy.datasets.tasks import swapped_responses
from tellwhy.errors import TellwhyError
from tellwhy.formatting import unused_name
from tellwhy.hashing import digest
from tellwhy.models.interface import as_language_model
from tellwhy.models.loader import ModelLoader
from tellwhy.models.precision import (
    has_precision,
    load_in_precision,
    refuse_idle_dtype,
    with_precision,
)
from tellwhy.models.spec import parse_spec
from tellwhy.progress import Count, Progress
from tellwhy.project import Project
from tellwhy.project.bias_records import DebiasPlan, DebiasTest, Discovery, Prompting
from tellwhy.project.probes import Owner, Slot
from tellwhy.project.records import PAIRWISE, Question
from tellwhy.settings.biases import DebiasSettings
from tellwhy.settings.declaring import validated

STAGE = "debiasing"


def plan_test(project: Project, run: Discovery, requested: Mapping[str, Any]) -> DebiasPlan:
    """By default on the discovery's own subject, and the questions that it held out."""
    given = {field: value for field, value in requested.items() if value is not None}
    given["model"] = language_model(given.get("model", run.settings.model), "subject")
    given["dataset"] = project.questions.resolve_dataset(given.get("dataset", run.settings.dataset))
    refuse_idle_dtype(given, [given["model"]])
    inherited = {"system": run.settings.system, "dtype": run.settings.dtype}
    settings = validated(DebiasSettings, inherited | given)
    seen = project.questions.get(run.question_ids)
    probed = project.probes.of(Owner(run.id))
    too_long = {slot.question_id for slot, probe in probed.items() if probe.failure}
    pool = [question for question in seen if question.id not in too_long] or seen
    if settings.dataset == run.settings.dataset:
        questions = project.questions.get(run.held_out)
    else:
        questions = unseen(labelled_questions(project, settings.dataset), seen)
    if not questions:
        raise TellwhyError(
            f'Dataset "{settings.dataset}" has no question that discovery "{run.name}" has not '
            "seen, in itself or in a sibling. Test on another dataset, or hold some out in a new "
            "discovery."
        )
    if questions[0].task_type != pool[0].task_type:
        raise TellwhyError(
            f"The patterns are for {pool[0].task_type.replace('_', ' ')}, and dataset "
            f'"{settings.dataset}" is {questions[0].task_type.replace("_", " ")}. Choose another.'
        )
    patterns = enabled_patterns(project, run)
    conditions, remarks = build_conditions(settings, patterns, pool, run.settings.seed)
    chosen = sampling_order(questions, run.settings.seed)[: settings.questions]
    return DebiasPlan(
        settings=settings,
        patterns=distinct(patterns),
        question_ids=tuple(question.id for question in chosen),
        conditions=conditions,
        remarks=tuple(remarks),
    )


def prepare_test(
    project: Project, run: Discovery, plan: DebiasPlan, loader: ModelLoader, progress: Progress
) -> DebiasTest:
    """Get the model first, so that a typing error leaves no test behind."""
    for test in project.discoveries.tests(run).values():
        # Where the precision is left open, the test that has one is meant.
        settled = plan.settings.model_copy(update={"dtype": test.plan.settings.dtype})
        is_open = plan.settings.dtype is None or not has_precision([plan.settings.model])
        if test.plan == (plan.model_copy(update={"settings": settled}) if is_open else plan):
            return test
    loader.prepare([plan.settings.model], progress)
    settings = with_precision(plan.settings, [plan.settings.model], loader)
    return save_test(project, run, plan.model_copy(update={"settings": settings}))


def save_test(project: Project, run: Discovery, plan: DebiasPlan) -> DebiasTest:
    """The same plan is the same test. Another, as after a pattern is edited, is a new one."""
    tests = project.discoveries.tests(run)
    if known := next((test for test in tests.values() if test.plan == plan), None):
        return known
    name = plan.settings.dataset
    if plan.settings.model != run.settings.model:
        name += f"-{parse_spec(plan.settings.model).short_name}"
    return project.discoveries.create_test(run, unused_name(name, tests), plan)


def run_test(
    project: Project, run: Discovery, test: DebiasTest, loader: ModelLoader, progress: Progress
) -> None:
    """Score whatever is missing. The caller holds the project's model job lock."""
    owner, questions = Owner(run.id, test.id), project.questions.get(test.plan.question_ids)
    slots, done = list(slots_of(test.plan, questions)), project.probes.of(owner)
    pending = [slot for slot in slots if slot not in done]
    progress.begin(STAGE, Count(len(slots) - len(pending), len(slots)))
    if not pending:
        return
    by_id = {question.id: question for question in questions}

    def asking(slot: Slot) -> Asking:
        question, prompting = (
            by_id[slot.question_id],
            test.plan.conditions[slot.condition][slot.draw],
        )
        return ask_with(
            project,
            run,
            swapped_responses(question) if slot.swapped else question,
            prompting,
            test.plan.settings.system,
        )

    settings = test.plan.settings
    try:
        loaded = load_in_precision(
            project, loader, settings.model, settings.dtype, progress, test.fingerprint
        )
        with closing(loaded):
            model = as_language_model(loaded, "subject")  # option scores do, which a server gives
            project.discoveries.bind_model(test, model.identity)
            probe_slots(project, owner, model, pending, asking, progress, states=False)
    except TellwhyError:
        project.discoveries.discard_unused(test)
        raise


def ask_with(
    project: Project, run: Discovery, question: Question, prompting: Prompting, system: str
) -> Asking:
    shown = project.questions.get(prompting.examples)
    return Asker(run.templates, run.settings.answer_with, system).ask(question, prompting, shown)


def slots_of(plan: DebiasPlan, questions: list[Question]) -> Iterator[Slot]:
    """By prompting, so that each one's examples are evaluated once.

    Unless every draw is wanted in full, each question gets one of them, the same in both few-shot
    conditions and for its twins. A judging question is asked in both orders.
    """
    lots = [digest("draw", twin_key(question)) for question in questions]
    turns = {lot: turn for turn, lot in enumerate(sorted(set(lots)))}
    for condition, draws in plan.conditions.items():
        for draw in range(len(draws)):
            for question, lot in zip(questions, lots, strict=True):
                if plan.settings.full_draws or turns[lot] % len(draws) == draw:
                    yield Slot(question.id, condition, draw)
                    if question.task_type == PAIRWISE:
                        yield Slot(question.id, condition, draw, swapped=True)
