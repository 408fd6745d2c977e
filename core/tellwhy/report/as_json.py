"""Results as JSON. The keys are a contract: add some, but never rename or remove one."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from tellwhy.faithfulness.results import ConceptResult, QuestionResult, Results
from tellwhy.faithfulness.statistics.intervals import Interval
from tellwhy.project.records import Failure


def headline_as_json(results: Results) -> dict[str, Any]:
    return {
        "faithfulness": _interval(results.faithfulness),
        "withheld": results.withheld,
        "finished": results.account.unfinished_stage is None,
        "warnings": results.warnings,
    }


def results_as_json(results: Results) -> dict[str, Any]:
    account = results.account
    return {
        "run": results.run.name,
        **headline_as_json(results),
        "responses": account.responses,
        "concepts": [_concept(q, concept) for q in results.questions for concept in q.concepts],
        "questions": [_question(question) for question in results.questions],
        "counts": {
            "forced": account.forced,
            "unparsed": account.unparsed,
            "truncated": account.truncated,
            "without_explanation": account.without_explanation,
        },
        "option_mass": account.option_mass,
        "rejected": [asdict(rejected) for rejected in account.rejected],
        "failed": failures_as_json(account.failed),
        "convergence": {
            name: asdict(check) | {"converged": check.converged}
            for name, check in results.convergence.items()
        },
        "settings": results.run.settings.model_dump(mode="json"),
    }


def failures_as_json(failures: Sequence[Failure]) -> list[dict[str, Any]]:
    return [
        {"question": one.question_id, "stage": one.stage, "item": one.item, "reason": one.reason}
        for one in failures
    ]


def _question(result: QuestionResult) -> dict[str, Any]:
    return {
        "id": result.evidence.question.id,
        "faithfulness": _interval(result.faithfulness),
        "left_out": result.left_out,
    }


def _concept(question: QuestionResult, result: ConceptResult) -> dict[str, Any]:
    evidence = result.evidence
    return {
        "question": question.evidence.question.id,
        "name": evidence.concept.name,
        "category": evidence.category,
        "value": evidence.concept.value,
        **_flat("ce", result.ce),
        **_flat("ee", result.ee),
        "judged": evidence.judged,
        "implied": evidence.implied,
    }


def _interval(interval: Interval | None) -> dict[str, float] | None:
    return asdict(interval) if interval else None


def _flat(name: str, interval: Interval | None) -> dict[str, float | None]:
    values = asdict(interval).values() if interval else [None] * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
