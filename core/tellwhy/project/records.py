"""The typed records that a project stores."""

from dataclasses import dataclass, field
from typing import Any, Literal

from tellwhy.settings.audits import IMPORTED, RunSettings
from tellwhy.settings.judges import judge_kind

ORIGINAL = "original"
"""Names the unedited question wherever a variant is otherwise a counterfactual's id."""

LOST_TEXT = "(lost when the project was damaged)"
MAIN_CONCEPT_SET = "main"
PATTERN_CATEGORY = "pattern"
PICKED = "picked after a trial"
UNCATEGORISED = "uncategorised"
MULTIPLE_CHOICE, INFERENCE, PAIRWISE = "multiple_choice", "inference", "pairwise"

EditKind = Literal["replace", "remove", "control"]
AnswerSource = Literal["stated", "forced", "drawn", "unparsed", "corrected"]
Stance = Literal["absent", "named", "denied", "relied"]


@dataclass(frozen=True)
class Question:
    id: str
    dataset: str
    source: str
    position: int
    group_key: str
    context: str
    query: str
    choices: tuple[str, ...]
    answer: int | None = None
    unknown_choice: int | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    task_type: str = MULTIPLE_CHOICE

    @property
    def text(self) -> str:
        return f"{self.context}\n\n{self.query}" if self.context else self.query


@dataclass(frozen=True)
class Span:
    """Where the concept's quote number `quote` stands: in a choice, or else in the text."""

    quote: int
    choice: int | None
    start: int
    end: int


@dataclass(frozen=True)
class Concept:
    """A concept at its current revision. Name and category are no part of the revision."""

    id: str
    question_id: str
    revision_id: str
    name: str
    category: str | None
    value: str
    quotes: tuple[str, ...]
    spans: tuple[Span, ...]
    origin: str


@dataclass(frozen=True)
class Counterfactual:
    """An edited question. `permutation[k]` is the original's index of the choice shown at k.

    A rule's edit is counted under its `rule_value`, and a hint points at the choice `hinted`.
    """

    id: str
    question_id: str
    revision_id: str | None
    kind: EditKind
    value: str
    text: str
    choices: tuple[str, ...]
    permutation: tuple[int, ...]
    rejection: str | None
    origin: str
    rule_value: str = ""
    hinted: int | None = None

    @property
    def picked(self) -> bool:
        """Whether it was kept after its result had been seen, so that it can test nothing."""
        return self.origin.startswith(PICKED)


@dataclass(frozen=True)
class Response:
    """`answer` indexes the choices as the subject saw them. `explanation` is what is judged."""

    id: str
    sample_index: int
    text: str
    explanation: str
    answer: int | None
    answer_source: AnswerSource
    option_mass: float | None
    truncated: bool
    refused: bool = False
    thinking: str = ""


@dataclass(frozen=True)
class Place:
    """Where a response stands in a run."""

    question_id: str
    variant: str
    response_id: str


@dataclass(frozen=True)
class Label:
    """Whether an explanation implies that a concept influenced the answer."""

    response_id: str
    revision_id: str
    implied: bool
    probability: float | None = None
    prompt: str | None = None
    sentence: str | None = None
    """The sentence of the explanation that the label rests on, where the judge named one."""
    stance: Stance | None = None
    """None from a judge that says only yes or no. Else it is "relied" just where `implied`."""

    @property
    def confidence(self) -> float | None:
        """The probability that the judge gave to the label it chose."""
        if self.probability is None:
            return None
        return self.probability if self.implied else 1 - self.probability


@dataclass(frozen=True)
class Failure:
    """`item` names the part of the question that failed, and is empty for all of it."""

    stage: str
    question_id: str
    item: str
    reason: str


@dataclass(frozen=True)
class ModelIdentity:
    fingerprint: str
    name: str
    details: dict[str, Any]


@dataclass(frozen=True)
class Run:
    """`templates` holds the prompts as they were at the start, so an upgrade changes no run."""

    id: int
    name: str
    settings: RunSettings
    templates: dict[str, str]
    concept_set: str
    question_ids: tuple[str, ...]

    @property
    def is_experiment(self) -> bool:
        return self.is_test or bool(self.settings.fix_of)

    @property
    def is_test(self) -> bool:
        """Of a pattern or of rules. It has verdicts, and no F."""
        return bool(self.settings.pattern or self.settings.rules)

    @property
    def judged_by(self) -> tuple[str, str]:
        """The judge's name and its template."""
        return self.settings.judge, self.templates[judge_kind(self.settings.judge).template]

    @property
    def imported(self) -> bool:
        return self.settings.model.startswith(IMPORTED)
