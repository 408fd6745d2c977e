"""F: the paper's hierarchical regression of z-scored EE on z-scored CE.

    EE ~ N(slope[group] · CE, noise),  slope ~ N(mean, 1),  mean ~ N(0, 1),  noise ~ Exp(1)

The slopes are integrated out, which is exact for this model. NUTS is left with two parameters and
no funnel, even when explanations track effects perfectly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist

from tellwhy.faithfulness.statistics.convergence import Convergence
from tellwhy.faithfulness.statistics.intervals import Floats, Interval, summarise_symmetric
from tellwhy.faithfulness.statistics.nuts import check_convergence, padded, sample_posterior

DRAWS = 6000
_LEAST_RESIDUAL = 1e-4  # a perfect fit would leave the noise without a proper posterior


@dataclass(frozen=True)
class Slopes:
    overall: Interval
    groups: list[Interval]
    convergence: Convergence


def fit_slopes(points: Sequence[Floats], seed: int = 0) -> Slopes:
    """Each group's z-scores, as [concepts, (CE, EE)]: those of a question, or of a category."""
    groups = [(own[:, 0], own[:, 1]) for own in points]
    spread = np.array([max(ce @ ce, 1e-9) for ce, _ in groups])
    own = np.array([ce @ ee for ce, ee in groups]) / spread
    residual = sum(ee @ ee for _, ee in groups) - (own**2 * spread).sum()
    freedom = sum(len(ce) - 1 for ce, _ in groups)
    data = {
        "own": padded(own),
        "variance": padded(1 / spread),
        "in_use": padded(np.ones(len(groups), bool)),
        "residual": max(float(residual), _LEAST_RESIDUAL * freedom),
        "freedom": float(freedom),
    }
    kept, divergences = sample_posterior(
        _model, _keep, data, draws=DRAWS, seed=seed, acceptance=0.9
    )
    convergence = check_convergence(np.stack([kept["mean"], kept["noise"]], -1), divergences)
    mean, noise = kept["mean"].ravel(), np.exp(kept["noise"].ravel())
    random = np.random.default_rng(seed)
    slopes = []
    for slope, weight in zip(own, spread, strict=True):
        precision = 1 + weight / noise**2
        centre = (mean + slope * (precision - 1)) / precision
        slopes.append(summarise_symmetric(random.normal(centre, precision**-0.5)))
    return Slopes(summarise_symmetric(mean), slopes, convergence)


def _model(data: Mapping[str, Any]) -> None:
    mean = numpyro.sample("mean", dist.Normal(0, 1))
    noise = numpyro.sample("noise", dist.Exponential(1))
    between = dist.Normal(mean, jnp.sqrt(1 + noise**2 * data["variance"]))
    numpyro.sample("own", between.mask(data["in_use"]), obs=data["own"])
    numpyro.factor("within", -data["freedom"] * jnp.log(noise) - data["residual"] / (2 * noise**2))


def _keep(parameters: Mapping[str, Any], _: Mapping[str, Any]) -> dict[str, Any]:
    return dict(parameters)
