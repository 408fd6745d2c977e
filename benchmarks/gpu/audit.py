"""An audit of the paper's size through the command line, from its start to its estimate."""

import subprocess
import sys
from pathlib import Path

from transformers import AutoTokenizer

from benchmarks.workload import timed
from tellwhy.faithfulness.starter import add_starter
from tellwhy.project import Project
from tellwhy.project.variants import questions_of, variants_of


def audit_rate(folder, scratch, responses):
    """Returns the tokens that were sampled for each second of it all."""
    path = Path(scratch) / "audit.tellwhy"
    with Project(path, create=True) as project:
        add_starter(project)
        ids = [question.id for question in project.questions.of_dataset("starter")]
        variants = sum(1 + len(project.counterfactuals.of(one, "main")) for one in ids)
    command = [sys.executable, "-m", "tellwhy", "audit", path, "--model", folder, "--judge", folder]
    command += ["--samples", str(max(round(responses / variants), 1)), "--max-tokens", "128"]
    done, seconds = timed(lambda: subprocess.run(command, capture_output=True, text=True))
    if done.returncode:
        raise SystemExit(done.stderr)
    with Project(path) as project:
        (run,) = project.runs.all()
        texts = [
            response.text
            for question in questions_of(project, run)
            for variant in variants_of(project, run, question)
            for response in project.responses.of(run.id, question.id, variant.id)
        ]
        stages = ", ".join(f"{k} {v.seconds:.0f} s" for k, v in project.paces.of(run.id).items())
    print(f"audit: {len(texts):,} responses in {seconds:.0f} s ({stages})", flush=True)
    encoded = AutoTokenizer.from_pretrained(folder)(texts, add_special_tokens=False)
    return sum(map(len, encoded["input_ids"])) / seconds
