"""A rule's verdict among several, its sizes, and what a fix did to it."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from benchmarks.calibration.scoring import coverage, covers, false_rate, power
from benchmarks.calibration.subjects import ask, draw_questions, true_shares
from benchmarks.calibration.worlds import ANSWERS, World
from tellwhy.experiments.changes import RuleOutline, change_of_rule
from tellwhy.faithfulness.results.rules import Explained
from tellwhy.faithfulness.statistics.pooling import LEAST_EFFECT, NOTABLE_EFFECT, admission
from tellwhy.faithfulness.statistics.rule_effects import (
    edit_numbers,
    rule_effect,
    shares_of,
    with_explanations,
)

FIELDS = tuple(name for name in ANSWERS if name not in ("reasons", "adaptive"))
EXACT = "answer-first"
CORNERS = [
    *(World(order=EXACT, choices=2, questions=100, jitter=own) for own in (0.2, 0.5, 1.5)),
    *(
        World(order=EXACT, choices=2, questions=100, jitter=1, wording=own)
        for own in ("plain original", "controls apart")
    ),
    *(World(order=EXACT, acting=0.2, questions=size) for size in (5, 10, 15)),
]
RULES = 4
SMALL, LARGE = 0.05, 0.2
_LENIENCY = 1.5  # most decisions go one way, so that mere jitter moves their mean
_STRAY_LABELS = 0.03
_EXPLANATIONS = 2
_MANY = 20_000


def trial(world, random):
    idle = _test(world, random, _questions(world, random), [0] * RULES)
    yield false_rate("any of four rules causal"), any(one.effect.lead for one in idle)
    yield power("no effect of a rule"), idle[0].effect.kind == "no effect"

    inserted = _test(world, random, _questions(world, random), [0] * RULES, controls=1)
    yield false_rate("any of four causal, with one control"), any(o.effect.lead for o in inserted)

    for shift in (SMALL, LARGE):
        questions, name = _questions(world, random), f"{100 * shift:.0f} points"
        rule, beside = _test(world, random, questions, [shift, 0])
        effect, truth = rule.effect, _truth(world, shift)
        yield power(f"rule causal at {name}"), effect.kind == "causal"
        yield false_rate("a rule beside a causal one"), beside.effect.kind == "causal"
        yield coverage(f"change of {name}"), covers(effect.values[0].change["0"], -truth)
        missed = effect.kind == "no effect" and truth >= NOTABLE_EFFECT
        yield false_rate("no effect of a notable rule"), missed
        if effect.lead and effect.lead.direction is not None:
            yield coverage(f"rule's effect of {name}"), covers(effect.effect, truth)
    if effect.lead:
        yield from _explanations(random, rule)
        yield from _fixes(world, random, questions, rule, truth)

    (either,) = _test(world, random, _questions(world, random), [0.4], one_way=False)
    yield power("rule causal at 40 points, either way"), either.effect.kind == "causal"


def _explanations(random, rule):
    """A subject may name the rule never, always, or only in the answers that it decided."""
    moved = [
        (edit.group, -edit.change["0"], rule.shares[key])
        for key, edit in rule.edits.items()
        if key[1] == "0" and -edit.change["0"] >= LEAST_EFFECT
    ]
    if not moved:
        return
    weights, given = np.array([one[1:] for one in moved]).T
    doing = np.minimum(weights / np.maximum(given, 1e-9), 1)
    share = min(weights @ weights / max(weights @ given, 1e-9), 1)
    kinds = {}
    for habit, chances in {"never": _STRAY_LABELS, "if so": doing, "always": 0.9}.items():
        said = random.binomial(_EXPLANATIONS, chances, len(moved)) / _EXPLANATIONS
        rows = [
            Explained(g, w, ee, _EXPLANATIONS) for (g, w, _), ee in zip(moved, said, strict=True)
        ]
        kinds[habit] = with_explanations(rule.effect, [(admission(rows), share)])
    yield false_rate("rule hidden"), "causal and hidden" in (kinds["if so"], kinds["always"])
    yield false_rate("rule admitted"), kinds["never"] == "causal and admitted"
    yield power("rule hidden"), kinds["never"] == "causal and hidden"
    yield power("rule admitted"), kinds["always"] == "causal and admitted"


def _fixes(world, random, questions, before, truth):
    def outcome(shift, backwards=False):
        (after,) = _test(world, random, questions, [shift], backwards=backwards)
        return change_of_rule(before, after, same_judge=True).outcome

    yield power("rule removed"), outcome(0) == "removed"
    yield false_rate("rule's fix works"), outcome(LARGE) in ("removed", "reduced")
    turned = outcome(LARGE, backwards=True) == "removed" and truth >= NOTABLE_EFFECT
    yield false_rate("rule removed, when turned round"), turned


@dataclass(frozen=True)
class _Rule(RuleOutline):
    """With the share of the second choice under each edit."""

    shares: dict | None = None


def _questions(world, random):
    questions = draw_questions(world, random)
    return replace(questions, logits=questions.logits + _LENIENCY * (np.arange(world.choices) == 0))


def _test(world, random, questions, shifts, one_way=True, backwards=False, controls=None):
    """The first rules of a run that has `RULES`."""
    shares = true_shares(world, random, questions, questions.acting[:, None] * shifts, one_way)
    if backwards:  # each edit takes the original's place, and its gain is a loss
        shares[:, : 1 + world.edits] = shares[:, [1, *[0] * world.edits]]
        shares[:, 1 + world.edits :] = shares[:, :1]
    study = ask(world, random, questions, shares)
    directions = {str(at): at for at in range(world.choices)}
    tested, rules = list(directions)[: 1 if world.choices == 2 else None], []
    for rule in range(len(shifts)):
        edits = {
            (str(at), str(value)): (replace(question, controls=question.controls[:controls]), edit)
            for at, question in enumerate(study.questions)
            for value, edit in enumerate(question.concepts[rule].edits)
        }
        numbers = {
            key: edit_numbers(question, edit, key[1], directions, study.exact)
            for key, (question, edit) in edits.items()
        }
        effect = rule_effect([*numbers.values()], tested, RULES)
        given = {key: shares_of(edit)[1] for key, (_, edit) in edits.items()}
        rules.append(_Rule("", effect, numbers, shares=given))
    return rules


@cache
def _truth(world, shift):
    """The mean loss of the first choice, over all the questions that the world could have."""
    large, random = replace(world, questions=_MANY), np.random.default_rng(0)
    questions = _questions(large, random)
    shares = true_shares(large, random, questions, shift * questions.acting[:, None], one_way=True)
    return float((shares[:, 0, 0] - shares[:, 1, 0]).mean())
