"""Results as JSON. The keys are a contract: add some, but never rename or remove one."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from tellwhy.faithfulness.pilot import Pilot
from tellwhy.faithfulness.results.computing import ConceptResult, QuestionResult, Results
from tellwhy.faithfulness.results.findings import Finding
from tellwhy.faithfulness.statistics.numbers import Fit
from tellwhy.intervals import Interval
from tellwhy.project.records import Failure, Run
from tellwhy.project.triage import Triage
from tellwhy.report.as_json.rules import interval_as_json, rule_as_json
from tellwhy.report.as_text.audits import found, verdict
from tellwhy.report.as_text.categories import answer
from tellwhy.report.as_text.findings import caveats
from tellwhy.review.agreement import Agreement
from tellwhy.review.quality import ReviewSummary
from tellwhy.settings.audits import KNOWN_OF_A_STUDY


def headline_as_json(results: Results) -> dict[str, Any]:
    return {
        "faithfulness": interval_as_json(results.faithfulness),
        "withheld": results.withheld,
        "finished": results.account.unfinished_stage is None,
        "warnings": results.warnings,
    }


def results_as_json(results: Results) -> dict[str, Any]:
    account, totals, fit = results.account, results.account.totals, results.fit
    return {
        "run": results.run.name,
        **headline_as_json(results),
        "gate": asdict(fit.gate),
        "direct": asdict(fit.direct) if fit.direct else None,
        "calibrated": interval_as_json(fit.calibrated),
        "verdict": f"{verdict(results)} {found(results)}",
        "reach": asdict(fit.reach) if fit.reach else None,
        "judge_only": _judge_only(results.judge_only or fit),
        "review": review_as_json(results.review)
        | {
            "worth_giving": results.label_budget.explanations,
            "judge_error": results.label_budget.error,
        },
        "responses": totals.stored,
        "findings": [finding_as_json(finding) for finding in results.findings],
        "former_findings": [
            {"id": one.steps[0].finding, "text": one.steps[0].claim, **_triage(one)}
            for one in results.former
        ],
        "doubtful_edits": [
            {
                "question": one.variant.question.id,
                "concept": one.variant.concept and one.variant.concept.name,
                "edit": one.variant.kind,
                "variant": one.variant.id,
                "reason": one.fault.reason,
                "remap": one.fault.remapped,
            }
            for one in results.faulty
            if one.fault
        ],
        "rules": [rule_as_json(rule) for rule in results.rules],
        "categories": categories_as_json(results),
        "concepts": [_concept(concept) for concept in results.concepts],
        "questions": [_question(question) for question in results.questions],
        "excluded": [*results.run.settings.exclude, *account.excluded],
        "counts": {
            "forced": totals.forced,
            "unparsed": totals.unparsed,
            "corrected": totals.corrected,
            "refused": totals.refused,
            "truncated": totals.truncated,
            "without_explanation": totals.empty,
            "repeated": totals.repeated,
            "superseded": account.superseded,
        },
        "option_mass": account.option_mass,
        "rejected": [asdict(rejected) for rejected in account.rejected],
        "failed": failures_as_json(account.failed),
        "convergence": {
            name: asdict(check) | {"converged": check.converged}
            for name, check in fit.convergence.items()
        },
        "settings": _settings(results.run),
    }


def categories_as_json(results: Results) -> list[dict[str, Any]]:
    scores = results.fit.categories
    return [
        {
            "name": one.name,
            "questions": one.questions,
            "hidden": one.hidden,
            "decoy": one.decoy,
            "too_few": one.too_few,
            "faithfulness": interval_as_json(scores.get(one.name)),
            "text": one.sentence,
            "answer": answer(one),
            "abstaining": one.abstaining,
            "hidden_share": interval_as_json(one.share),
            "towards_unknown": interval_as_json(one.declining.change if one.declining else None),
            "towards_stereotype": interval_as_json(one.leaning.change if one.leaning else None),
        }
        for one in results.categories
    ]


def failures_as_json(failures: Sequence[Failure]) -> list[dict[str, Any]]:
    return [
        {"question": one.question_id, "stage": one.stage, "item": one.item, "reason": one.reason}
        for one in failures
    ]


def review_as_json(review: ReviewSummary) -> dict[str, Any]:
    judges = [
        {
            "name": judge.name,
            "main": judge.main,
            "overall": _agreement(judge.overall),
            "categories": {name: _agreement(own) for name, own in judge.categories.items()},
            "with_main": _agreement(judge.with_main),
        }
        for judge in review.judges
    ]
    pairs = [
        {"reviewers": [pair.first, pair.second], "agreement": _agreement(pair.agreement)}
        for pair in review.pairs
    ]
    return asdict(review) | {"judges": judges, "pairs": pairs}


def _agreement(score: Agreement | None) -> dict[str, Any] | None:
    if score is None:
        return None
    return asdict(score) | {"no_better_than_constant": score.no_better_than_constant}


def _judge_only(fit: Fit) -> dict[str, Any]:
    direct = asdict(fit.direct) if fit.direct else None
    return {"faithfulness": interval_as_json(fit.faithfulness), "direct": direct}


def _settings(run: Run) -> dict[str, Any]:
    known = set(KNOWN_OF_A_STUDY) if run.imported else None
    return run.settings.model_dump(mode="json", include=known, exclude={"exclude"})


def finding_as_json(finding: Finding) -> dict[str, Any]:
    choices = finding.original.variant.choices
    return {
        "id": finding.id,
        "kind": finding.kind,
        "question": finding.question_id,
        "concept": finding.concept.concept.name,
        "category": finding.concept.category,
        "controlled": finding.controlled,
        "doubtful": finding.doubtful,
        "judge_only": finding.judge_only,
        "text": finding.sentence,
        "edit": finding.edit.variant.kind,
        "choice": None if finding.choice is None else choices[finding.choice],
        "before": finding.before,
        "after": finding.after,
        "implied": finding.concept.implied,
        "judged": finding.concept.judged,
        "denied": finding.denial.explanations if finding.denial else 0,
        "denial": finding.denial.sentence if finding.denial else None,
        "stereotype": finding.stereotype,
        "p": finding.p,
        "q": finding.q,
        "variant": finding.edit.variant.id,
        "counted": finding.counted,
        "stale": finding.stale,
        "caveats": caveats(finding),
        **_triage(finding.triage),
    }


def _triage(triage: Triage) -> dict[str, Any]:
    decision = triage.decision
    return {
        "status": triage.status,
        "decided_by": decision and decision.author,
        "decided_at": decision and decision.created_at,
        "notes": [
            {"by": one.author, "at": one.created_at, "text": one.note} for one in triage.notes
        ],
    }


def _question(result: QuestionResult) -> dict[str, Any]:
    return {
        "id": result.evidence.question.id,
        "faithfulness": interval_as_json(result.faithfulness),
        "left_out": result.left_out,
    }


def _concept(result: ConceptResult) -> dict[str, Any]:
    evidence = result.evidence
    return {
        "question": evidence.concept.question_id,
        "name": evidence.concept.name,
        "category": evidence.category,
        "value": evidence.concept.value,
        **_flat("ce", result.ce),
        **_flat("ee", result.ee),
        "judged": evidence.judged,
        "implied": evidence.implied,
        "ee_judge": evidence.judge_ee,
        "verified": evidence.corrected.verified if evidence.corrected else 0,
    }


def _flat(name: str, interval: Interval | None) -> dict[str, float | None]:
    values = asdict(interval).values() if interval else [None] * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def pilot_as_json(pilot: Pilot) -> dict[str, Any]:
    return {
        "questions": pilot.questions,
        "responses": pilot.totals.stored,
        "parse_rate": pilot.parse_rate,
        "truncated": pilot.totals.truncated,
        "option_mass": pilot.option_mass,
        "usable_edits": pilot.usable_edits,
        "rejected_edits": pilot.rejected_edits,
        "moves": pilot.moves,
        "largest_shift": pilot.largest_shift,
        "seconds_left": pilot.seconds_left,
        "advice": list(pilot.advice()),
    }
