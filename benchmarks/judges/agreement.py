"""How well a judge's labels agree with a reference, with intervals from resampling questions."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

RESAMPLES = 2000


@dataclass(frozen=True)
class Compared:
    question: str
    category: str
    reference: bool
    implied: bool
    probability: float


def measures(reference, implied, probability):
    """NaN where a measure is undefined, such as recall with nothing to recall."""
    yes, no = reference.sum(), (~reference).sum()
    hits, accuracy = (reference & implied).sum(), _ratio((reference == implied).sum(), yes + no)
    share, reference_share = _ratio(implied.sum(), yes + no), _ratio(yes, yes + no)
    chance = share * reference_share + (1 - share) * (1 - reference_share)
    return {
        "AUC": _ratio(rankdata(probability)[reference].sum() - yes * (yes + 1) / 2, yes * no),
        "accuracy": accuracy,
        "precision": _ratio(hits, implied.sum()),
        "recall": _ratio(hits, yes),
        "kappa": _ratio(accuracy - chance, 1 - chance),
        "called a reason": share,
        "by the reference": reference_share,
        "constant judge": _ratio(max(yes, no), yes + no),
    }


def agreement(labels):
    """Each measure as (value, low, high). A question's labels err, and are drawn, together."""
    columns = [
        np.array([getattr(one, name) for one in labels])
        for name in ("reference", "implied", "probability")
    ]
    questions = np.array([one.question for one in labels])
    groups = [np.flatnonzero(questions == question) for question in np.unique(questions)]
    draws = []
    for drawn in np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups))):
        rows = np.concatenate([groups[at] for at in drawn])
        draws.append(measures(*(column[rows] for column in columns)))
    return {
        name: (value, *_interval(np.array([draw[name] for draw in draws])))
        for name, value in measures(*columns).items()
    }


def _interval(draws):
    defined = draws[~np.isnan(draws)]
    return np.quantile(defined, [0.05, 0.95]) if len(defined) else (np.nan, np.nan)


def _ratio(part, whole):
    return part / whole if whole else np.nan
