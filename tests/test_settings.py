from typing import Annotated, Literal

import click
import pytest
from click.testing import CliRunner

from tellwhy.cli.settings import setting_options
from tellwhy.settings.audits import RunSettings
from tellwhy.settings.biases import DiscoverySettings
from tellwhy.settings.declaring import BaseSettings, Setting
from tellwhy.settings.judges import CHAT, ENTAILMENT, judge_kind

TRAITS = {"compared": False, "inherited": False, "reported": "safe"}


def test_a_new_setting_must_be_declared_and_choose_each_trait():
    with pytest.raises(TypeError, match=r"More\.system needs a Setting"):

        class More(RunSettings):
            system: str = ""

    for trait in TRAITS:
        with pytest.raises(TypeError, match=trait):
            Setting("Help.", **{name: value for name, value in TRAITS.items() if name != trait})


def test_a_declaration_gives_its_flag():
    class Some(BaseSettings):
        top_k: Annotated[int | None, Setting("The likeliest few.", **TRAITS)] = 40
        dtype: Annotated[Literal["half", "full"], Setting("Precision.", **TRAITS)] = "full"
        cache: Annotated[bool, Setting("Keep it.", default_text="on", **TRAITS)] = True
        origin: Annotated[str, Setting(None, **TRAITS)] = ""

    given = []

    @click.command()
    @setting_options(Some)
    def command(**settings):
        given.append(settings)

    CliRunner().invoke(command, [])
    CliRunner().invoke(command, ["--top-k", "3", "--dtype", "half", "--no-cache"])
    assert given == [
        {"top_k": None, "dtype": None, "cache": None},
        {"top_k": 3, "dtype": "half", "cache": False},
    ]
    assert "The likeliest few.  [default: 40]" in CliRunner().invoke(command, ["--help"]).output


def test_the_traits_that_were_released():
    """Programs read `differs_in` in this order, and a test's settings identify it on resuming."""
    compared = ["model", "judge", "instruction", "order", "answer_with", "temperature", "few_shot"]
    assert [name for name in RunSettings.having(compared=True) if name in compared] == compared
    assert set(RunSettings.having(inherited=True)) >= {
        *compared,
        "auxiliary",
        "dataset",
        "thinking",
    }
    assert not {"questions", "samples", "seed"} & set(RunSettings.having(inherited=True))
    assert set(DiscoverySettings.having(inherited=True)) <= set(RunSettings.having(inherited=True))
    assert not {"instruction", "few_shot", "pattern"} & set(RunSettings.having(reported="safe"))


def test_a_name_tells_its_kind_of_judge():
    names = ["owner/repo", "nli:owner/repo", "/models/nli:small", "http://host/v1#nli:x"]
    assert [*map(judge_kind, names)] == [CHAT, ENTAILMENT, CHAT, CHAT]
