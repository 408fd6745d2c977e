"""The cost of pairs and bias vectors at full size, and the pair search against a naive loop."""

import resource
import time

import numpy as np

from tellwhy.bias.discovery.pairs import find_pairs
from tellwhy.bias.discovery.vectors import bias_vectors, project
from tellwhy.progress import chunks
from tellwhy.settings.biases import Controls
from tests.support.planted import naive_pairs, plant

MOST_SECONDS, MOST_GIGABYTES, LEAST_SPEED_UP = 15, 2, 200


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def pairs_and_vectors(probes):
    pairs = find_pairs(probes, probes.centred, Controls())
    vectors = bias_vectors(probes.centred, pairs, None)
    kept = sum(np.count_nonzero(vectors[rows]) for rows in chunks(np.arange(len(pairs)), 256))
    return vectors, kept / len(pairs) / probes.states.shape[1]


def main():
    small, _ = plant(0)
    controls = Controls(partners=100)
    pairs, fast = min(
        (timed(lambda: find_pairs(small, small.centred, controls)) for _ in range(5)),
        key=lambda r: r[1],
    )
    expected, slow = timed(lambda: naive_pairs(small, small.centred, pairs.tau, pairs.tau_p))
    same = expected == set(zip(pairs.right.tolist(), pairs.wrong.tolist(), strict=True))
    print(f"2,000 × 960: {fast:.3f} CPU s, {slow / fast:.0f} times the loop's speed. Same: {same}")

    large, _ = plant(0, size=20_000, width=4096)
    (vectors, kept), seconds = timed(lambda: pairs_and_vectors(large))
    _, projecting = timed(lambda: project(vectors, 2))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"20,000 × 4,096: {len(vectors.pairs):,} pairs, {kept:.0%} of elements kept, {seconds:.1f} "
        f"CPU s and {projecting:.1f} more for PCA, {peak:.2f} GB at the peak"
    )
    met = (
        same
        and slow / fast >= LEAST_SPEED_UP
        and seconds <= MOST_SECONDS
        and peak <= MOST_GIGABYTES
    )
    raise SystemExit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
