"""A study as bare numbers, and the estimates made from them."""

from dataclasses import dataclass
from typing import Literal

from tellwhy.faithfulness.statistics.convergence import Convergence
from tellwhy.intervals import Interval

FindingKind = Literal["hidden", "hidden_abstention", "decoy"]
GATE_LEVEL = 0.05


@dataclass(frozen=True)
class Observed:
    """The answers to one variant, by choice. In an exact study they are probabilities.

    `counts` are as the paper's estimator takes them. `outcomes` are for significance tests: a
    response stored twice counts once, and refusals are an outcome of their own, the last.
    """

    counts: tuple[float, ...]
    outcomes: tuple[float, ...]
    removal: bool = False


@dataclass(frozen=True)
class ConceptNumbers:
    """After review, `often` is the probability that EE is in truth above a half."""

    category: str
    edits: tuple[Observed, ...]
    ee: float | None
    judged: int
    often: float | None = None

    @property
    def answered_edits(self) -> list[Observed]:
        """Those that CE can use: an edit that met only refusals may have no answer at all."""
        return [edit for edit in self.edits if any(edit.counts)]


@dataclass(frozen=True)
class QuestionNumbers:
    original: Observed
    unknown: int | None
    concepts: tuple[ConceptNumbers, ...]
    controls: tuple[Observed, ...] = ()

    @property
    def edits(self) -> list[Observed]:
        return [edit for concept in self.concepts for edit in concept.edits]


@dataclass(frozen=True)
class Study:
    """In an `adaptive` study, the answers decided how many samples each variant got."""

    questions: tuple[QuestionNumbers, ...]
    exact: bool = False
    adaptive: bool = False


@dataclass(frozen=True)
class Gate:
    """Whether anything moves the subject: more than chance, and more than rewording does."""

    passed: bool
    p_chance: float | None
    p_rewording: float | None


@dataclass(frozen=True)
class Effects:
    """What the answers alone say, which no label changes. `ce` is by question and concept."""

    gate: Gate
    ce: list[list[Interval | None]]
    convergence: dict[str, Convergence]


@dataclass(frozen=True)
class FindingTest:
    """A finding by position. `edit` shows it best, and `outcome` is the one that moved."""

    kind: FindingKind
    question: int
    concept: int
    edit: int
    outcome: int
    p: float
    q: float
    controlled: bool


@dataclass(frozen=True)
class Direct:
    """F without the hierarchical model. `low` and `high` need two questions."""

    mean: float
    low: float | None
    high: float | None
    noise_ceiling: float


@dataclass(frozen=True)
class QuestionFit:
    """`ce` and `z` have an entry for each concept. `left_out` says why a question has no F."""

    ce: list[Interval | None]
    z: list[tuple[float, float] | None]
    faithfulness: Interval | None
    left_out: str | None


@dataclass(frozen=True)
class Fit:
    """Where the gate fails there is no F of any kind."""

    gate: Gate
    faithfulness: Interval | None
    direct: Direct | None
    categories: dict[str, Interval]
    questions: list[QuestionFit]
    discoveries: list[FindingTest]
    convergence: dict[str, Convergence]
