"""The ways of prompting that a debiasing test compares."""

import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tellwhy.bias.patterns import distinct
from tellwhy.bias.task_types import TASKS
from tellwhy.formatting import capitalised
from tellwhy.hashing import seed_from
from tellwhy.project.bias_records import Pattern, Prompting
from tellwhy.project.records import PAIRWISE, Question
from tellwhy.settings.biases import DebiasSettings
from tellwhy_resources import ROOT

ZERO_SHOT, KNOWN, PLACEBO = "zero-shot", "known-bias", "placebo"
CAL, FEW_SHOT, FEW_SHOT_CAL = "zero-shot-cal", "few-shot", "few-shot-cal"


@dataclass(frozen=True)
class Condition:
    title: str
    against: str | None


CONDITIONS = {
    ZERO_SHOT: Condition("Zero-shot", None),
    KNOWN: Condition("Known bias", ZERO_SHOT),
    CAL: Condition("Zero-shot CAL", ZERO_SHOT),
    PLACEBO: Condition("Placebo", ZERO_SHOT),
    FEW_SHOT: Condition("Few-shot", ZERO_SHOT),
    FEW_SHOT_CAL: Condition("Few-shot CAL", FEW_SHOT),
}


@cache
def _wording() -> dict[str, Any]:
    return tomllib.loads((ROOT / "prompts" / "debiasing.toml").read_text("utf-8"))


def general_instruction() -> str:
    return str(_wording()["general"])


def unrelated(texts: Iterable[str], task_type: str) -> str:
    goal = TASKS[task_type].goal
    return " ".join(f"{capitalised(text)} is not related to {goal}." for text in texts)


def build_conditions(
    settings: DebiasSettings, patterns: Sequence[Pattern], pool: Sequence[Question], seed: int
) -> tuple[dict[str, tuple[Prompting, ...]], list[str]]:
    """With remarks on what could not be built. `pool` are the questions of the discovery."""
    task_type, texts = pool[0].task_type, distinct(patterns)
    known = " ".join(settings.known) or unrelated(_wording()["known"][task_type], task_type)
    placebo = _wording()["placebo"][: len(texts) or 1]
    conditions: dict[str, tuple[Prompting, ...]] = {
        ZERO_SHOT: (Prompting(),),
        KNOWN: (Prompting(instruction=known, both_orders=task_type == PAIRWISE),),
        CAL: (Prompting(instruction=unrelated(texts, task_type)),) if texts else (),
        PLACEBO: (Prompting(instruction=unrelated(placebo, task_type)),),
    }
    remarks = [] if texts else ["No pattern is enabled, so there is no CAL prompt to test."]
    if settings.shots:
        misled = {wrong for pattern in patterns for _, wrong in pattern.pairs}
        counter = [question for question in pool if question.id in misled]
        draws = [_draw(pool, counter, settings.shots, seed, n) for n in range(settings.draws)]
        conditions[FEW_SHOT] = tuple(Prompting(examples=plain) for plain, _ in draws)
        note = _wording()["note"]
        conditions[FEW_SHOT_CAL] = tuple(
            Prompting(examples=own, note=note) for _, own in draws if counter
        )
        ordinary = sum(key not in misled for _, own in draws for key in own)
        if texts and not counter:
            remarks.append(
                "No enabled pattern has pairs as evidence, so few-shot CAL has no examples."
            )
        elif counter and ordinary:
            remarks.append(
                f"{ordinary} of few-shot CAL's {len(draws) * settings.shots} examples are ordinary "
                "ones, for want of a counter-example with that right answer."
            )
    return {name: own for name, own in conditions.items() if own}, remarks


def _draw(
    pool: Sequence[Question], counter: Sequence[Question], shots: int, seed: int, draw: int
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The baseline's examples, and as many counter-examples with the same order of answers."""
    random = np.random.default_rng(seed_from(seed, "examples", draw))
    plain = [pool[at] for at in random.permutation(len(pool))[:shots]]
    left = [counter[at] for at in random.permutation(len(counter))]
    chosen: list[Question] = []
    for example in plain:
        fitting = (one for one in [*left, example, *pool] if one.answer == example.answer)
        chosen.append(next((one for one in fitting if one not in chosen), example))
    return tuple(one.id for one in plain), tuple(one.id for one in chosen)
