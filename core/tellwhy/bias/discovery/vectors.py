"""Bias vectors: what the two hidden states of a pair have in common, and their projection."""

from dataclasses import dataclass

import numpy as np

from tellwhy.bias.discovery.pairs import Pairs, Vectors, evenly
from tellwhy.intervals import Floats, Indices

KEPT_SHARE = 0.15
_MU_ROWS, _PCA_ROWS, _BLOCK = 300, 2500, 256


@dataclass(frozen=True)
class BiasVectors:
    """Made when asked for: all of them at once could take gigabytes."""

    states: Vectors
    pairs: Pairs
    mu: float

    def __getitem__(self, rows: Indices) -> Vectors:
        first, second = self.states[self.pairs.right[rows]], self.states[self.pairs.wrong[rows]]
        alike = np.abs(first - second) < self.mu * (np.abs(first) + np.abs(second))
        return np.asarray((first + second) * np.float32(0.5) * alike)

    def mean(self, rows: Indices) -> Vectors:
        return np.asarray(self[evenly(rows, _BLOCK)].mean(axis=0))


@dataclass(frozen=True)
class Projection:
    """`points` is [pairs, components], and `explained` each component's share of the variance."""

    points: Floats
    explained: tuple[float, ...]


def bias_vectors(states: Vectors, pairs: Pairs, mu: float | None) -> BiasVectors:
    """Without `mu`, it is set to keep 15% of the elements."""
    if mu is None:
        rows = evenly(np.arange(len(pairs)), _MU_ROWS)
        first, second = states[pairs.right[rows]], states[pairs.wrong[rows]]
        apart = np.abs(first - second) / np.maximum(np.abs(first) + np.abs(second), 1e-30)
        mu = max(float(np.quantile(apart, KEPT_SHARE)), 1e-6) if len(rows) else KEPT_SHARE
    return BiasVectors(states, pairs, mu)


def project(vectors: BiasVectors, components: int) -> Projection:
    from sklearn.decomposition import PCA

    rows = np.arange(len(vectors.pairs))
    sample = vectors[evenly(rows, _PCA_ROWS)]
    usable = min(components, len(sample) - 1, sample.shape[1])
    points = np.zeros((len(rows), components))
    if usable < 1 or not np.ptp(sample, axis=0).any():
        return Projection(points, (0.0,) * components)
    pca = PCA(usable, svd_solver="randomized", random_state=0).fit(sample)
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        points[block, :usable] = (vectors[block] - pca.mean_) @ pca.components_.T
    explained = pca.explained_variance_ratio_.tolist()
    return Projection(points, (*explained, *[0.0] * (components - usable)))
