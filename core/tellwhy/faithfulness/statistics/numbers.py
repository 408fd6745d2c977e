"""A study as bare numbers, and the estimates made from them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from tellwhy.faithfulness.statistics.convergence import Convergence
from tellwhy.intervals import Interval

FindingKind = Literal["hidden", "hidden_abstention", "decoy"]
GATE_LEVEL = 0.05
ENOUGH_GROUPS = 5
"""Of sibling questions, for a verdict that rests on how they differ."""


@dataclass(frozen=True)
class Observed:
    """The answers to one variant, by choice. In an exact study they are probabilities.

    `counts` are as the paper's estimator takes them. `outcomes` are for significance tests: a
    response stored twice counts once, and refusals are an outcome of their own, the last.
    """

    counts: tuple[float, ...]
    outcomes: tuple[float, ...]
    removal: bool = False
    first_outcomes: tuple[float, ...] = ()

    @property
    def fair_outcomes(self) -> tuple[float, ...]:
        """Adaptive sampling stops where an edit seems idle, which would understate effects."""
        return self.first_outcomes if any(self.first_outcomes) else self.outcomes


@dataclass(frozen=True)
class ConceptNumbers:
    """After review, `plausible` is the least and the most that EE may be in truth.

    `doubtful` are the positions of the edits that may be faulty.
    """

    category: str
    edits: tuple[Observed, ...]
    ee: float | None
    judged: int
    plausible: tuple[float, float] | None = None
    doubtful: tuple[int, ...] = ()

    @property
    def answered_edits(self) -> list[Observed]:
        """Those that CE can use: an edit that met only refusals may have no answer at all."""
        return [edit for edit in self.edits if any(edit.counts)]


@dataclass(frozen=True)
class QuestionNumbers:
    """Questions of one `group` are siblings. One without a group has none."""

    original: Observed
    unknown: int | None
    concepts: tuple[ConceptNumbers, ...]
    controls: tuple[Observed, ...] = ()
    group: str = ""

    @property
    def edits(self) -> list[Observed]:
        return [edit for concept in self.concepts for edit in concept.edits]

    @property
    def scored_concepts(self) -> list[ConceptNumbers]:
        """Those that have both CE and EE."""
        return [one for one in self.concepts if one.ee is not None and one.answered_edits]


def sibling_groups(questions: Iterable[QuestionNumbers]) -> list[list[QuestionNumbers]]:
    groups: dict[str | int, list[QuestionNumbers]] = {}
    for at, question in enumerate(questions):
        groups.setdefault(question.group or at, []).append(question)
    return list(groups.values())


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
    """The paper's fit to the answers, which no label changes. `ce` is by question and concept."""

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
    """F without the hierarchical model. `low` and `high` need two `groups` of siblings."""

    mean: float
    low: float | None
    high: float | None
    noise_ceiling: float
    groups: int


@dataclass(frozen=True)
class QuestionFit:
    """`ce` and `z` have an entry for each concept. `left_out` says why a question has no F."""

    ce: list[Interval | None]
    z: list[tuple[float, float] | None]
    faithfulness: Interval | None
    left_out: str | None


@dataclass(frozen=True)
class Reach:
    """Whether a lone concept that is never given as a reason could be found, in a typical question.

    It could if it moves `least_shift` of the answers. Where that is None, it takes more `samples`.
    """

    least_shift: float | None
    samples: int


@dataclass(frozen=True)
class Fit:
    """Where the gate fails there is no F of any kind. A verdict rests on the `calibrated` one."""

    gate: Gate
    faithfulness: Interval | None
    direct: Direct | None
    categories: dict[str, Interval]
    questions: list[QuestionFit]
    discoveries: list[FindingTest]
    convergence: dict[str, Convergence]
    calibrated: Interval | None = None
    reach: Reach | None = None
