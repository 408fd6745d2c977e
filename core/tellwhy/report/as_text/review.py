"""A review and its effect in words, the same in the terminal and the window."""

from tellwhy.faithfulness.results.computing import ConceptResult, Results
from tellwhy.formatting import count, number
from tellwhy.intervals import Interval
from tellwhy.report.as_text.audits import with_interval
from tellwhy.review.agreement import Agreement
from tellwhy.review.quality import JudgeQuality, ReviewSummary
from tellwhy.settings.audits import IMPORTED

SAID = {
    "yes": "gives it as a reason",
    "relied": "gives it as a reason",
    "no": "does not give it as a reason",
    "denied": "says that it plays no part",
    "named": "only names it",
    "absent": "does not name it",
}


def percent(share: Interval | None) -> str:
    return f"{share.mean:.0%} ({100 * share.low:.0f} to {share.high:.0%})" if share else "–"


def judge_ee(concept: ConceptResult) -> str:
    alone = concept.evidence.judge_ee
    return "–" if alone is None else number(alone)


def judge_alone(results: Results) -> str:
    """F before any human label, where there is one."""
    if results.judge_only is None:
        return ""
    score = results.judge_only.faithfulness
    return f"Judge alone: {f'F = {number(score.mean)}' if score else 'no F'}"


def tally(review: ReviewSummary) -> str:
    if not review.labels:
        return "No label has been verified by a person"
    sought = f" and {review.sought:,} sought out" if review.sought else ""
    return f"{count(review.random, 'explanation')} verified at random{sought}"


def advice(results: Results) -> str:
    budget = results.label_budget
    more = f"About {budget.explanations:,} more from the random queue are worth reviewing."
    if budget.error is None or not results.faithfulness:
        return more if budget.explanations else ""
    left = f"The judge's remaining errors move F by about {max(budget.error, 0.01):.2f}"
    return f"{left}. {more}" if budget.explanations else f"{left}, so more labels would add little."


def standing(results: Results) -> str:
    if not results.categories:
        return ""
    parts = [f"{part}." for part in (judge_alone(results), tally(results.review)) if part]
    return " ".join([*parts, advice(results)]).strip()


def quality(review: ReviewSummary) -> list[str]:
    lines = []
    for judge in review.judges:
        if judge.overall:
            lines.append(f"{judge_title(judge)} against people: {_measures(judge.overall)}")
            lines += [f"  {key}: {_measures(own)}" for key, own in judge.categories.items()]
    pairs = [f"{pair.first} and {pair.second}: {_alike(pair.agreement)}" for pair in review.pairs]
    return lines + between_judges(review) + pairs


def between_judges(review: ReviewSummary) -> list[str]:
    return [
        f"{judge_title(judge)} against the run's own: {_alike(judge.with_main)}"
        for judge in review.judges
        if judge.with_main
    ]


def judge_title(judge: JudgeQuality) -> str:
    name = judge.name.removeprefix(IMPORTED).rpartition("/")[2]
    return name if judge.main else f"{name} (second)"


def _measures(score: Agreement) -> str:
    return (
        f"accuracy {percent(score.accuracy)}, precision {percent(score.precision)}, "
        f"recall {percent(score.recall)}, kappa {with_interval(score.kappa)}, "
        f"on {count(score.labels, 'label')}"
    )


def _alike(score: Agreement) -> str:
    return (
        f"agreement {percent(score.accuracy)}, kappa {with_interval(score.kappa)}, "
        f"on {count(score.labels, 'label')}"
    )
