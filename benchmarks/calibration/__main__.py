"""How often each claim is false, and how often it is made when true, in worlds of known truth.

Each suite is a module with a `trial` of one study, the `FIELDS` of a world that bear on it, and any
`CORNERS` that vary several. It exits with 1 if a cell misses a target.
"""

import argparse
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

import numpy as np

from benchmarks.calibration.scoring import run_cell
from benchmarks.calibration.worlds import World, grid, mixtures
from tellwhy.faithfulness.statistics import gate

SUITES = (
    "answers",
    "headlines",
    "reviews",
    "patterns",
    "rules",
    "fixes",
    "comparisons",
    "splits",
    "clusters",
    "shortcuts",
)
PERMUTATIONS = 199  # a shuffling test keeps its level with fewer, and loses only a little power


def measure(name, world, studies):
    gate.PERMUTATIONS = PERMUTATIONS
    trial, start = import_module(f"{__package__}.{name}").trial, time.process_time()
    return run_cell(trial, world, studies), time.process_time() - start


def summarise(cells):
    """Each measure at the centre and in its worst cell. Gives whether any cell missed."""
    missed = False
    for one, own in cells.items():
        means = {world: np.mean(values) for world, values in own.items()}
        worst = (max if one.kind in ("false", "width") else min)(means, key=means.get)
        centre = f"{means[World()]:.1%} at the centre, " if World() in means else ""
        print(f"{one}: {centre}at worst {means[worst]:.1%} of {len(own[worst])} ({worst})")
        for world in (world for world, values in own.items() if one.missed(values)):
            print(f"    MISSED: {means[world]:.1%} of {len(own[world])} ({world})")
            missed = True
    return missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}")
    parser.add_argument("--studies", type=int, default=100, help="in each cell")
    parser.add_argument("--mixtures", type=int, default=12)
    parser.add_argument(
        "--seed", type=int, default=4, help="of the mixtures. Raise it once tuned on."
    )
    parser.add_argument("--only", default="", help="text that a cell's name must have")
    parser.add_argument("--processes", type=int, default=1)
    options, missed = parser.parse_args(), False
    with ProcessPoolExecutor(options.processes) as pool:
        for name in options.suites or SUITES:
            suite = import_module(f"{__package__}.{name}")
            worlds = grid(suite.FIELDS, suite.CORNERS)
            worlds += mixtures(suite.FIELDS, options.seed, options.mixtures)
            wanted = [world for world in dict.fromkeys(worlds) if options.only in str(world)]
            jobs = [pool.submit(measure, name, world, options.studies) for world in wanted]
            cells, seconds = defaultdict(dict), 0
            for world, job in zip(wanted, jobs, strict=True):
                values, spent = job.result()
                seconds += spent
                for one, own in values.items():
                    cells[one][world] = own
                figures = "; ".join(f"{one} {np.mean(own):.2f}" for one, own in values.items())
                print(f"  {name}, {world} | {figures}", flush=True)
            print(f"{name}: {len(wanted)} cells in {seconds:.0f} CPU s")
            missed |= summarise(cells)
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
