"""Pattern tests and comparisons as JSON. The keys are a contract: never rename or remove one."""

from dataclasses import asdict
from typing import Any

from tellwhy.experiments.changes import Change
from tellwhy.experiments.comparison import Comparison, Contrast
from tellwhy.experiments.verdicts import judge_pattern
from tellwhy.faithfulness.results.computing import Results
from tellwhy.report.as_json.audits import categories_as_json, finding_as_json, headline_as_json
from tellwhy.report.as_text import experiments as experiment_sentences


def pattern_test_as_json(results: Results) -> dict[str, Any]:
    verdict = judge_pattern(results)
    figures = asdict(verdict)
    return {
        "run": results.run.name,
        "verdict": figures.pop("kind"),
        "text": experiment_sentences.pattern_sentence(verdict),
        **figures,
        "finished": results.account.unfinished_stage is None,
        "stale": results.stale,
        "warnings": results.warnings,
    }


def comparison_as_json(comparison: Comparison) -> dict[str, Any]:
    runs = [
        {"run": one.run.name, **headline_as_json(one), "categories": categories_as_json(one)}
        for one in comparison.results
    ]
    return {"runs": runs, "differences": [*map(contrast_as_json, comparison.contrasts)]}


def contrast_as_json(pair: Contrast) -> dict[str, Any]:
    return {
        "run": pair.after.run.name,
        "against": pair.before.run.name,
        "text": experiment_sentences.contrast_verdict(pair),
        "differs_in": pair.differs_in,
        "shared": pair.shared,
        "scored": pair.scored,
        "differ": pair.differ,
        "faithfulness": asdict(pair.faithfulness) if pair.faithfulness else None,
        "accuracy": asdict(pair.accuracy) if pair.accuracy else None,
        "changes": [*map(_change, pair.changes)],
        "appeared": [*map(finding_as_json, pair.appeared)],
        "vanished": [*map(finding_as_json, pair.vanished)],
        "kept": pair.kept,
        "warnings": pair.warnings,
    }


def _change(change: Change) -> dict[str, Any]:
    figures = asdict(change)
    del figures["less_admitted"]
    return {
        "verdict": figures.pop("outcome"),
        "text": experiment_sentences.change_sentence(change),
        **figures,
    }
