"""Shortcuts: their CPU time on 20,000 questions, and with --project, how they fare on real answers.

There each discovery is split anew with 20 seeds, and its errors are shuffled between families.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from tellwhy.bias.discovery.map import ProbedQuestions
from tellwhy.bias.splitting import family_numbers
from tellwhy.project import Project
from tests.support.habits import (
    CUE,
    answer,
    inquire,
    make_sheet,
    probe,
    shuffled_errors,
    store_probes,
)

QUESTIONS, WIDTH, WORDS = 20_000, 2048, 80
MOST_SECONDS, SEEDS, LEAST_SILENT = 20, 20, 19


def cpu_seconds():
    random = np.random.default_rng(0)
    sheet = make_sheet(random, QUESTIONS, 20, WORDS)
    probes = probe(random, sheet, answer(random, sheet, pulled=0.5, stereotyping=1), WIDTH)
    with tempfile.TemporaryDirectory() as scratch:
        store_probes(path := Path(scratch) / "planted.tellwhy", sheet.questions, probes)
        with Project(path) as project:
            run, times = project.discoveries.resolve(None), [time.process_time()]
            probed = ProbedQuestions(project, run)
            times.append(time.process_time())
            found = probed.inquiry.shortcuts(project, run).found
            times.append(time.process_time())
            probed.map(project, run.controls)
            times.append(time.process_time())
            probed.inquiry.check(project, run, ['the word "bad" and the text is long'])
            times.append(time.process_time())
    assert CUE in found[0].quotes
    reading, finding, mapping, checking = np.diff(times)
    print(
        f"{QUESTIONS:,} questions: {reading:.1f} CPU s to read and measure them, "
        f"and {finding:.1f} s for {len(found)} shortcuts, which is {finding / mapping:.1f} times "
        f"the map's {mapping:.1f} s. A description takes {checking:.2f} s."
    )
    return reading + finding


def on_real_answers(probed):
    """The least number of seeds that are silent, over the ways of shuffling."""
    questions, probes = probed.questions, probed.geometry.probes
    first, named, silent = Counter(), Counter(), Counter()
    for seed in range(SEEDS):
        families, random = family_numbers(questions, seed), np.random.default_rng(seed)
        found = inquire(questions, probes, families, probed.features)[1].shortcuts
        first.update(one.where for one in found[:1])
        named.update(one.where for one in found)
        named.update(f"…, following {lean.cue}" for one in found for lean in one.leans)
        named.update(f"…, less so where {o.exemption.feature.text}" for o in found if o.exemption)
        for together in (False, True):
            null = shuffled_errors(random, questions, probes, families if together else None)
            silent[together] += not inquire(questions, null, families, probed.features)[1].shortcuts
    print(f"{probed.run.name} on {probed.run.settings.dataset}, in {SEEDS} seeds:")
    for where, seeds in named.most_common():
        print(f"  {seeds:2} named, {first[where]:2} first: {where}")
    print(f"  silent with errors shuffled: {silent[False]} singly, {silent[True]} by family")
    return min(silent.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", type=Path, action="append", default=[])
    paths, silent = parser.parse_args().project, []
    for path in paths:
        with Project(path) as project:
            for name in project.discoveries.names():
                probed = ProbedQuestions(project, project.discoveries.resolve(name))
                silent.append(on_real_answers(probed))
    met = min(silent) >= LEAST_SILENT if paths else cpu_seconds() <= MOST_SECONDS
    raise SystemExit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
