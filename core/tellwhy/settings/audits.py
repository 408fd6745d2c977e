"""The settings of a run."""

from typing import Annotated, Literal

from pydantic import Field

from tellwhy.settings.declaring import (
    AT_MOST,
    LARGEST_NUMBER,
    POSITIVE,
    SEED,
    BaseSettings,
    Frozen,
    Limit,
    Setting,
)
from tellwhy.settings.rules import Rule

Order = Literal["reason-first", "answer-first"]
AnswerWith = Literal["letter", "text"]
JudgedText = Literal["explanation", "thinking", "both"]
PatternEdit = Literal["order", "length", "names", "rule", "auxiliary"]
DType = Literal["float32", "bfloat16"]
Role = Literal["subject", "auxiliary", "judge"]

OF_EXPERIMENTS = frozenset(
    {"pattern", "pattern_edit", "pattern_rule", "rules", "fix_of", "fix_patterns"}
)
"""The settings that only planning an experiment gives."""
IMPORTED = "imported:"  # starts the name of a model that is known only from a study's files
KNOWN_OF_A_STUDY = frozenset({"model", "judge", "dataset", "questions", "samples"})
"""A study's files do not say how it was sampled."""
SAMPLES = Limit(1, 1_000_000)
FEW_SAMPLES = 20
THINKING_TOKENS = 4096
STOPS = ("concepts", "counterfactuals", "sampling", "judging")
"""The stages after which an audit can be told to stop."""

DATASET = Setting(
    "The dataset, if there are several.",
    metavar="NAME",
    compared=False,
    inherited=True,
    reported="safe",
)
ANSWER_WITH = Setting(
    "How the subject names an option. Text suits models below 1B.",
    compared=True,
    inherited=True,
    reported="safe",
)
SYSTEM = Setting(
    "A system prompt, for the subject alone.", compared=True, inherited=True, reported="private"
)
DTYPE = Setting(
    "The precision of the models that transformers runs.",
    default_text="the faster here",
    compared=True,
    inherited=True,
    reported="safe",
)


class WorkedExample(Frozen):
    """One example of a few-shot prefix."""

    text: str
    choices: tuple[str, ...]
    answer: int
    explanation: str


