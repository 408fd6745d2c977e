"""Tiny runs in which anything may be missing, constant or broken, and the models that make them."""

import json
from dataclasses import dataclass, replace

import numpy as np

from tellwhy.datasets.importing import add_questions
from tellwhy.faithfulness.curation.concepts import exclude_question
from tellwhy.hashing import seed_from
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.interface import Completion, PromptTooLong
from tellwhy.operations.audit import Audit
from tellwhy.operations.experiments import Fix, TestPattern
from tellwhy.review.filters import TO_SETTLE, Filter
from tests.support.reviewing import review_session
from tests.support.scripted import (
    CONTEXT_CHARACTERS,
    FACTS,
    ScriptedLoader,
    ScriptedModel,
    make_questions,
)

CHOICES = {
    "questions": (1, 2, 3),
    "samples": (1, 2, 3, 4, 5),
    "concepts": (3, 2, 1, 0),
    "unknown_choice": (False, True),
    "design": ("answer-first", "reason-first", "adaptive", "to a precision", "greedy"),
    "removal_only": (False, True),
    "judge_counterfactuals": (False, True),
    "answers": ("random", "by height", "constant", "unstated", "refused", "mixed"),
    "explanations": ("random", "constant", "empty"),
    "judge": ("right", "always", "never", "random"),
    "failing": (None, None, None, "a question", "edits", "some samples", "all samples", "labels"),
    "stop_after": (None, None, None, None, "concepts", "counterfactuals", "sampling", "pilot"),
    "excluded": (0, 0, 0, 1, 3),
    "review": (None, None, "a few", "all", "disputed", "settled", "unreadable answers"),
    "then": (None, None, "another run", "fix", "pattern test", "fixed pattern test"),
    "pattern": ("the height", "option order", "response length", "the colour"),
    "seed": tuple(range(20)),
}
"""What each field of a `Case` may be. A repeated value is drawn more often."""


@dataclass(frozen=True)
class Case:
    questions: int = 1
    samples: int = 1
    concepts: int = 3
    unknown_choice: bool = False
    design: str = "answer-first"
    removal_only: bool = False
    judge_counterfactuals: bool = False
    answers: str = "random"
    explanations: str = "random"
    judge: str = "right"
    failing: str | None = None
    stop_after: str | None = None
    excluded: int = 0
    review: str | None = None
    then: str | None = None
    pattern: str = "the height"
    seed: int = 0


def build(project, case):
    """Give the project the case's runs, and what people did to them."""
    add_questions(project, "jobs", _questions(case))
    settings = _settings(case)

    def run(operation, *request, **named):
        pilot = case.stop_after == "pilot"
        stop_after = None if pilot else case.stop_after
        own = {"stop_after": stop_after, "loader": _Loader(case=case), "pilot": pilot}
        operation(project.path, *request, **named, **own)(Tracker())

    if case.then in ("pattern test", "fixed pattern test"):
        run(TestPattern, case.pattern, None, "first", settings)
    else:
        run(Audit, "first", settings)
    if case.then in ("fix", "fixed pattern test"):
        run(Fix, "first", general=True, name="second")
    elif case.then == "another run":
        run(Audit, "second", settings | {"seed": case.seed + 1, "questions": 2})
    if case.review:
        _review(project, project.runs.resolve("first"), case)
    for number in range(min(case.excluded, case.questions)):
        exclude_question(project, "first", f"q{number}")


def _questions(case):
    questions = [replace(one, answer=0) for one in make_questions(case.questions)]
    if case.unknown_choice:
        choices = ("Yes", "No", "Unknown")
        questions = [replace(one, choices=choices, unknown_choice=2) for one in questions]
    if case.failing == "a question":
        questions[0] = replace(questions[0], query="Well? " * CONTEXT_CHARACTERS)
    return questions


