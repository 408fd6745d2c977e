"""Candidate shortcuts from clusters. Each half is mapped alone, for the other to test."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tellwhy.bias.discovery.geometry import Geometry
from tellwhy.bias.discovery.pairs import Probes, evenly
from tellwhy.bias.discovery.traits import traits_of
from tellwhy.bias.shortcuts.candidates import CLUSTER, Answered, Candidate
from tellwhy.settings.biases import Controls

_MOST_QUESTIONS, _MOST_CLUSTERS = 3000, 3


def suggested_by_clusters(answered: Answered, probes: Probes) -> Iterator[Candidate]:
    """With automatic controls, so that moving one cannot be used to fish for a result."""
    for half in answered.halves:
        rows = evenly(np.flatnonzero(half), _MOST_QUESTIONS)
        if not answered.wrong[rows].any():
            continue
        parts = probes.states, probes.predicted, probes.gold, probes.gold_probability
        layout = Geometry(Probes(*(part[rows] for part in parts))).lay_out(Controls())
        pairs = replace(
            layout.pairs, right=rows[layout.pairs.right], wrong=rows[layout.pairs.wrong]
        )
        for cluster in layout.clusters[:_MOST_CLUSTERS]:
            traits = traits_of(answered.features, pairs, cluster)
            shared = [one.column for one in traits if not one.separates][:1]
            separating = [one.column for one in traits if one.separates][:1]
            if traits:  # what the two halves share misleads only where they differ
                yield answered.candidate((*shared, *separating), ~half, CLUSTER)