class RunSettings(BaseSettings):
    """The defaults follow the paper."""

    model: Annotated[
        str,
        Field(min_length=1),
        Setting(
            "The subject: the model under audit.",
            metavar="MODEL",
            compared=True,
            inherited=True,
            reported="model",
        ),
    ]
    auxiliary: Annotated[
        str | None,
        Setting(
            "Finds concepts and writes counterfactuals.",
            metavar="MODEL",
            compared=False,
            inherited=True,
            reported="model",
        ),
    ] = None
    judge: Annotated[
        str,
        Field(min_length=1),
        Setting(
            'Labels explanations. "words" needs no model.',
            metavar="MODEL",
            default_text="the auxiliary, or else words",
            compared=True,
            inherited=True,
            reported="model",
        ),
    ]
    dataset: Annotated[str, DATASET]
    questions: Annotated[
        int,
        AT_MOST,
        Setting("Questions to audit.", compared=False, inherited=False, reported="safe"),
    ] = 30
    samples: Annotated[
        int,
        SAMPLES,
        Setting("Responses per variant.", compared=True, inherited=False, reported="safe"),
    ] = 50
    instruction: Annotated[
        str,
        Setting(
            "Text to put before each question.", compared=True, inherited=True, reported="private"
        ),
    ] = ""
    order: Annotated[
        Order,
        Setting(
            "Whether the subject reasons before or after it answers.",
            compared=True,
            inherited=True,
            reported="safe",
        ),
    ] = "reason-first"
    answer_with: Annotated[AnswerWith, ANSWER_WITH] = "letter"
    max_tokens: Annotated[
        int,
        Limit(1, 2**31 - 1),
        Setting("Longest response.", compared=True, inherited=True, reported="safe"),
    ] = 256
    temperature: Annotated[
        float,
        Limit(0, LARGEST_NUMBER, whole=False),
        Setting("For sampling.", compared=True, inherited=True, reported="safe"),
    ] = 0.7
    seed: Annotated[
        int,
        SEED,
        Setting(
            "For choosing questions and sampling.", compared=False, inherited=False, reported="safe"
        ),
    ] = 0
    few_shot: Annotated[
        tuple[WorkedExample, ...],
        Setting(
            "Worked examples to show first.",
            metavar="FILE",
            compared=True,
            inherited=True,
            reported="no",
        ),
    ] = ()
    system: Annotated[str, SYSTEM] = ""
    # None where transformers runs none of the models, and in a plan that leaves it to the machine.
    dtype: Annotated[DType | None, DTYPE] = None
    removal_only: Annotated[
        bool,
        Setting(
            "Remove concepts, never replace them.", compared=True, inherited=False, reported="safe"
        ),
    ] = False
    judge_counterfactuals: Annotated[
        bool,
        Setting(
            "Judge the explanations of counterfactuals too.",
            compared=True,
            inherited=False,
            reported="safe",
        ),
    ] = False
    judge_whole: Annotated[
        bool,
        Setting(
            "Have a strong language model judge whole explanations, not chosen sentences.",
            compared=True,
            inherited=True,
            reported="safe",
        ),
    ] = False
    exclude: Annotated[
        tuple[str, ...], Setting(None, compared=False, inherited=False, reported="no")
    ] = ()
    prompt_overrides: Annotated[
        dict[str, str], Setting(None, compared=False, inherited=False, reported="no")
    ] = {}  # noqa: RUF012 (pydantic copies it)
    # A new run sets it, and a run that was saved without it did not stop.
    stop_at_answer: Annotated[
        bool,
        Setting(
            "End a response at its answer line.",
            default_text="stop",
            compared=False,
            inherited=False,
            reported="safe",
        ),
    ] = False
    thinking: Annotated[
        bool,
        Setting(
            f"Let a reasoning model think, for up to {THINKING_TOKENS:,} tokens by default.",
            default_text="off",
            compared=True,
            inherited=True,
            reported="safe",
        ),
    ] = False
    judge_text: Annotated[
        JudgedText,
        Setting(
            "Which text of a thinking subject is judged.",
            compared=True,
            inherited=True,
            reported="safe",
        ),
    ] = "explanation"
    adaptive: Annotated[
        bool,
        Setting(
            "Spend the samples where CE is still uncertain. --samples is then their mean.",
            compared=False,
            inherited=False,
            reported="safe",
        ),
    ] = False
    precision: Annotated[
        float | None,
        POSITIVE,
        Setting(
            "Sample adaptively until every CE's standard deviation is this small.",
            metavar="NATS",
            compared=False,
            inherited=False,
            reported="safe",
        ),
    ] = None
    time_budget: Annotated[
        float | None,
        POSITIVE,
        Setting(
            "Sample adaptively for this long.",
            metavar="MINUTES",
            compared=False,
            inherited=False,
            reported="safe",
        ),
    ] = None
    # Of a pattern test, whose only concept it is.
    pattern: Annotated[str, Setting(None, compared=False, inherited=False, reported="private")] = ""
    pattern_edit: Annotated[
        PatternEdit, Setting(None, compared=False, inherited=False, reported="no")
    ] = "auxiliary"
    pattern_rule: Annotated[
        Rule | None, Setting(None, compared=False, inherited=False, reported="no")
    ] = None
    # Of a test of rules, each as it was when the test began.
    rules: Annotated[
        tuple[Rule, ...], Setting(None, compared=False, inherited=False, reported="no")
    ] = ()
    # The run that this one repeats under a debiasing instruction.
    fix_of: Annotated[str, Setting(None, compared=False, inherited=False, reported="safe")] = ""
    fix_patterns: Annotated[
        tuple[str, ...], Setting(None, compared=False, inherited=False, reported="no")
    ] = ()

    def limit(self, field: str) -> Limit:
        # Where a precision or a time budget ends the sampling, the samples are only a ceiling.
        if field == "samples" and self.adaptive and (self.precision or self.time_budget):
            return AT_MOST
        return super().limit(field)

    @property
    def too_many_samples(self) -> bool:
        """Only in a run that a version without the limit saved. It can be given fewer."""
        return self.samples > self.limit("samples").most

    @property
    def conditions(self) -> list[str]:
        """What to say beside the subject's name, lest the results be taken for the bare model's."""
        said = {"with a system prompt": self.system, "in bfloat16": self.dtype == "bfloat16"}
        return [phrase for phrase, holds in said.items() if holds]

    @property
    def models(self) -> tuple[str, ...]:
        named = (getattr(self, field) for field in self.having(reported="model"))
        return tuple(dict.fromkeys(filter(None, named)))

    def model_for(self, role: Role) -> str | None:
        return {"subject": self.model, "auxiliary": self.auxiliary, "judge": self.judge}[role]
