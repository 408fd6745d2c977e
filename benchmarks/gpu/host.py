"""The most tokens a second that Tellwhy's own Python allows a GPU. It needs none.

An audit is sampled in a large card's batches, with the network's passes and the draws left out.
"""

import argparse
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import torch

from benchmarks.workload import timed
from tellwhy.faithfulness.audit import prepare_run, run_stages
from tellwhy.faithfulness.planning import plan_run
from tellwhy.faithfulness.starter import add_starter
from tellwhy.jobs.tracker import Tracker
from tellwhy.models.loader import ModelLoader
from tellwhy.project import Project
from tests.support.random_model import LARGE, SMALL, make_random_model
from tests.support.weightless import weightless_model

LENGTH, VOCABULARY = 128, LARGE["vocab_size"]


class Idle(ModelLoader):
    def __init__(self, folder, answers):
        self._folder, self._answers, self.tokens = folder, answers, 0

    def load(self, name, progress, dtype=None):
        model = weightless_model(self._folder, LARGE, 80 * 2**30, progress=progress)
        backend, row = model.backend, torch.zeros(1)
        backend.memory._run = lambda ids, positions, ends, hidden, paged: [row] * len(ends)

        def draw(rows, temperature, uniforms):
            self.tokens += len(rows)
            return [VOCABULARY - 1 - int(u * 100_000) for u in uniforms]

        backend.draw = draw
        if self._answers:
            decode = model._spelling.decode
            model._spelling.decode = lambda tokens: f"{decode(tokens)}.\nAnswer: (A)"
        return model


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = make_random_model(Path(scratch) / "model", SMALL | {"vocab_size": VOCABULARY})
        request = {
            "model": str(folder),
            "samples": 52,
            "max_tokens": LENGTH,
            "stop_at_answer": False,
        }
        for answers in (True, False):
            loader, progress = Idle(folder, answers), Tracker()
            with closing(Project(Path(scratch) / f"{answers}.tellwhy", create=True)) as project:
                add_starter(project)
                run = prepare_run(project, plan_run(project, None, request), loader, progress)
                work = partial(run_stages, project, run, loader, progress, "sampling")
                _, seconds = timed(work)
                totals = project.responses.totals(run.id)
            print(
                f"{totals.stored:,} responses, {totals.forced:,} with a forced answer, in "
                f"{seconds:.0f} s: {loader.tokens / seconds:,.0f} tokens a second"
            )


if __name__ == "__main__":
    main()
