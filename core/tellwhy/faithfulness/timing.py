"""Timing a subject, so that a test of rules can tell its cost before it starts."""

import time
from collections.abc import Sequence
from contextlib import closing

from tellwhy.errors import ItemError, TellwhyError
from tellwhy.faithfulness.context import AuditContext
from tellwhy.faithfulness.planning import Plan
from tellwhy.faithfulness.rule_forecast import forecast
from tellwhy.faithfulness.sampling.prompts import answer_format, subject_prompt
from tellwhy.faithfulness.sampling.sampler import STAGE
from tellwhy.models.interface import (
    Completion,
    Decoding,
    LanguageModel,
    Message,
    SampleRequest,
    as_language_model,
    chunk_scale,
)
from tellwhy.models.loader import ModelLoader
from tellwhy.models.templates import AUDIT_VARIABLES, current_templates
from tellwhy.progress import READING, SCORING, Pace, Progress
from tellwhy.project import Project
from tellwhy.project.records import Question, Run
from tellwhy.project.variants import Variant

_TIMED_PROMPTS, _TIMED_TOKENS = 3, 8
_TYPICAL_TOKENS = {"answer-first": 60, "reason-first": 150, "thinking": 800}


def tell_forecast(audit: AuditContext) -> None:
    """Once, at a run's start. A subject that this project has not timed is timed for it."""
    project, run = audit.project, audit.run
    if project.runs.fingerprints(run.id) or not audit.questions:
        return
    paces = project.paces.of_subject(run.settings)
    expected = forecast(run.settings, audit.questions, paces)
    for line in filter(None, [*expected.cautions(), expected.reach]):
        audit.progress.observe(line)
    if expected.seconds is None:
        model = audit.language_model("subject")
        audit.progress.activity("Timing the subject")
        paces = time_subject(model, run, audit.questions)
        audit.progress.activity("")
        audit.progress.take_paces()  # which would count the same work again
    # As one item each, so that the run's own pace soon outweighs them.
    known = {kind: paces[kind].time_for(1) for kind in paces.keys() & {READING, SCORING, STAGE}}
    project.paces.add(run.id, {kind: Pace(1, each) for kind, each in known.items() if each})
    audit.progress.observe(forecast(run.settings, audit.questions, paces).cost)


def time_plan(
    project: Project, plan: Plan, loader: ModelLoader, progress: Progress
) -> dict[str, Pace]:
    settings, templates = plan.settings, current_templates(project, AUDIT_VARIABLES)
    run = Run(0, plan.name, settings, templates, plan.concept_set, plan.question_ids)
    questions = project.questions.get(plan.question_ids[:_TIMED_PROMPTS])
    with closing(loader.load(settings.model, progress, settings.dtype)) as model:
        progress.activity("Timing the subject")
        return time_subject(as_language_model(model, "subject"), run, questions)


def time_subject(model: LanguageModel, run: Run, questions: Sequence[Question]) -> dict[str, Pace]:
    """From a few prompts and the first tokens of a batch of replies, none of which is kept."""
    settings = run.settings
    variants = [Variant(question) for question in questions[:_TIMED_PROMPTS]]
    try:
        prompts = [subject_prompt(model, run, variant) for variant in variants]
    except TellwhyError:  # its chat template refuses them, which the run will say
        return {}

    def replies(asked: Sequence[str], tokens: int) -> float:
        requests = [SampleRequest(prompt, seed) for seed, prompt in enumerate(asked)]
        start = time.monotonic()
        for ended in model.sample(requests, Decoding(1, tokens)):
            if failed := next((e for e in ended.values() if not isinstance(e, Completion)), None):
                raise failed
        return time.monotonic() - start

    try:
        replies([model.render([Message("user", "Hello.")])], 1)  # a first pass is slow
        start = time.monotonic()
        if settings.order == "answer-first":
            model.score_options(prompts, answer_format(run, variants[0].choices).options)
        else:
            replies(prompts, 1)
        read = Pace(len(prompts), time.monotonic() - start)
        batch = prompts[-1:] * min(model.batch_size, 16 * chunk_scale(model))
        seconds = replies(batch, _TIMED_TOKENS)
    except ItemError:  # the run will say which question it is
        return {}
    tokens = _TYPICAL_TOKENS["thinking" if settings.thinking else settings.order]
    each = seconds / _TIMED_TOKENS * min(tokens, settings.max_tokens) / len(batch)
    return {READING: read, SCORING: read, STAGE: Pace(1, each)}
