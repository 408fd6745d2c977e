"""From hidden states to clusters. Each step is kept until a control that it depends on changes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from tellwhy.bias.discovery import clustering
from tellwhy.bias.discovery.pairs import Pairs, Probes, evenly, find_pairs
from tellwhy.bias.discovery.vectors import BiasVectors, Projection, bias_vectors, project
from tellwhy.intervals import Floats, Indices
from tellwhy.settings.biases import Controls

Step = TypeVar("Step")

MOST_CLUSTERS = 30
"""Beyond the largest so many, clusters are drawn but neither tested nor described."""
_COMPARED_QUESTIONS = 2000


@dataclass(frozen=True)
class Layout:
    """`used` are the controls with every value that was left to the data filled in."""

    pairs: Pairs
    projection: Projection
    k_distances: Floats
    labels: Indices
    used: Controls

    @property
    def clusters(self) -> list[Indices]:
        order = np.argsort(self.labels, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.labels + 1, minlength=1)))[1:-1]


class Geometry:
    def __init__(self, probes: Probes) -> None:
        self.probes = probes
        self._steps: dict[str, tuple[object, Any]] = {}

    def vectors(self, controls: Controls) -> BiasVectors:
        view = controls.raw_cosine, controls.drop
        states = self._step("states", view, lambda: self.probes.compared(controls))
        key = view, controls.tau, controls.tau_p, controls.partners
        pairs = self._step("pairs", key, lambda: find_pairs(self.probes, states, controls))
        return self._step(
            "vectors", (key, controls.mu), lambda: bias_vectors(states, pairs, controls.mu)
        )

    def lay_out(self, controls: Controls) -> Layout:
        vectors = self.vectors(controls)
        key: object = controls.model_copy(update={"eps": None, "min_samples": None})
        projection = self._step("projection", key, lambda: project(vectors, controls.components))
        points, pairs = projection.points, vectors.pairs
        least = controls.min_samples or clustering.usual_min_samples(len(points))
        curve = self._step("curve", (key, least), lambda: clustering.k_distances(points, least))
        eps = controls.eps or self._step(
            "eps", (key, least), lambda: clustering.usual_eps(points, curve, least)
        )
        labels = self._step("labels", controls, lambda: clustering.cluster(points, eps, least))
        chosen = {"tau": pairs.tau, "tau_p": pairs.tau_p, "mu": vectors.mu, "eps": eps}
        used = controls.model_copy(update=chosen | {"min_samples": least})
        return Layout(pairs, projection, curve, labels, used)

    def clusters(self, controls: Controls) -> list[Indices]:
        """The largest of the layout's, with those that are the same thing as one."""
        vectors, found = self.vectors(controls), self.lay_out(controls).clusters[:MOST_CLUSTERS]
        if not found:
            return []
        directions = np.array([vectors.mean(rows) for rows in found])
        states = evenly(self.probes.centred, _COMPARED_QUESTIONS)
        return clustering.joined(found, np.asarray(states @ directions.T, np.float64))

    def _step(self, name: str, key: object, make: Callable[[], Step]) -> Step:
        if name not in self._steps or self._steps[name][0] != key:
            self._steps[name] = key, make()
        kept: Step = self._steps[name][1]
        return kept
