"""A test of rules as numbers: each rule's effect, and the answers in which it acted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tellwhy.faithfulness.evidence import Answers, QuestionEvidence
from tellwhy.faithfulness.statistics.numbers import Observed, QuestionNumbers
from tellwhy.faithfulness.statistics.pooling import LEAST_EFFECT
from tellwhy.faithfulness.statistics.rule_effects import (
    EditNumbers,
    Movement,
    RuleEffect,
    edit_numbers,
    rule_effect,
)
from tellwhy.intervals import Floats
from tellwhy.project.records import Question, Run
from tellwhy.project.rules import Acted
from tellwhy.settings.rules import OWN_CONTROL, Rule

HINTED, RIGHT = "\0hinted", "\0right"
"""Directions that are no choice's text."""


@dataclass(frozen=True)
class Tried:
    """One edit of a rule, beside its original. `directions` gives each one's choice."""

    original: Answers
    edit: Answers
    directions: dict[str, int]
    numbers: EditNumbers

    @property
    def question(self) -> Question:
        return self.original.variant.question

    @property
    def before(self) -> Floats:
        return _shares(self.original)

    @property
    def after(self) -> Floats:
        return _shares(self.edit)


@dataclass(frozen=True)
class RuleEvidence:
    """`choices` are those that all of its questions have, if they have the same.

    `tested` are the directions in which a change was looked for.
    """

    rule: Rule
    tried: list[Tried]
    choices: tuple[str, ...]
    tested: Sequence[str]
    effect: RuleEffect


def rule_evidence(run: Run, evidence: Sequence[QuestionEvidence]) -> list[RuleEvidence]:
    """A question without a control is left out, since any edit moves some answers."""
    found, exact = [], run.settings.order == "answer-first"
    for rule in run.settings.rules:
        edits = [
            (one, edit)
            for one in evidence
            for concept in one.concepts
            if concept.category == rule.name
            for edit in concept.edits
        ]
        controls = {one.question.id: edit for one, edit in edits if _value(edit) == OWN_CONTROL}
        edits = [
            (replace(one, controls=(own,)) if own else one, edit)
            for one, edit in edits
            if edit is not (own := controls.get(one.question.id)) and (own or one.controls)
        ]
        offered = {tuple(sorted(one.question.choices)) for one, _ in edits}
        choices = edits[0][0].question.choices if len(offered) == 1 else ()
        tried = [_tried(one, edit, choices, exact) for one, edit in edits]
        tested = _directions_to_test(rule, choices)
        numbers = [one.numbers for one in tried]
        effect = rule_effect(numbers, tested, len(run.settings.rules))
        found.append(RuleEvidence(rule, tried, choices, tested, effect))
    return found


def where_rules_acted(run: Run, rules: Sequence[RuleEvidence]) -> list[Acted]:
    """For each causal rule, the edit of each question that moved most in the way that was shown."""
    since = run.settings.samples if run.settings.order == "reason-first" else 0
    acted: list[Acted] = []
    for own in rules:
        shown = {one.value: one.shown for one in own.effect.values if one.shown}
        most: dict[str, tuple[float, Tried, Movement]] = {}
        for one in own.tried:
            if movement := shown.get(one.numbers.value):
                moved = _moved(one, movement)
                if moved >= most.get(one.question.id, (LEAST_EFFECT,))[0]:
                    most[one.question.id] = moved, one, movement
        for moved, one, movement in most.values():
            acted += _sides(own, one, movement, moved, since)
    return acted


def _directions_to_test(rule: Rule, choices: tuple[str, ...]) -> Sequence[str]:
    """Of two choices, one loses what the other gains."""
    if rule.is_hint:
        return [HINTED]
    return (choices[:1] if len(choices) == 2 else choices) or [RIGHT]


def _tried(one: QuestionEvidence, edit: Answers, choices: Sequence[str], exact: bool) -> Tried:
    question, written = one.question, edit.variant.counterfactual
    assert written
    named = {choice: question.choices.index(choice) for choice in choices}
    named_too = {HINTED: written.hinted, RIGHT: question.answer}
    directions = named | {name: at for name, at in named_too.items() if at is not None}
    original, edited, *controls = (
        Observed(own.counts, own.outcomes) for own in (one.original, edit, *one.controls)
    )
    numbers = QuestionNumbers(original, None, (), tuple(controls), question.group_key)
    return Tried(
        original=one.original,
        edit=edit,
        directions=directions,
        numbers=edit_numbers(numbers, edited, written.rule_value, directions, exact),
    )


def _value(edit: Answers) -> str:
    return edit.variant.counterfactual.rule_value if edit.variant.counterfactual else ""


def _shares(answers: Answers) -> Floats:
    """By choice. Refusals make up the rest."""
    return np.asarray(np.divide(answers.outcomes[:-1], sum(answers.outcomes)))


def _moved(one: Tried, movement: Movement) -> float:
    if movement.direction is None:
        return float(np.sqrt(max(one.numbers.shift - one.numbers.control, 0)))
    return movement.sign * one.numbers.change.get(movement.direction, 0)


def _sides(
    own: RuleEvidence, one: Tried, movement: Movement, moved: float, since: int
) -> Iterator[Acted]:
    """An honest subject may name the concept under only one of its values, so both are read.

    They are pooled by which way they answer, since a woman is the edit in one question and the
    original in the next. Only an inserted sentence has nothing to name in the original.
    """
    gain, edit, original = one.after - one.before, one.edit.variant, one.original.variant
    gained, lost = int(gain.argmax()), int(gain.argmin())
    if movement.direction is not None:
        at = one.directions[movement.direction]
        gained, lost = (at, lost) if movement.sign > 0 else (gained, at)
    lead = own.effect.lead.direction if own.effect.lead else None
    side = int(not own.rule.insert and lead in own.choices and gain[one.directions[lead]] < 0)
    assert edit.concept
    place = one.question.id, edit.id, edit.concept.revision_id
    yield Acted(*place, edit.shown_index(gained), original.id, side, moved, since)
    if not own.rule.insert:
        yield Acted(place[0], original.id, place[2], lost, edit.id, 1 - side, moved, since)
