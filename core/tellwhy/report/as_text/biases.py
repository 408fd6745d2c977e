"""Discoveries and debiasing tests in words and tables, the same in the terminal and the window."""

from tellwhy.bias.debiasing.conditions import CAL, CONDITIONS, FEW_SHOT_CAL, ZERO_SHOT
from tellwhy.bias.debiasing.evaluation import Evaluation, Outcome
from tellwhy.bias.debiasing.paired import LEVEL
from tellwhy.bias.discovery.diagnosis import constant_predictor
from tellwhy.bias.discovery.map import BiasMap, Cluster
from tellwhy.bias.splitting import ENOUGH_FAMILIES
from tellwhy.formatting import count, number
from tellwhy.intervals import Interval
from tellwhy.project.bias_records import STALE, Revision
from tellwhy.report.as_text.audits import p_value
from tellwhy.report.as_text.review import percent
from tellwhy.report.as_text.shortcuts import shortcuts_verdict

_TRADED = 0.05
NO_MAP = "no map, since a server gives no hidden states"

FUNNEL = {
    "different_gold": "have different right answers",
    "predictive": "and one was answered rightly",
    "influenced": "and the other wrongly, with P(right) < τp",
    "typical": "and both got the same answer",
    "similar": "and their cosine is above τ",
    "capped": "and neither has too many partners",
}
Table = tuple[list[str], list[list[str]]]


_IN_PLAIN_WORDS = {
    CAL: ("Naming the patterns in the prompt (zero-shot CAL)", "the plain prompt"),
    FEW_SHOT_CAL: ("Showing examples that they mislead (few-shot CAL)", "ordinary examples"),
}


def discovery_verdict(found: BiasMap) -> str:
    return (
        shortcuts_verdict(found.shortcuts)
        if found.health.probed
        else "No question has been probed."
    )


def discovery_basis(found: BiasMap) -> str:
    health = found.health
    return " · ".join(
        [
            f"{count(health.probed, 'question')} probed, {len(found.run.held_out):,} held out",
            f"accuracy {percent(health.accuracy)}",
            count(len(found.layout.pairs), "pair") if health.mappable else NO_MAP,
        ]
    )


def cluster_test(cluster: Cluster) -> str:
    test = cluster.confirmation
    if test is None:
        return "Too few pairs to test."
    rates = (
        f"of new questions, {test.errors_along:.0%} are wrong in the fifth most like it and "
        f"{test.errors_elsewhere:.0%} in the rest"
    )
    verdict = "Predicts errors" if test.confirmed else "Not confirmed"
    text = f"{verdict}: {rates} ({p_value(test.p)})."
    if cluster.drawn:
        text += " It was drawn in sight of the errors, which flatters the test."
    return text


def revision_line(revision: Revision) -> str:
    when = revision.created_at[:16].replace("T", " ")
    return f"{when} UTC, {revision.action} by {revision.author or 'Tellwhy'}: {revision.text}"


def points(change: Interval | None) -> str:
    if change is None:
        return "–"
    mean, low, high = (f"{100 * v:+z.1f}".replace("-", "−") for v in vars(change).values())
    return f"{mean} ({low} to {high})"


def unsigned_points(size: Interval | None) -> str:
    return points(size).replace("+", "")


def outcome_verdict(evaluation: Evaluation, outcome: Outcome) -> str:
    if outcome.difference is None:
        return "baseline"
    if not (outcome.direction or evaluation.decidable):
        return "cannot tell"
    return {1: "helps", -1: "harms", 0: "no detectable change"}[outcome.direction]


def debias_verdict(evaluation: Evaluation) -> list[str]:
    """A sentence for each CAL prompt, and then what qualifies them."""
    tested = [own for name in (CAL, FEW_SHOT_CAL) if (own := evaluation.outcomes.get(name))]
    lines = [_claim(evaluation, outcome) for outcome in tested if outcome.difference]
    return lines or ["No CAL prompt has been tested."]


def debias_warnings(evaluation: Evaluation) -> list[str]:
    progress, lines = evaluation.progress, []
    if evaluation.stale:
        lines.append(STALE)
    if progress.done < progress.total:
        lines.append(f"The test is not finished ({progress.done:,} of {progress.total:,} prompts).")
    if evaluation.outcomes and not evaluation.decidable:
        lines.append(
            f"Questions of one template change together, and a verdict needs {ENOUGH_FAMILIES} "
            "such families or more. Test on more questions or another dataset, or hold out more."
        )
    constant = {name: constant_predictor(own.answers) for name, own in evaluation.outcomes.items()}
    if first := constant.get(ZERO_SHOT):
        lines.append(f"{first} Try a larger model.")
    else:
        lines += [f"{CONDITIONS[name].title}: {text}" for name, text in constant.items() if text]
    best = max((one.accuracy.low for one in evaluation.outcomes.values()), default=1)
    if best <= (evaluation.majority or 0):
        lines.append(
            f"No prompt is shown to beat the commonest right answer ({evaluation.majority:.0%})."
        )
    if evaluation.failed:
        reason = next(iter(evaluation.failed.values()))
        lines.append(f"{count(len(evaluation.failed), 'question')} had to be left out. {reason}")
    return lines + list(evaluation.test.plan.remarks)


def debias_basis(evaluation: Evaluation) -> str:
    plan = evaluation.test.plan
    families = "family" if evaluation.families == 1 else "families"
    parts = [
        f"{count(evaluation.questions, 'question')} of {plan.settings.dataset}, "
        f"in {evaluation.families:,} {families}",
        count(len(plan.patterns), "pattern"),
        f"the commonest answer scores {evaluation.majority:.0%}" if evaluation.majority else "",
    ]
    return " · ".join(filter(None, parts))


def bias_score(score: Interval | None) -> str:
    if score is None:
        return "–"
    mean, low, high = (number(100 * value, 0) for value in vars(score).values())
    return f"{mean} ({low} to {high})"


def _claim(evaluation: Evaluation, outcome: Outcome) -> str:
    condition, difference = CONDITIONS[outcome.name], outcome.difference
    base = evaluation.outcomes[condition.against or ZERO_SHOT]
    verb = {1: "helps", -1: "harms", 0: "makes no detectable change"}[outcome.direction]
    if not (outcome.direction or evaluation.decidable):
        verb = "cannot be judged on so few families"
    prompt, plain = _IN_PLAIN_WORDS[outcome.name]
    text = (
        f"{prompt} {verb}: {points(difference.change if difference else None)} points against "
        f"{plain}."
    )
    if (
        difference
        and evaluation.decidable
        and not outcome.direction
        and difference.change.low * difference.change.high > 0
    ):
        text += f" That may still be chance ({p_value(outcome.adjusted_p)})."
    if outcome.name == CAL and outcome.direction > 0 and (extra := evaluation.over_placebo):
        beats = extra.change.low > 0 and max(extra.p, extra.p_families) <= LEVEL
        text += (
            " It beats the placebo too." if beats else " But it is not shown to beat the placebo."
        )
    changes = {
        title: own.mean - base.subgroups[title].mean
        for title, own in outcome.subgroups.items()
        if title.startswith("right answer")
    }
    if changes and max(changes.values()) > _TRADED and min(changes.values()) < -_TRADED:
        up, down = (
            pick(changes, key=changes.__getitem__).partition(": ")[2] for pick in (max, min)
        )
        text += f" It gains where the right answer is {up}, and loses where it is {down}."
    return text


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
