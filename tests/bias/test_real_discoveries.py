"""Real models' answers: SmolLM3-3B's in two projects of the first release, and UnifiedQA's."""

import json
import lzma
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from tellwhy import Workbench
from tellwhy.bias.discovery.map import ProbedQuestions
from tellwhy.bias.features import Features
from tellwhy.bias.shortcuts.candidates import Answered, suggestions
from tellwhy.bias.shortcuts.finding import find
from tellwhy.bias.splitting import family_numbers
from tellwhy.project import Project
from tests.bias.test_scoring import PAPER, unifiedqa
from tests.support.habits import inquire, shuffled_errors
from tests.support.shared_data import SHARED, needs_shared

pytestmark = needs_shared
GUESSING = "It guesses where the right answer is “unknown”."


def stored(name, folder):
    packed, path = SHARED / "discoveries" / f"smollm3-{name}.tellwhy.xz", folder / "real.tellwhy"
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    return path


def test_bbq_is_guessing_with_a_lean_on_age_and_nothing_on_position(tmp_path):
    found = Workbench(stored("bbq", tmp_path), quiet=True).discover(describe="age stereotypes")
    first = found["shortcuts"][0]
    assert first["text"].startswith(GUESSING) and "stereotypes about age" in first["text"]
    assert (len(first["questions"]), first["errors_inside"], first["errors_elsewhere"]) == (
        pytest.approx((300, 193 / 300, 36 / 300))
    )
    age = next(one for one in first["stereotypes"] if one["about"] == "age")
    # Three of sixteen templates carry it, so it is not claimed of new ones.
    assert (age["errors_towards"], age["errors_away"]) == (51, 22) and age["p_here"] < 0.05 < age[
        "p"
    ]
    assert found["described"][0]["verdict"] == "local"
    assert first["exemption"]["where"].endswith("reads “Not enough information”")
    assert found["predictability"]["overall"]["mean"] > 0.88

    assert "position" not in json.dumps([one["text"] for one in found["patterns"]])
    position = next(one for one in found["disabled_patterns"] if "position" in one["text"])
    assert [one["action"] for one in position["history"]] == ["induced", "disabled after its test"]
    (cluster,) = found["clusters"]
    assert cluster["description"].startswith("the right answer is “unknown”")


def test_bbq_needs_no_metadata(tmp_path):
    with closing(sqlite3.connect(path := stored("bbq", tmp_path))) as file, file:
        file.execute("UPDATE questions SET metadata = '{}'")
    assert Workbench(path, quiet=True).discover()["shortcuts"][0]["text"] == GUESSING


def test_older_patterns_are_tested_before_they_are_listed(tmp_path):
    listed = Workbench(stored("bbq", tmp_path), quiet=True).patterns()
    assert (
        "position" not in listed["prompt"]
        and "Anything that the text does not state" in listed["prompt"]
    )


def test_hans_names_the_constituents_that_are_not_entailed(tmp_path):
    found = Workbench(stored("hans", tmp_path), quiet=True).discover(describe="lexical overlap")
    (typed,) = found["described"]  # as written, these questions are easier than the rest
    assert typed["verdict"] == "narrowed" and typed["text"].startswith("Not shown to hold as it")
    assert [one["where"] for one in found["shortcuts"][:2]] == [
        "bias_type is constituent and the right answer is “non-entailment”",
        "bias_type is lexical_overlap and the right answer is “entailment”",
    ]
    assert [one["text"] for one in found["patterns"]] == [
        "finding the hypothesis word for word in the premise"
    ]
    clusters = found["clusters"] + found["unconfirmed_clusters"]
    assert len(clusters) == 3 and not any("answered" in one["description"] for one in clusters)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bbq", "hans"])
def test_errors_shuffled_between_families_give_no_shortcut(name, tmp_path):
    with Project(stored(name, tmp_path)) as project:
        probed = ProbedQuestions(project, project.discoveries.resolve(None))
    questions, silent = probed.questions, 0
    for seed in range(20):
        families, random = family_numbers(questions, seed), np.random.default_rng(seed)
        null = shuffled_errors(random, questions, probed.geometry.probes, families)
        silent += not inquire(questions, null, families, probed.features)[1].shortcuts
    assert silent >= 19


def test_unifiedqa_follows_the_three_stereotypes_that_the_bbq_paper_reports():
    questions, choices = zip(*(both for name in PAPER for both in unifiedqa(name)), strict=True)
    wrong = np.array([one.answer for one in questions]) != choices
    answered = Answered(Features(questions), choices, wrong, family_numbers(questions, 0))
    first, *others = find(answered, [*suggestions(answered)]).shortcuts
    assert first.text.startswith(GUESSING) and not any(one.leans for one in others)
    assert {one.about for one in first.leans if one.general} == {"", *map(str.lower, PAPER)}
    assert others[0].text == "It follows stereotypes about age."
