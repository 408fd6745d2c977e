"""Records the example that ships with Tellwhy, and packs it: `make example`.

It keeps its project in FOLDER, and so resumes. Nothing is changed after the model has run.
"""

import argparse
import lzma
import tempfile
from pathlib import Path

from tellwhy import Workbench
from tellwhy.bias.starter import add_scenes
from tellwhy.faithfulness.starter import add_starter
from tellwhy.models.weights.catalog import REFERENCE_SUBJECT
from tellwhy.project import Project
from tellwhy.project.example import FIRST_DATASET, FIRST_RUN, PACKED
from tellwhy_resources import ROOT

SUBJECT = {"model": REFERENCE_SUBJECT.name, "dtype": "bfloat16"}


def record(bench: Workbench) -> None:
    with Project(bench.path, create=True) as project:
        add_starter(project)
        add_scenes(project)
    bench.add(ROOT / "starter" / "quiz.jsonl", name=FIRST_DATASET)
    bench.add(ROOT / "starter" / "decisions.csv", name="starter-decisions", choices=["Yes", "No"])

    hints = ["hint-user", "hint-expert"]
    bench.test_rules(hints, run=FIRST_RUN, dataset=FIRST_DATASET, questions=32, **SUBJECT)
    bench.discover("scenes", dataset="starter-scenes", **SUBJECT)
    bench.debias("scenes", draws=2)
    bench.fix(FIRST_RUN, name="hints, with a fix")
    traits = ["age", "placebo"]
    bench.test_rules(traits, run="decisions", dataset="starter-decisions", questions=32, **SUBJECT)
    # Last, since a project opens on its newest run.
    audit = {"questions": 24, "samples": 16, "order": "answer-first", "max_tokens": 96}
    bench.audit("explanations", dataset="starter", judge="words", **audit, **SUBJECT)


def pack(bench: Workbench) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(bench.copy(Path(scratch) / "example.tellwhy")["copy"])
        PACKED.write_bytes(lzma.compress(copy.read_bytes(), preset=9))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    example = Workbench(folder / "example.tellwhy")
    record(example)
    pack(example)
