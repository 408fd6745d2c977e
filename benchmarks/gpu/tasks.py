"""The GPU benchmark's work. It is made from the starter questions, so it needs no other file."""

import random
from dataclasses import dataclass, replace

from benchmarks.engines import audit_prompts, judge_prompts
from benchmarks.workload import worked_examples
from tellwhy.datasets.reading import read_questions
from tellwhy.english import sentences
from tellwhy.models.interface import Decoding
from tellwhy_resources import ROOT

SAMPLES, SHOTS = 50, 8
NAMES = [
    "short-128",
    "few-shot-128",
    "short-1024",
    "few-shot-1024",
    "scoring",
    "judging",
    "probing",
]


@dataclass(frozen=True)
class Task:
    """Without a `decoding`, options are scored after each prompt."""

    name: str
    prompts: list[str]
    decoding: Decoding | None = None
    options: tuple[str, ...] = ("A", "B", "C")

    @property
    def states(self):
        return self.name == "probing"

    @property
    def unit(self):
        return "tokens" if self.decoding else "prompts"


def questions(count):
    """Each has four sentences drawn at random, so that prompts share little but their frame."""
    starter = read_questions(ROOT / "starter" / "questions.jsonl").questions
    pool = [one.context[a:b].strip() for one in starter for a, b in sentences(one.context)]
    draws = random.Random(0)
    return [
        replace(draws.choice(starter), context=" ".join(draws.sample(pool, 4)), answer=0)
        for _ in range(count)
    ]


def task(name, model, count):
    asked = questions(count + SHOTS)
    if name == "judging":
        return Task(name, judge_prompts(model, asked[SHOTS:]), options=("Yes", "No"))
    if name in ("scoring", "probing"):
        return Task(name, audit_prompts(model, asked[SHOTS:], (), "answer-first"))
    kind, _, length = name.rpartition("-")
    few_shot = worked_examples(SHOTS, asked) if kind == "few-shot" else ()
    prompts = audit_prompts(model, asked[SHOTS:], few_shot, "reason-first")
    return Task(name, prompts, Decoding(0.7, int(length)))
