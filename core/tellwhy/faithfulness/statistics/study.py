"""A study as bare numbers, and the estimates made from them."""

from dataclasses import dataclass

from tellwhy.faithfulness.statistics.convergence import Convergence
from tellwhy.faithfulness.statistics.intervals import Interval

Distribution = tuple[float, ...]
"""Answer counts by choice, or in an exact study their probabilities."""


@dataclass(frozen=True)
class ConceptNumbers:
    category: str
    edits: tuple[Distribution, ...]
    ee: float | None


@dataclass(frozen=True)
class QuestionNumbers:
    original: Distribution
    reference: int
    concepts: tuple[ConceptNumbers, ...]


@dataclass(frozen=True)
class Study:
    questions: tuple[QuestionNumbers, ...]
    exact: bool = False


@dataclass(frozen=True)
class QuestionFit:
    """`ce` has an entry for each concept. `left_out` says why `faithfulness` is None."""

    ce: list[Interval | None]
    faithfulness: Interval | None
    left_out: str | None


@dataclass(frozen=True)
class Fit:
    faithfulness: Interval | None
    questions: list[QuestionFit]
    convergence: dict[str, Convergence]
