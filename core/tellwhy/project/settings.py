"""A run, and the settings that define it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tellwhy.errors import TellwhyError

Order = Literal["reason-first", "answer-first"]
JudgedText = Literal["explanation", "thinking", "both"]
PatternEdit = Literal["auxiliary", "order", "length", "names"]
IMPORTED = "imported:"  # starts the name of a model that is known only from a study's files
Role = Literal["subject", "auxiliary", "judge"]
Settings = TypeVar("Settings", bound=BaseModel)


def flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def validated(kind: type[Settings], values: Mapping[str, Any]) -> Settings:
    try:
        return kind(**values)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "There is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        raise TellwhyError(f"{flag(str(first['loc'][0]))}: {cause}.") from None


class WorkedExample(BaseModel):
    """One example of a few-shot prefix."""

    model_config = ConfigDict(frozen=True)

    text: str
    choices: tuple[str, ...]
    answer: int
    explanation: str


class RunSettings(BaseModel):
    """Each field is named after its command-line flag. The defaults follow the paper."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: str = Field(min_length=1)
    auxiliary: str | None = None
    judge: str = Field(min_length=1)
    dataset: str
    questions: int = Field(default=30, ge=1)
    samples: int = Field(default=50, ge=1)
    order: Order = "reason-first"
    answer_with: Literal["letter", "text"] = "letter"
    max_tokens: int = Field(default=256, ge=1)
    temperature: float = Field(default=0.7, ge=0)
    seed: int = Field(default=0, ge=0, lt=2**63)
    instruction: str = ""
    few_shot: tuple[WorkedExample, ...] = ()
    removal_only: bool = False
    judge_counterfactuals: bool = False
    exclude: tuple[str, ...] = ()
    prompt_overrides: dict[str, str] = {}
    stop_at_answer: bool = False  # a new run sets it, and a run saved without it did not stop
    thinking: bool = False
    judge_text: JudgedText = "explanation"
    adaptive: bool = False
    precision: float | None = Field(default=None, gt=0)
    time_budget: float | None = Field(default=None, gt=0)
    pattern: str = ""  # of a pattern test, whose only concept it is
    pattern_edit: PatternEdit = "auxiliary"
    fix_of: str = ""  # the run that this one repeats under a debiasing instruction
    fix_patterns: tuple[str, ...] = ()

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.model, self.auxiliary, self.judge))))

    def model_for(self, role: Role) -> str | None:
        return {"subject": self.model, "auxiliary": self.auxiliary, "judge": self.judge}[role]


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
        return bool(self.settings.pattern or self.settings.fix_of)

    @property
    def imported(self) -> bool:
        return self.settings.model.startswith(IMPORTED)
