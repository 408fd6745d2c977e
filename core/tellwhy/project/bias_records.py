"""The records of bias discovery and debiasing."""

from dataclasses import dataclass

from tellwhy.settings.biases import Controls, DebiasSettings, DiscoverySettings
from tellwhy.settings.declaring import (
    Frozen,
)

Pair = tuple[str, str]
"""The question that was answered rightly, and the one that was answered wrongly."""

EVIDENCE_PAIRS = 200
"""The most that a pattern takes from a shortcut, a cluster or a selection."""

FROM_SHORTCUT = "written by rule, from a shortcut"
"""The origin of a pattern that words a shortcut for the prompt."""

STALE = "Stale: a pattern has been reworded since this was run. Test its new wording."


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

    @property
    def wordings(self) -> list[str]:
        """Every text that it has had."""
        return list(dict.fromkeys(revision.text for revision in self.history))

    @property
    def credit(self) -> str:
        """Its origin, and whoever gave it its present words, if they are not the first."""
        if self.text == self.history[0].text:
            return self.origin
        editor = next(one.author for one in self.history if one.text == self.text)
        return f"{self.origin}, reworded by {editor}"


@dataclass(frozen=True)
class DrawnCluster:
    id: int
    name: str
    pairs: tuple[Pair, ...]


class Prompting(Frozen):
    """One way of asking: sentences after the task's own, examples, and a note after those.

    With `both_orders`, a judging question's verdict is the mean over both orders of its responses.
    """

    instruction: str = ""
    examples: tuple[str, ...] = ()
    note: str = ""
    both_orders: bool = False


class DebiasPlan(Frozen):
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
