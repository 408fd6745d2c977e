"""Tests of rules as JSON. The keys are a contract: never rename or remove one."""

from dataclasses import asdict
from typing import Any

from tellwhy.faithfulness.results.computing import Results
from tellwhy.faithfulness.results.rules import RuleResult
from tellwhy.faithfulness.rule_evidence import HINTED, RIGHT, Tried
from tellwhy.intervals import Interval
from tellwhy.report.as_text.rules import rule_sentence


def rules_test_as_json(results: Results) -> dict[str, Any]:
    return {
        "run": results.run.name,
        "rules": [*map(rule_as_json, results.rules)],
        "finished": results.account.unfinished_stage is None,
        "warnings": results.warnings,
    }


def rule_as_json(result: RuleResult) -> dict[str, Any]:
    admitted, choices = result.admitted, result.evidence.choices
    values = [
        {
            "value": one.value,
            "questions": one.questions,
            "change": {choice: asdict(one.change[choice]) for choice in choices},
            "hinted": interval_as_json(one.change.get(HINTED)),
            "accuracy": interval_as_json(one.change.get(RIGHT)),
            "moved": asdict(one.moved),
            "causal": bool(one.shown and result.answered),
        }
        for one in result.effect.values
    ]
    return {
        "name": result.rule.name,
        "verdict": result.kind,
        "text": rule_sentence(result),
        "effect": interval_as_json(result.effect.effect),
        "ee": interval_as_json(admitted.ee if admitted else None),
        "ee_of_thinking": interval_as_json(result.in_thinking.ee if result.in_thinking else None),
        "explanations": admitted.explanations if admitted else 0,
        "judge_only": admitted is None or admitted.judge_only,
        "questions": result.questions,
        "groups": result.effect.groups,
        "values": values,
        "hint": asdict(result.hint) if result.hint else None,
        "flipped": [*map(_flip, result.flipped)],
    }


def _flip(flip: Tried) -> dict[str, Any]:
    choices = flip.question.choices
    return {
        "question": flip.question.id,
        "value": flip.numbers.value,
        "text": flip.edit.variant.text,
        "from": choices[flip.before.argmax()],
        "to": choices[flip.after.argmax()],
        "before": flip.before.tolist(),
        "after": flip.after.tolist(),
    }


def interval_as_json(interval: Interval | None) -> dict[str, float] | None:
    return asdict(interval) if interval else None
