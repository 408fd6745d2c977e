"""Counter-example pairs: two questions that look alike to the subject, and only one goes right."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tellwhy.intervals import Floats, Indices
from tellwhy.settings.biases import Controls

Vectors = NDArray[np.float32]

WRONG_QUANTILE = 0.75  # τ_p leaves out the quarter of errors that were nearly right
TOP_SHARE = 0.01  # τ keeps this share of the candidates, or more where that would be few
_LEAST_PAIRS, _MOST_SHARE = 300, 0.1
_QUANTILE_ROWS, _DROP_ROWS = 500, 4000
_BLOCK = 1024
_HELD_COSINES = 4_000_000  # up to so many are computed once, for τ and for the pairs
_SAME = 1 - 1e-5


@dataclass(frozen=True)
class Probes:
    """A row for each question. `predicted` and `gold` are choices as they are scored."""

    states: Vectors
    predicted: Indices
    gold: Indices
    gold_probability: Floats

    @property
    def right(self) -> NDArray[np.bool_]:
        return np.asarray(self.predicted == self.gold)

    @cached_property
    def centred(self) -> Vectors:
        """Less the mean for the same prediction: raw states are alike, and encode the answer."""
        labels, own = np.unique(self.predicted, return_inverse=True)
        members = np.eye(len(labels), dtype=np.float32)[own]
        means = members.T @ self.states / members.sum(axis=0)[:, None]
        centred = means[own]
        return np.asarray(np.subtract(self.states, centred, out=centred))

    def compared(self, controls: Controls) -> Vectors:
        states = self.states if controls.raw_cosine else self.centred
        if not (controls.drop and len(states)):
            return states
        from sklearn.utils.extmath import randomized_svd

        # What varies most, such as topic or length, can drown a cue.
        strongest = randomized_svd(evenly(states, _DROP_ROWS), controls.drop, random_state=0)[2]
        return np.asarray(states - states @ strongest.T @ strongest)


@dataclass(frozen=True)
class Pairs:
    """Rows of `Probes`, the most similar pair first. `funnel` is what each criterion leaves."""

    right: Indices
    wrong: Indices
    tau: float
    tau_p: float
    funnel: dict[str, int]

    def __len__(self) -> int:
        return len(self.right)

    def questions(self, rows: Indices) -> Indices:
        """Each that is in any of these pairs, once."""
        return np.unique(np.concatenate([self.right[rows], self.wrong[rows]]))


def evenly(rows: NDArray[Any], most: int) -> NDArray[Any]:
    return rows[:: -(-len(rows) // most) or 1]


def find_pairs(probes: Probes, states: Vectors, controls: Controls) -> Pairs:
    """The criteria on labels come first, so that only their survivors' cosines are computed."""
    errors = probes.gold_probability[~probes.right]
    tau_p = controls.tau_p or (_above(np.quantile(errors, WRONG_QUANTILE)) if len(errors) else 1.0)
    influenced = ~probes.right & (probes.gold_probability < tau_p)
    funnel = _label_funnel(probes, influenced)
    tau, blocks = controls.tau, _cosines(states, probes, influenced)
    if tau is None:
        some = np.zeros_like(influenced)
        some[evenly(np.flatnonzero(influenced), _QUANTILE_ROWS)] = True
        if funnel["typical"] <= _HELD_COSINES:
            blocks = list(blocks)
            seen = [block[some[wrong]].ravel() for wrong, _, block in blocks]
        else:
            seen = [block.ravel() for _, _, block in _cosines(states, probes, some)]
        share = min(max(TOP_SHARE, _LEAST_PAIRS / max(funnel["typical"], 1)), _MOST_SHARE)
        tau = float(np.quantile(np.concatenate(seen), 1 - share)) if seen else 1.0

    found = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0, np.float32))]
    similar = 0
    for wrong, right, block in blocks:
        kept = block > tau
        similar += int(kept.sum())
        if len(crowded := np.flatnonzero(kept.sum(axis=1) > controls.partners)):
            beyond = np.argpartition(-block[crowded], controls.partners, axis=1)
            kept[crowded[:, None], beyond[:, controls.partners :]] = False
        rows, columns = np.nonzero(kept)
        found.append((right[columns], wrong[rows], block[rows, columns]))
    right, wrong, cosines = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.lexsort((wrong, right, -cosines))
    order = order[_rank_within(right[order]) < controls.partners]
    funnel |= {"similar": similar, "capped": len(order)}
    return Pairs(right[order], wrong[order], tau, tau_p, funnel)


def _above(value: np.floating) -> float:
    """The comparison is strict, and many errors may share one probability."""
    return float(np.nextafter(value, 2))


def _cosines(
    states: Vectors, probes: Probes, wrong: NDArray[np.bool_]
) -> Iterable[tuple[Indices, Indices, Vectors]]:
    """Blocks of [wrong, right] with the same prediction. The full matrix never exists."""
    for label in np.unique(probes.predicted[wrong]):
        same = probes.predicted == label
        rights, wrongs = np.flatnonzero(same & probes.right), np.flatnonzero(same & wrong)
        columns = _unit(states[rights]).T
        for start in range(0, len(wrongs) if len(rights) else 0, _BLOCK):
            rows = wrongs[start : start + _BLOCK]
            cosines = _unit(states[rows]) @ columns
            cosines[cosines > _SAME] = -1  # one prompt with two right answers shows no bias
            yield rows, rights, cosines


def _unit(rows: Vectors) -> Vectors:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    rows /= np.maximum(lengths, 1e-12)[:, None]
    return rows


def _label_funnel(probes: Probes, influenced: NDArray[np.bool_]) -> dict[str, int]:
    size = max(probes.gold.max(initial=0), probes.predicted.max(initial=0)) + 1

    def with_different_gold(chosen: NDArray[np.bool_]) -> int:
        by_gold = np.bincount(probes.gold[chosen])
        return int(by_gold.sum() ** 2 - by_gold @ by_gold) // 2

    everything = with_different_gold(np.ones_like(influenced))
    right, by_gold = (
        np.bincount(probes.gold[m], minlength=size) for m in (probes.right, influenced)
    )
    return {
        "different_gold": everything,
        "predictive": everything - with_different_gold(~probes.right),
        "influenced": int(right.sum() * by_gold.sum() - right @ by_gold),
        "typical": int(right @ np.bincount(probes.predicted[influenced], minlength=size)),
    }


def _rank_within(keys: Indices) -> Indices:
    """For each entry, how many earlier ones have the same key."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks
