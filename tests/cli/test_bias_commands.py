import json

import numpy as np
import pytest

from tellwhy.bias.discovery.map import ProbedQuestions
from tellwhy.project import Project
from tests.support.triggered import TRIGGER, run_discovery


def test_patterns_are_listed_and_edited(tellwhy, project):
    run_discovery(project)
    found = tellwhy("discover", project.path, "--json")
    assert found["model_calls"] == 0 and found["pairs"] >= found["clusters"][0]["size"] > 20
    assert TRIGGER in found["patterns"][0]["text"]
    assert "Predicts errors" in tellwhy("discover", project.path)

    key = found["patterns"][0]["id"]
    tellwhy("patterns", project.path, "--reword", key, "stripes", "--author", "tester")
    assert "Stripes is not related" in tellwhy("patterns", project.path, "--prompt")
    assert "reworded by tester: stripes" in tellwhy("patterns", project.path, "--history")
    assert "no pattern 99" in tellwhy(
        "patterns", project.path, "--add", "x", "--enable", 99, fails=True
    )
    assert "x" not in [
        one["text"] for one in tellwhy("patterns", project.path, "--json")["patterns"]
    ]
    assert "--mu" in tellwhy("discover", project.path, "--mu", 7, fails=True)
    assert 'no test "none"' in tellwhy("debias", project.path, "--test", "none", fails=True)


@pytest.mark.slow
def test_a_real_model_goes_from_a_file_to_the_table_on_both_back_ends(
    tellwhy, tmp_path, tiny_folder, tiny_gguf
):
    rows = [
        {"premise": f"The {animal} sleeps.", "hypothesis": f"The {animal} {does}.", "label": label}
        for animal in ("cat", "dog", "hen", "owl")
        for label, does in enumerate(("rests", "dreams", "runs"))
    ]
    (tmp_path / "nli.jsonl").write_text("\n".join(map(json.dumps, rows)))
    tellwhy("add", "p.tellwhy", "nli.jsonl")
    for name, *model in (("torch", tiny_folder, "--dtype", "float32"), ("llama", tiny_gguf)):
        found = tellwhy("discover", "p.tellwhy", "--model", *model, "--run", name, "--json")
        assert (found["probed"], found["model_calls"], found["clusters"]) == (9, 9, [])
    with Project(tmp_path / "p.tellwhy") as project:
        torch, llama = (
            ProbedQuestions(project, project.discoveries.resolve(n)) for n in ("torch", "llama")
        )
    first, second = (own.geometry.probes.states for own in (torch, llama))
    assert np.linalg.norm(first - second) < 0.05 * np.linalg.norm(first - first.mean(axis=0))

    tellwhy("patterns", "p.tellwhy", "--run", "llama", "--add", "the kind of animal")
    arguments = "debias", "p.tellwhy", "--run", "llama", "--shots", 1, "--draws", 2
    report = tellwhy(*arguments, "--export", "zero-shot-cal", "prompt.json", "--json")
    assert [one["name"] for one in report["conditions"]][:4] == [
        *("zero-shot", "known-bias", "zero-shot-cal", "placebo")
    ]
    assert "cannot be judged" in report["verdict"]
    assert sum(report["conditions"][0]["answers"].values()) == pytest.approx(1)
    (message,) = json.loads((tmp_path / "prompt.json").read_text())["messages"]
    assert "The kind of animal is not related" in message["content"]
    assert "Placebo" in tellwhy(*arguments)
