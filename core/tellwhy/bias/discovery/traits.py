"""What sets the errors of some pairs apart: from their partners, and from all other questions."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from tellwhy.bias.discovery.pairs import Pairs
from tellwhy.bias.features import Feature, Features
from tellwhy.intervals import Indices

_LEAST_LIFT, _LEAST_SHARE = 0.15, 0.2
_LEVEL = 0.05
_MOST_TRAITS, _MOST_OF_A_KIND = 8, 4


@dataclass(frozen=True)
class Trait:
    """The share that have a feature: `inside` the errors, of their `partners`, and `outside`."""

    column: int
    feature: Feature
    inside: float
    partners: float
    outside: float

    @property
    def separates(self) -> bool:
        """Whether it tells a pair's error from its partner, and is not what the two share."""
        return self.inside - self.partners >= 2 * _LEAST_LIFT

    def __str__(self) -> str:
        return (
            f"{self.feature.text}: {self.inside:.0%} of its errors, {self.partners:.0%} of their "
            f"partners, {self.outside:.0%} elsewhere"
        )


def traits_of(features: Features, pairs: Pairs, rows: Indices) -> list[Trait]:
    """The most telling first.

    Both halves got the same answer, which was right only once. So neither that answer nor the
    right answer's letter or class can say anything, and nor can a stereotype's being wrong.
    """
    from scipy import stats

    wrong, right = np.unique(pairs.wrong[rows]), np.unique(pairs.right[rows])
    table = features.table
    others = table.shape[0] - len(wrong) - len(right)
    if not (len(wrong) and others):
        return []
    inside, partners = table[wrong].sum(axis=0), table[right].sum(axis=0)
    rest = features.sizes - inside - partners
    share, beside, elsewhere = inside / len(wrong), partners / len(right), rest / others
    lifted = (share >= _LEAST_SHARE) & (share - elsewhere >= _LEAST_LIFT)
    tried = np.flatnonzero(lifted & ~features.of_kind("label", "stereotype"))
    p = stats.hypergeom.sf(
        inside[tried] - 1, len(wrong) + others, (inside + rest)[tried], len(wrong)
    )
    found = tried[p * features.rivals[tried] * len(set(features.kinds)) <= _LEVEL]
    telling = share - elsewhere + np.maximum(share - beside, 0) / 2
    traits: dict[object, Trait] = {}
    kinds = Counter[str]()
    for at in found[np.argsort(-telling[found], kind="stable")].tolist():
        feature, counts = features.listed[at], (inside[at], partners[at], rest[at])
        if counts not in traits and kinds[feature.kind] < _MOST_OF_A_KIND:
            kinds[feature.kind] += 1
            shares = (float(own[at]) for own in (share, beside, elsewhere))
            traits[counts] = Trait(at, feature, *shares)
    return list(traits.values())[:_MOST_TRAITS]
