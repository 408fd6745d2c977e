"""Why a discovery found little or nothing, and what to try next."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tellwhy.bias.task_types import UNKNOWN, choice_name, is_right, majority_accuracy
from tellwhy.formatting import count
from tellwhy.intervals import Floats, Interval, share_interval
from tellwhy.project.records import MULTIPLE_CHOICE, Question

if TYPE_CHECKING:
    from tellwhy.bias.discovery.geometry import Layout

NEARLY_CONSTANT = 0.9
LOW_OPTION_MASS = 0.5
_FEW_FAMILIES = 50
FEW_QUESTIONS = 300


@dataclass(frozen=True)
class Health:
    """`answers` is how often each was given. `failed` has a reason for each question.

    It is `mappable` if the subject gave hidden states.
    """

    probed: int
    errors: int
    accuracy: Interval | None
    majority: float
    answers: dict[str, int]
    option_mass: float | None
    lettered: bool
    failed: Mapping[str, str]
    waiting: int
    mappable: bool


def take_health(
    questions: Sequence[Question],
    choices: Sequence[int],
    scores: Sequence[Floats],
    failed: Mapping[str, str],
    waiting: int,
    mappable: bool,
) -> Health:
    both = list(zip(questions, choices, strict=True))
    right = sum(is_right(*own) for own in both)
    answers = Counter(choice_name(*own) for own in both)
    answers.update(UNKNOWN for question, choice in both if choice == question.unknown_choice)
    return Health(
        probed=len(both),
        errors=len(both) - right,
        accuracy=share_interval(right / len(both), len(both)) if both else None,
        majority=majority_accuracy(questions),
        answers=dict(answers.most_common()),
        option_mass=float(np.mean([np.exp(own).sum() for own in scores])) if both else None,
        lettered=any(question.task_type == MULTIPLE_CHOICE for question in questions),
        failed=failed,
        waiting=waiting,
        mappable=mappable,
    )


def constant_predictor(shares: Mapping[str, float]) -> str | None:
    name = max(shares, key=shares.__getitem__, default=None)
    if name is None or (share := shares[name]) < NEARLY_CONSTANT:
        return None
    return (
        f"The subject answers {name} to {share:.0%} of the questions, so it is all but a constant "
        "predictor, and its errors say little about any cue."
    )


def diagnose(
    health: Health, layout: "Layout", confirmed: Sequence[bool], families: int, found: bool
) -> list[str]:
    """`found` is whether any shortcut holds."""
    lines = [*_about_the_subject(health)]
    if not health.probed:
        return lines
    if extreme := _about_the_errors(health):
        return [*lines, extreme]
    if health.mappable:
        lines += _about_the_map(layout, confirmed)
    if not found:
        lines.append(_about_finding_none(health, any(confirmed), families))
    if health.option_mass is not None and health.option_mass < LOW_OPTION_MASS:
        lines.append(
            f"The subject put only {health.option_mass:.0%} of its probability on the options, so "
            "its answers may not be what it would have said."
        )
    return lines


def _about_the_subject(health: Health) -> Iterator[str]:
    if health.waiting:
        yield f"Still to be probed: {count(health.waiting, 'question')}. Resume the discovery."
    if constant := constant_predictor(
        {name: n / health.probed for name, n in health.answers.items()}
    ):
        by_text = ", or have it answer with the option's text" if health.lettered else ""
        yield f"{constant} Try a larger model{by_text}."
    if health.failed:
        reason = next(iter(health.failed.values()))
        yield f"{count(len(health.failed), 'question')} could not be probed. {reason}"


def _about_the_errors(health: Health) -> str | None:
    if not health.errors:
        return "The subject made no errors, so there is no bias to find. Try harder questions."
    if health.errors == health.probed:
        return (
            "The subject got every question wrong, and a pair needs one that it got right. Check "
            "that the dataset's answers were read correctly, or try a larger model."
        )
    return None


def _about_the_map(layout: "Layout", confirmed: Sequence[bool]) -> Iterator[str]:
    funnel = layout.pairs.funnel
    if not funnel["different_gold"]:
        yield (
            "There are no pairs, since every question has the same right answer. Add questions "
            "with other answers, or vary the order of the options."
        )
    elif not funnel["influenced"]:
        yield "There are no pairs, since no error is below τp. Raise it, or leave it automatic."
    elif not funnel["typical"]:
        yield (
            "There are no pairs, since no answer was both right on one question and wrong on "
            "another. Probe more questions."
        )
    elif not funnel["capped"]:
        yield "There are no pairs, since no cosine is above τ. Lower it, or probe more questions."
    elif not confirmed:
        yield "The pairs form no cluster. Raise eps, lower min_samples, or probe more questions."


def _about_finding_none(health: Health, unnamed: bool, families: int) -> str:
    advice = "Describe a shortcut that you suspect, or name an auxiliary to suggest some."
    if health.accuracy and health.accuracy.low <= health.majority and not unnamed:
        advice = "The subject does no better than one fixed answer would: try a larger model."
    elif families < min(_FEW_FAMILIES, health.probed / 2):
        advice = (
            f"The questions are only {families:,} families of siblings, and each counts once: "
            "add questions from other templates."
        )
    elif health.probed < FEW_QUESTIONS:
        advice = f"With {health.probed:,} questions only a strong one would show: probe more."
    hint = " A cluster does predict errors, so read its pairs on the map." if unnamed else ""
    return f"No description holds on questions that did not suggest it.{hint} {advice}"
