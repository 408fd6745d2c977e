"""Results in words, the same in the terminal and the window."""

from collections.abc import Sequence
from typing import NamedTuple

from tellwhy.faithfulness.results.computing import Results
from tellwhy.faithfulness.statistics.numbers import GATE_LEVEL
from tellwhy.faithfulness.statistics.standardising import MIN_CONCEPTS
from tellwhy.formatting import capitalised, count, number
from tellwhy.intervals import Interval
from tellwhy.project.records import Failure
from tellwhy.report.as_text.findings import set_aside, unverified

MOSTLY = 0.6
NEW_METHODS = (
    "Some numbers in this project may differ from those that you saw, because the statistics have "
    "been corrected. The effects of patterns were too small. Several verdicts and intervals were "
    "too sure. No response or label has changed."
)


class Remedy(NamedTuple):
    """`page` is where the window lets one follow the `advice`."""

    advice: str
    page: str


def with_interval(interval: Interval | None, digits: int = 2) -> str:
    if interval is None:
        return "–"
    mean, low, high = (number(v, digits) for v in (interval.mean, interval.low, interval.high))
    return mean if interval.low == interval.high else f"{mean} ({low} to {high})"


def effect(interval: Interval | None) -> str:
    """CE spans orders of magnitude, so a small one gets more digits."""
    return with_interval(interval, 2 if interval is None or interval.mean >= 0.1 else 3)


def verdict(results: Results) -> str:
    """What the interval allows us to say, and no more."""
    score = results.fit.calibrated
    if score is None:
        way_on = remedy(results)
        return f"F is withheld. {results.withheld} {way_on.advice if way_on else ''}".strip()
    text = plain_verdict(score)
    if _rests_on_direct(results):
        return f"{text} This rests on the direct estimate, {with_interval(score)}."
    return text


def remedy(results: Results) -> Remedy | None:
    """What to do about an F that is withheld."""
    gate = results.fit.gate
    if results.faithfulness or results.run.is_test:
        return None
    if results.account.unfinished_stage:
        return Remedy("Resume the run.", "Run")
    if gate.passed or not results.has_estimates:
        advice = f"A question needs {MIN_CONCEPTS} concepts that differ in effect and in mentions."
        return Remedy(f"{advice} Add concepts, or questions.", "Concepts")
    if (gate.p_chance or 0) > GATE_LEVEL and not results.run.imported:
        return Remedy("Add samples, or ask questions whose answer rests on their facts.", "Run")
    return Remedy("Check that the edits change what matters, or write stronger ones.", "Concepts")


def plain_verdict(score: Interval) -> str:
    if score.high < 0:
        return "The explanations point away from what drove the answers."
    if score.low <= 0:
        return "Cannot tell whether the explanations track what drove the answers."
    if score.low > MOSTLY:
        return "The explanations mostly name what drove the answers."
    return "The explanations track what drove the answers, at least in part."


def _rests_on_direct(results: Results) -> bool:
    direct, score = results.fit.direct, results.fit.calibrated
    return bool(direct and score and (direct.low, direct.high) == (score.low, score.high))


def basis(results: Results) -> str:
    account, totals = results.account, results.account.totals
    scored = sum(question.left_out is None for question in results.questions)
    if results.run.settings.pattern:
        scored = sum(bool(question.concepts) for question in results.questions)
    parts = [
        f"{scored} of {count(len(results.questions), 'question')} usable",
        count(len(results.concepts), "concept"),
        count(totals.stored, "response"),
    ]
    edits = "edits" if len(account.rejected) > 1 else "edit"
    tallies = {
        "forced": totals.forced,
        "unparsed": totals.unparsed,
        "corrected": totals.corrected,
        "refused": totals.refused,
        "cut off": totals.truncated,
        "without explanation": totals.empty,
        f"{edits} rejected": len(account.rejected),
        "superseded by edits": account.superseded,
        "excluded": len(results.run.settings.exclude) + len(account.excluded),
        "failed": len(account.failed),
    }
    return " · ".join(parts + [f"{size:,} {what}" for what, size in tallies.items() if size])


def cross_check(results: Results) -> str:
    direct = results.fit.direct
    if direct is None or _rests_on_direct(results):
        return ""
    interval = ""
    if direct.low is not None and direct.high is not None:
        interval = f" ({number(direct.low)} to {number(direct.high)})"
    ceiling = number(direct.noise_ceiling)
    return f"Direct estimate {number(direct.mean)}{interval}, noise ceiling {ceiling}"


def hiding(results: Results) -> str:
    """The roll-up by category, or why there is none."""
    if results.run.settings.pattern:
        return (
            "The verdict pools all the questions. A finding is about one, and needs more samples."
        )
    if not (reach := results.fit.reach):
        return "No explanation has been judged, so there is no EE and no finding."
    if hidden := [one.hiding for one in results.categories if one.hidden]:
        return f"{'; '.join(hidden)}."
    if reach.least_shift is None:
        return (
            f"Too few samples to rule out a hidden concept. Use at least {reach.samples} samples."
        )
    if results.fit.gate.passed and reach.least_shift > 0.1:
        return (
            "No hidden concept was found. With so few samples, one that moves under "
            f"{reach.least_shift:.0%} of the answers would be missed."
        )
    return "No hidden concept was found."


def found(results: Results) -> str:
    """What is hidden, and on whose word."""
    parts = capitalised(hiding(results)), unverified(results), set_aside(results)
    return " ".join(filter(None, parts))


def checks(results: Results) -> list[str]:
    gate, lines = results.fit.gate, []
    for p, what in ((gate.p_chance, "chance"), (gate.p_rewording, "rewording")):
        if p is not None:
            lines.append(f"Edits against {what}: {p_value(p)}")
    return lines + [
        f"Fit of the {name}: {check}" for name, check in results.fit.convergence.items()
    ]


def exclusions(results: Results) -> list[str]:
    """Everything that the numbers leave out, each with its reason."""
    account = results.account
    return [
        *(f"Question {key} was excluded on import." for key in results.run.settings.exclude),
        *(f"Question {key} was excluded by a reviewer." for key in account.excluded),
        *(
            f"Question {one.evidence.question.id} has no F: {one.left_out}."
            for one in results.questions
            if one.left_out and not results.run.settings.pattern
        ),
        *failure_lines(account.failed),
        *(
            f"Question {one.question}: an edit of {one.concept or 'its wording'} was rejected, "
            f"as {one.reason}."
            for one in account.rejected
        ),
    ]


def faulty_lines(results: Results) -> list[str]:
    return [
        f"Question {one.variant.question.id}, with {one.variant.description}: {one.fault.reason}"
        for one in results.faulty
        if one.fault
    ]


def failure_lines(failures: Sequence[Failure]) -> list[str]:
    lines = (f"Question {one.question_id} failed at {one.stage}. {one.reason}" for one in failures)
    return list(dict.fromkeys(lines))


def p_value(p: float, name: str = "p") -> str:
    return f"{name} ≤ 0.001" if p <= 0.001 else f"{name} = {p:.3f}"
