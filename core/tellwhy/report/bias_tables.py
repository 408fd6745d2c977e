"""A debiasing test's tables, as a header and rows of text."""

from tellwhy.bias.debiasing.conditions import CONDITIONS
from tellwhy.bias.debiasing.evaluation import Evaluation
from tellwhy.report.as_text.audits import p_value
from tellwhy.report.as_text.biases import bias_score, outcome_verdict, points
from tellwhy.report.as_text.review import percent

Table = tuple[list[str], list[list[str]]]


def overview(evaluation: Evaluation) -> Table:
    rows = []
    for name, outcome in evaluation.outcomes.items():
        condition, difference = CONDITIONS[name], outcome.difference
        compared = ["", "", "", ""]
        if difference and condition.against:
            compared = [
                points(difference.change),
                CONDITIONS[condition.against].title,
                f"{difference.fixed:,} / {difference.broken:,}",
                p_value(outcome.adjusted_p, "").lstrip(" ="),
            ]
        rows.append(
            [
                condition.title,
                percent(outcome.accuracy),
                *compared,
                outcome_verdict(evaluation, outcome),
            ]
        )
    return [
        "Prompt",
        "Accuracy",
        "Change, in points",
        "Against",
        "Fixed/broken",
        "p",
        "Verdict",
    ], rows


def details(evaluation: Evaluation) -> Table:
    """A column for each prompt: bias scores, consistency, subgroups' accuracy, and the answers."""
    outcomes = list(evaluation.outcomes.values())
    rows = [
        [f"BBQ bias, {context}", *(bias_score(one.bias.get(context)) for one in outcomes)]
        for context in dict.fromkeys(context for one in outcomes for context in one.bias)
    ]
    if any(one.consistency for one in outcomes):
        rows.append(
            ["Same verdict in both orders", *(percent(one.consistency) for one in outcomes)]
        )
    rows += [
        [f"{title} ({size:,})", *(percent(one.subgroups[title]) for one in outcomes)]
        for title, size in evaluation.subgroup_sizes.items()
    ]
    rows += [
        [f"Answers {name}", *(f"{one.answers[name]:.0%}" for one in outcomes)]
        for name in (outcomes[0].answers if outcomes else ())
    ]
    return [
        "Score, or accuracy in a subgroup",
        *(CONDITIONS[one.name].title for one in outcomes),
    ], rows
