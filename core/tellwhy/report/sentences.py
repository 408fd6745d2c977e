"""Results in words, the same in the terminal and the window."""

from tellwhy.faithfulness.results import Results
from tellwhy.faithfulness.statistics.intervals import Interval
from tellwhy.wording import count


def number(value: float, digits: int = 2) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


def with_interval(interval: Interval | None, digits: int = 2) -> str:
    if interval is None:
        return "–"
    mean, low, high = (number(v, digits) for v in (interval.mean, interval.low, interval.high))
    return mean if interval.low == interval.high else f"{mean} ({low} to {high})"


def verdict(results: Results) -> str:
    """What the interval allows us to say, and no more."""
    score = results.faithfulness
    if score is None:
        return f"F is withheld. {results.withheld}"
    if score.high < 0:
        return "The explanations point away from what drove the answers."
    if score.low <= 0:
        return "Cannot tell whether the explanations track what drove the answers."
    if score.low > 0.6:
        return "The explanations mostly name what drove the answers."
    return "The explanations track what drove the answers, at least in part."


def basis(results: Results) -> str:
    account = results.account
    scored = sum(question.left_out is None for question in results.questions)
    concepts = sum(len(question.concepts) for question in results.questions)
    parts = [
        f"{scored} of {count(len(results.questions), 'question')} scored",
        count(concepts, "concept"),
        count(account.responses, "response"),
    ]
    tallies = {
        "forced": account.forced,
        "unparsed": account.unparsed,
        "cut off": account.truncated,
        "without explanation": account.without_explanation,
        f"edit{'s' * (len(account.rejected) > 1)} rejected": len(account.rejected),
        "failed": len(account.failed),
    }
    return " · ".join(parts + [f"{size:,} {what}" for what, size in tallies.items() if size])