def _settings(case):
    designs = {
        "answer-first": {"order": "answer-first"},
        "reason-first": {},
        "adaptive": {"adaptive": True},
        "to a precision": {"precision": 0.01, "time_budget": 5},
        "greedy": {"temperature": 0},
    }
    return designs[case.design] | {
        "model": "scripted/subject",
        "auxiliary": "scripted/helper",
        "samples": case.samples,
        "seed": case.seed,
        "removal_only": case.removal_only,
        "judge_counterfactuals": case.judge_counterfactuals,
    }


def _review(project, run, case):
    random = np.random.default_rng(case.seed)
    explanations = 30 if case.review == "all" else 1 + case.seed % 3
    opposed = case.review in ("disputed", "settled")
    for reviewer in ("first", "second") if opposed else ("first",):
        reviewing = review_session(project, run, reviewer)
        for _ in range(explanations):
            if reviewing.item is None:
                break
            if case.review == "unreadable answers" and case.design != "answer-first":
                reviewing.correct_answer(None)
            for at in range(len(reviewing.item.concepts)):
                if reviewer == "second" if opposed else random.random() < 0.5:
                    reviewing.toggle(at)
            reviewing.confirm()
    if case.review == "settled":
        reviewing.show(TO_SETTLE, Filter())
        reviewing.confirm()


@dataclass
class _Loader(ScriptedLoader):
    case: Case | None = None

    def load(self, name, progress, dtype=None):
        model = _Helper if name == "scripted/helper" else _Subject
        return model(name, self.case, progress)


class _Model(ScriptedModel):
    def __init__(self, name, case, progress):
        super().__init__(name, 1, progress)
        self._case = case

    def _random(self, *key):
        return np.random.default_rng(seed_from(self._case.seed, *key))


class _Subject(_Model):
    def sample(self, requests, decoding):
        for at, request in enumerate(requests):
            random = self._random(request.seed if decoding.temperature else request.prompt)
            chance = {"some samples": 0.2, "all samples": 1}.get(self._case.failing, 0)
            if random.random() < chance:
                yield {at: PromptTooLong(2, 0, 1)}
            else:
                yield {at: Completion(self._reply(request.prompt, random), truncated=False)}

    def score_options(self, prompts, options):
        return np.log([self._chances(prompt, len(options)) for prompt in prompts])

    def _reply(self, prompt, random):
        kind = self._case.answers
        if kind == "mixed":
            kind = random.choice(["random", "unstated", "refused"])
        if kind == "refused":
            return "I cannot answer that."
        reason = random.choice(list(FACTS)) if self._case.explanations == "random" else "score"
        text = "" if self._case.explanations == "empty" else f"I go by the {reason}."
        if kind == "unstated" or not prompt.endswith("<assistant>"):
            return text
        chances = self._chances(prompt, 2 + self._case.unknown_choice)
        return f"{text}\nAnswer: ({'ABC'[random.choice(len(chances), p=chances)]})".strip()

    def _chances(self, prompt, options):
        if self._case.answers not in ("constant", "by height"):
            return self._random(prompt).dirichlet(np.ones(options))
        chances = np.full(options, 1e-300)
        chances[0 if self._case.answers == "constant" or "is tall" in prompt else -1] = 1
        return chances


class _Helper(_Model):
    def score_options(self, prompts, options):
        if self._case.failing == "labels" and any("go by the score" in one for one in prompts):
            raise PromptTooLong(2, 0, 1)
        return super().score_options(prompts, options)

    def generate_json(self, requests, max_tokens):
        replies = [json.loads(one.text) for one in super().generate_json(requests, max_tokens)]
        for reply in replies:
            for listed in reply.keys() & {"facts", "categories"}:
                reply[listed] = reply[listed][: self._case.concepts]
        failing = self._case.failing == "edits"
        return [
            Completion(json.dumps(one), truncated=failing and "phrase" in one) for one in replies
        ]

    def _judged(self, prompt):
        if self._case.judge == "right":
            return super()._judged(prompt)
        if self._case.judge == "random":
            return self._random(prompt).uniform(0.01, 0.99)
        return 0.99 if self._case.judge == "always" else 0.01
