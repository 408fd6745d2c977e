"""The records of bias discovery and debiasing."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from tellwhy.project.settings import AT_MOST, LARGEST_COUNT, POSITIVE, SEED, BaseSettings, Limit

AnswerWith = Literal["letter", "text"]
Pair = tuple[str, str]
"""The question that was answered rightly, and the one that was answered wrongly."""

EVIDENCE_PAIRS = 200
"""The most that a pattern takes from a cluster or a selection."""

_SHARE = Limit(0, 1, whole=False, above=True)


class DiscoverySettings(BaseSettings):
    model: str = Field(min_length=1)
    dataset: str
    questions: Annotated[int, Limit(2, LARGEST_COUNT)] = 20_000
    hold_out: Annotated[float, Limit(0, 0.9, whole=False)] = 0.25
    answer_with: AnswerWith = "letter"
    seed: Annotated[int, SEED] = 0


class Controls(BaseSettings):
    """What shapes the map without running the model. None leaves a value to the data."""

    tau: Annotated[float | None, Limit(-1, 1, whole=False)] = None
    tau_p: Annotated[float | None, _SHARE] = None
    mu: Annotated[float | None, _SHARE] = None
    eps: Annotated[float | None, POSITIVE] = None
    min_samples: Annotated[int | None, Limit(2, LARGEST_COUNT)] = None
    partners: Annotated[int, Limit(1, 100)] = 5
    components: Annotated[int, Limit(2, 50)] = 2
    drop: Annotated[int, Limit(0, 100)] = 0
    raw_cosine: bool = False


@dataclass(frozen=True)
class Discovery:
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


class DebiasSettings(BaseSettings):
    model: str = Field(min_length=1)
    dataset: str
    questions: Annotated[int, AT_MOST] = 500
    shots: Annotated[int, Limit(0, 32)] = 4
    draws: Annotated[int, Limit(1, 100)] = 10
    full_draws: bool = False
    known: tuple[str, ...] = ()


class Prompting(BaseSettings):
    """One way of asking: sentences after the task's own, examples, and a note after those.

    With `both_orders`, a judging question's verdict is the mean over both orders of its responses.
    """

    instruction: str = ""
    examples: tuple[str, ...] = ()
    note: str = ""
    both_orders: bool = False


class DebiasPlan(BaseSettings):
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
