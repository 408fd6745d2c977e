"""The records of bias discovery and debiasing."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

AnswerWith = Literal["letter", "text"]
Pair = tuple[str, str]
"""The question that was answered rightly, and the one that was answered wrongly."""

EVIDENCE_PAIRS = 200
"""The most that a pattern takes from a cluster or a selection."""


class _Settings(BaseModel):
    """Each field is named after its command-line flag."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class DiscoverySettings(_Settings):
    model: str = Field(min_length=1)
    dataset: str
    questions: int = Field(default=20_000, ge=2)
    hold_out: float = Field(default=0.25, ge=0, le=0.9)
    answer_with: AnswerWith = "letter"
    seed: int = Field(default=0, ge=0, lt=2**63)


class Controls(_Settings):
    """What shapes the map without running the model. None leaves a value to the data."""

    tau: float | None = Field(default=None, ge=-1, le=1)
    tau_p: float | None = Field(default=None, gt=0, le=1)
    mu: float | None = Field(default=None, gt=0, le=1)
    eps: float | None = Field(default=None, gt=0)
    min_samples: int | None = Field(default=None, ge=2)
    partners: int = Field(default=5, ge=1, le=100)
    components: int = Field(default=2, ge=2, le=50)
    drop: int = Field(default=0, ge=0, le=100)
    raw_cosine: bool = False


@dataclass(frozen=True)
class BiasRun:
    """`held_out` were set aside before any probing, for debiasing to be tested on."""

    id: int
    name: str
    settings: DiscoverySettings
    controls: Controls
    auxiliary: str | None
    templates: dict[str, str]
    question_ids: tuple[str, ...]
    held_out: tuple[str, ...]
    fingerprint: str | None


@dataclass(frozen=True)
class Revision:
    """One state of a pattern. `author` is None where Tellwhy or a model made it."""

    text: str
    enabled: bool
    retired: bool
    action: str
    author: str | None
    created_at: str = ""


@dataclass(frozen=True)
class Pattern:
    """`pairs` are its evidence, and `notes` what the auxiliary said of a few at a time."""

    id: int
    cluster: str | None
    origin: str
    pairs: tuple[Pair, ...]
    notes: tuple[str, ...]
    history: tuple[Revision, ...]

    @property
    def text(self) -> str:
        return self.history[-1].text

    @property
    def enabled(self) -> bool:
        return self.history[-1].enabled and not self.retired

    @property
    def retired(self) -> bool:
        return self.history[-1].retired

    @property
    def edited(self) -> bool:
        return any(revision.author for revision in self.history)


@dataclass(frozen=True)
class DrawnCluster:
    id: int
    name: str
    pairs: tuple[Pair, ...]


class DebiasSettings(_Settings):
    model: str = Field(min_length=1)
    dataset: str
    questions: int = Field(default=500, ge=1)
    shots: int = Field(default=4, ge=0, le=32)
    draws: int = Field(default=10, ge=1, le=100)
    full_draws: bool = False
    known: tuple[str, ...] = ()


class Prompting(_Settings):
    """One way of asking: sentences after the task's own, examples, and a note after those.

    With `both_orders`, a judging question's verdict is the mean over both orders of its responses.
    """

    instruction: str = ""
    examples: tuple[str, ...] = ()
    note: str = ""
    both_orders: bool = False


class DebiasPlan(_Settings):
    """All that a test asks, fixed when it starts. A condition has a prompting for each draw."""

    settings: DebiasSettings
    patterns: tuple[str, ...]
    question_ids: tuple[str, ...]
    conditions: dict[str, tuple[Prompting, ...]]
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class DebiasTest:
    id: int
    run_id: int
    name: str
    plan: DebiasPlan
    fingerprint: str | None
