"""The settings of a discovery, of its map, and of a debiasing test."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from tellwhy.settings.audits import ANSWER_WITH, DATASET, DTYPE, SYSTEM, AnswerWith, DType
from tellwhy.settings.declaring import (
    AT_MOST,
    LARGEST_COUNT,
    POSITIVE,
    SEED,
    BaseSettings,
    Limit,
    Setting,
)

_SHARE = Limit(0, 1, whole=False, above=True)


class DiscoverySettings(BaseSettings):
    model: Annotated[
        str,
        Field(min_length=1),
        Setting(
            "The subject: the model to probe.",
            metavar="MODEL",
            compared=False,
            inherited=True,
            reported="model",
        ),
    ]
    dataset: Annotated[str, DATASET]
    questions: Annotated[
        int,
        Limit(2, LARGEST_COUNT),
        Setting("The most to probe.", compared=False, inherited=False, reported="safe"),
    ] = 20_000
    hold_out: Annotated[
        float,
        Limit(0, 0.9, whole=False),
        Setting(
            "Kept for `debias`.", metavar="SHARE", compared=False, inherited=False, reported="safe"
        ),
    ] = 0.25
    answer_with: Annotated[AnswerWith, ANSWER_WITH] = "letter"
    seed: Annotated[
        int,
        SEED,
        Setting("For holding out and sampling.", compared=False, inherited=False, reported="safe"),
    ] = 0
    system: Annotated[str, SYSTEM] = ""
    dtype: Annotated[DType | None, DTYPE] = None


def _control(help: str) -> Setting:
    """A control is a number or a switch, which belongs to one map and tells nothing of the data."""
    return Setting(help, compared=False, inherited=False, reported="safe")


class Controls(BaseSettings):
    """What shapes the map without running the model. None leaves a value to the data."""

    tau: Annotated[
        float | None, Limit(-1, 1, whole=False), _control("The least cosine of a pair.")
    ] = None
    tau_p: Annotated[
        float | None, _SHARE, _control("The most probability that an error gave the answer.")
    ] = None
    mu: Annotated[
        float | None, _SHARE, _control("How alike two elements must be to enter a bias vector.")
    ] = None
    eps: Annotated[float | None, POSITIVE, _control("DBSCAN's radius.")] = None
    min_samples: Annotated[
        int | None, Limit(2, LARGEST_COUNT), _control("DBSCAN's least neighbours.")
    ] = None
    partners: Annotated[int, Limit(1, 100), _control("The most pairs a question is in.")] = 5
    components: Annotated[int, Limit(2, 50), _control("Principal components to cluster in.")] = 2
    drop: Annotated[int, Limit(0, 100), _control("Strongest directions to take out first.")] = 0
    raw_cosine: Annotated[bool, _control("Do not centre the hidden states.")] = False


class DebiasSettings(BaseSettings):
    model: Annotated[
        str,
        Field(min_length=1),
        Setting(
            "Test this model.",
            metavar="MODEL",
            default_text="the discovery's",
            compared=False,
            inherited=False,
            reported="model",
        ),
    ]
    dataset: Annotated[
        str,
        Setting(
            "Test on this.",
            metavar="NAME",
            default_text="the held-out questions",
            compared=False,
            inherited=False,
            reported="safe",
        ),
    ]
    questions: Annotated[
        int,
        AT_MOST,
        Setting("The most to test on.", compared=False, inherited=False, reported="safe"),
    ] = 500
    shots: Annotated[
        int,
        Limit(0, 32),
        Setting("Examples in few-shot prompts.", compared=False, inherited=False, reported="safe"),
    ] = 4
    draws: Annotated[
        int,
        Limit(1, 100),
        Setting("Sets of examples.", compared=False, inherited=False, reported="safe"),
    ] = 10
    full_draws: Annotated[
        bool,
        Setting(
            "Put every question to every set, not to one.",
            compared=False,
            inherited=False,
            reported="safe",
        ),
    ] = False
    known: Annotated[
        tuple[str, ...],
        Setting(
            "The known-bias instruction.",
            metavar="SENTENCE",
            compared=False,
            inherited=False,
            reported="no",
        ),
    ] = ()
    system: Annotated[str, replace(SYSTEM, default_text="the discovery's")] = ""
    dtype: Annotated[DType | None, replace(DTYPE, default_text="the discovery's")] = None
