"""DBSCAN, with its two settings taken from the data and its memory bounded."""

from collections.abc import Sequence

import numpy as np

from tellwhy.bias.discovery.pairs import evenly
from tellwhy.intervals import Floats, Indices

NOISE = -1
_CURVE_POINTS = 1000
_TRIED = (0.995, 0.98, 0.95, 0.9, 0.8, 0.65, 0.5, 0.35)
_LEAST_APARTNESS = 0.15
_SAME_DIRECTION = 0.9
_MOST_NEIGHBOURS = 2_000_000  # scikit-learn holds every point's neighbours at once


def usual_min_samples(points: int) -> int:
    return int(np.clip(round(points / 50), 6, 50))


def k_distances(points: Floats, min_samples: int) -> Floats:
    """The eps at which each point would be a core point, in rising order, for some of them."""
    from scipy.spatial import KDTree

    if not len(points):
        return np.empty(0)
    some = points[evenly(np.arange(len(points)), _CURVE_POINTS)]
    return np.sort(KDTree(points).query(some, k=[min(min_samples, len(points))])[0][:, 0])


def usual_eps(points: Floats, curve: Floats, min_samples: int) -> float:
    """The point on the curve that best keeps clusters apart, or its knee if none does much."""
    if not len(curve):
        return 1.0

    def apartness(eps: float) -> float:
        """The chance that two points lie in different clusters."""
        shares = np.bincount(cluster(points, eps, min_samples) + 1)[1:] / len(points)
        return float(shares.sum() ** 2 - shares @ shares)

    scores = {float(eps): apartness(eps) for eps in np.quantile(curve, _TRIED) if eps > 0}
    apart = [eps for eps, score in scores.items() if score > _LEAST_APARTNESS]
    return max(apart, key=scores.__getitem__, default=_knee(curve))


def _knee(curve: Floats) -> float:
    """Where the k-distance curve lies furthest below its chord. Far outliers are left out."""
    curve = curve[: int(np.ceil(0.98 * len(curve)))]
    chord = np.linspace(curve[0], curve[-1], len(curve))
    return max(float(curve[np.argmax(chord - curve)]), 1e-9)


def cluster(points: Floats, eps: float, min_samples: int) -> Indices:
    """Each point's cluster, the largest being 0.

    Where the neighbours would be too many, nearby points are merged into weighted ones first.
    """
    from sklearn.cluster import DBSCAN

    if not len(points):
        return np.empty(0, np.intp)
    merged, owner, cell = points, np.arange(len(points)), eps / 8
    while _neighbours(merged, eps) > _MOST_NEIGHBOURS:
        merged, owner = _merge(points, cell)
        cell *= 1.5
    weights = np.bincount(owner)
    min_samples = min(min_samples, len(points) + 1)  # any more means the same, and may overflow
    labels = DBSCAN(eps, min_samples=min_samples).fit_predict(merged, sample_weight=weights)[owner]
    by_size = np.argsort(-np.bincount(labels[labels != NOISE]), kind="stable")
    return np.asarray(np.append(np.argsort(by_size), NOISE)[labels])


def joined(clusters: Sequence[Indices], projections: Floats) -> list[Indices]:
    """Clusters whose directions order the questions alike are one thing. The largest is first.

    `projections` is [questions, clusters].
    """
    centred = projections - projections.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    alike, groups = centred.T @ centred >= _SAME_DIRECTION, dict[int, list[Indices]]()
    for at, rows in enumerate(clusters):
        groups.setdefault(next((first for first in groups if alike[first, at]), at), []).append(
            rows
        )
    return sorted((np.sort(np.concatenate(own)) for own in groups.values()), key=len, reverse=True)


def _neighbours(points: Floats, eps: float) -> float:
    from scipy.spatial import KDTree

    some = points[evenly(np.arange(len(points)), 100)]
    within = KDTree(points, balanced_tree=False).query_ball_point(some, eps, return_length=True)
    return float(within.mean() * len(points))


def _merge(points: Floats, cell: float) -> tuple[Floats, Indices]:
    """The mean of the points in each cell of a grid, and each point's cell."""
    cells = np.floor((points - points.min(axis=0)) / cell)
    # One number for each cell sorts far faster than its coordinates.
    keys = (cells * np.random.default_rng(0).random(points.shape[1])).sum(axis=1)
    owner = np.unique(keys, return_inverse=True)[1]
    sums = np.array([np.bincount(owner, column) for column in points.T]).T
    return sums / np.bincount(owner)[:, None], owner
