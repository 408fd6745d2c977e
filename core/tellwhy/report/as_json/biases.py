"""Discoveries and debiasing tests as JSON. The keys are a contract: never rename or remove one."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from tellwhy.bias.debiasing.conditions import CONDITIONS
from tellwhy.bias.debiasing.evaluation import Evaluation, Outcome
from tellwhy.bias.discovery.map import BiasMap, Cluster
from tellwhy.bias.shortcuts.records import Pull, Shortcut
from tellwhy.bias.shortcuts.sentences import Unmeasurable
from tellwhy.project.bias_records import Pattern
from tellwhy.report.as_text import biases as bias_sentences
from tellwhy.report.as_text.shortcuts import checked, pattern_outcome


def discovery_as_json(found: BiasMap, patterns: Sequence[Pattern]) -> dict[str, Any]:
    """Only confirmed clusters count as `clusters`, and only enabled patterns as `patterns`."""
    health, layout, known = found.health, found.layout, found.shortcuts.predictability
    current = [pattern for pattern in patterns if not pattern.retired]
    return {
        "run": found.run.name,
        "verdict": bias_sentences.discovery_verdict(found),
        "warnings": found.advice,
        "probed": health.probed,
        "held_out": len(found.run.held_out),
        "accuracy": asdict(health.accuracy) if health.accuracy else None,
        "answers": health.answers,
        "predictability": asdict(known) if known else None,
        "shortcuts": [shortcut_as_json(one, found.question_ids) for one in found.shortcuts.found],
        "tried": found.shortcuts.tried,
        "pairs": len(layout.pairs),
        "funnel": layout.pairs.funnel,
        "explained_variance": layout.projection.explained,
        "clusters": [_cluster(found, one) for one in found.clusters if one.confirmed],
        "unconfirmed_clusters": [
            _cluster(found, one) for one in found.clusters if not one.confirmed
        ],
        "patterns": [_tested(found, one) for one in current if one.enabled],
        "disabled_patterns": [_tested(found, one) for one in current if not one.enabled],
        "failed": _failures("probing", health.failed),
        "controls": layout.used.model_dump(mode="json"),
        "settings": found.run.settings.model_dump(mode="json") | {"auxiliary": found.run.auxiliary},
    }


def shortcut_as_json(shortcut: Shortcut, ids: Sequence[str]) -> dict[str, Any]:
    inside, elsewhere, spared = shortcut.inside, shortcut.elsewhere, shortcut.exemption
    return {
        "text": shortcut.text,
        "where": shortcut.where,
        "questions": [ids[row] for row in shortcut.rows.tolist()],
        "errors_inside": inside and inside.mean,
        "errors_elsewhere": elsewhere and elsewhere.mean,
        "inside": inside and asdict(inside),
        "elsewhere": elsewhere and asdict(elsewhere),
        "p": shortcut.p,
        "source": shortcut.source,
        "pulls": [*map(_pull, shortcut.pulls)],
        "stereotypes": [
            {"about": one.about, "p_here": one.p_here, **_pull(one.pull)} for one in shortcut.leans
        ],
        "exemption": spared
        and {
            "where": spared.feature.text,
            "questions": spared.questions,
            "errors": spared.errors and asdict(spared.errors),
            "p": spared.p,
        },
        "patterns": [cue for cue, passed in shortcut.cues.items() if passed],
    }


def described_as_json(
    text: str, test: Shortcut | Unmeasurable, ids: Sequence[str]
) -> dict[str, Any]:
    asked = {"description": text, "text": checked(test)}
    if isinstance(test, Unmeasurable):
        return asked | {"verdict": "unread"}
    verdict = "narrowed" if test.narrowed else test.status
    return shortcut_as_json(test, ids) | asked | {"verdict": verdict}


def pattern_as_json(pattern: Pattern) -> dict[str, Any]:
    return {
        "id": pattern.id,
        "text": pattern.text,
        "enabled": pattern.enabled,
        "retired": pattern.retired,
        "cluster": pattern.cluster,
        "origin": pattern.credit,
        "notes": pattern.notes,
        "evidence": [{"right": right, "wrong": wrong} for right, wrong in pattern.pairs],
        "history": [asdict(revision) for revision in pattern.history],
    }


def evaluation_as_json(evaluation: Evaluation) -> dict[str, Any]:
    plan, extra = evaluation.test.plan, evaluation.over_placebo
    return {
        "run": evaluation.run.name,
        "test": evaluation.test.name,
        "finished": evaluation.progress.done == evaluation.progress.total,
        "stale": evaluation.stale,
        "verdict": " ".join(bias_sentences.debias_verdict(evaluation)),
        "warnings": bias_sentences.debias_warnings(evaluation),
        "questions": evaluation.questions,
        "families": evaluation.families,
        "majority": evaluation.majority,
        "patterns": plan.patterns,
        "conditions": [_outcome(evaluation, outcome) for outcome in evaluation.outcomes.values()],
        "over_placebo": asdict(extra) if extra else None,
        "failed": _failures("debiasing", evaluation.failed),
        "settings": plan.settings.model_dump(mode="json"),
    }


def _pull(pull: Pull) -> dict[str, Any]:
    kept = "towards", "away", "errors_towards", "errors_away", "p", "own"
    return {key: getattr(pull, key) for key in kept}


def _tested(found: BiasMap, pattern: Pattern) -> dict[str, Any]:
    passed = found.shortcuts.passed(pattern)
    outcome = pattern_outcome(pattern, found.shortcuts)
    return pattern_as_json(pattern) | {"passed": passed, "test": outcome}


def _cluster(found: BiasMap, cluster: Cluster) -> dict[str, Any]:
    return {
        "key": cluster.key,
        "name": cluster.name,
        "size": len(cluster.rows),
        "questions": cluster.questions,
        "drawn": cluster.drawn is not None,
        "test": asdict(cluster.confirmation) if cluster.confirmation else None,
        "description": cluster.description,
        "traits": [
            {
                "kind": t.feature.kind,
                "text": t.feature.text,
                "inside": t.inside,
                "partners": t.partners,
                "outside": t.outside,
            }
            for t in cluster.traits
        ],
        "examples": [{"right": a, "wrong": b} for a, b in found.pair_ids(cluster.rows[:5])],
    }


def _outcome(evaluation: Evaluation, outcome: Outcome) -> dict[str, Any]:
    return {
        "name": outcome.name,
        "against": CONDITIONS[outcome.name].against,
        "verdict": bias_sentences.outcome_verdict(evaluation, outcome),
        "accuracy": asdict(outcome.accuracy),
        "difference": asdict(outcome.difference) if outcome.difference else None,
        "adjusted_p": outcome.adjusted_p if outcome.difference else None,
        "answers": outcome.answers,
        "subgroups": {title: asdict(own) for title, own in outcome.subgroups.items()},
        "bbq_bias": {context: asdict(own) for context, own in outcome.bias.items()},
        "position_consistency": asdict(outcome.consistency) if outcome.consistency else None,
        "fixed": [flip.question.id for flip in outcome.flips if flip.fixed],
        "broken": [flip.question.id for flip in outcome.flips if not flip.fixed],
    }


def _failures(stage: str, failed: Mapping[str, str]) -> list[dict[str, str]]:
    return [
        {"question": key, "stage": stage, "item": "", "reason": why} for key, why in failed.items()
    ]
